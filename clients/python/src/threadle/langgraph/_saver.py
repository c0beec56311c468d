"""LangGraph's `BaseCheckpointSaver`."""

import asyncio
import builtins
import secrets
import threading
from collections.abc import AsyncIterator, Coroutine, Iterator, Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer

from .._client import Client
from ..types import CompactionPolicy
from ._log import Log, Saved
from ._threads import OpenThread, Threads

_Result = TypeVar("_Result")


class ThreadleSaver(BaseCheckpointSaver[str]):
    """Keeps a graph's `thread_id` as the thread with that `externalId`."""

    def __init__(
        self,
        client: Client | None = None,
        *,
        owner: str | None = None,
        compaction: CompactionPolicy | None = None,
        messages_key: str | None = "messages",
        serde: SerializerProtocol | None = None,
    ) -> None:
        """With no `client`, savers share one that runs the `threadle` on the path.

        The state's `messages_key` is stored as the thread's items too, unless `serde` encrypts.
        `owner` and `compaction` are what new threads get.
        """
        super().__init__(serde=serde)
        self._threads = Threads(client, owner, compaction)
        self._messages_key = None if isinstance(serde, EncryptedSerializer) else messages_key

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return _submit(self._get(config)).result()

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await _wait(self._get(config))

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        for key, log, saved in _submit(self._select(config, filter, before, limit)).result():
            yield _submit(self._load(key, log, saved)).result()

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        for key, log, saved in await _wait(self._select(config, filter, before, limit)):
            yield await _wait(self._load(key, log, saved))

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return _submit(self._put(config, checkpoint, metadata, new_versions)).result()

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await _wait(self._put(config, checkpoint, metadata, new_versions))

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        _submit(self._put_writes(config, writes, task_id, task_path)).result()

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        await _wait(self._put_writes(config, writes, task_id, task_path))

    def delete_thread(self, thread_id: str) -> None:
        _submit(self._threads.delete(str(thread_id))).result()

    async def adelete_thread(self, thread_id: str) -> None:
        await _wait(self._threads.delete(str(thread_id)))

    def context(self, config: RunnableConfig) -> builtins.list[BaseMessage]:
        """The thread's messages, compacted to its window, to send a model in place of all."""
        return _submit(self._context(config)).result()

    async def acontext(self, config: RunnableConfig) -> builtins.list[BaseMessage]:
        return await _wait(self._context(config))

    def get_next_version(self, current: str | None, channel: None) -> str:
        """A random end tells apart the versions that two branches would both give one number."""
        number = 0 if current is None else int(str(current).partition(".")[0])
        return f"{number + 1:012}.{secrets.token_hex(4)}"

    async def _get(self, config: RunnableConfig) -> CheckpointTuple | None:
        key, ns = _place(config)

        async def read(thread: OpenThread) -> CheckpointTuple | None:
            await thread.log.refresh()
            checkpoints = thread.log.checkpoints.get(ns, {})
            saved = checkpoints.get(get_checkpoint_id(config) or max(checkpoints, default=""))
            return await self._load(key, thread.log, saved) if saved else None

        return await self._threads.use(key, read, create=False)

    async def _select(
        self,
        config: RunnableConfig | None,
        filter: dict[str, Any] | None,
        before: RunnableConfig | None,
        limit: int | None,
    ) -> builtins.list[tuple[str, Log, Saved]]:
        wanted = config["configurable"] if config else {}
        end = get_checkpoint_id(before) if before else None

        def matches(saved: Saved) -> bool:
            metadata = self.serde.loads_typed(saved.metadata) if filter else {}
            return (
                wanted.get("checkpoint_ns") in (None, saved.ns)
                and wanted.get("checkpoint_id") in (None, "", saved.id)
                and (not end or saved.id < end)
                and all(metadata.get(name) == value for name, value in (filter or {}).items())
            )

        async def refreshed(thread: OpenThread) -> Log:
            await thread.log.refresh()
            return thread.log

        found = []
        for key in [_place(config)[0]] if config else await self._threads.keys():
            if log := await self._threads.use(key, refreshed, create=False):
                every = (it for in_ns in log.checkpoints.values() for it in in_ns.values())
                found += [(key, log, saved) for saved in every if matches(saved)]
        found.sort(key=lambda it: it[2].id, reverse=True)
        return found if limit is None else found[: max(limit, 0)]

    async def _load(self, key: str, log: Log, saved: Saved) -> CheckpointTuple:
        load = self.serde.loads_typed
        checkpoint = load(saved.checkpoint)
        values = log.values(saved.ns, checkpoint["channel_versions"])
        checkpoint["channel_values"] = {name: load(value) for name, value in values.items()}
        return CheckpointTuple(
            config=_config(key, saved.ns, saved.id),
            checkpoint=checkpoint,
            metadata=load(saved.metadata),
            parent_config=_config(key, saved.ns, saved.parent) if saved.parent else None,
            pending_writes=[(task, name, load(value)) for task, name, value in log.writes(saved)],
        )

    async def _put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        (key, ns), dump, values = (
            _place(config),
            self.serde.dumps_typed,
            checkpoint["channel_values"],
        )
        saved = Saved(
            ns,
            checkpoint["id"],
            parent=get_checkpoint_id(config),
            checkpoint=dump({**checkpoint, "channel_values": {}}),
            metadata=dump(get_checkpoint_metadata(config, metadata)),
        )
        changed = [
            (name, version, dump(values[name]) if name in values else None)
            for name, version in new_versions.items()
        ]
        is_said = not ns and self._messages_key in new_versions
        messages = values.get(self._messages_key or "") if is_said else None

        async def write(thread: OpenThread) -> None:
            await thread.log.put(saved, changed)
            if isinstance(messages, builtins.list):
                await thread.conversation.update(messages)

        await self._threads.use(key, write, create=True)
        return _config(key, ns, saved.id)

    async def _put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task: str, path: str
    ) -> None:
        (key, ns), id = _place(config), config["configurable"]["checkpoint_id"]
        dumped = [
            (WRITES_IDX_MAP.get(channel, index), channel, self.serde.dumps_typed(value))
            for index, (channel, value) in enumerate(writes)
        ]
        await self._threads.use(
            key, lambda thread: thread.log.put_writes(ns, id, task, path, dumped), create=True
        )

    async def _context(self, config: RunnableConfig) -> builtins.list[BaseMessage]:
        async def read(thread: OpenThread) -> builtins.list[BaseMessage]:
            client = self._threads.client
            context = await client.thread_context(threadId=thread.id, format="openaiChat")
            return convert_to_messages(context["items"])

        return await self._threads.use(_place(config)[0], read, create=False) or []


def _place(config: RunnableConfig) -> tuple[str, str]:
    configurable = config["configurable"]
    return str(configurable["thread_id"]), configurable.get("checkpoint_ns", "")


def _config(key: str, ns: str, id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": key, "checkpoint_ns": ns, "checkpoint_id": id}}


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """LangGraph calls from many threads and loops. All of the savers' work is done on this one."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="threadle-saver", daemon=True).start()
    return loop


_loop_lock = threading.Lock()


def _submit(work: Coroutine[Any, Any, _Result]) -> Future[_Result]:
    with _loop_lock:
        return asyncio.run_coroutine_threadsafe(work, _loop())


async def _wait(work: Coroutine[Any, Any, _Result]) -> _Result:
    # A write that has begun runs to its end, so that no turn is left open.
    return await asyncio.shield(asyncio.wrap_future(_submit(work)))
