"""What the adapters share: a client, and a thread as a list of Responses API items."""

import threading
import uuid
from collections.abc import Sequence
from typing import Any

from ._client import Client
from .types import CompactionPolicy, ThreadId

Message = dict[str, Any]
"""An input item of the Responses API."""

Usage = dict[str, Any]
"""What one model call used, in the Responses API's shape."""

MAX_PAGE = 1000

_shared: Client | None = None
_shared_lock = threading.Lock()


def shared_client() -> Client:
    """One client of the local daemon, for adapters that were given none."""
    global _shared
    with _shared_lock:
        if _shared is None or _shared.closed:
            _shared = Client(reconnect=True)
        return _shared


async def open_thread(
    client: Client, external_id: str, owner: str | None, compaction: CompactionPolicy | None
) -> ThreadId:
    """The thread with this key, which is created if need be."""
    started = await client.thread_start(
        externalId=external_id, owner=owner, compaction=compaction, subscribe=False
    )
    return started["thread"]["id"]


async def record(
    client: Client, thread_id: ThreadId, messages: Sequence[Message], calls: Sequence[Usage] = ()
) -> None:
    """Stores `messages`, all or none. A user's message starts a turn, and others continue it.

    The first of `calls` wrote the messages, and any others were made by its tools.
    """
    turns = []
    if messages[0].get("role") != "user":
        page = await client.thread_turns_list(threadId=thread_id, limit=1, itemsView="notLoaded")
        turns = page["data"]
    if not turns:
        await client.turn_record(
            threadId=thread_id, items=[*messages], format="openaiResponses", usage=_sum(calls)
        )
        return
    turn_id, usage = turns[0]["id"], None
    await client.turn_open(threadId=thread_id, turnId=turn_id)
    try:
        await client.item_append(
            threadId=thread_id,
            turnId=turn_id,
            items=[*messages],
            format="openaiResponses",
            appendId=uuid.uuid4().hex,
            usage=_sum(calls[1:]),
        )
        # The usage reported last is taken for the size of the context.
        usage = _sum(calls[:1])
    finally:
        await client.turn_close(
            threadId=thread_id, turnId=turn_id, format="openaiResponses", usage=usage
        )


def usage_of(input: int, output: int, cached: int, cache_written: int, reasoning: int) -> Usage:
    return {
        "input_tokens": input,
        "output_tokens": output,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": cache_written},
        "output_tokens_details": {"reasoning_tokens": reasoning},
    }


def _sum(reports: Sequence[Usage]) -> Usage | None:
    if not reports:
        return None
    return {
        name: _sum([report[name] for report in reports])
        if isinstance(first, dict)
        else sum(report[name] for report in reports)
        for name, first in reports[0].items()
    }
