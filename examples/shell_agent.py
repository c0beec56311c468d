"""An agent that editors talk to. It streams its replies, and runs commands that the user approves.

    OPENAI_API_KEY=... python shell_agent.py MODEL

It answers every `turn/start` on this threadle home until it is stopped.
"""

import asyncio
import contextlib
import json
import sys
from typing import Any

from openai import AsyncOpenAI
from openai.types.responses import FunctionToolParam, Response, ResponseFunctionToolCall

from threadle import Client, ThreadleError

SHELL: FunctionToolParam = {
    "type": "function",
    "name": "shell",
    "description": "Runs a shell command, once the user has approved it.",
    "parameters": {
        "type": "object",
        "properties": {"command": {"type": "string"}},
        "required": ["command"],
        "additionalProperties": False,
    },
    "strict": True,
}


class Turn:
    """One `turn/run`. The user's message is already stored."""

    def __init__(self, store: Client, model: str, run: dict[str, Any]) -> None:
        self.store, self.model, self.cwd = store, model, run["settings"]["cwd"]
        self.ids = {"threadId": run["threadId"], "turnId": run["turnId"]}
        self.steered = False

    async def run(self) -> None:
        ending: dict[str, Any] = {}
        try:
            while await self.step():
                pass
        except Exception as error:
            ending = {"status": "failed", "error": {"message": str(error)}}
        # An interrupt may have ended the turn first.
        with contextlib.suppress(ThreadleError):
            await self.store.turn_close(**self.ids, **ending)

    async def step(self) -> bool:
        """Calls the model once, and says whether it has more to answer."""
        self.steered = False
        response = await self.stream_reply()
        usage = response.usage.to_dict() if response.usage else None
        await self.record([item.to_dict() for item in response.output], usage)
        calls = [item for item in response.output if item.type == "function_call"]
        for call in calls:
            # A typed item can say how a call ended, which the API's own output cannot.
            status, output = await self.shell(call)
            ended = {"id": call.call_id, "tool": call.name, "arguments": json.loads(call.arguments)}
            result = {"status": status, "contentItems": [{"type": "inputText", "text": output}]}
            item = {"type": "dynamicToolCall", **ended, **result}
            await self.store.item_append(**self.ids, items=[item])
        return bool(calls) or self.steered

    async def stream_reply(self) -> Response:
        context = await self.store.thread_context(
            threadId=self.ids["threadId"], format="openaiResponses"
        )
        async with AsyncOpenAI() as api:
            stream = await api.responses.create(
                model=self.model,
                instructions=context.get("instructions"),
                input=context["items"],
                tools=[SHELL],
                store=False,
                stream=True,
            )
            async for event in stream:
                # A recorded message keeps its id, which ties these previews to the stored item.
                if event.type == "response.output_item.added" and event.item.type == "message":
                    item = {"type": "agentMessage", "id": event.item.id, "text": ""}
                    self.store.notify("item/started", {**self.ids, "item": item})
                elif event.type == "response.output_text.delta":
                    delta = {"itemId": event.item_id, "delta": event.delta}
                    self.store.notify("item/agentMessage/delta", {**self.ids, **delta})
                elif event.type == "response.completed":
                    return event.response
        raise RuntimeError("the model's reply is incomplete")

    async def shell(self, call: ResponseFunctionToolCall) -> tuple[str, str]:
        command = json.loads(call.arguments)["command"]
        answer = await self.store.call(
            "item/commandExecution/requestApproval",
            {**self.ids, "itemId": call.call_id, "command": command, "cwd": self.cwd},
        )
        if answer["decision"] not in ("accept", "acceptForSession"):
            return "declined", "The user declined this command."
        process = await asyncio.create_subprocess_shell(
            command,
            cwd=self.cwd,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            output, _ = await process.communicate()
        except asyncio.CancelledError:
            process.kill()
            raise
        status = "failed" if process.returncode else "completed"
        return status, f"{output.decode(errors='replace')}\nExit code {process.returncode}"

    async def record(self, items: list[Any], usage: Any = None) -> None:
        await self.store.item_append(**self.ids, format="openaiResponses", items=items, usage=usage)


async def main(model: str) -> None:
    running: dict[str, tuple[Turn, asyncio.Task[None]]] = {}
    async with Client() as store, asyncio.TaskGroup() as tasks:
        with store.events() as events:
            await store.agent_attach(name="shell")
            print("Attached. Start a turn from an editor.", flush=True)
            async for event in events:
                if event.id is None:
                    continue
                store.respond(event, {})
                thread_id = event.params["threadId"]
                if event.method == "turn/run":
                    turn = Turn(store, model, event.params)
                    running[thread_id] = turn, tasks.create_task(turn.run())
                elif event.method == "turn/steer":
                    running[thread_id][0].steered = True
                elif event.method == "turn/interrupt":
                    running[thread_id][1].cancel()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(main(sys.argv[1]))
