"""A graph's messages as a thread's items, for people and tools to read. The graph reads the log."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages

from .._client import Client
from .._errors import ThreadleError
from .._history import Message, Usage, record, usage_of
from ..types import ThreadId
from ._reader import entries_after


class Conversation:
    """Keeps a thread in step with a list of messages."""

    def __init__(self, client: Client, thread_id: ThreadId) -> None:
        self._client, self._thread_id = client, thread_id
        self._entry_ids: list[str] = []
        self._places: dict[bytes, int] = {}
        self._model: str | None = None

    async def update(self, messages: Sequence[Any]) -> None:
        """Adds what follows the last message that the thread has, on a branch if it has more.

        Earlier messages stay in the thread when the graph trims or summarises them.
        """
        await self._refresh()
        kept = 0
        new: list[tuple[BaseMessage, list[Message]]] = []
        for index in reversed(range(len(messages))):
            (message,) = convert_to_messages([messages[index]])
            items = list(_items(message, message.id or f"message-{index}"))
            if (place := self._places.get(_digest(items[-1]))) is not None:
                kept = place + 1
                break
            new.append((message, items))
        if kept < len(self._entry_ids):
            await self._client.thread_checkout(
                threadId=self._thread_id, beforeMessageId=self._entry_ids[kept]
            )
        for message, items in reversed(new):
            await self._note_model(message.response_metadata.get("model_name"))
            await record(self._client, self._thread_id, items, _usage(message))

    async def _refresh(self) -> None:
        last = self._entry_ids[-1] if self._entry_ids else None
        try:
            entries = await entries_after(self._client, self._thread_id, last)
        except ThreadleError as error:
            # The thread has left the branch that was read.
            if error.kind != "conflict":
                raise
            self._entry_ids, self._places = [], {}
            entries = await entries_after(self._client, self._thread_id, None)
        for entry in entries:
            self._places.update({_digest(it): len(self._entry_ids) for it in entry["messages"]})
            self._entry_ids.append(entry["id"])

    async def _note_model(self, model: str | None) -> None:
        if model and model != self._model:
            await self._client.thread_settings_update(threadId=self._thread_id, model=model)
            self._model = model


def _digest(item: Message) -> bytes:
    return hashlib.blake2b(json.dumps(item, sort_keys=True).encode(), digest_size=16).digest()


def _items(message: BaseMessage, id: str) -> Iterator[Message]:
    """At least one item. Each has the message's id in its own, so that no two are alike."""
    if isinstance(message, ToolMessage):
        status = {"status": "failed"} if message.status == "error" else {}
        answer = {"id": id, "call_id": message.tool_call_id, "output": _content(message)}
        yield {"type": "function_call_output", **answer, **status}
    elif isinstance(message, AIMessage):
        blocks = message.content_blocks
        thoughts = [block.get("reasoning") for block in blocks if block["type"] == "reasoning"]
        if summary := [{"type": "summary_text", "text": text} for text in thoughts if text]:
            yield {"type": "reasoning", "id": f"{id}:reasoning", "summary": summary}
        if message.text or not message.tool_calls:
            yield {"type": "message", "id": id, "role": "assistant", "content": str(message.text)}
        for index, call in enumerate(message.tool_calls):
            yield {
                "type": "function_call",
                "id": f"{id}:{index}",
                "call_id": call["id"] or f"{id}:{index}",
                "name": call["name"],
                "arguments": json.dumps(call["args"], ensure_ascii=False, default=str),
            }
    else:
        role = "system" if message.type == "system" else "user"
        yield {"type": "message", "id": id, "role": role, "content": _content(message)}


def _content(message: BaseMessage) -> str | list[dict[str, str]]:
    images = [
        block.get("url") or f"data:{block.get('mime_type')};base64,{block.get('base64')}"
        for block in message.content_blocks
        if block["type"] == "image"
    ]
    if not images:
        return str(message.text)
    text = [{"type": "input_text", "text": str(message.text)}] if message.text else []
    return [*text, *({"type": "input_image", "image_url": url} for url in images)]


def _usage(message: BaseMessage) -> list[Usage]:
    if not isinstance(message, AIMessage) or not (used := message.usage_metadata):
        return []
    details = used.get("input_token_details") or {}
    report = usage_of(
        used["input_tokens"],
        used["output_tokens"],
        cached=details.get("cache_read") or 0,
        cache_written=details.get("cache_creation") or 0,
        reasoning=(used.get("output_token_details") or {}).get("reasoning") or 0,
    )
    return [report]
