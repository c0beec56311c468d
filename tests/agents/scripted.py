"""An ACP agent that does what real ones do only by accident. Each prompt is Python, to be run."""

import json
import os
import sys
import time
import uuid

SESSION = str(uuid.uuid4())


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **members):
    params = {"sessionId": SESSION, "update": {"sessionUpdate": kind, **members}}
    send(method="session/update", params=params)


def say(text, kind="agent_message_chunk"):
    update(kind, content={"type": "text", "text": text})


def ask(command):
    call = {"toolCallId": command, "kind": "execute", "title": command}
    kinds = ("allow_always", "allow_once", "reject_once")
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
    params = {"sessionId": SESSION, "toolCall": call, "options": options}
    send(id="ask", method="session/request_permission", params=params)
    say(json.loads(input())["result"]["outcome"]["optionId"])
    update("tool_call_update", toolCallId=command, status="completed")


for line in sys.stdin:
    request = json.loads(line)
    result = {"protocolVersion": 1, "sessionId": SESSION, "stopReason": "end_turn"}
    if request["method"] == "session/new" and os.path.exists("logged-out"):
        send(id=request["id"], error={"code": -32000, "message": "Authentication required"})
    elif "id" in request:
        *history, order = request["params"].get("prompt") or [{"text": ""}]
        exec(order["text"], globals() | {"time": time})
        send(id=request["id"], result=result)
