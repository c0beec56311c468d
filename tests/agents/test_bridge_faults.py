"""`threadle agent` with an agent that is missing, hung or dead, and with rarer updates."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from editor import FULL_ACCESS, Editor, items, processes
from rig import THREADLE, soon, write

SCRIPTED = ["--", sys.executable, Path(__file__).with_name("scripted.py")]


@pytest.fixture
def editor(rig):
    return Editor(rig)


def scripted(editor, *flags, **settings):
    editor.attach("mine", *flags, *SCRIPTED)
    return editor.start("mine", **settings)


def said(turn):
    return [item["text"] for item in items(turn, "agentMessage")]


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ("say('half'); sys.exit('out of memory')", "has exited, and last said: out of memory"),
        ("say('half'); os.system('sleep 300')", "said nothing for 2 seconds"),
    ],
)
def test_a_dead_or_hung_agent_fails_its_turn_and_the_next_works(rig, editor, order, cause):
    thread = scripted(editor, "--timeout", "2")
    turn = editor.say(thread, order)
    assert cause in turn["error"]["message"] and "again" in turn["error"]["message"]
    assert said(turn) == ["half"] and soon(lambda: not processes(rig), 20)
    [handover] = said(editor.say(thread, "say(history[0]['text'])"))
    assert "The agent said:\n```\nhalf\n```" in handover and "history[0]" not in handover


def test_an_agent_that_is_missing_or_logged_out_names_the_next_step(rig, editor):
    thread = scripted(editor)
    mark = write(rig.project / "logged-out", "")
    assert "is not logged in" in editor.say(thread, "pass")["error"]["message"]
    mark.unlink()
    assert said(editor.say(thread, "say('in')")) == ["in"]

    rig.env["PATH"] = "/nowhere"
    editor.attach("gemini-cli")
    error = editor.say(editor.start("gemini-cli"), "Hello.")["error"]["message"]
    assert "npm install -g @google/gemini-cli" in error
    unknown = rig.run(THREADLE, "agent", "claude")
    assert unknown.returncode == 2 and "claude-code" in unknown.stderr


def test_the_folder_bounds_the_threads_also_through_a_link(rig, editor):
    inside = rig.project / "inside"
    inside.mkdir()
    (inside / "link").symlink_to(rig.home)
    scripted(editor, "--cwd", "inside")
    for folder in (rig.project, inside / "link", inside / ".."):
        turn = editor.say(editor.start("mine", cwd=str(folder)), "say('ran')")
        assert "works only under" in turn["error"]["message"] and not said(turn)
    assert said(editor.say(editor.start("mine", cwd=str(inside)), "say(os.getcwd())")) == [
        str(inside)
    ]


def test_each_policy_is_kept_or_refused(editor):
    thread = scripted(editor)
    editor.decision = "acceptForSession"
    for command in ("make", "make", "rm -r build"):
        assert said(editor.say(thread, f"ask({command!r})")) == ["allow_once"]
    assert [request["command"] for request in editor.asked] == ["sh -c make", "sh -c 'rm -r build'"]
    assert said(editor.say(editor.start("mine", **FULL_ACCESS), "ask('ls')")) == ["allow_once"]
    assert len(editor.asked) == 2
    turn = editor.say(editor.start("mine", approvalPolicy="never"), "ask('ls')")
    assert "has no sandbox" in turn["error"]["message"]


def test_thoughts_plans_diffs_and_unknown_updates(editor):
    diff = {"type": "diff", "path": "/a.py", "oldText": "a\nb\n", "newText": "a\nc\n"}
    steps = [{"content": "Port it", "status": "completed", "priority": "high"}]
    order = f"""
say('Hm', 'agent_thought_chunk'); say('m.', 'agent_thought_chunk'); print('not JSON', flush=True)
update('from_the_future'); update('plan', entries={steps})
update('tool_call', toolCallId='1', title='Edit', kind='edit', content=[{diff}], status='completed')
update('tool_call', toolCallId='2', title='grep', kind='search', rawInput={{'for': 'x'}})
update('usage_update', used=300, size=9000); say('Done.')
result['usage'] = dict(totalTokens=1010, inputTokens=100, cachedReadTokens=900, outputTokens=10)
"""
    turn = editor.say(scripted(editor), order)
    assert items(turn, "reasoning")[0]["summary"] == ["Hmm."]
    assert items(turn, "fileChange")[0]["changes"][0]["diff"] == "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
    assert items(turn, "plan")[0]["text"] == "- [x] Port it" and said(turn) == ["Done."]
    assert editor.heard("turn/plan/updated")["plan"] == [{"step": "Port it", "status": "completed"}]
    [unfinished] = items(turn, "dynamicToolCall")
    assert (unfinished["tool"], unfinished["status"]) == ("grep", "failed")
    usage = [
        it["params"]["tokenUsage"]
        for it in editor.peer.events
        if "tokenUsage" in it.get("method", "")
    ]
    total, last = usage[-1]["total"], usage[-1]["last"]
    assert (total["inputTokens"], total["cachedInputTokens"], last["totalTokens"]) == (
        1000,
        900,
        300,
    )


def test_threads_run_at_once(rig, editor):
    waiting = scripted(editor)
    editor.send(waiting, "while not os.path.exists('go'): time.sleep(0.05)")
    other = Editor(rig)
    assert other.say(other.start("mine"), "open('go', 'w')")["status"] == "completed"
    assert editor.finish(waiting)["status"] == "completed"


def test_the_bridge_attaches_again_after_the_daemon_is_killed(rig, editor):
    thread = scripted(editor)
    editor.send(thread, "say('working'); os.system('sleep 300')")
    editor.heard("item/agentMessage/delta")
    os.kill(json.loads(rig.threadle("daemon", "status", "--json"))["pid"], signal.SIGKILL)
    editor.peer.process.wait(30)
    editor.connect()
    editor.await_agent("mine")
    assert not processes(rig)
    editor.call("thread/resume", threadId=thread)
    assert said(editor.say(thread, "say('back')")) == ["back"]
