"""Draws every message that threadle shares with Codex, and holds each to Codex's schema."""

import pytest

from stand_in import call, message, reasoning

# Each with only what `turn/record` requires, so that the server's defaults are what is checked.
ITEMS = [
    {"type": "userMessage", "content": [{"type": "text", "text": "Where is the harbour?"}]},
    {"type": "hookPrompt", "fragments": [{"text": "Be brief.", "hookRunId": "h"}]},
    {"type": "reasoning"},
    {"type": "plan", "text": "Look."},
    {"type": "commandExecution", "command": "ls"},
    {"type": "fileChange", "changes": [{"path": "a", "kind": {"type": "add"}, "diff": "+a"}]},
    {"type": "mcpToolCall", "server": "maps", "tool": "find"},
    {"type": "dynamicToolCall", "tool": "find"},
    {"type": "functionCallOutput", "name": "find", "output": "north"},
    {"type": "collabAgentToolCall", "tool": "spawnAgent", "senderThreadId": "t"},
    {"type": "subAgentActivity", "kind": "started", "agentThreadId": "t", "agentPath": "/a"},
    {"type": "webSearch", "query": "harbour"},
    {"type": "imageView", "path": "/map.png"},
    {"type": "imageGeneration", "result": "AAAA"},
    {"type": "sleep", "durationMs": 1},
    {"type": "enteredReviewMode", "review": "start"},
    {"type": "exitedReviewMode", "review": "end"},
    {"type": "agentMessage", "text": "North."},
]

STREAMED = {
    "item/agentMessage/delta": {"delta": "a"},
    "item/plan/delta": {"delta": "a"},
    "item/reasoning/summaryPartAdded": {"summaryIndex": 0},
    "item/reasoning/summaryTextDelta": {"delta": "a", "summaryIndex": 0},
    "item/reasoning/textDelta": {"delta": "a", "contentIndex": 0},
    "item/commandExecution/outputDelta": {"delta": "a"},
    "item/commandExecution/terminalInteraction": {"processId": "1", "stdin": "y"},
    "item/fileChange/outputDelta": {"delta": "a"},
    "item/fileChange/patchUpdated": {"changes": []},
    "item/mcpToolCall/progress": {"message": "half"},
    "turn/diff/updated": {"diff": "+a"},
    "turn/plan/updated": {"plan": [{"step": "Look.", "status": "pending"}]},
}

ASKED = {
    "item/commandExecution/requestApproval": {"command": "ls"},
    "item/fileChange/requestApproval": {},
    "item/permissions/requestApproval": {"cwd": "/", "permissions": {}},
    "item/tool/requestUserInput": {"questions": [], "isBlocking": True},
    "mcpServer/elicitation/request": {
        "serverName": "maps",
        "mode": "url",
        "message": "Sign in.",
        "url": "http://127.0.0.1/",
        "elicitationId": "e",
    },
}

# Only a minute's wait or a fault in the background brings these.
NOT_DRAWN = {"thread/closed", "warning"}


def text(words):
    return [{"type": "text", "text": words}]


def read_the_environment(editor):
    for method in ("model/list", "account/read", "config/read", "configRequirements/read"):
        editor.call(method)
    editor.call("skills/list")


def record_and_manage(editor, agent):
    thread = {"threadId": editor.call("thread/start")["thread"]["id"]}
    agent.call("turn/record", **thread, items=ITEMS, usage={"inputTokens": 5})
    last = agent.call("turn/record", **thread, items=ITEMS[:1])["turn"]["id"]
    editor.call("thread/inject_items", **thread, items=[{"role": "user", "content": "Aside."}])
    editor.call("thread/name/set", **thread, name="harbour")
    editor.call("thread/metadata/update", **thread, gitInfo={"branch": "main"})
    editor.call("thread/settings/update", **thread, effort="low", sandbox="workspace-write")
    editor.call("thread/goal/set", **thread, objective="Find it.")
    for method in ("goal/get", "goal/clear", "turns/list", "items/list", "resume", "fork"):
        editor.call(f"thread/{method}", **thread)
    editor.call("thread/read", **thread, includeTurns=True)
    assert editor.call("thread/search", searchTerm="harbour")["data"]
    assert editor.call("thread/list")["data"] and editor.call("thread/loaded/list")["data"]
    editor.call("thread/compact/start", **thread)
    for _ in range(3):
        editor.wait_for("turn/completed")
    editor.call("thread/revert", **thread, beforeTurnId=last)
    for method in ("archive", "unarchive", "unsubscribe", "delete"):
        editor.call(f"thread/{method}", **thread)


def ask_the_runner(editor, model):
    tool = {"type": "function", "name": "find", "description": "Finds.", "inputSchema": {}}
    thread = {"threadId": editor.call("thread/start", dynamicTools=[tool])["thread"]["id"]}
    model.script = [[reasoning("Hm."), call("find")], [message("North.")], 400]
    for status in ("completed", "failed"):
        editor.call("turn/start", **thread, input=text("Where?"))
        if status == "completed":
            output = [{"type": "inputText", "text": "north"}]
            request = editor.wait_for("item/tool/call")
            editor.send(id=request["id"], result={"success": True, "contentItems": output})
        assert editor.wait_for("turn/completed")["params"]["turn"]["status"] == status


def ask_an_agent(editor, agent):
    agent.call("agent/attach", name="guide")
    thread = {"threadId": editor.call("thread/start")["thread"]["id"]}
    turn_id = editor.call("turn/start", **thread, input=text("Where?"))["turn"]["id"]
    agent.send(id=agent.wait_for("turn/run")["id"], result={})

    turn = {**thread, "turnId": turn_id}
    item = {"type": "agentMessage", "id": "a", "text": ""}
    agent.send(method="item/started", params={**turn, "item": item})
    for method, params in STREAMED.items():
        agent.send(method=method, params={**turn, "itemId": "a", **params})
    for method, params in ASKED.items():
        asked = agent.request(method, **turn, itemId="a", startedAtMs=1, **params)
        editor.send(id=editor.wait_for(method)["id"], result={"decision": "decline"})
        agent.result(asked)

    editor.call("turn/steer", **thread, expectedTurnId=turn_id, input=text("By boat."))
    editor.call("turn/interrupt", **turn)
    editor.wait_for("turn/completed")


def test_every_shared_message_fits_codexs_schema(new_client, model, schema):
    editor, agent = new_client(), new_client()
    read_the_environment(editor)
    record_and_manage(editor, agent)
    ask_the_runner(editor, model)
    ask_an_agent(editor, agent)

    checked = schema.check(editor.traffic.sent, editor.traffic.received)
    tables = ("ClientRequest", "ServerRequest", "ServerNotification")
    assert set().union(*map(schema.shared, tables)) - checked == NOT_DRAWN


def test_the_check_refuses_a_message_that_lacks_a_field(schema):
    event = {"method": "thread/archived", "params": {}}
    with pytest.raises(AssertionError, match="threadId"):
        schema.check([], [event])
    with pytest.raises(AssertionError, match="thread"):
        schema.check([{"id": 1, "method": "thread/read"}], [{"id": 1, "result": {}}])
