"""Codex's terminal UI, in a tmux server of its own."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from pathlib import Path

CONFIG = "check_for_update_on_startup = false\n[analytics]\nenabled = false\n"


class Tui:
    """One TUI process with a scratch CODEX_HOME."""

    PROMPT = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"

    def __init__(self, argv: list[str], cwd: str, timeout: float = 30) -> None:
        self.timeout = timeout
        self.scratch = tempfile.TemporaryDirectory(prefix="tui-", ignore_cleanup_errors=True)
        home = Path(self.scratch.name)
        (home / "config.toml").write_text(CONFIG)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "CODEX_HOME": str(home),
            "LANG": "C.UTF-8",
        }
        self.prefix = ["tmux", "-f", "/dev/null", "-S", str(home / "tmux")]
        self.tmux(
            "start-server",
            ";",
            "set",
            "-g",
            "remain-on-exit",
            "on",
            ";",
            "new-session",
            "-d",
            "-x",
            "140",
            "-y",
            "50",
            "-c",
            cwd,
            *argv,
        )

    def __enter__(self) -> Tui:
        return self

    def __exit__(self, *_: object) -> None:
        self.tmux("kill-server")
        self.scratch.cleanup()

    def tmux(self, *args: str) -> str:
        return subprocess.run(
            [*self.prefix, *args], env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-J", "-S", "-")

    def wait(self, text: str, times: int = 1) -> None:
        """Waits until `text` is on the screen that many times and no turn is running."""
        deadline = time.monotonic() + self.timeout
        while (screen := self.screen()).count(text) < times or "esc to interrupt" in screen:
            assert "Pane is dead" not in screen, f"the TUI exited:\n{screen.strip()}"
            assert time.monotonic() < deadline, f"no {text!r} (x{times}) in:\n{screen.strip()}"
            time.sleep(0.1)

    def assert_no_errors(self) -> None:
        errors = [
            line.strip() for line in self.screen().splitlines() if line.lstrip().startswith("■")
        ]
        assert not errors, errors

    def submit(self, prompt: str) -> None:
        self.tmux("send-keys", "-l", prompt)
        self.wait(prompt)
        time.sleep(0.5)  # an Enter right after fast typing counts as part of a paste
        self.tmux("send-keys", "Enter")
