"""A graph's checkpoints and pending writes, as a log in a thread of their own.

Each record is MessagePack, in base64, in an injected item, which no turn or search shows.
"""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import ormsgpack
from langgraph.checkpoint.base import writes_sort_key

from .._client import Client
from ..types import ThreadId
from ._reader import entries_after
from ._values import Serialized, Values

_ITEM_TYPE = "langgraph_record"

Version = str | int | float


@dataclass(frozen=True)
class Saved:
    """A checkpoint, less its channels' values."""

    ns: str
    id: str
    parent: str | None
    checkpoint: Serialized
    metadata: Serialized


class Log:
    """The records that this process has read. `refresh` reads those added since."""

    def __init__(self, client: Client, thread_id: ThreadId) -> None:
        self._client, self._thread_id = client, thread_id
        self._last_read: str | None = None
        self._values = Values()
        self._versions: dict[tuple[str, str, Version], str | None] = {}
        self._writes: dict[tuple[str, str], dict[tuple[str, str, int], tuple[str, str]]] = {}
        self.checkpoints: dict[str, dict[str, Saved]] = {}

    async def refresh(self) -> None:
        for entry in await entries_after(self._client, self._thread_id, self._last_read):
            for item in entry["messages"]:
                if item.get("type") == _ITEM_TYPE:
                    self._apply(ormsgpack.unpackb(base64.b64decode(item["data"])))
            self._last_read = entry["id"]

    async def put(
        self, saved: Saved, changed: Iterable[tuple[str, Version, Serialized | None]]
    ) -> None:
        """Stores a checkpoint with its channels' new versions. `None` is an empty channel."""
        values = [
            [channel, version, value and self._values.encode(f"{saved.ns} {channel}", value)]
            for channel, version, value in changed
        ]
        members = {"parent": saved.parent, "checkpoint": saved.checkpoint, "values": values}
        await self._store({"ns": saved.ns, "id": saved.id, "metadata": saved.metadata, **members})

    async def put_writes(
        self, ns: str, id: str, task: str, path: str, writes: Iterable[tuple[int, str, Serialized]]
    ) -> None:
        encoded = [
            [index, channel, self._values.encode(f"{ns} write {channel}", value)]
            for index, channel, value in writes
        ]
        await self._store({"ns": ns, "id": id, "task": task, "path": path, "writes": encoded})

    def values(self, ns: str, versions: Mapping[str, Version]) -> dict[str, Serialized]:
        ids = {channel: self._versions.get((ns, channel, it)) for channel, it in versions.items()}
        return {name: self._values.get(f"{ns} {name}", id) for name, id in ids.items() if id}

    def writes(self, saved: Saved) -> list[tuple[str, str, Serialized]]:
        """The task, channel and value of each of a checkpoint's pending writes."""
        stored = self._writes.get((saved.ns, saved.id), {})
        ordered = [(key[1], *stored[key]) for key in sorted(stored)]
        return [
            (task, channel, self._values.get(f"{saved.ns} write {channel}", id))
            for task, channel, id in ordered
        ]

    async def _store(self, record: dict[str, Any]) -> None:
        item = {"type": _ITEM_TYPE, "data": base64.b64encode(ormsgpack.packb(record)).decode()}
        await self._client.thread_inject_items(threadId=self._thread_id, items=[item])
        self._apply(record)

    def _apply(self, record: dict[str, Any]) -> None:
        """A record is applied when it is written and again when it is read, in the log's order."""
        ns, id = record["ns"], record["id"]
        if "writes" in record:
            stored = self._writes.setdefault((ns, id), {})
            for index, channel, value in record["writes"]:
                key = writes_sort_key(record["path"], record["task"], index)
                value_id = self._values.add(f"{ns} write {channel}", value)
                # An error or an interrupt has a negative index, and replaces the one before.
                if index < 0 or key not in stored:
                    stored[key] = channel, value_id
            return
        for channel, version, value in record["values"]:
            self._versions[ns, channel, version] = value and self._values.add(
                f"{ns} {channel}", value
            )
        checkpoint, metadata = tuple(record["checkpoint"]), tuple(record["metadata"])
        self.checkpoints.setdefault(ns, {})[id] = Saved(
            ns, id, record["parent"], checkpoint, metadata
        )
