"""Fills an empty PostgreSQL database through a released threadle, and dumps it with its answers.

Usage: write_dump.py THREADLE URL FOLDER
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SESSIONS = Path(__file__).parent.parent / "fixtures/sessions"
# These tell of the server, not of what it stores.
TRANSIENT = {"cliVersion"}


class Node:
    def __init__(self, binary: str, url: str, home: Path) -> None:
        self.binary = binary
        self.env = {"HOME": str(home), "THREADLE_HOME": str(home / "data"), "THREADLE_STORE": url}
        self.server = subprocess.Popen(
            [binary, "app-server"],
            env=self.env,
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        client = {"name": "test", "version": "1"}
        self.call("initialize", clientInfo=client, capabilities={"extendedItems": True})

    def call(self, method: str, **params: Any) -> Any:
        assert self.server.stdin and self.server.stdout
        print(
            json.dumps({"id": 1, "method": method, "params": params}),
            file=self.server.stdin,
            flush=True,
        )
        reply = next(message for message in map(json.loads, self.server.stdout) if "id" in message)
        assert "result" in reply, f"{method}: {reply}"
        return reply["result"]

    def run(self, *arguments: str) -> Any:
        return json.loads(
            subprocess.check_output([self.binary, *arguments, "--json"], env=self.env, cwd="/")
        )


def user(text: str, **more: str) -> dict[str, Any]:
    return {"type": "userMessage", "content": [{"type": "text", "text": text}], **more}


def agent(text: str, **more: str) -> dict[str, Any]:
    return {"type": "agentMessage", "text": text, **more}


def provider_messages() -> dict[str, list[Any]]:
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "sig"}
    use = {"type": "tool_use", "id": "a1", "name": "read", "input": {"path": "a"}}
    result = {"type": "tool_result", "tool_use_id": "a1", "content": "line " * 1500}
    call = {"id": "c1", "type": "function", "function": {"name": "read", "arguments": "{}"}}
    return {
        "anthropic": [
            {"role": "user", "content": "Never touch the vendor folder."},
            {"role": "assistant", "content": [thinking, use]},
            {"role": "user", "content": [result]},
        ],
        "openaiChat": [
            {"role": "user", "content": "Read it."},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": "Done \0 caf\u00e9."},
        ],
        "openaiResponses": [
            {"role": "user", "content": "Again."},
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"},
            {"type": "function_call", "call_id": "r1", "name": "read", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "r1", "output": "Done."},
        ],
    }


def fill(node: Node, home: Path) -> None:
    """A little of everything that a store can hold."""
    root = node.call("thread/start", cwd="/project", baseInstructions="Be brief.")["thread"]["id"]
    for turn in ["a", "b", "gone"]:
        items = [
            user(f"{turn}? The password is hunter2", id=f"{turn}?"),
            agent(f"{turn}.", id=f"{turn}."),
        ]
        node.call("turn/record", threadId=root, turnId=turn, items=items)
    fork = node.call(
        "thread/fork", threadId=root, lastTurnId="b", externalId="key", metadata={"k": 1}
    )
    thread = fork["thread"]["id"]

    def call(method: str, **params: Any) -> Any:
        return node.call(method, threadId=thread, **params)

    call("thread/goal/set", objective="Ship")
    call(
        "thread/settings/update", model="stand-in", effort="high", developerInstructions="Use tabs."
    )
    for format, messages in provider_messages().items():
        names = (
            ["prompt_tokens", "completion_tokens"]
            if format == "openaiChat"
            else ["input_tokens", "output_tokens"]
        )
        call(
            "turn/record",
            format=format,
            items=messages,
            usage=dict(zip(names, [1600, 9], strict=True)),
        )
    call("thread/inject_items", items=[{"role": "developer", "content": "Injected."}])
    call("turn/record", turnId="left", items=[agent("On another branch.")])
    call("thread/revert", beforeTurnId="left")
    call("item/annotate", itemId="b.", pinned=True, label="keep")
    unknown = {"type": "fromTheFuture", "id": "future", "member": [1]}
    call("turn/record", items=[user("Go on", extra="kept"), unknown], error={"message": "no"})
    call("item/redact", itemId="a?")
    call("item/redact", itemId="b?", text="hunter2")
    node.call("thread/fork", threadId=thread)
    assert call("thread/compact", targetTokens=400)["compaction"]
    call("thread/name/set", name="Everything")
    call("thread/metadata/update", gitInfo={"branch": "main"}, projectId="project")
    node.call("thread/restore", handover=call("thread/handover", format="json")["handover"])
    call("turn/open", turnId="open", detached=True)
    call("item/append", turnId="open", appendId="1", items=[agent("Working.")])
    node.call("thread/delete", threadId=root)
    child = node.call("thread/start", cwd="/project", parentThreadId=thread)["thread"]["id"]
    node.call("thread/archive", threadId=child)
    for session in ["claude-code/branches.jsonl", "codex/compactions.jsonl"]:
        node.run("import", str(shutil.copy(SESSIONS / session, home)))


def stored(value: Any) -> Any:
    if isinstance(value, list):
        return [stored(element) for element in value]
    if isinstance(value, dict):
        skipped = TRANSIENT | ({"status"} if "sessionId" in value else set())
        return {name: stored(member) for name, member in value.items() if name not in skipped}
    return value


def answers(node: Node) -> list[dict[str, Any]]:
    given: list[dict[str, Any]] = []

    def ask(method: str, member: str, **params: Any) -> Any:
        result = stored(node.call(method, **params)[member])
        given.append({"method": method, "params": params, "result": {member: result}})
        return result

    for archived in [False, True]:
        for thread in node.call("thread/list", archived=archived)["data"]:
            if thread["externalId"] != "cut":
                ask("thread/read", "thread", threadId=thread["id"], includeTurns=True)
                for method, member in [
                    ("tree", "branches"),
                    ("context", "items"),
                    ("goal/get", "goal"),
                ]:
                    ask(f"thread/{method}", member, threadId=thread["id"])
    return given


def main(binary: str, url: str, folder: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        node = Node(binary, url, Path(home))
        fill(node, Path(home))
        lines = ",\n".join(json.dumps(answer) for answer in answers(node))
        Path(folder, "answers.json").write_text(f"[\n{lines}\n]\n")
        # The node dies in a turn.
        cut = node.call("thread/start", externalId="cut")["thread"]["id"]
        node.call("turn/open", threadId=cut, turnId="cut")
        node.call("item/append", threadId=cut, turnId="cut", items=[user("Cut short")])
        os.kill(node.run("daemon", "status")["pid"], signal.SIGKILL)
        node.server.kill()
    subprocess.run(["pg_dump", "--no-owner", "--file", Path(folder, "dump.sql"), url], check=True)


main(*sys.argv[1:])
