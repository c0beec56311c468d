"""A `Session` for the OpenAI Agents SDK, kept in threadle."""

import threading
from typing import Any, cast

from agents import SessionSettings, TResponseInputItem
from agents.memory import SessionABC

from ._client import Client
from .types import (
    CompactionPolicy,
    ItemSearchHit,
    ThreadCompactResponse,
    ThreadId,
    ThreadItemEntry,
    TurnId,
)

__all__ = ["ThreadleSession"]

_Message = dict[str, Any]


class ThreadleSession(SessionABC):
    """An agent's history, as the thread whose `externalId` is `session_id`."""

    def __init__(
        self,
        session_id: str,
        *,
        client: Client | None = None,
        compaction: CompactionPolicy | None = None,
        session_settings: SessionSettings | None = None,
    ) -> None:
        """With no `client`, sessions share one that runs the `threadle` on the path.

        `compaction` is the policy that the thread gets when it is created.
        """
        self.session_id = session_id
        self.session_settings = session_settings
        self._client = client
        self._compaction = compaction

    @property
    def client(self) -> Client:
        """The connection, for whatever else threadle can do with `thread_id()`."""
        return self._client or _shared_client()

    async def thread_id(self) -> ThreadId:
        """The session's thread, which is created if need be."""
        # Looked up each time, since another process may have cleared the session.
        for thread in (await self.client.thread_list(externalId=self.session_id))["data"]:
            return thread["id"]
        started = await self.client.thread_start(
            externalId=self.session_id, compaction=self._compaction
        )
        await self.client.thread_unsubscribe(threadId=started["thread"]["id"])
        return started["thread"]["id"]

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The context, compacted if it is due; with a `limit`, only that many from its end."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        messages = await self._context(await self.thread_id())
        if limit is not None:
            messages = messages[-limit:] if limit > 0 else []
        return cast(list[TResponseInputItem], messages)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Stores `items`, all or none. A user's message starts a turn, and the rest continue it."""
        await self._add(await self.thread_id(), cast(list[_Message], items))

    async def pop_item(self) -> TResponseInputItem | None:
        """Takes the last item out of the context. It stays in the tree, on a branch."""
        thread_id = await self.thread_id()
        messages = await self._context(thread_id)
        if not messages:
            return None
        last = messages.pop()
        # A call and its result are one item, so both go, and the call is then stored again.
        calls = [message.get("call_id") for message in messages]
        call_id = last["call_id"] if _is_result(last) and last["call_id"] in calls else None
        entry = await self._last_entry(thread_id, call_id)
        if entry is None:
            return None
        await self.client.thread_checkout(
            threadId=thread_id, turnId=entry["turnId"], beforeItemId=entry["item"]["id"]
        )
        if call_id:
            start = max(
                index
                for index, message in enumerate(messages)
                if calls[index] == call_id and not _is_result(message)
            )
            await self._add(thread_id, messages[start:])
        return cast(TResponseInputItem, last)

    async def clear_session(self) -> None:
        """Deletes the thread. Its forks stay whole."""
        await self.client.thread_delete(threadId=await self.thread_id())

    async def fork(
        self, session_id: str, before_turn_id: TurnId | None = None
    ) -> "ThreadleSession":
        """A new session with this one's history, or with the part before a turn."""
        fork = await self.client.thread_fork(
            threadId=await self.thread_id(),
            externalId=session_id,
            beforeTurnId=before_turn_id,
            excludeTurns=True,
        )
        await self.client.thread_unsubscribe(threadId=fork["thread"]["id"])
        return ThreadleSession(
            session_id,
            client=self._client,
            compaction=self._compaction,
            session_settings=self.session_settings,
        )

    async def compact(self, target_tokens: int | None = None) -> ThreadCompactResponse:
        """Makes the context smaller now. `search` still finds what left it."""
        thread_id = await self.thread_id()
        return await self.client.thread_compact(threadId=thread_id, targetTokens=target_tokens)

    async def search(self, query: str, limit: int | None = None) -> list[ItemSearchHit]:
        """The items of the whole history that match `query`, best first."""
        thread_id = await self.thread_id()
        return (await self.client.item_search(threadId=thread_id, query=query, limit=limit))["data"]

    async def _context(self, thread_id: ThreadId) -> list[_Message]:
        context = await self.client.thread_context(threadId=thread_id, format="openaiResponses")
        # The SDK still has to run a call that waits for approval, so it gets no stand-in result.
        pending = set(context["pendingToolCalls"])
        return [it for it in context["items"] if not (_is_result(it) and it["call_id"] in pending)]

    async def _add(self, thread_id: ThreadId, messages: list[_Message]) -> None:
        if not messages:
            return
        client = self.client
        turn_id = None if messages[0].get("role") == "user" else await self._last_turn(thread_id)
        if turn_id is None:
            await client.turn_record(
                threadId=thread_id, items=[*messages], format="openaiResponses"
            )
            return
        await client.turn_open(threadId=thread_id, turnId=turn_id)
        try:
            await client.item_append(
                threadId=thread_id, turnId=turn_id, items=[*messages], format="openaiResponses"
            )
        finally:
            await client.turn_close(threadId=thread_id, turnId=turn_id)

    async def _last_turn(self, thread_id: ThreadId) -> TurnId | None:
        page = await self.client.thread_turns_list(
            threadId=thread_id, limit=1, itemsView="notLoaded"
        )
        return next((turn["id"] for turn in page["data"]), None)

    async def _last_entry(self, thread_id: ThreadId, item_id: str | None) -> ThreadItemEntry | None:
        """The latest item with that id, or with none the latest that is not a compaction."""
        cursor = None
        while True:
            page = await self.client.thread_items_list(
                threadId=thread_id, sortDirection="desc", cursor=cursor
            )
            for entry in page["data"]:
                item = entry["item"]
                if item["type"] != "contextCompaction" and item_id in (None, item["id"]):
                    return entry
            if not (cursor := page["nextCursor"]):
                return None


def _is_result(message: _Message) -> bool:
    return "call_id" in message and str(message.get("type")).endswith("_output")


_shared: Client | None = None
_shared_lock = threading.Lock()


def _shared_client() -> Client:
    global _shared
    with _shared_lock:
        if _shared is None or _shared.closed:
            _shared = Client()
        return _shared
