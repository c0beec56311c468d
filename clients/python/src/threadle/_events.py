"""Passing events from the thread that reads to the event loops that want them."""

import asyncio
import contextlib
import inspect
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any, TypeAlias

from ._connection import Event

Listener: TypeAlias = Callable[[Event | None], None]
"""Hears each event, and None at the end."""

Handler: TypeAlias = Callable[[Any], Mapping[str, Any] | Awaitable[Mapping[str, Any]]]
"""Takes the params of a request from the server, and gives its result."""

MAX_UNREAD_EVENTS = 100_000

log = logging.getLogger("threadle")


def on_running_loop(listener: Listener) -> Listener:
    """`listener`, made callable from any thread. It hears nothing once its loop is closed."""
    loop = asyncio.get_running_loop()

    def pass_on(event: Event | None) -> None:
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(listener, event)

    return pass_on


class EventQueue(AsyncIterator[Event]):
    """Events that have not been read yet. It belongs to one loop."""

    def __init__(self) -> None:
        self._queue: asyncio.Queue[Event | None] = asyncio.Queue()
        self._is_ended = False
        self._error: BaseException | None = None

    def put(self, event: Event | None) -> None:
        if event is None:
            self.end()
        elif self._queue.qsize() >= MAX_UNREAD_EVENTS:
            self.end(OverflowError(f"{MAX_UNREAD_EVENTS} events were left unread; read afresh"))
        elif not self._is_ended:
            self._queue.put_nowait(event)

    def end(self, error: BaseException | None = None) -> None:
        """Ends the iteration after the events so far, with `error` if there is one."""
        if not self._is_ended:
            self._is_ended, self._error = True, error
            self._queue.put_nowait(None)

    async def __anext__(self) -> Event:
        if event := await self._queue.get():
            return event
        self._queue.put_nowait(None)
        raise self._error or StopAsyncIteration


class Answerer:
    """Runs a handler for each request of one method, for as long as its answer is wanted."""

    def __init__(self, method: str, handler: Handler) -> None:
        self._method, self._handler = method, handler
        self._open: dict[int, tuple[Event, asyncio.Task[None]]] = {}

    def hear(self, event: Event | None) -> None:
        if event is None or event.method == DISCONNECTED:
            # After a reconnection the server sends each open request again.
            self._cancel(lambda _: True)
        elif event.method == UNSUBSCRIBED:
            self._cancel(lambda request: request.thread_id == event.thread_id)
        elif event.method == "serverRequest/resolved":
            self._cancel(lambda request: request.id == event.params["requestId"])
        elif event.method == self._method and event.id is not None and event.id not in self._open:
            self._open[event.id] = event, asyncio.create_task(self._answer(event, event.id))

    def _cancel(self, is_over: Callable[[Event], bool]) -> None:
        for request_id, (request, task) in list(self._open.items()):
            if is_over(request):
                del self._open[request_id]
                task.cancel()

    async def _answer(self, request: Event, request_id: int) -> None:
        assert request._connection
        try:
            result = self._handler(request.params)
            if inspect.isawaitable(result):
                result = await result
            request._connection.send({"id": request_id, "result": result})
        except Exception as error:
            log.exception("the handler of %s failed", self._method)
            failure = {"code": -32603, "message": message_of(error), "data": {"kind": "internal"}}
            request._connection.send({"id": request_id, "error": failure})
        self._open.pop(request_id, None)


# Events that only the client's own parts hear.
DISCONNECTED = "internal/disconnected"
UNSUBSCRIBED = "internal/unsubscribed"


def message_of(error: Exception) -> str:
    return str(error) or type(error).__name__
