"""After `threadle setup`, real agents record their sessions and get back what compaction drops."""

import json
import os
import signal
import tomllib

import pytest

from drivers import Claude, Codex
from rig import THREADLE, soon, write
from stand_in import strings, tools

RULE = "Never touch the billing cron."
BRIEF = "threadle has recorded this whole session"
both = pytest.mark.parametrize("tool", ["claude-code", "codex"])


class ClaudeSession:
    # A reply that reports this many input tokens sets off a compaction.
    full = 990_000

    def __init__(self, rig):
        driver = Claude(rig, "--allowedTools", "Bash,Agent,mcp__plugin_threadle_threadle")
        self.say, self.peer = driver.say, driver.peer

    def compact(self):
        self.say("/compact")


class CodexSession:
    full = 260_000

    def __init__(self, rig):
        self.codex = Codex(rig).trust()
        self.id, self.peer = self.codex.start(sandbox="danger-full-access"), self.codex.peer

    def say(self, text):
        self.codex.call("turn/start", threadId=self.id, input=[{"type": "text", "text": text}])
        self.finish()

    def compact(self):
        self.codex.call("thread/compact/start", threadId=self.id)
        self.finish()

    def finish(self):
        self.peer.until(
            lambda it: it.get("method") == "turn/completed" and it["params"]["threadId"] == self.id
        )


class PiSession:
    def __init__(self, rig):
        self.peer = rig.spawn("pi", "--mode", "rpc")

    def say(self, text):
        self.peer.send({"type": "prompt", "message": text})
        self.peer.until(lambda message: message["type"] == "agent_settled")

    def command(self, name):
        self.peer.send({"type": name})
        assert self.peer.until(lambda message: message.get("command") == name)["success"]

    def compact(self):
        self.command("compact")


SESSIONS = {"claude-code": ClaudeSession, "codex": CodexSession, "pi": PiSession}


@pytest.fixture(autouse=True)
def usual_settings(rig):
    """Codex has plugins on, as by default. Pi keeps so short a tail that there is work to drop."""
    config = rig.home / ".codex/config.toml"
    config.write_text(config.read_text().replace("plugins = false", "plugins = true"))
    pi = rig.home / ".pi/agent/settings.json"
    write(pi, json.loads(pi.read_text()) | {"compaction": {"keepRecentTokens": 1}})


def start(rig, tool):
    rig.threadle("setup", tool)
    return SESSIONS[tool](rig)


def brief(rig):
    """What threadle added to the model's last request. Each compaction drops the one before."""
    [text] = [text for text in strings(rig.model.last()) if BRIEF in text]
    return text[text.index(BRIEF) :]


def answer(rig):
    """The latest answer of threadle's tools that the model was given."""
    return [text for text in strings(rig.model.last()) if "\nSession " in f"\n{text}"][-1]


def search(session, query):
    session.say(f"<<call search_session {json.dumps({'query': query})}>>")


def turns(rig, thread):
    return rig.call("thread/read", threadId=thread["id"], includeTurns=True)["thread"]["turns"]


def doctor(rig, name):
    checks = json.loads(rig.run(THREADLE, "doctor", "--json").stdout)["checks"]
    return next(check for check in checks if check["name"] == name)


@pytest.mark.parametrize("tool", SESSIONS)
def test_what_a_compaction_drops_comes_back(rig, tool):
    session = start(rig, tool)
    session.say("Port the importer.")
    assert soon(lambda: len(rig.threads()) == 1), "the first turn arrives by itself"
    offered = " ".join(name for _, name in tools(rig.model.last()))
    assert all(name in offered for name in ("search_session", "read_item", "remember"))
    session.say(RULE)
    session.say("<<run echo x > ledger_totals.py>>")
    write(rig.project / "Makefile", "test:\n\t@echo '2 failed'; exit 1\n")
    session.say("<<run make test>>")
    session.say('Remember this. <<call remember {"note": "Staging is on port 84\\u00343"}>>')
    calls = len(rig.model.requests)
    session.compact()
    summarising = json.dumps(rig.model.requests[calls:])
    if tool == "claude-code":
        told = summarising[summarising.index("Keep all of the following") :]
        assert RULE in told and "port 8443" in told
    assert (summarising == "[]") == (tool == "pi"), "only Pi's compaction needs no model"
    session.say("Next step.")
    session.compact()
    session.say("Last step.")

    text = brief(rig)
    assert text.count(RULE) == text.count("port 8443") == text.count("## Pinned") == 1
    assert "ledger_totals.py" in text.split("## Files changed")[1]
    assert "`make test` failed" in text and "search_session" in text
    assert "Keep all of the following" not in text.split("</system-reminder>")[0]
    search(session, "billing cron")
    assert RULE in answer(rig) and "userMessage" in answer(rig)

    [thread] = rig.threads()
    assert soon(lambda: {turn["status"] for turn in turns(rig, thread)} == {"completed"})
    assert rig.stored(thread["id"]).count("Last step.") == 1
    assert doctor(rig, tool)["status"] == doctor(rig, "hooks")["status"] == "ok"


@both
def test_an_automatic_compaction_in_mid_turn(rig, tool):
    session = start(rig, tool)
    session.say("Port the importer.")
    session.say(RULE)
    rig.model.usage_once = session.full
    session.say("Go on. <<run echo x > $((6*7))_totals.py; echo y > ledger.py>>")
    assert RULE in brief(rig) and "ledger.py" in brief(rig).split("## Files changed")[1]


@both
def test_two_agents_in_one_folder_each_search_their_own_session(rig, tool):
    first = start(rig, tool)
    second = SESSIONS[tool](rig)
    first.say("The password of the day is quince.")
    second.say("The password of the day is medlar.")
    # The other's transcript stays the one that was written last.
    for path in rig.home.rglob("*.jsonl"):
        if "medlar" in path.read_text():
            os.utime(path, (4e9, 4e9))
    search(first, "password")
    assert "quince" in answer(rig) and "medlar" not in answer(rig)
    search(second, "day")
    assert "medlar" in answer(rig) and "quince" not in answer(rig)


@pytest.mark.parametrize("tool", ["claude-code", "pi"])
def test_a_cleared_session_searches_only_itself(rig, tool):
    session = start(rig, tool)
    session.say("The password of the day is quince.")
    session.say("/clear") if tool == "claude-code" else session.command("new_session")
    session.say("The password of the day is medlar.")
    search(session, "password")
    assert "medlar" in answer(rig) and "quince" not in answer(rig)
    assert soon(lambda: len(rig.threads()) == 2)


@both
def test_a_sub_agent_arrives_as_a_child(rig, tool):
    session = start(rig, tool)
    task = "Count the ledgers."
    name, arguments = {
        "claude-code": ("Agent", {"description": "count", "prompt": task}),
        "codex": ("spawn_agent", {"message": task}),
    }[tool]
    session.say(f"Delegate. <<call {name} {json.dumps(arguments)}>>")

    def children():
        parents = [thread["id"] for thread in rig.threads() if not thread.get("parentThreadId")]
        return parents and rig.call("thread/list", parentThreadId=parents[0])["data"]

    [child] = soon(children)
    assert soon(lambda: "reply-" in rig.stored(child["id"]))
    assert task in rig.stored(child["id"])


@pytest.mark.slow
def test_a_hung_daemon_harms_no_turn_and_loses_none(rig):
    session = start(rig, "claude-code")
    session.say(RULE)
    assert soon(rig.threads)
    pid = json.loads(rig.threadle("daemon", "status", "--json"))["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        calls = len(rig.model.requests)
        assert not session.say("While it hangs.")["is_error"]
        assert len(rig.model.requests) == calls + 1
        session.compact()
        assert not session.say("Still hung.")["is_error"] and not rig.model.saw(BRIEF)
        assert "gave up" in (rig.home / ".local/share/threadle/hook-failure.txt").read_text()
    finally:
        os.kill(pid, signal.SIGCONT)
    session.say("It is back.")
    [thread] = rig.threads()
    said = ("While it hangs.", "Still hung.", "It is back.")
    assert soon(lambda: all(rig.stored(thread["id"]).count(text) == 1 for text in said))


def test_pi_compacts_by_itself_in_an_excluded_folder(rig):
    write(rig.home / ".local/share/threadle/config.toml", f'exclude = ["{rig.project}"]')
    session = start(rig, "pi")
    session.say(RULE)
    session.say("Go on.")
    calls = len(rig.model.requests)
    session.compact()
    assert len(rig.model.requests) > calls and rig.threads() == []


@both
def test_setup_replaces_the_lone_server_and_remove_undoes_it(rig, tool):
    def settings():
        if tool == "codex":
            found = tomllib.loads((rig.home / ".codex/config.toml").read_text())
            return found | {"hooks": found.get("hooks", {}).get("state", {})}
        found = json.loads((rig.home / ".claude/settings.json").read_text())
        return {name: value for name, value in found.items() if value != {}}

    write(rig.home / ".claude/settings.json", {"env": {"MINE": "1"}})
    before = settings()
    # This is the command that `setup` ran before there were hooks.
    registration = json.loads(rig.threadle("setup", tool, "--print", "--json"))["command"]
    assert rig.run(*registration, "--all-projects").returncode == 0
    rig.threadle("setup", tool)
    said = rig.threadle("setup", tool)
    if tool == "codex":
        found = doctor(rig, tool)
        assert "/hooks" in said and "/hooks" in found["next"] and found["status"] == "problem"
    session = SESSIONS[tool](rig)
    session.say("Hello.")
    session.peer.close()
    assert sum("search_session" in name for _, name in tools(rig.model.last())) == 1
    assert "--all-projects" in rig.threadle("setup", tool, "--print")
    assert doctor(rig, tool)["status"] == "ok"

    rig.threadle("setup", tool, "--remove")
    assert settings() == before
    assert "threadle" not in rig.run(registration[0], "mcp", "list").stdout
    assert not [*rig.home.glob(".c*/threadle*"), *rig.home.glob(".c*/plugins/*/threadle*")]
    assert "not set up" in rig.threadle("setup", tool, "--remove")
