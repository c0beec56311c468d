"""A `Session` for the OpenAI Agents SDK, kept in threadle."""

from typing import Any, cast
from weakref import WeakKeyDictionary

from agents import RunContextWrapper, SessionSettings, TResponseInputItem
from agents.memory import SessionABC
from agents.usage import RequestUsage

from ._client import Client
from ._history import MAX_PAGE, Message, Usage, open_thread, record, shared_client, usage_of
from .types import (
    CompactionPolicy,
    ItemSearchHit,
    ThreadCompactResponse,
    ThreadId,
    TurnId,
)

__all__ = ["ThreadleSession"]

_Run = RunContextWrapper[Any]


class ThreadleSession(SessionABC):
    """An agent's history, as the thread whose `externalId` is `session_id`."""

    def __init__(
        self,
        session_id: str,
        *,
        client: Client | None = None,
        compaction: CompactionPolicy | None = None,
        session_settings: SessionSettings | dict[str, Any] | None = None,
        owner: str | None = None,
    ) -> None:
        """With no `client`, sessions share one that runs the `threadle` on the path.

        `compaction` is the policy that the thread gets when it is created. `owner` is the user
        whom it belongs to, and within whose threads `session_id` is unique.
        """
        self.session_id = session_id
        self.session_settings = (
            SessionSettings(**session_settings)
            if isinstance(session_settings, dict)
            else session_settings
        )
        self._client = client
        self._compaction = compaction
        self._owner = owner
        self._calls_seen: WeakKeyDictionary[_Run, int] = WeakKeyDictionary()

    @property
    def client(self) -> Client:
        """The connection, for whatever else threadle can do with `thread_id()`."""
        return self._client or shared_client()

    async def thread_id(self) -> ThreadId:
        """The session's thread, which is created if need be."""
        # Looked up each time, since another process may have cleared the session.
        return await open_thread(self.client, self.session_id, self._owner, self._compaction)

    # The SDK passes a run's `wrapper`, which has its usage, only if all four methods take one.
    async def get_items(
        self, limit: int | None = None, *, wrapper: _Run | None = None
    ) -> list[TResponseInputItem]:
        """The items as they were added or, once compacted, the context. `limit` takes the last."""
        self._unrecorded_calls(wrapper)
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        if limit is not None and limit <= 0:
            return []
        thread_id = await self.thread_id()
        messages = await self._uncompacted(thread_id, limit)
        if messages is None:
            messages = await self._context(thread_id)
        return cast(list[TResponseInputItem], messages[-limit:] if limit else messages)

    async def add_items(
        self, items: list[TResponseInputItem], *, wrapper: _Run | None = None
    ) -> None:
        """Stores `items`, all or none. A user's message starts a turn, and the rest continue it."""
        calls = self._unrecorded_calls(wrapper)
        if items:
            await record(self.client, await self.thread_id(), cast(list[Message], items), calls)
        if items and wrapper:
            self._calls_seen[wrapper] += len(calls)

    async def pop_item(self, *, wrapper: _Run | None = None) -> TResponseInputItem | None:
        """Takes the last item out of the history. It stays in the tree, on a branch."""
        client, thread_id = self.client, await self.thread_id()
        async for entry in client.paginate(
            client.thread_messages_list,
            threadId=thread_id,
            format="openaiResponses",
            sortDirection="desc",
            limit=2,
        ):
            if entry["messages"]:
                *rest, last = entry["messages"]
                await client.thread_checkout(threadId=thread_id, beforeMessageId=entry["id"])
                if rest:
                    await record(client, thread_id, rest)
                return cast(TResponseInputItem, last)
        return None

    async def clear_session(self, *, wrapper: _Run | None = None) -> None:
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
            owner=self._owner,
        )

    async def compact(self, target_tokens: int | None = None) -> ThreadCompactResponse:
        """Makes the context smaller now. `search` still finds what left it."""
        thread_id = await self.thread_id()
        return await self.client.thread_compact(threadId=thread_id, targetTokens=target_tokens)

    async def search(self, query: str, limit: int | None = None) -> list[ItemSearchHit]:
        """The items on the thread's path, compacted or not, that match `query`, best first."""
        thread_id = await self.thread_id()
        return (await self.client.item_search(threadId=thread_id, query=query, limit=limit))["data"]

    async def _atomic_replace_items(self, items: list[TResponseInputItem]) -> bool:
        """What `OpenAIResponsesCompactionSession` calls in place of clearing the session.

        The earlier history stays as a branch. If the new items are refused, the SDK's error
        leaves the session on that branch.
        """
        client, thread_id = self.client, await self.thread_id()
        first = await client.thread_messages_list(threadId=thread_id, limit=1)
        last = await client.thread_items_list(threadId=thread_id, limit=1, sortDirection="desc")
        for entry in first["data"]:
            await client.thread_checkout(threadId=thread_id, beforeMessageId=entry["id"])
        try:
            await self.add_items(items)
        except BaseException:
            for end in last["data"]:
                await client.thread_checkout(
                    threadId=thread_id, turnId=end["turnId"], itemId=end["item"]["id"]
                )
            raise
        return True

    async def _uncompacted(self, thread_id: ThreadId, limit: int | None) -> list[Message] | None:
        """At least the last `limit` messages, unless the thread is compacted or due to be."""
        newest_first: list[Message] = []
        cursor = None
        while True:
            page = await self.client.thread_messages_list(
                threadId=thread_id,
                format="openaiResponses",
                sortDirection="desc",
                cursor=cursor,
                limit=min(limit or MAX_PAGE, MAX_PAGE),
            )
            if page["compacted"]:
                return None
            newest_first += [it for entry in page["data"] for it in reversed(entry["messages"])]
            cursor = page["nextCursor"]
            if cursor is None or (limit and len(newest_first) >= limit):
                break
        # Reading the context is what compacts a thread that is too full.
        since = await self.client.thread_context(
            threadId=thread_id, format="openaiResponses", afterSeq=page["seq"]
        )
        return None if since["reset"] else newest_first[::-1]

    async def _context(self, thread_id: ThreadId) -> list[Message]:
        context = await self.client.thread_context(threadId=thread_id, format="openaiResponses")
        # The SDK still has to run a call that waits for approval, so it gets no stand-in result.
        pending = set(context["pendingToolCalls"])
        return [it for it in context["items"] if not (_is_result(it) and it["call_id"] in pending)]

    def _unrecorded_calls(self, run: _Run | None) -> list[Usage]:
        """The run's calls since it last wrote. A resumed run begins with some that are stored."""
        if run is None:
            return []
        calls = run.usage.request_usage_entries
        return [_usage(call) for call in calls[self._calls_seen.setdefault(run, len(calls)) :]]


def _usage(call: RequestUsage) -> Usage:
    details = call.input_tokens_details
    return usage_of(
        call.input_tokens,
        call.output_tokens,
        cached=details.cached_tokens,
        cache_written=getattr(details, "cache_write_tokens", None) or 0,
        reasoning=call.output_tokens_details.reasoning_tokens,
    )


def _is_result(message: Message) -> bool:
    return "call_id" in message and str(message.get("type")).endswith("_output")
