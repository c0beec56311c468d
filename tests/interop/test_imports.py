"""threadle reads the files that the real Codex and the real Pi write."""

import json
import os
import re
import subprocess
import threading
from pathlib import Path

import pytest

from peers import codex_in, pi_in, run
from stand_in import call
from wire import Client


class Pipes:
    """A program's standard streams, in the place of a websocket."""

    def __init__(self, process):
        self.process = process

    def send(self, text):
        print(text, file=self.process.stdin, flush=True)

    def recv(self, timeout):
        watchdog = threading.Timer(timeout, self.process.kill)
        watchdog.start()
        try:
            return self.process.stdout.readline()
        finally:
            watchdog.cancel()


class Codex(Client):
    def start(self):
        params = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
        return self.call("thread/start", **params)["thread"]["id"]

    def turn(self, thread, text):
        turn = self.call("turn/start", threadId=thread, input=[{"type": "text", "text": text}])
        self.finish(thread)
        return turn["turn"]["id"]

    def finish(self, thread):
        while self.wait_for("turn/completed")["params"]["threadId"] != thread:
            pass

    def fork(self, thread, **params):
        return self.call("thread/fork", threadId=thread, **params)["thread"]["id"]

    def turns(self, thread):
        params = {"sortDirection": "asc", "itemsView": "full"}
        return self.call("thread/turns/list", threadId=thread, **params)["data"]


@pytest.fixture
def real(codex, model, project, tmp_path, env):
    home = tmp_path / "codex"
    env["CODEX_HOME"] = str(home)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    own = {**codex_in(home, model), "PATH": os.environ["PATH"]}
    with subprocess.Popen([codex, "app-server"], env=own, cwd=project, **pipes) as process:
        try:
            yield Codex(Pipes(process))
        finally:
            process.kill()


@pytest.fixture
def cli(threadle, env):
    return lambda *argv: json.loads(run(threadle, *argv, "--json", env=env))


def import_all(cli):
    report = cli("import", "--all", "--harness", "codex")
    assert (report["warnings"], report["skipped"], report["unknownRecords"]) == ([], [], {})
    return report["threads"]


def items(turns, kind):
    return [item for turn in turns for item in turn["items"] if item["type"] == kind]


def prompts(turns):
    return [item["content"][0]["text"] for item in items(turns, "userMessage")]


@pytest.mark.parametrize("order", ["after each step", "oldest first", "newest first"])
def test_forks_and_reverts_read_as_codex_reads_them(real, cli, env, order):
    def step(thread, text, undoing=None):
        if undoing:
            real.call("thread/revert", threadId=thread, beforeTurnId=undoing)
        turn = real.turn(thread, text)
        if order == "after each step":
            import_all(cli)
        return turn

    source = real.start()
    _, raisins, salt = (step(source, text) for text in ["bread", "raisins", "salt"])
    early = real.fork(source, lastTurnId=raisins)
    step(early, "honey")
    walnuts = step(source, "walnuts", undoing=salt)
    late = real.fork(source)
    step(late, "cheese")
    step(source, "olives", undoing=walnuts)
    step(early, "jam", undoing=raisins)
    idle = real.fork(early)
    threads = {source: None, early: source, late: source, idle: early}
    expected = {thread: prompts(real.turns(thread)) for thread in threads}
    assert expected[late] == ["bread", "raisins", "walnuts", "cheese"]

    files = sorted(Path(env["CODEX_HOME"]).rglob("rollout-*"), key=lambda path: path.stem[-36:])
    if order != "after each step":
        for path in files if order == "oldest first" else reversed(files):
            assert cli("import", path)["warnings"] == []
    else:
        import_all(cli)

    shown = {thread: cli("show", thread)["thread"] for thread in threads}
    for thread, origin in threads.items():
        assert prompts(shown[thread]["turns"]) == expected[thread]
        assert shown[thread].get("forkedFromId") == (origin and shown[origin]["id"])
    assert len(cli("search", "bread")["data"]) == 1
    branches = cli("tree", source)["branches"]
    assert [branch["preview"] for branch in branches] == ["bread", "walnuts", "olives"]
    for path in files:
        path.touch()
    assert [thread["status"] for thread in import_all(cli)] == ["unchanged"] * 4


def test_commands_and_turns_end_as_they_did_in_codex(real, cli, model, project):
    thread = real.start()
    slow = "echo begun; until [ -e go ]; do sleep 0.05; done; echo ended; exit 4"
    model.script = [[call("exec_command", cmd=slow, yield_time_ms=250)]]
    real.turn(thread, "start it")
    import_all(cli)
    (command,) = items(cli("show", thread)["thread"]["turns"], "commandExecution")
    assert command["status"] == "inProgress"

    Path(project, "go").touch()
    process = int(re.search(r"session ID (\d+)", json.dumps(model.requests[-1]["input"]))[1])
    model.script = [[call("write_stdin", session_id=process, chars="", yield_time_ms=30_000)]]
    real.turn(thread, "wait for it")
    real.call("thread/shellCommand", threadId=thread, command="echo mine; exit 2")
    real.finish(thread)
    model.script = [400]
    real.turn(thread, "fail")

    import_all(cli)
    turns = cli("show", thread)["thread"]["turns"]
    assert prompts(turns) == ["start it", "wait for it", "fail"]
    assert [turn["status"] for turn in turns] == ["completed"] * 3 + ["failed"]
    ends = [
        (it["status"], it["exitCode"], it["aggregatedOutput"])
        for it in items(turns, "commandExecution")
    ]
    assert ends == [("failed", 4, "begun\nended\n"), ("failed", 2, "mine\n")]


def test_a_later_rename_and_archiving_reach_the_thread(real, cli):
    thread = real.start()
    real.turn(thread, "bread")
    for method, params, expected in [
        ("thread/name/set", {"name": "First"}, ("First", False)),
        ("thread/name/set", {"name": "Second"}, ("Second", False)),
        ("thread/archive", {}, ("Second", True)),
        ("thread/unarchive", {}, ("Second", False)),
    ]:
        real.call(method, threadId=thread, **params)
        import_all(cli)
        shown = cli("show", thread)["thread"]
        assert (shown["name"], shown.get("archived", False)) == expected


def test_a_sub_agent_has_its_own_task_and_not_its_parents(real, cli, model):
    parent = real.start()
    spawn = call("spawn_agent", message="Count the tins.", fork_context=True)
    model.script = [[{**spawn, "namespace": "multi_agent_v1"}]]
    real.call("turn/start", threadId=parent, input=[{"type": "text", "text": "Paint the shed."}])
    (child,) = {real.wait_for("turn/completed")["params"]["threadId"] for _ in range(2)} - {parent}
    import_all(cli)
    shown = cli("show", child)["thread"]
    assert (shown["preview"], prompts(shown["turns"])) == ("Count the tins.", ["Count the tins."])
    assert shown["parentThreadId"] == cli("show", parent)["thread"]["id"]


def test_pis_session_reads_with_no_warning(cli, model, project, tmp_path):
    Path(project, "hats.txt").write_text("three hats\n")
    model.script = [[call("bash", command="exit 3")]]
    argv = ["--offline", "--model", "local/stand-in", "--print", "@hats.txt", "Count them"]
    run(os.environ["PI_BIN"], *argv, env=pi_in(tmp_path / "pi", model), cwd=project)
    report = cli("import", tmp_path / "pi" / "sessions")
    assert (report["warnings"], report["unknownRecords"]) == ([], {})
    turns = cli("show", report["threads"][0]["id"])["thread"]["turns"]
    assert prompts(turns) == ["Count them"]
    assert [command["exitCode"] for command in items(turns, "commandExecution")] == [3]
