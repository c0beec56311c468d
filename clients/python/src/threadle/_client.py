"""A connection to `threadle app-server`, over its stdio."""

import asyncio
import contextlib
import itertools
import json
import os
import subprocess
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

from ._methods import Methods
from .types import ErrorKind, InitializeParams, RpcError

_HANDSHAKE: InitializeParams = {
    "clientInfo": {"name": "threadle-python", "version": "0.1.1"},
    "capabilities": {"extendedItems": True},
}


class ThreadleError(Exception):
    """The server refused a request. `kind` says why, for programs."""

    def __init__(self, error: RpcError) -> None:
        super().__init__(error["message"])
        self.code = error["code"]
        self.kind: ErrorKind = error["data"]["kind"]


class ConnectionClosed(ConnectionError):
    """The server is gone. A write that was under way may or may not have been stored."""

    def __init__(self) -> None:
        super().__init__("the connection to threadle is closed; if it failed, stderr says why")


@dataclass(frozen=True)
class Event:
    """A notification, or with an `id` a request that `Client.respond` answers."""

    method: str
    params: dict[str, Any]
    id: int | None = None


class Client(Methods):
    """Starts `threadle app-server`, and calls it.

    Threads do the reading and writing, so one client serves any number of event loops.
    """

    def __init__(
        self,
        binary: str | os.PathLike[str] = "threadle",
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> None:
        """`env` is added to this process's environment; `cwd` is new threads' working folder."""
        self._process = subprocess.Popen(
            [binary, "app-server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(env or {})},
            cwd=cwd,
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._closed = False
        self._pending: dict[int, Future[Any]] = {}
        self._listeners: set[Callable[[Event | None], None]] = set()
        # One worker, so that requests leave in the order that they were made.
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="threadle")
        self._reader = threading.Thread(target=self._read, name="threadle", daemon=True)
        self._handshake = self._request("initialize", _HANDSHAKE)
        self._reader.start()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def closed(self) -> bool:
        """Whether the connection has ended."""
        return self._closed

    async def call(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Sends one request, and returns its result."""
        await asyncio.wrap_future(self._handshake)
        return await asyncio.wrap_future(self._request(method, params or {}))

    def notify(self, method: str, params: Mapping[str, Any]) -> None:
        """Sends a notification, such as a delta of an open turn."""
        self._send({"method": method, "params": params})

    def respond(self, request: Event, result: Mapping[str, Any]) -> None:
        """Answers a request from the server."""
        self._send({"id": request.id, "result": result})

    @contextlib.contextmanager
    def events(self) -> Iterator[AsyncIterator[Event]]:
        """Gives what the server sends during the block. It ends when the connection does."""
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[Event | None] = asyncio.Queue()

        def listener(event: Event | None) -> None:
            loop.call_soon_threadsafe(queue.put_nowait, event)

        async def drain() -> AsyncIterator[Event]:
            while event := await queue.get():
                yield event

        with self._lock:
            if self._closed:
                raise ConnectionClosed
            self._listeners.add(listener)
        try:
            yield drain()
        finally:
            with self._lock:
                self._listeners.discard(listener)

    async def close(self) -> None:
        """Waits for the answers to pending requests, and ends the connection."""
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        with self._lock:
            self._closed = True
        self._writer.shutdown()
        with contextlib.suppress(BrokenPipeError):
            self._stdin.close()
        self._reader.join()

    def _request(self, method: str, params: Mapping[str, Any]) -> Future[Any]:
        request_id = next(self._ids)
        answer: Future[Any] = Future()
        # A request that has left cannot be taken back, so a cancelled caller only stops waiting.
        answer.set_running_or_notify_cancel()
        self._send({"id": request_id, "method": method, "params": params}, answer)
        return answer

    def _send(self, message: dict[str, Any], answer: Future[Any] | None = None) -> None:
        line = json.dumps(message, allow_nan=False).encode() + b"\n"
        with self._lock:
            if self._closed:
                raise ConnectionClosed
            if answer:
                self._pending[message["id"]] = answer
            self._writer.submit(self._write, line)

    def _write(self, line: bytes) -> None:
        # If the server has died, the reader fails every pending request.
        with contextlib.suppress(BrokenPipeError):
            self._stdin.write(line)
            self._stdin.flush()

    def _read(self) -> None:
        try:
            with self._stdout:
                for line in self._stdout:
                    self._receive(json.loads(line))
        finally:
            with self._lock:
                self._closed = True
                for answer in self._pending.values():
                    answer.set_exception(ConnectionClosed())
                for listener in self._listeners:
                    listener(None)
        self._process.wait()

    def _receive(self, message: dict[str, Any]) -> None:
        with self._lock:
            if "method" in message:
                event = Event(message["method"], message.get("params", {}), message.get("id"))
                for listener in self._listeners:
                    listener(event)
            elif answer := self._pending.pop(message["id"], None):
                if "error" in message:
                    answer.set_exception(ThreadleError(message["error"]))
                else:
                    answer.set_result(message["result"])
