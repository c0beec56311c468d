"""Codex's official Python SDK, with threadle as its `codex_bin`."""

import json
import shlex
import time
from unittest import mock

from openai_codex import Codex, CodexConfig, Thread

from stand_in import ANSWER


def turns(thread: Thread) -> list:
    return thread.read(include_turns=True).thread.turns


def kinds(items: list) -> list[str]:
    return [item.root.type for item in items]


def listed(codex: Codex, **filters) -> set[str]:
    return {thread.id for thread in codex.thread_list(**filters).data}


def drive(config: CodexConfig) -> None:
    def ask(thread: Thread, prompt: str) -> str:
        result = thread.run(prompt)
        assert result.status.value == "completed", result
        assert result.final_response == ANSWER, result
        assert kinds(result.items)[0] == "userMessage", result.items
        return result.id

    with Codex(config) as codex:
        codex.models()
        thread = codex.thread_start()
        first = ask(thread, "first question")
        thread.set_name("sdk drive")

    with Codex(config) as codex:  # a new client process
        (entry,) = codex.thread_list().data
        assert (entry.id, entry.preview, entry.name) == (
            thread.id,
            "first question",
            "sdk drive",
        ), entry
        thread = codex.thread_resume(thread.id, include_turns=False)  # needs version >= 0.151.0
        second = ask(thread, "second question")
        assert [turn.id for turn in turns(thread)] == [first, second]

        fork = codex.thread_fork(thread.id)
        assert fork.read().thread.forked_from_id == thread.id
        third = ask(fork, "third question")
        assert [turn.id for turn in turns(fork)] == [first, second, third]
        assert len(turns(thread)) == 2

        thread.compact()  # returns before the compaction turn ends
        deadline = time.monotonic() + 30
        while not (len(seen := turns(thread)) == 3 and seen[-1].status.value == "completed"):
            assert time.monotonic() < deadline, seen
            time.sleep(0.1)
        assert kinds(seen[-1].items) == ["contextCompaction"], seen[-1]
        ask(thread, "after compaction")

        codex.thread_archive(fork.id)
        assert (listed(codex), listed(codex, archived=True)) == ({thread.id}, {fork.id})
        codex.thread_unarchive(fork.id)
        assert listed(codex) == {thread.id, fork.id}


def test_the_sdk_runs_resumes_forks_compacts_and_archives(threadle, env, project, schema, tmp_path):
    sent, received, tap = tmp_path / "sent", tmp_path / "received", tmp_path / "tap"
    process = f'tee -a {shlex.quote(str(sent))} | {shlex.quote(threadle)} "$@"'
    tap.write_text(f"#!/bin/sh\n{process} | tee -a {shlex.quote(str(received))}\n")
    tap.chmod(0o700)

    # The SDK adds its `env` to this process's own.
    with mock.patch.dict("os.environ", env, clear=True):
        drive(CodexConfig(codex_bin=str(tap), cwd=project))

    logs = (map(json.loads, log.read_text().splitlines()) for log in (sent, received))
    assert {"thread/fork", "item/completed"} <= schema.check(*logs)
