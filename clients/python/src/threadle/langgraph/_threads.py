"""The threads that a saver has open: each graph thread is a conversation with a log under it."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakValueDictionary

from .._client import Client
from .._errors import ThreadleError
from .._history import open_thread, shared_client
from ..types import CompactionPolicy, ThreadId
from ._conversation import Conversation
from ._log import Log

_Result = TypeVar("_Result")

_LOG_PREFIX = "langgraph:"
_LOG_METADATA = {"langgraph": "checkpoints"}
# How many threads' logs stay in memory. Any other is read again.
_KEPT_OPEN = 128


@dataclass(frozen=True)
class OpenThread:
    id: ThreadId
    log: Log
    conversation: Conversation


class Threads:
    """All of its methods run on one event loop."""

    def __init__(
        self, client: Client | None, owner: str | None, compaction: CompactionPolicy | None
    ) -> None:
        self._client, self._owner, self._compaction = client, owner, compaction
        self._open: OrderedDict[str, OpenThread] = OrderedDict()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def client(self) -> Client:
        return self._client or shared_client()

    async def use(
        self, key: str, work: Callable[[OpenThread], Awaitable[_Result]], *, create: bool
    ) -> _Result | None:
        """Runs `work` on the thread, one at a time. Without `create`, there may be no thread."""
        async with self._locks.setdefault(key, asyncio.Lock()):
            if known := self._open.pop(key, None):
                try:
                    return await self._run(key, known, work)
                except ThreadleError as error:
                    # It has been deleted, and perhaps begun again, since it was opened.
                    if error.kind != "notFound":
                        raise
            if not create and not await self._find(_LOG_PREFIX + key):
                return None
            return await self._run(key, await self._start(key), work)

    async def keys(self) -> list[str]:
        logs = self.client.paginate(
            self.client.thread_list, metadata=_LOG_METADATA, owner=self._owner, limit=100
        )
        return [(log.get("externalId") or "").removeprefix(_LOG_PREFIX) async for log in logs]

    async def delete(self, key: str) -> None:
        async with self._locks.setdefault(key, asyncio.Lock()):
            self._open.pop(key, None)
            for external_id in (_LOG_PREFIX + key, key):
                if thread_id := await self._find(external_id):
                    await self.client.thread_delete(threadId=thread_id)

    async def _run(
        self, key: str, thread: OpenThread, work: Callable[[OpenThread], Awaitable[_Result]]
    ) -> _Result:
        """A thread stays open only if its work succeeds."""
        result = await work(thread)
        self._open[key] = thread
        if len(self._open) > _KEPT_OPEN:
            self._open.popitem(last=False)
        return result

    async def _find(self, external_id: str) -> ThreadId | None:
        page = await self.client.thread_list(externalId=external_id, owner=self._owner)
        return next((thread["id"] for thread in page["data"]), None)

    async def _start(self, key: str) -> OpenThread:
        client = self.client
        thread_id = await open_thread(client, key, self._owner, self._compaction)
        log = await client.thread_start(
            externalId=_LOG_PREFIX + key,
            owner=self._owner,
            parentThreadId=thread_id,
            metadata=_LOG_METADATA,
            subscribe=False,
        )
        return OpenThread(
            thread_id, Log(client, log["thread"]["id"]), Conversation(client, thread_id)
        )
