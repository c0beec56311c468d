"""Run the fenced examples of Markdown pages: `examples.py PAGE...`.

A page is one bash script, run in an empty folder with a scratch home and no model. Its `sh` blocks
share variables, each `ts` or `python` block is a whole program, and `json` and `toml` blocks must
parse. An HTML comment on the line before a block changes how it runs:

    <!-- example: background -->    a server: it must still be running a second later
    <!-- example: fails -->         it must exit with a status other than 0
    <!-- example: skip, REASON -->  it is not run

`<!-- setup: COMMANDS -->` is bash that runs where it stands, unseen by readers.

THREADLE_BIN names the binary, and NODE_MODULES a folder with the packages `threadle` and `tsx`.
"""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import textwrap
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

REPO = Path(__file__).resolve().parent.parent
PAGE_TIMEOUT_S = 120

BLOCK = re.compile(
    r"<!--\s*setup:(?P<setup>.*?)-->"
    r"|(?:<!--\s*example:\s*(?P<mode>\w+)[^>]*-->\s*?)?"
    r"^[ \t]*(?P<fence>`{3,})(?P<language>\w*)[^\n]*\n(?P<code>.*?)^[ \t]*(?P=fence)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
PROGRAMS = {
    "ts": ("mts", "node --import tsx"),
    "python": ("py", shlex.quote(sys.executable)),
}
# Rust blocks are doc tests, and the rest are not code.
NOT_RUN = {"rust", "text", "markdown", "mermaid", "diff", "jsonl"}


class PageError(Exception):
    """A page whose examples do not run."""


@dataclass(frozen=True)
class Example:
    line: int
    language: str
    mode: str | None
    code: str


def parse_json(text: str) -> None:
    """Accept one value or several, as in a request and its answer."""
    while text := text.strip():
        text = text[json.JSONDecoder().raw_decode(text)[1] :]


PARSERS: dict[str, Callable[[str], object]] = {"json": parse_json, "toml": tomllib.loads}


def examples(page: str) -> Iterator[Example]:
    for match in BLOCK.finditer(page):
        hidden = match["setup"] is not None
        part = "setup" if hidden else "code"
        line = page.count("\n", 0, match.start(part)) + hidden
        language = "sh" if hidden else match["language"]
        yield Example(line, language, match["mode"], textwrap.dedent(match[part]))


def command(example: Example, scratch: Path) -> str | None:
    """The bash that runs an example, or None if it is not one to run."""
    if example.mode == "skip" or example.language in NOT_RUN:
        return None
    if example.language in PARSERS:
        try:
            PARSERS[example.language](example.code)
        except ValueError as error:
            raise PageError(f"line {example.line}: bad {example.language}: {error}") from error
        return None
    if example.language == "sh":
        return example.code
    if example.language not in PROGRAMS:
        known = ", ".join(["sh", *PROGRAMS, *PARSERS, *sorted(NOT_RUN)])
        raise PageError(f"line {example.line}: mark the block as one of {known}")
    suffix, interpreter = PROGRAMS[example.language]
    program = scratch / f"line{example.line}.{suffix}"
    program.write_text(example.code)
    return f"{interpreter} {shlex.quote(str(program))}"


def in_mode(example: Example, bash: str) -> str:
    match example.mode:
        case None:
            return bash
        case "background":
            return f"(\n{bash}\n) &\nsleep 1\nkill -0 $!"
        case "fails":
            # In a condition bash would ignore `set -e`, so the status is read afterwards.
            return f'set +e\n(\nset -e\n{bash}\n)\nfailed=$?\nset -e\ntest "$failed" -ne 0'
        case unknown:
            raise PageError(f"line {example.line}: unknown mode {unknown!r}")


def environment(scratch: Path) -> dict[str, str]:
    for folder in ("bin", "home", "work"):
        (scratch / folder).mkdir()
    (scratch / "bin/threadle").symlink_to(Path(os.environ["THREADLE_BIN"]).resolve())
    (scratch / "node_modules").symlink_to(Path(os.environ["NODE_MODULES"]).resolve())
    path = [str(scratch / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    return {
        "PATH": os.pathsep.join(path),
        "HOME": str(scratch / "home"),
        "THREADLE_HOME": str(scratch / "home/threadle"),
        "REPO": str(REPO),
        "LANG": "C.UTF-8",
    }


def run_script(script: str, scratch: Path) -> None:
    env = environment(scratch)
    (scratch / "page.sh").write_text(script)
    with (scratch / "output").open("w") as output:
        bash = subprocess.Popen(
            ["bash", "-euo", "pipefail", scratch / "page.sh"],
            cwd=scratch / "work",
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        failure = f"exit status {bash.returncode}" if bash.wait(PAGE_TIMEOUT_S) else None
    except subprocess.TimeoutExpired:
        failure = f"still running after {PAGE_TIMEOUT_S} s"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(bash.pid, signal.SIGKILL)
        stop = [str(scratch / "bin/threadle"), "daemon", "stop"]
        subprocess.run(stop, env=env, capture_output=True, check=False)
    if failure:
        last = (scratch / "output").read_text(errors="replace").rpartition("\f")[2]
        raise PageError(f"{failure} in the example at {last}")


def run_page(page: Path) -> int:
    """Run a page's examples, and return how many there were."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        steps = [
            f"printf '\\fline {example.line}\\n'\n{in_mode(example, bash)}\n"
            for example in examples(page.read_text())
            if (bash := command(example, scratch))
        ]
        if steps:
            run_script("".join(steps), scratch)
        return len(steps)


def main(pages: list[str]) -> int:
    status = 0
    for page in pages:
        try:
            print(f"ok      {page}: {run_page(Path(page))} run", flush=True)
        except PageError as error:
            print(f"FAILED  {page}: {error}", flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
