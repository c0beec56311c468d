"""The programs in `examples/`, run as a user would run them."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from conftest import Model

from threadle import Client, Event

EXAMPLES = Path(__file__).parents[2] / "examples"
USAGE = {"input_tokens": 10, "output_tokens": 5}


def test_the_memory_loop_carries_on_in_a_new_process(model: Model) -> None:
    def says(block: Any) -> Any:
        return {"type": "message", "role": "assistant", "content": [block], "usage": USAGE}

    def ask(prompt: str) -> str:
        env = {**os.environ, "ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "none"}
        command = [sys.executable, EXAMPLES / "memory_loop.py", "m", "trip", prompt]
        return subprocess.check_output(command, env=env, text=True, timeout=120)

    call = {"type": "tool_use", "id": "toolu_1", "name": "clock", "input": {}}
    model.script = [says(call), *(says({"type": "text", "text": t}) for t in ("Noon.", "Yes."))]
    assert ask("What time is it?") == "Noon.\n"
    assert ask("Are you sure?") == "Yes.\n"
    history = model.requests[-1]["messages"]
    assert history[:3] == model.requests[1]["messages"]
    assert history[1]["content"] == [call]
    assert history[2]["content"][0]["tool_use_id"] == "toolu_1"
    assert history[4] == {"role": "user", "content": "Are you sure?"}


def stream(item: Any, *deltas: str) -> list[Any]:
    return [
        {"type": "response.output_item.added", "item": item},
        *(
            {"type": "response.output_text.delta", "item_id": item["id"], "delta": d}
            for d in deltas
        ),
        {"type": "response.completed", "response": {"output": [item], "usage": USAGE}},
    ]


async def edit(decision: str) -> list[Event]:
    """Plays an editor for one turn, and returns what it heard."""
    heard = []
    async with Client() as editor:
        thread = (await editor.thread_start())["thread"]["id"]
        with editor.events() as events:
            await editor.turn_start(threadId=thread, input=[{"type": "text", "text": "Make it"}])
            async for event in events:
                heard.append(event)
                if event.method == "item/commandExecution/requestApproval":
                    assert event.params["command"] == "touch made"
                    editor.respond(event, {"decision": decision})
                elif event.method == "turn/completed":
                    break
    return heard


@pytest.mark.parametrize("decision", ["accept", "decline"])
def test_the_shell_agent_asks_first_and_streams(decision: str, model: Model) -> None:
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "shell"}
    message = {"type": "message", "id": "msg_1", "role": "assistant"}
    model.script = [
        stream({**call, "arguments": json.dumps({"command": "touch made"})}),
        stream({**message, "content": [{"type": "output_text", "text": "All set"}]}, "All ", "set"),
    ]
    env = {**os.environ, "OPENAI_BASE_URL": model.url + "/v1", "OPENAI_API_KEY": "none"}
    command = [sys.executable, EXAMPLES / "shell_agent.py", "m"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as agent:
        try:
            assert agent.stdout and agent.stdout.readline().startswith(b"Attached")
            heard = asyncio.run(asyncio.wait_for(edit(decision), 60))
        finally:
            agent.terminate()

    assert heard[-1].params["turn"]["status"] == "completed"
    deltas = [e.params for e in heard if e.method == "item/agentMessage/delta"]
    assert [(it["itemId"], it["delta"]) for it in deltas] == [("msg_1", "All "), ("msg_1", "set")]
    answer = [e.params["item"] for e in heard if e.method == "item/completed"][-1]
    assert (answer["id"], answer["text"]) == ("msg_1", "All set")
    ended = [e.params["item"] for e in heard if e.method == "item/completed"][-2]
    assert ended["status"] == {"accept": "completed", "decline": "declined"}[decision]
    assert Path("made").exists() == (decision == "accept")
    assert ("declined" in model.requests[1]["input"][-1]["output"]) == (decision == "decline")


def test_the_chat_service_keeps_its_users_apart(model: Model) -> None:
    def says(text: str) -> Any:
        part = {"type": "output_text", "text": text, "annotations": []}
        message = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
        return {"output": [message], "usage": USAGE}

    model.script = [says("Noted."), says("I cannot know.")]
    listen = ["threadle", "app-server", "--listen", "ws://127.0.0.1:0"]
    with subprocess.Popen(listen, stderr=subprocess.PIPE, text=True) as listener:
        try:
            addresses = (re.search(r"ws://[\d.]+:\d+", line) for line in listener.stderr or ())
            url = next(filter(None, addresses))[0]
            env = {**os.environ, "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
            command = [sys.executable, EXAMPLES / "chat_service.py", "m", url]
            said = subprocess.check_output(command, env=env, text=True, timeout=120).splitlines()
        finally:
            listener.terminate()
    assert said[1::2][:2] == ["assistant: Noted.", "assistant: I cannot know."]
    assert "Bergen" not in json.dumps(model.requests[1])
    assert sorted(said[4:]) == [
        "ann used 15 tokens",
        "ann's hits for Bergen: 1",
        "bob opens ann's thread: notFound",
        "bob used 15 tokens",
        "bob's hits for Bergen: 0",
    ]
