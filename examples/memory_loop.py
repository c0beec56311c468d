"""A bare agent loop on Anthropic's SDK, with threadle as its only memory.

    ANTHROPIC_API_KEY=... python memory_loop.py MODEL CONVERSATION "What time is it?"

Run it again with the same conversation name and it carries on, also after a crash.
"""

import asyncio
import sys
from datetime import datetime
from typing import Any

from anthropic import AsyncAnthropic, omit
from anthropic.types import ToolParam

from threadle import Client

CLOCK: ToolParam = {
    "name": "clock",
    "description": "Tells the local date and time.",
    "input_schema": {"type": "object", "properties": {}},
}


async def answer(store: Client, model: str, conversation: str, prompt: str) -> str:
    started = await store.thread_start(
        externalId=conversation, compaction={"contextWindow": 200_000}
    )
    thread_id = started["thread"]["id"]
    turn_id = (await store.turn_open(threadId=thread_id))["turn"]["id"]

    async def remember(role: str, content: Any, usage: Any = None) -> None:
        message = {"role": role, "content": content}
        await store.item_append(
            threadId=thread_id, turnId=turn_id, format="anthropic", items=[message], usage=usage
        )

    await remember("user", prompt)
    api = AsyncAnthropic()
    while True:
        # Always a valid request, and compacted when it nears the window.
        context = await store.thread_context(threadId=thread_id, format="anthropic")
        reply = await api.messages.create(
            model=model,
            max_tokens=4096,
            system=context.get("instructions") or omit,
            messages=context["items"],
            tools=[CLOCK],
        )
        await remember("assistant", [b.to_dict() for b in reply.content], reply.usage.to_dict())
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": datetime.now().ctime()}
            for block in reply.content
            if block.type == "tool_use"
        ]
        if not results:
            await store.turn_close(threadId=thread_id, turnId=turn_id)
            return "".join(block.text for block in reply.content if block.type == "text")
        await remember("user", results)


async def main(model: str, conversation: str, prompt: str) -> None:
    async with Client() as store:
        print(await answer(store, model, conversation, prompt))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    asyncio.run(main(*sys.argv[1:]))
