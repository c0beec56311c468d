"""Codex's terminal UI, with threadle as its `--remote`."""

import time

from stand_in import ANSWER
from tui import Tui
from wire import tap


def test_the_terminal_ui_asks_resumes_renames_compacts_and_forks(
    codex, url, project, schema, new_client
):
    traffic = []
    with tap(url, traffic) as remote:
        with Tui([codex, "--remote", remote], project) as tui:
            tui.wait(Tui.PROMPT)
            time.sleep(1)  # keys that arrive while it starts up are lost
            tui.submit("first question")
            tui.wait(ANSWER)
            tui.assert_no_errors()

        with Tui([codex, "resume", "--remote", remote], project) as tui:
            tui.wait("first question")
            tui.tmux("send-keys", "Enter")
            tui.wait(ANSWER)
            tui.submit("second question")
            tui.wait(ANSWER, times=2)

            tui.submit("/rename harbour")
            tui.submit("/compact")
            tui.wait("Context compacted")
            tui.submit("/fork")
            tui.wait("forked from")
            answers = tui.screen().count(ANSWER)
            tui.submit("third question")
            tui.wait(ANSWER, times=answers + 1)
            tui.assert_no_errors()

    client = new_client()
    fork, source = client.call("thread/list")["data"]
    assert (source["name"], fork["forkedFromId"]) == ("harbour", source["id"])
    history = ["userMessage", "agentMessage"] * 2 + ["contextCompaction"]
    assert kinds(client, source) == history
    assert kinds(client, fork) == [*history, "userMessage", "agentMessage"]

    checked = set().union(*(schema.check(it.sent, it.received) for it in traffic))
    assert {"thread/name/set", "thread/compact/start", "thread/fork"} <= checked


def kinds(client, thread):
    entries = client.call("thread/items/list", threadId=thread["id"])["data"]
    return [entry["item"]["type"] for entry in entries]
