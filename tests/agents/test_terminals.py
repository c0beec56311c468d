"""The tools' own terminal interfaces, in a tmux server of the rig's."""

import shlex
import time

import pytest

from editor import Editor, items
from rig import THREADLE, soon, write

pytestmark = pytest.mark.slow


class Terminal:
    def __init__(self, rig, *argv):
        self.rig = rig
        rig.env["LANG"] = "C.UTF-8"
        config = rig.home / ".codex/config.toml"
        trusted = f'[projects."{rig.project}"]\ntrust_level = "trusted"\n'
        write(config, config.read_text() + trusted)
        command = shlex.join(map(str, argv)) + "; sleep 60"
        self.tmux("new-session", "-d", "-x", "140", "-y", "50", command)

    def tmux(self, *argv):
        return self.rig.run("tmux", "-f", "/dev/null", "-S", self.rig.root / "tmux", *argv).stdout

    def shows(self, text):
        assert soon(lambda: text in self.tmux("capture-pane", "-p")), self.tmux(
            "capture-pane", "-p"
        )

    def submit(self, text):
        # Keys that come too soon after the start, or after each other, are taken for a paste.
        for keys in (["-l", text], ["Enter"]):
            time.sleep(1)
            self.tmux("send-keys", *keys)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")


def test_codexs_terminal_drives_claude_code_on_an_editors_thread(rig):
    url = "ws://127.0.0.1:4500"
    listener = rig.spawn(THREADLE, "app-server", "--listen", url, "--agent", "claude-code")
    editor = Editor(rig)
    editor.await_agent("claude-code")
    thread = editor.start("claude-code")
    [reply] = items(editor.say(thread, "MARK-editor"), "agentMessage")
    with Terminal(rig, "codex", "resume", "--remote", url, thread) as terminal:
        terminal.shows(reply["text"])
        terminal.submit("<<run echo out-$((6*7)) | tee made.txt>>")
        terminal.shows("Would you like to run")
        terminal.shows("$ echo out-$((6*7)) | tee made.txt")
        terminal.tmux("send-keys", "y")
        assert soon(lambda: rig.model.saw("out-42"))
    listener.process.terminate()
    assert editor.model_has("editor") and "out-42" in rig.stored(thread)


def test_resume_starts_codex_and_imports_when_it_is_left(rig):
    rig.run("codex", "exec", "--skip-git-repo-check", "MARK-one")
    rig.threadle("import", "--all")
    with Terminal(rig, THREADLE, "resume", "--in", "codex") as terminal:
        terminal.shows("reply-1")
        terminal.submit("MARK-two")
        assert soon(lambda: rig.model.saw("MARK-two")) and rig.model.saw("MARK-one")
        terminal.submit("/quit")
        terminal.shows("is up to date")
    [thread] = rig.threads()
    assert "MARK-two" in rig.stored(thread["id"])
