"""JSON-RPC over one transport. It knows nothing of threads, and does not reconnect."""

import itertools
import json
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, Protocol

from ._errors import ConnectionClosed, ThreadleError
from ._transport import Transport


@dataclass(frozen=True)
class Event:
    """A notification, or with an `id` a request that `Client.respond` answers."""

    method: str
    params: dict[str, Any]
    id: int | None = None
    _connection: "Connection | None" = field(default=None, repr=False, compare=False)

    @property
    def thread_id(self) -> str | None:
        """The thread that it is about, if any."""
        return self._about("thread")

    @property
    def turn_id(self) -> str | None:
        """The turn that it is about, if any."""
        return self._about("turn")

    def _about(self, noun: str) -> str | None:
        about: str | None = self.params.get(f"{noun}Id") or self.params.get(noun, {}).get("id")
        return about


class Call:
    """A request, and its answer to come."""

    def __init__(self, method: str, params: Mapping[str, Any]) -> None:
        self.method, self.params = method, dict(params)
        # Encoded by the caller, who gets any error, and who may then change what it passed.
        self.members = encode({"method": method, "params": self.params}).removeprefix("{")
        self.answer: Future[Any] = Future()


class Incoming(Protocol):
    """What a connection hears, in the order sent."""

    def on_result(self, call: Call, result: Any) -> None:
        """A call succeeded. This comes before any later message, which its future does not."""

    def on_event(self, event: Event) -> None: ...


def encode(message: Mapping[str, Any]) -> str:
    return json.dumps(message, allow_nan=False, separators=(",", ":"))


class Connection:
    """Any thread may send. The one thread that reads also calls `end`."""

    def __init__(self, transport: Transport, incoming: Incoming) -> None:
        self._transport, self._incoming = transport, incoming
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._calls: dict[int, Call] = {}
        self._ended: ConnectionClosed | None = None
        # A thread of its own writes, so that a full pipe never blocks an event loop.
        self._outbox: SimpleQueue[str | None] = SimpleQueue()
        self._writer = threading.Thread(target=self._write, name="threadle-writer", daemon=True)
        self._writer.start()

    def call(self, call: Call) -> Future[Any]:
        # A request that has left cannot be taken back, so a cancelled caller only stops waiting.
        if call.answer.set_running_or_notify_cancel():
            with self._lock:
                if self._ended:
                    call.answer.set_exception(ConnectionClosed(str(self._ended)))
                else:
                    request_id = next(self._ids)
                    self._calls[request_id] = call
                    self._outbox.put(f'{{"id":{request_id},{call.members}')
        return call.answer

    def send(self, message: Mapping[str, Any]) -> None:
        """Sends a notification or an answer. After the end it is dropped, as one in flight is."""
        text = encode(message)
        if not self._ended:
            self._outbox.put(text)

    def unanswered(self) -> list[Future[Any]]:
        with self._lock:
            return [call.answer for call in self._calls.values()]

    def read(self) -> None:
        """Waits for one message and passes it on, or raises `ConnectionClosed`."""
        text = self._transport.receive()
        try:
            message = json.loads(text)
            method, request_id = message.get("method"), message.get("id")
        except (ValueError, AttributeError) as error:
            raise ConnectionClosed(f"the server sent no JSON-RPC, but {text[:200]!r}") from error
        if method:
            asker = None if request_id is None else self
            self._incoming.on_event(Event(method, message.get("params") or {}, request_id, asker))
            return
        with self._lock:
            # With no id, the server could not read some request and cannot say which. Failing
            # them all is better than leaving that one to wait for ever.
            ids = list(self._calls) if request_id is None else [request_id]
            calls = [self._calls.pop(each) for each in ids if each in self._calls]
        for call in calls:
            if "error" in message:
                call.answer.set_exception(ThreadleError(message["error"]))
            else:
                self._incoming.on_result(call, message["result"])
                call.answer.set_result(message["result"])

    def finish(self) -> None:
        """Sends what is queued, and then hangs up."""
        self._outbox.put(None)

    def end(self, reason: ConnectionClosed) -> None:
        with self._lock:
            self._ended = reason
            calls, self._calls = self._calls, {}
        for call in calls.values():
            call.answer.set_exception(ConnectionClosed(str(reason)))
        self.finish()
        self._transport.release()

    def _write(self) -> None:
        while (message := self._outbox.get()) is not None:
            self._transport.send(message)
        self._transport.finish()
