"""What a client keeps from one connection to the next: its subscriptions and its listeners."""

import threading
from collections.abc import Callable
from typing import Any

from ._connection import Call, Connection, Event
from ._errors import ConnectionClosed
from ._events import DISCONNECTED, UNSUBSCRIBED, Listener
from ._subscriptions import Subscriptions
from .types import InitializeParams, InitializeResponse


class Dispatcher:
    """Hears the link, in the thread that reads, and passes each event to the listeners."""

    def __init__(self, handshake: InitializeParams) -> None:
        self.server: InitializeResponse | None = None
        self.subscriptions = Subscriptions(self._emit)
        self._handshake = handshake
        self._lock = threading.Lock()
        self._listeners: dict[str | None, list[Listener]] = {}
        self._is_closed = False

    def listen(self, listener: Listener, thread_id: str | None = None) -> Callable[[], None]:
        """Passes on the events of one thread or of all, until the returned function is called."""
        with self._lock:
            if self._is_closed:
                raise ConnectionClosed
            self._listeners.setdefault(thread_id, []).append(listener)

        def stop() -> None:
            with self._lock:
                listeners = self._listeners.get(thread_id, [])
                if listener in listeners:
                    listeners.remove(listener)
                if not listeners:
                    self._listeners.pop(thread_id, None)

        return stop

    def prepare(self, connection: Connection) -> None:
        answer = connection.call(Call("initialize", self._handshake))
        while not answer.done():
            connection.read()
        if refusal := answer.exception():
            raise ConnectionClosed(f"threadle refused the handshake: {refusal}")
        self.server = answer.result()
        self.subscriptions.restore(connection)

    def on_result(self, call: Call, result: Any) -> None:
        self.subscriptions.on_result(call, result)
        if call.method == "thread/unsubscribe":
            self._emit(Event(UNSUBSCRIBED, call.params))

    def on_event(self, event: Event) -> None:
        if event.id is None:
            self.subscriptions.on_notification(event)
        else:
            self._emit(event)

    def on_disconnected(self) -> None:
        self.subscriptions.disconnected()
        self._emit(Event(DISCONNECTED, {}))

    def on_state(self, state: str) -> None:
        if state != "closed":
            self._emit(Event("client/state", {"state": state}))
            return
        with self._lock:
            self._is_closed = True
            for listeners in self._listeners.values():
                for listener in listeners:
                    listener(None)

    def _emit(self, event: Event) -> None:
        with self._lock:
            for scope in {None, event.thread_id}:
                for listener in self._listeners.get(scope, []):
                    listener(event)
