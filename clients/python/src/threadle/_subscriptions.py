"""What a connection has asked the server for, kept so that the next connection can ask again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._connection import Call, Connection, Event
from ._deltas import StreamMender


@dataclass
class _Subscription:
    seq: int
    """The last change that was delivered."""
    is_behind: bool = False
    """Whether the connection dropped, and the replay has not begun."""
    streams: StreamMender = field(default_factory=StreamMender)


class Subscriptions:
    """Only the thread that reads changes this."""

    def __init__(self, deliver: Callable[[Event], None]) -> None:
        self._deliver = deliver
        self._threads: dict[str, _Subscription] = {}
        # The other calls that last for as long as their connection.
        self._standing: dict[tuple[str, ...], Call] = {}

    def __contains__(self, thread_id: str) -> bool:
        return thread_id in self._threads

    def on_result(self, call: Call, result: Any) -> None:
        """Notes what a successful call subscribed to."""
        match call.method:
            case "thread/start" | "thread/fork" | "thread/restore":
                self._threads[result["thread"]["id"]] = _Subscription(result["thread"]["seq"])
            case "thread/resume":
                self._on_resumed(call.params.get("afterSeq"), result)
            case "thread/unsubscribe":
                self._forget(call.params["threadId"])
            case "thread/list/unsubscribe":
                self._standing.pop(("thread/list/subscribe",), None)
            case "thread/list/subscribe" | "thread/guard" | "agent/attach":
                self._standing[_key(call)] = call

    def on_notification(self, event: Event) -> None:
        thread_id = event.thread_id or ""
        thread, seq = self._threads.get(thread_id), event.params.get("seq")
        if event.method == "thread/deleted":
            self._forget(thread_id)
        elif thread and seq is not None:
            # Some changes go to every connection. The replay brings this one again, in its place.
            if thread.is_behind:
                return
            thread.seq = max(thread.seq, seq)
        for mended in thread.streams.mend(event) if thread else [event]:
            self._deliver(mended)

    def disconnected(self) -> None:
        for thread in self._threads.values():
            thread.is_behind = True
            thread.streams.disconnected()

    def restore(self, connection: Connection) -> None:
        """Asks for everything again. A refusal, as of a thread that was deleted, is final."""
        calls = [
            Call("thread/resume", {"threadId": thread_id, "afterSeq": thread.seq})
            for thread_id, thread in self._threads.items()
        ]
        calls += [Call(call.method, call.params) for call in self._standing.values()]
        for call in calls:
            connection.call(call)
        for call in calls:
            while not call.answer.done():
                connection.read()
            if call.answer.exception() is None:
                continue
            if call.method == "thread/resume":
                self._forget(call.params["threadId"])
                self._deliver(Event("client/resync", {"threadId": call.params["threadId"]}))
            else:
                self._standing.pop(_key(call), None)

    def _on_resumed(self, after_seq: int | None, result: Any) -> None:
        thread, resync = result["thread"], result.get("resync")
        known = self._threads.get(thread["id"])
        if known and known.is_behind and not resync:
            known.is_behind = False
            return
        # A replay follows its reply, so `seq` moves up only as the replayed changes arrive.
        seq = thread["seq"] if after_seq is None or resync else after_seq
        self._threads[thread["id"]] = _Subscription(seq)
        if known and known.is_behind:
            self._deliver(Event("client/resync", {"threadId": thread["id"]}))

    def _forget(self, thread_id: str) -> None:
        self._threads.pop(thread_id, None)
        self._standing.pop(("thread/guard", thread_id), None)


def _key(call: Call) -> tuple[str, ...]:
    if call.method == "thread/guard":
        return call.method, call.params["threadId"]
    return (call.method, call.members) if call.method == "agent/attach" else (call.method,)
