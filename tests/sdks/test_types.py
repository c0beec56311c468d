"""What threadle sends to a model has the shape that the provider's own SDK declares."""

import asyncio
from typing import Any

import pytest
from anthropic.types import MessageParam
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from conftest import Model
from openai.types.chat import ChatCompletionMessageParam
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses import ResponseInputItemParam
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from shapes import fits

from threadle import Client

MESSAGES = {
    "openaiResponses": ResponseInputItemParam,
    "openaiChat": ChatCompletionMessageParam,
    "anthropic": MessageParam,
}
REQUESTS = {
    "responses": ResponseCreateParamsStreaming,
    "chat": CompletionCreateParamsStreaming,
    "anthropic": MessageCreateParamsStreaming,
}
PNG = "data:image/png;base64,iVBORw0KGgo="
TEXT = {"type": "text", "text": "Hello"}
FUNCTION = {"name": "f", "arguments": '{"a": 1}'}

# Each history has images, parallel calls and a call that was never answered.
HISTORIES: dict[str, list[Any]] = {
    "items": [
        {"type": "userMessage", "content": [TEXT, {"type": "image", "url": PNG}]},
        {"type": "userMessage", "content": [{"type": "localImage", "path": "/a.png"}]},
        {"type": "hookPrompt", "fragments": [{"text": "Mind the gap", "hookRunId": "h"}]},
        {"type": "reasoning", "summary": ["Thinking"]},
        {"type": "plan", "text": "1. Look"},
        {"type": "commandExecution", "command": "ls", "aggregatedOutput": "a", "exitCode": 2},
        {"type": "fileChange", "changes": [{"path": "a", "kind": {"type": "add"}, "diff": "x"}]},
        {"type": "mcpToolCall", "server": "a.b", "tool": "c d", "result": {"content": [TEXT]}},
        {
            "type": "dynamicToolCall",
            "tool": "f",
            "arguments": [1],
            "contentItems": [{"type": "inputImage", "imageUrl": PNG}],
        },
        {"type": "collabAgentToolCall", "tool": "wait", "senderThreadId": "t"},
        {"type": "subAgentActivity", "kind": "started", "agentThreadId": "t", "agentPath": "/a"},
        {"type": "functionCallOutput", "name": "f", "output": "stray"},
        {"type": "webSearch", "query": "sled"},
        {"type": "imageView", "path": "/a.png"},
        {"type": "sleep", "durationMs": 5},
        {"type": "imageGeneration", "result": ""},
        {"type": "enteredReviewMode", "review": "the diff"},
        {"type": "exitedReviewMode", "review": "Fine"},
        {"type": "custom", "kind": "todo", "data": {"a": 1}, "inContext": True},
        {"type": "branchSummary", "summary": "Tried x", "fromItemId": "i"},
        {"type": "agentMessage", "text": "Done", "phase": "final_answer"},
        {"type": "commandExecution", "command": "sleep 9", "status": "inProgress"},
    ],
    "openaiResponses": [
        {"role": "developer", "content": "Be brief"},
        {"role": "user", "content": [{"type": "input_image", "image_url": PNG, "detail": "low"}]},
        {"type": "reasoning", "id": "rs_1", "encrypted_content": "e"},
        {"type": "function_call", "id": "fc_1", "call_id": "a|" * 40, **FUNCTION},
        {"type": "custom_tool_call", "call_id": "b", "name": "patch", "input": "*** a"},
        {"type": "function_call_output", "call_id": "a|" * 40, "output": "1"},
        {"role": "assistant", "content": "Done", "phase": "commentary"},
    ],
    "openaiChat": [
        {"role": "system", "content": "Be brief"},
        {"role": "user", "content": [TEXT, {"type": "image_url", "image_url": {"url": PNG}}]},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": id, "type": "function", "function": FUNCTION} for id in "ab"],
        },
        {"role": "tool", "tool_call_id": "b", "content": [TEXT]},
        {"role": "assistant", "content": "Done", "tool_calls": []},
    ],
    "anthropic": [
        {
            "role": "user",
            "content": [{"type": "image", "source": {"type": "url", "url": "https://a.invalid"}}],
        },
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hm", "signature": "s"},
                {"type": "redacted_thinking", "data": "d"},
                TEXT,
                *({"type": "tool_use", "id": id, "name": "f", "input": {}} for id in ("a.1", "b")),
            ],
        },
        {"role": "user", "content": [TEXT, {"type": "tool_result", "tool_use_id": "a.1"}]},
    ],
}


def test_the_check_can_fail() -> None:
    assert fits({"role": "user", "content": [TEXT]}, MessageParam)
    assert not fits({"role": "user", "content": [{**TEXT, "extra": 1}]}, MessageParam)
    assert not fits({"role": "tool", "content": "1"}, ChatCompletionMessageParam)
    assert not fits({"type": "function_call", "call_id": 1, **FUNCTION}, ResponseInputItemParam)


@pytest.mark.parametrize("recorded", HISTORIES)
def test_a_history_reads_as_valid_messages_in_every_format(recorded: Any) -> None:
    async def check() -> None:
        async with Client() as client:
            thread = (await client.thread_start())["thread"]["id"]
            for _ in range(2):
                items = HISTORIES[recorded]
                await client.turn_record(threadId=thread, format=recorded, items=items)
            for _ in range(2):
                for format, shape in MESSAGES.items():
                    context = await client.call(
                        "thread/context", {"threadId": thread, "format": format}
                    )
                    assert len(context["items"]) > 1
                    assert [it for it in context["items"] if not fits(it, shape)] == []
                await client.thread_compact(threadId=thread, summary="So far", keepRecentTokens=30)

    asyncio.run(check())


@pytest.mark.parametrize("api", REQUESTS)
def test_the_runner_sends_a_valid_request(api: str, model: Model) -> None:
    env = {
        "THREADLE_MODEL_URL": model.url + "/v1",
        "THREADLE_MODEL_API": api,
        "THREADLE_MODEL": "m",
    }
    schema = {"type": "object", "properties": {}}
    tool = {"type": "function", "name": "f", "description": "", "inputSchema": schema}

    async def run() -> None:
        async with Client(env=env) as client:
            started = await client.thread_start(baseInstructions="Be brief", dynamicTools=[tool])
            thread = started["thread"]["id"]
            await client.turn_record(threadId=thread, items=HISTORIES["items"])
            turn = {"threadId": thread, "input": [TEXT], "outputSchema": schema, "effort": "low"}
            with client.events() as events:
                reply = await client.call("turn/start", {**turn, "summary": "auto"})
                async for event in events:
                    ended = event.method == "turn/completed" and event.params["turn"]["id"]
                    if ended == reply["turn"]["id"]:
                        break

    asyncio.run(asyncio.wait_for(run(), 60))
    (request,) = model.requests
    assert "tools" in request
    assert fits(request, REQUESTS[api]), request
