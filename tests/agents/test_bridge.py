"""An editor drives each real agent through `threadle agent`."""

import base64
import json
import re
import struct
import subprocess
import zlib

import pytest

from editor import FULL_ACCESS, Editor, items, processes
from rig import THREADLE, soon, write

IN_CI = ["claude-code", "codex"]
OTHERS = ["opencode", "gemini-cli", "qwen-code", "pi"]


def agents(*without):
    slow = [pytest.param(it, marks=pytest.mark.slow) for it in OTHERS if it not in without]
    return pytest.mark.parametrize("name", [it for it in IN_CI if it not in without] + slow)


def attached(rig, name, *arguments):
    """An editor, its bridge and a thread that asks, unless the agent cannot."""
    # OpenCode is to ask although its user has not said so.
    settings = rig.home / ".config/opencode/opencode.json"
    write(settings, json.loads(settings.read_text()) | {"permission": {}})
    editor = Editor(rig)
    bridge = editor.attach(name, *arguments)
    return editor, bridge, editor.start(name, **(FULL_ACCESS if name == "pi" else {}))


def png():
    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 32, 32, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(33 * 32)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


@agents()
def test_commands_edits_and_refusals_are_stored_as_what_they_are(rig, name):
    editor, bridge, thread = attached(rig, name)
    turn = editor.say(thread, "<<run echo out-$((6*7)) | tee made.txt; exit 3>>")
    [command], [reply] = items(turn, "commandExecution"), items(turn, "agentMessage")
    assert "tee made.txt" in command["command"] and "out-42" in command["aggregatedOutput"]
    # Gemini CLI tells nobody but its model how a command ended.
    assert name == "gemini-cli" or (command["status"], command["exitCode"]) == ("failed", 3)
    assert [request["itemId"] for request in editor.asked] == [command["id"]] * (name != "pi")
    assert editor.heard("item/agentMessage/delta")["delta"] == reply["text"]
    assert name == "pi" or editor.heard("thread/tokenUsage/updated")["tokenUsage"]["total"]

    path = str(rig.project / "new.txt")
    patch = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: new.txt\n+hi\n*** End Patch\nE"
    tool, arguments = {
        "claude-code": ("Write", {"file_path": path, "content": "hi\n"}),
        "codex": ("exec_command", {"cmd": patch}),
        "opencode": ("write", {"filePath": path, "content": "hi\n"}),
        "pi": ("write", {"path": path, "content": "hi\n"}),
    }.get(name, ("write_file", {"file_path": path, "content": "hi\n"}))
    [edit] = items(editor.say(thread, f"<<call {tool} {json.dumps(arguments)}>>"), "fileChange")
    assert edit["changes"] == [{"path": path, "kind": {"type": "add"}, "diff": "hi\n"}]
    assert edit["status"] == "completed" and len(editor.asked) == 2 * (name != "pi")

    if name != "pi":
        editor.decision = "decline"
        turn = editor.say(thread, "<<run echo no | tee refused.txt>>")
        assert [command["status"] for command in items(turn, "commandExecution")] == ["declined"]
        assert not (rig.project / "refused.txt").exists()
    assert editor.sessions(thread) == 1, "one session has served every turn"
    bridge.process.terminate()
    assert bridge.process.wait(30) == 0 and soon(lambda: not processes(rig), 10), processes(rig)
    rig.threadle("import", "--all")
    assert len(rig.threads()) == 1


@agents()
def test_the_model_never_sees_what_was_taken_back(rig, name):
    editor, _, thread = attached(rig, name)
    first = editor.say(thread, "MARK-one, and the key is sk-hunter2 <<run echo MARK-$((6*7))>>")
    second = editor.say(thread, "MARK-two")
    fork = editor.call("thread/fork", threadId=thread, lastTurnId=first["id"])["thread"]["id"]
    editor.say(fork, "MARK-fork")
    assert editor.model_has("one", "42", "two", "fork") == ["one", "42", "fork"]
    assert json.dumps(rig.model.last()).count("MARK-fork") == 1
    assert rig.model.saw("# The conversation so far") == (name == "qwen-code"), "by a handover"

    editor.call("thread/revert", threadId=thread, beforeTurnId=second["id"])
    turn = editor.say(thread, "MARK-again")
    assert editor.model_has("one", "two", "fork", "again") == ["one", "again"]
    assert [item["type"] for item in turn["items"]] == ["userMessage", "agentMessage"]

    rig.threadle("redact", "sk-hunter2")
    editor.say(thread, "MARK-redacted")
    assert editor.model_has("one", "again") == ["one", "again"] and not rig.model.saw("hunter2")

    editor.call("thread/compact", threadId=thread, summary="MARK-summary", keepRecentTokens=0)
    editor.say(thread, "MARK-compacted")
    assert editor.model_has("42", "summary", "compacted") == ["summary", "compacted"]
    rig.threadle("import", "--all")
    assert len(rig.threads()) == 2


@agents()
def test_a_turn_is_steered_interrupted_and_failed(rig, name):
    editor, _, thread = attached(rig, name)
    turn = editor.send(thread, "<<run touch began; until [ -e go ]; do sleep 0.2; done>>")
    if name != "pi":
        editor.heard("item/commandExecution/requestApproval")
    assert soon((rig.project / "began").exists)
    steer = [{"type": "text", "text": "MARK-steer"}]
    editor.call("turn/steer", threadId=thread, expectedTurnId=turn, input=steer)
    write(rig.project / "go", "")
    assert editor.finish(thread)["status"] == "completed" and editor.model_has("steer")

    turn = editor.send(thread, "MARK-slow <<sleep 40>>")
    assert soon(lambda: editor.model_has("slow"))
    editor.call("turn/interrupt", threadId=thread, turnId=turn)
    assert editor.finish(thread)["status"] == "interrupted"
    assert editor.say(thread, "MARK-next")["status"] == "completed"
    assert editor.sessions(thread) == 1

    rig.model.refusing = True
    turn = editor.say(thread, "MARK-failing")
    assert turn["status"] == "failed" and "scripted refusal" in turn["error"]["message"]
    assert not items(turn, "agentMessage")
    rig.model.refusing = False
    assert editor.say(thread, "MARK-last")["status"] == "completed"
    assert editor.model_has("steer", "next", "last") == ["steer", "next", "last"]


# The others have no model here that is known to see.
@agents("opencode", "qwen-code", "pi")
def test_an_idle_agent_is_closed_and_goes_on_with_its_session_images_and_search(rig, name):
    editor, _, thread = attached(rig, name, "--idle", "1")
    url = "data:image/png;base64," + base64.b64encode(png()).decode()
    editor.say(thread, "The password is quince.", {"type": "image", "url": url})
    assert rig.model.saw("iVBORw0KGgo")
    assert soon(lambda: not processes(rig)), processes(rig)
    turn = editor.say(thread, '<<call search_session {"query": "password"}>>')
    assert "quince" in json.dumps(turn["items"][1:]) and editor.sessions(thread) == 1


def test_the_agent_changes_between_turns_and_hooks_record_nothing_twice(rig):
    rig.threadle("setup", "claude-code")
    editor, _, thread = attached(rig, "claude-code")
    editor.attach("codex")
    for agent, mark in (("claude-code", "one"), ("codex", "two"), ("claude-code", "three")):
        editor.call("thread/settings/update", threadId=thread, agent=agent)
        editor.say(thread, f"MARK-{mark}. Never touch the billing cron.")
        assert ("input" in rig.model.last()) == (agent == "codex")
    assert editor.model_has("one", "two", "three") == ["one", "two", "three"]
    [compaction] = items(editor.say(thread, "/compact"), "contextCompaction")
    editor.say(thread, "MARK-four")
    assert rig.model.saw(compaction["summary"]) and rig.model.saw("threadle has recorded")
    assert editor.sessions(thread) == 3 and len(rig.threads()) == 1
    assert rig.stored(thread).count("MARK-three") == 1


def test_pi_is_refused_where_it_would_have_to_ask(rig):
    editor = Editor(rig)
    editor.attach("pi")
    turn = editor.say(editor.start("pi"), "<<run touch made>>")
    assert "never asks" in turn["error"]["message"] and not rig.model.requests


def test_an_agent_on_a_laptop_answers_its_owners_turns_on_a_server(rig):
    token = json.loads(rig.threadle("token", "create", "laptop", "--owner", "ann", "--json"))
    listen = [THREADLE, "app-server", "--listen", "ws://127.0.0.1:0"]
    with subprocess.Popen(listen, env=rig.env, stderr=subprocess.PIPE, text=True) as listener:
        servers_own, laptop = dict(rig.env), rig.root / "laptop"
        try:
            addresses = (re.search(r"ws://[\d.]+:\d+", line) for line in listener.stderr)
            rig.env["THREADLE_URL"] = next(filter(None, addresses))[0]
            rig.env |= {"THREADLE_TOKEN": token["token"], "THREADLE_HOME": str(laptop)}
            editor, _, thread = attached(rig, "codex")
            turn = editor.say(thread, "<<run echo out-$((6*7)) | tee made.txt>>")
        finally:
            rig.env = servers_own
            listener.terminate()
    [command] = items(turn, "commandExecution")
    assert "out-42" in command["aggregatedOutput"] and len(editor.asked) == 1
    assert [(it["id"], it["owner"]) for it in rig.threads()] == [(thread, "ann")]
    assert not (laptop / "store").exists()
