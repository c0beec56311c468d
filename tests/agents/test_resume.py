"""`threadle resume` takes a thread into each real tool, and what is said there comes back."""

import json

import pytest

from drivers import Claude, Codex
from rig import THREADLE, soon, write

TOOLS = ["claude-code", "codex", "pi", "gemini-cli", "opencode"]
# What turns each tool's interactive command into one that takes a prompt and ends.
HEADLESS = {
    "claude-code": lambda argv, text: [*argv, "-p", text],
    "codex": lambda argv, text: ["codex", "exec", "--skip-git-repo-check", *argv[1:], text],
    "pi": lambda argv, text: [*argv, "-p", text],
    "gemini-cli": lambda argv, text: [*argv, "-p", text],
    "opencode": lambda argv, text: ["opencode", "run", *argv[1:], text],
}


def record(rig, thread, mark):
    call = {
        "id": f"call_{mark}",
        "type": "function",
        "function": {"name": "lookup", "arguments": json.dumps({"key": f"ASKED-{mark}"})},
    }
    items = [
        {"role": "user", "content": f"SAID-{mark}"},
        {"role": "assistant", "content": "Looking.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": f"call_{mark}", "content": f"FOUND-{mark}"},
        {"role": "assistant", "content": f"TOLD-{mark}"},
    ]
    return rig.call("turn/record", threadId=thread, format="openaiChat", items=items)["turn"]["id"]


def resume(rig, thread, tool, *flags):
    return json.loads(rig.threadle("resume", thread, "--in", tool, "--json", *flags))


def say(rig, tool, session, text):
    run = rig.run(*HEADLESS[tool](session["argv"], text))
    assert run.returncode == 0, run.stderr
    return next(body for body in reversed(rig.model.requests) if text in json.dumps(body))


def prompts(rig, thread):
    turns = rig.call("thread/read", threadId=thread, includeTurns=True)["thread"]["turns"]
    items = [item for turn in turns for item in turn["items"]]
    return [item["content"][0]["text"] for item in items if item["type"] == "userMessage"]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_thread_goes_on_from_an_earlier_point_and_comes_back_once(rig, tool):
    source = rig.call("thread/start")["thread"]["id"]
    turns = [record(rig, source, mark) for mark in ("one", "two", "three")]
    session = resume(rig, source, tool, "--last-turn", turns[1])
    for text in ("SAID-new", "SAID-newer"):
        say(rig, tool, session, text)
        rig.threadle("import", "--all")
    seen = json.dumps(rig.model.last())
    for kind in ("SAID", "ASKED", "FOUND", "TOLD"):
        assert [seen.count(f"{kind}-{mark}") for mark in ("one", "two", "three")] == [1, 1, 0], kind
    assert "not rewound" in seen
    assert prompts(rig, session["threadId"]) == ["SAID-one", "SAID-two", "SAID-new", "SAID-newer"]
    assert len(rig.threads()) == 2


def test_a_real_session_passes_through_three_tools_as_one_thread(rig):
    claude = Claude(rig, "--allowedTools", "Bash")
    claude.say("SAID-first <<run echo out-$((6*7))>>")
    claude.peer.close()
    rig.threadle("import", "--all")
    [thread] = [thread["id"] for thread in rig.threads()]
    tools = ["codex", "pi", "codex", "claude-code"]
    for number, tool in enumerate(tools):
        # No import is run: `resume` finds what the last tool added.
        seen = json.dumps(say(rig, tool, resume(rig, thread, tool), f"SAID-{number}"))
        assert "out-42" in seen and all(f"SAID-{before}" in seen for before in range(number))
        assert seen.count("<environment_context>") == (tool == "codex")
    rig.threadle("import", "--all")
    assert prompts(rig, thread)[1:] == [f"SAID-{number}" for number in range(len(tools))]
    items = rig.call("thread/items/list", threadId=thread, limit=100)["data"]
    ids = [entry["item"]["id"] for entry in items]
    assert len(set(ids)) == len(ids) and len(rig.threads()) == 1


def test_a_compaction_in_codex_keeps_the_threads_own_prompts(rig):
    thread = rig.call("thread/start")["thread"]["id"]
    record(rig, thread, "one")
    # A Codex that has run before is stricter about a rollout that turns up later.
    codex = Codex(rig)
    codex.say(codex.start(ephemeral=True), "Hello.")
    session = resume(rig, thread, "codex")["sessionId"]
    codex.call("thread/resume", threadId=session)
    codex.call("thread/compact/start", threadId=session)
    codex.finish()
    codex.say(session, "SAID-new")
    codex.peer.close()
    rig.threadle("import", "--all")
    context = json.dumps(rig.call("thread/context", threadId=thread)["items"])
    assert [context.count(text) for text in ("SAID-one", "FOUND-one", "SAID-new")] == [1, 0, 1]


def test_with_the_plugin_a_resumed_session_comes_back_by_itself(rig):
    thread = rig.call("thread/start")["thread"]["id"]
    record(rig, thread, "one")
    rig.threadle("setup", "claude-code")
    session = resume(rig, thread, "claude-code")
    claude = Claude(rig, *session["argv"][1:], "--allowedTools", "mcp__plugin_threadle_threadle")
    claude.say("/compact")
    claude.say('SAID-new <<call search_session {"query": "TOLD"}>>')
    assert rig.model.saw("TOLD-one")
    assert soon(lambda: "SAID-new" in prompts(rig, thread)[-1])
    assert len(rig.threads()) == 1


@pytest.mark.parametrize("tool", ["claude-code", "pi"])
def test_an_export_says_how_to_resume_it(rig, tool):
    thread = rig.call("thread/start")["thread"]["id"]
    for mark in ("one", "two"):
        record(rig, thread, mark)
    rig.call("thread/compact", threadId=thread, summary="THE-SUMMARY", keepRecentTokens=0)
    record(rig, thread, "three")
    saved = json.loads(rig.threadle("export", thread, "--format", tool, "--out", ".", "--json"))
    seen = json.dumps(say(rig, tool, saved, "SAID-new"))
    assert "THE-SUMMARY" in seen and "FOUND-three" in seen and "FOUND-one" not in seen
    rig.threadle("import", "--all", saved["path"])
    assert prompts(rig, thread)[-2:] == ["SAID-three", "SAID-new"] and len(rig.threads()) == 1


@pytest.mark.slow
def test_opencode_is_asked_for_the_session_when_it_ends(rig):
    thread = rig.call("thread/start")["thread"]["id"]
    record(rig, thread, "one")
    real = rig.run("sh", "-c", "command -v opencode").stdout.strip()
    headless = f'#!/bin/sh\n[ "$1" = --session ] && set -- run "$@" SAID-new\nexec {real} "$@"\n'
    write(rig.root / "bin/opencode", headless).chmod(0o755)
    rig.env["PATH"] = f"{rig.root}/bin:{rig.env['PATH']}"
    run = rig.run(THREADLE, "resume", thread, "--in", "opencode")
    assert run.returncode == 0, run.stderr
    assert prompts(rig, thread) == ["SAID-one", "SAID-new"]
    rig.threadle("import", "--all")
    assert prompts(rig, thread) == ["SAID-one", "SAID-new"] and len(rig.threads()) == 1
