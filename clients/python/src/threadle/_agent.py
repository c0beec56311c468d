"""A live turn, as the agent that answers it sees it."""

import asyncio
import contextlib
import time
import uuid
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast

from ._connection import Event
from ._errors import ConnectionClosed, ThreadleError
from ._events import DISCONNECTED, log, message_of
from .types import Format, ItemAppendResponse, MessageInput, TurnRunParams, UserInput

if TYPE_CHECKING:
    from ._client import Client


class AgentTurn:
    """A turn that this client's agent has been asked to answer."""

    def __init__(self, client: "Client", run: TurnRunParams) -> None:
        """Use `Client.attach_agent`."""
        self.thread_id, self.id = run["threadId"], run["turnId"]
        self.input = run["input"]
        """The user's message, which is already stored."""
        self.settings = run["settings"]
        """The thread's settings, such as its approval policy and sandbox."""
        self.output_schema = run.get("outputSchema")
        """A JSON Schema that the final answer must fit, if the user gave one."""
        self.on_steer: Callable[[list[UserInput]], object] | None = None
        """Set this to hear of each message that the user adds. It is already stored."""
        self._client = client
        self._ids = {"threadId": self.thread_id, "turnId": self.id}

    @property
    def text(self) -> str:
        """The text of the user's message."""
        return "\n".join(part["text"] for part in self.input if part["type"] == "text")

    async def append(
        self, items: Sequence[MessageInput], *, format: Format | None = None, usage: Any = None
    ) -> ItemAppendResponse:
        """Stores items, or with a `format` a provider's messages."""
        return await self._client.item_append(
            threadId=self.thread_id, turnId=self.id, items=list(items), format=format, usage=usage
        )

    async def say(self, text: str | Iterable[str] | AsyncIterable[str]) -> None:
        """Stores an agent message. Given pieces, it streams each to the subscribers first."""
        item = {"type": "agentMessage", "id": uuid.uuid4().hex, "text": ""}
        if not isinstance(text, str):
            pieces: list[str] = []
            self.notify("item/started", item=item, startedAtMs=time.time_ns() // 1_000_000)
            async for piece in text if isinstance(text, AsyncIterable) else _in_turn(text):
                self.notify("item/agentMessage/delta", itemId=item["id"], delta=piece)
                pieces.append(piece)
            text = "".join(pieces)
        await self.append([{**item, "text": text}])

    def notify(self, method: str, **params: Any) -> None:
        """Streams progress to the thread's subscribers. It is not stored."""
        self._client.notify(method, {**params, **self._ids})

    async def ask(self, method: str, **params: Any) -> Any:
        """Asks for an approval, an answer or a tool call, and waits for a subscriber's reply."""
        return await self._client.call(method, {**params, **self._ids})


async def _in_turn(pieces: Iterable[str]) -> AsyncIterable[str]:
    for piece in pieces:
        yield piece


class AttachedAgent:
    """Runs a task for each turn, and cancels it when the turn is interrupted or cut off."""

    def __init__(self, client: "Client", run: Callable[[AgentTurn], Awaitable[object]]) -> None:
        self._client, self._run = client, run
        # A thread has one open turn at most, while forks can share a turn's id.
        self._turns: dict[str | None, tuple[AgentTurn, asyncio.Task[None]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def hear(self, event: Event | None) -> None:
        if event is None or event.method == DISCONNECTED:
            for task in self._tasks:
                task.cancel()
            return
        if event.method not in ("turn/run", "turn/steer", "turn/interrupt"):
            return
        assert event._connection
        event._connection.send({"id": event.id, "result": {}})
        if event.method == "turn/run":
            turn = AgentTurn(self._client, cast(TurnRunParams, event.params))
            task = asyncio.create_task(self._answer(turn))
            self._turns[turn.thread_id] = turn, task
            self._tasks.add(task)
            task.add_done_callback(lambda done: self._forget(turn, done))
        elif running := self._turns.get(event.thread_id):
            turn, task = running
            if event.method == "turn/steer":
                # Queued like the task, which may not yet have set `on_steer`.
                task.get_loop().call_soon(_steer, turn, event.params["input"])
            elif turn.id == event.turn_id:
                task.cancel()

    def _forget(self, turn: AgentTurn, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if self._turns.get(turn.thread_id) == (turn, task):
            del self._turns[turn.thread_id]

    async def _answer(self, turn: AgentTurn) -> None:
        ending: dict[str, Any] = {}
        try:
            await self._run(turn)
        except Exception as error:
            log.exception("the agent failed in turn %s of thread %s", turn.id, turn.thread_id)
            ending = {"status": "failed", "error": {"message": message_of(error)}}
        # This fails only if the turn has ended: it was interrupted, or `run` closed it itself.
        with contextlib.suppress(ThreadleError, ConnectionClosed):
            await self._client.turn_close(threadId=turn.thread_id, turnId=turn.id, **ending)


def _steer(turn: AgentTurn, input: list[UserInput]) -> None:
    if turn.on_steer:
        turn.on_steer(input)
