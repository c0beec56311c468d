"""The real Codex and the real Pi go on with a session that threadle exported."""

import json
import os
from pathlib import Path

import pytest

from peers import codex_in, pi_in, run
from stand_in import ANSWER

SESSIONS = Path(__file__).parents[1] / "fixtures" / "sessions"

# Each session, with what its model must be sent again and what it must not.
CASES = [
    ("claude-code/parallel.jsonl", ["Check both files", "cat b.rs", "no such file", "Cart."], []),
    ("pi/tree.jsonl", ["There are three hats.", "Charge 9", "Sunday"], ["Price", "Charge 5"]),
    ("codex/envelope.jsonl", ["Fix the total", "1 failed", "sum + tax"], ["Rewrite it all"]),
]


@pytest.fixture
def export(threadle, env, project, tmp_path):
    def export(session, to, folder):
        source = tmp_path / "source.jsonl"
        source.write_text((SESSIONS / session).read_text().replace("/srv/shop", project))
        thread = json.loads(run(threadle, "import", source, "--json", env=env))["threads"][0]["id"]
        folder.mkdir(parents=True)
        path = run(threadle, "export", thread, "--format", to, "--out", folder, env=env)
        return thread, path.strip()

    return export


def assert_went_on(model, answer, sent, dropped):
    assert ANSWER in answer
    items = model.requests[-1]["input"]
    text = json.dumps([item for item in items if item.get("role") != "system"])
    assert [words for words in [*sent, "Go on"] if words not in text] == []
    assert [words for words in dropped if words in text] == []
    calls, results = (
        sorted(item["call_id"] for item in items if item.get("type", "").endswith(end))
        for end in ("_call", "_output")
    )
    assert calls == results != []


@pytest.mark.parametrize(("session", "sent", "dropped"), CASES)
def test_codex_resumes_an_export(codex, export, model, project, tmp_path, session, sent, dropped):
    home = tmp_path / "codex"
    thread, _ = export(session, "codex", home / "sessions")
    env = codex_in(home, model)
    argv = ["exec", "--skip-git-repo-check", "resume", thread, "Go on"]
    assert_went_on(model, run(codex, *argv, env=env, cwd=project), sent, dropped)


@pytest.mark.parametrize(("session", "sent", "dropped"), CASES)
def test_pi_loads_an_export(export, model, project, tmp_path, session, sent, dropped):
    home = tmp_path / "pi"
    _, path = export(session, "pi", home / "sessions")
    env = pi_in(home, model)
    argv = ["--offline", "--model", "local/stand-in", "--session", path, "--print", "Go on"]
    assert_went_on(model, run(os.environ["PI_BIN"], *argv, env=env, cwd=project), sent, dropped)
