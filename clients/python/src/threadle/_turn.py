"""A live turn, as the program that asked for it sees it."""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING, Any

from ._connection import Event
from ._errors import ConnectionClosed
from ._events import EventQueue
from .types import ThreadId, ThreadItem, Turn, UserInput

if TYPE_CHECKING:
    from ._client import Client

# How often a message is sent before a connection that keeps dropping is reported.
_MAX_SENDS = 3


class TurnResult(Turn):
    """An ended turn, with all its items."""

    text: str | None
    """The text of the last agent message, if there is one."""


class LiveTurn:
    """A running turn. Iterate over it for its events up to `turn/completed`, or await `result()`.

    Leaving the loop early does not stop the turn; `interrupt()` does.
    """

    def __init__(
        self,
        client: "Client",
        thread_id: ThreadId,
        turn: Turn,
        events: AsyncIterator[Event],
        listening: contextlib.ExitStack,
    ) -> None:
        """Use `Client.start_turn`."""
        self.thread_id, self.id = thread_id, turn["id"]
        self._client, self._events = client, EventQueue()
        self._items: dict[str, ThreadItem] = {}
        self._saw_start = False
        self._outcome = asyncio.create_task(self._follow(turn, events))
        self._outcome.add_done_callback(self._on_end)
        self._listening = listening

    def __aiter__(self) -> AsyncIterator[Event]:
        return self._events

    async def result(self) -> TurnResult:
        """The turn, once it has ended. A failed or interrupted turn too: see its `status`."""
        return await asyncio.shield(self._outcome)

    async def steer(self, input: str | list[UserInput]) -> None:
        """Adds a user message to the turn."""
        await self._client.turn_steer(
            threadId=self.thread_id, expectedTurnId=self.id, input=_parts_of(input)
        )

    async def interrupt(self) -> None:
        """Stops the turn. Its events go on until `turn/completed`."""
        await self._client.turn_interrupt(threadId=self.thread_id, turnId=self.id)

    def _on_end(self, outcome: "asyncio.Task[TurnResult]") -> None:
        self._listening.close()
        self._events.end(None if outcome.cancelled() else outcome.exception())

    async def _follow(self, turn: Turn, events: AsyncIterator[Event]) -> TurnResult:
        # A message that was sent before gets the turn that it began then, which may have ended.
        if turn["status"] == "inProgress":
            turn = await self._relay(events)
        items = list(self._items.values())
        if not self._saw_start:
            stored = self._client.paginate(
                self._client.thread_items_list, threadId=self.thread_id, turnId=self.id, limit=100
            )
            items = [entry["item"] async for entry in stored]
        said = (item["text"] for item in reversed(items) if item["type"] == "agentMessage")
        return {**turn, "items": items, "itemsView": "full", "text": next(said, None)}

    async def _relay(self, events: AsyncIterator[Event]) -> Turn:
        """Passes this turn's events on until it ends."""
        async for event in events:
            method, params = event.method, event.params
            if method in ("client/resync", "thread/deleted"):
                self._events.put(event)
                self._saw_start = False
                if (turn := await self._stored_turn())["status"] != "inProgress":
                    return turn
            elif event.turn_id == self.id:
                self._events.put(event)
                self._saw_start |= method == "turn/started"
                if method == "item/completed" or (method == "item/started" and params.get("seq")):
                    self._items[params["item"]["id"]] = params["item"]
                if method == "turn/completed":
                    ended: Turn = params["turn"]
                    return ended
        raise ConnectionClosed(f"the connection to threadle closed before turn {self.id} ended")

    async def _stored_turn(self) -> Turn:
        async for turn in self._client.paginate(
            self._client.thread_turns_list, threadId=self.thread_id, itemsView="notLoaded"
        ):
            if turn["id"] == self.id:
                return turn
        raise LookupError(f"turn {self.id} has left the path of thread {self.thread_id}")


async def start_turn(
    client: "Client", thread_id: ThreadId, input: str | list[UserInput], params: Mapping[str, Any]
) -> LiveTurn:
    # The key makes the server store the message once, however often it is sent.
    key = params.get("clientUserMessageId") or uuid.uuid4().hex
    start = {**params, "threadId": thread_id, "input": _parts_of(input), "clientUserMessageId": key}
    with contextlib.ExitStack() as listening:
        # Listening starts before the request, so that no event can come before it.
        events = listening.enter_context(client.events(thread_id))
        for _ in range(_MAX_SENDS - 1):
            with contextlib.suppress(ConnectionClosed):
                started = await client.call("turn/start", start)
                break
        else:
            started = await client.call("turn/start", start)
        return LiveTurn(client, thread_id, started["turn"], events, listening.pop_all())


def _parts_of(input: str | list[UserInput]) -> list[UserInput]:
    return [{"type": "text", "text": input}] if isinstance(input, str) else input
