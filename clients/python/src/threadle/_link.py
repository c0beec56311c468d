"""The line to the server: one connection at a time, and a new one when it drops."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent import futures
from typing import Any, Protocol

from ._connection import Call, Connection, Incoming
from ._errors import AccessDenied, ConnectionClosed
from ._transport import Transport

_FIRST_DELAY_S, _LONGEST_DELAY_S = 0.05, 2.0


class Owner(Incoming, Protocol):
    """What a link tells its client, from the thread that reads."""

    def prepare(self, connection: Connection) -> None:
        """Makes a new connection ready for use."""

    def on_disconnected(self) -> None:
        """A connection ended, whether or not it had become ready."""

    def on_state(self, state: str) -> None:
        """The link is `reconnecting`, is `open` again, or is `closed` for good."""


class Link:
    """Reads in a thread of its own, which also opens each further connection."""

    def __init__(
        self, dial: Callable[[], Transport], owner: Owner, reconnect: bool, patience_s: float
    ) -> None:
        self._dial, self._owner = dial, owner
        self._reconnect, self._patience_s = reconnect, patience_s
        self._lock = threading.Lock()
        self._latest: Connection | None = None
        self._current: Connection | None = None
        self._was_open = self._is_lost = False
        # What waits for a connection: each call with its deadline, and early notifications.
        self._waiting: deque[tuple[float, Call | Mapping[str, Any]]] = deque()
        self._closing = threading.Event()
        self.ended: ConnectionClosed | None = None
        """Why the link takes no more calls, once it does not."""

    def start(self, first: Transport | None) -> None:
        self._reader = threading.Thread(
            target=self._run, args=[first], name="threadle", daemon=True
        )
        self._reader.start()

    @property
    def is_open(self) -> bool:
        return self._current is not None

    def call(self, call: Call) -> futures.Future[Any]:
        """Sends a request, as soon as there is a connection. Requests keep their order."""
        with self._lock:
            self.expect_alive()
            if self._current:
                return self._current.call(call)
            # A server that was never reached is reported after one attempt.
            patience_s = self._patience_s if self._was_open else 0
            self._waiting.append((time.monotonic() + patience_s, call))
            return call.answer

    def send(self, message: Mapping[str, Any]) -> None:
        """Sends a notification. Its turn ends with its connection, so it waits for no other."""
        with self._lock:
            self.expect_alive()
            if self._current:
                self._current.send(message)
            elif not self._was_open:
                self._waiting.append((0, message))

    def expect_alive(self) -> None:
        if self.ended:
            raise ConnectionClosed(str(self.ended))

    def close(self) -> None:
        """Waits for the answers to pending requests, and then for the end."""
        with self._lock:
            self.ended = self.ended or ConnectionClosed("the threadle client is closed")
            answers = self._current.unanswered() if self._current else []
            if not self._was_open:
                answers += [call.answer for _, call in self._waiting if isinstance(call, Call)]
        futures.wait(answers, self._patience_s)
        with self._lock:
            self._closing.set()
            if self._latest:
                self._latest.finish()
        self._reader.join()

    def _run(self, transport: Transport | None) -> None:
        reason, delay_s = ConnectionClosed(), _FIRST_DELAY_S
        try:
            while True:
                reason = self._serve(transport)
                transport = None
                if self.ended or not self._reconnect or isinstance(reason, AccessDenied):
                    return
                if self._is_lost:
                    delay_s, self._is_lost = _FIRST_DELAY_S, False
                    self._owner.on_state("reconnecting")
                self._fail_waiting(reason, time.monotonic())
                if self._closing.wait(delay_s):
                    return
                delay_s = min(2 * delay_s, _LONGEST_DELAY_S)
        finally:
            with self._lock:
                self.ended = self.ended or reason
            self._fail_waiting(reason, float("inf"))
            self._owner.on_state("closed")

    def _serve(self, transport: Transport | None) -> ConnectionClosed:
        """Opens a connection, reads it to its end, and says why it ended."""
        try:
            connection = Connection(transport or self._dial(), self._owner)
        except ConnectionClosed as error:
            return error
        except (OSError, ValueError) as error:
            return ConnectionClosed(f"cannot reach threadle: {error}")
        reason = ConnectionClosed()
        try:
            with self._lock:
                self._latest = connection
                if self._closing.is_set():
                    return reason
            self._owner.prepare(connection)
            self._open(connection)
            while True:
                connection.read()
        except ConnectionClosed as error:
            reason = error
            return reason
        finally:
            # Before the calls in flight fail, so that one which is sent again waits for the next.
            with self._lock:
                self._is_lost, self._current = self._current is not None, None
                if not self._reconnect:
                    self.ended = self.ended or reason
            self._owner.on_disconnected()
            connection.end(reason)

    def _open(self, connection: Connection) -> None:
        with self._lock:
            for _, waiting in self._waiting:
                if isinstance(waiting, Call):
                    connection.call(waiting)
                else:
                    connection.send(waiting)
            self._waiting.clear()
            self._current, is_back, self._was_open = connection, self._was_open, True
        if is_back:
            self._owner.on_state("open")

    def _fail_waiting(self, reason: ConnectionClosed, now: float) -> None:
        with self._lock:
            while self._waiting and self._waiting[0][0] <= now:
                _, call = self._waiting.popleft()
                if isinstance(call, Call) and call.answer.set_running_or_notify_cancel():
                    call.answer.set_exception(ConnectionClosed(str(reason)))
