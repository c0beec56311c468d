"""The schema and the commands against the last release's, and proof that those checks can fail."""

import copy
import json
import os
import subprocess
from pathlib import Path

import pytest

import commands
import schema

HERE = Path(__file__).parent
COMMIT = (HERE / "commit").read_text().strip()
COMMANDS = (HERE / "commands.txt").read_text().splitlines()


def protocol(read):
    methods, types = (
        json.loads(read(f"schema/{name}.json")) for name in ("methods", "threadle.schema")
    )
    return schema.Protocol(methods, types["definitions"])


RELEASED = protocol(
    lambda path: subprocess.check_output(["git", "show", f"{COMMIT}:{path}"], cwd=HERE)
)


def test_the_schema_keeps_all_that_was_released():
    current = protocol(lambda path: (HERE.parent.parent / path).read_bytes())
    assert list(schema.breaks(RELEASED, current)) == []


def test_the_commands_keep_all_that_was_released():
    assert commands.breaks(COMMANDS, commands.listing(os.environ["THREADLE_BIN"])) == []


def breaks_after(change):
    changed = copy.deepcopy(RELEASED)
    change(changed.methods, changed.definitions)
    return "\n".join(schema.breaks(RELEASED, changed))


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (lambda m, d: m["ClientRequest"].pop("thread/fork"), "thread/fork: lost"),
        (lambda m, d: m["ServerNotification"].pop("turn/started"), "turn/started: lost"),
        (lambda m, d: d.pop("SuccessResponse"), "SuccessResponse: the type is lost"),
        (
            lambda m, d: d["ThreadListParams"]["properties"].pop("limit"),
            "params.limit: the field is lost",
        ),
        (lambda m, d: d["Thread"]["properties"].pop("name"), "thread.name: the field is lost"),
        (lambda m, d: d["Format"]["oneOf"].pop(), "'anthropic' is lost"),
        (lambda m, d: d["ErrorKind"]["oneOf"].pop(0), "'parseError' is lost"),
        (lambda m, d: d["ThreadItem"]["oneOf"].pop(0), "type=userMessage is lost"),
        (lambda m, d: d["ThreadListParams"].update(required=["limit"]), "limit: now required"),
        (
            lambda m, d: d["ThreadListParams"]["properties"]["limit"].update(type="integer"),
            "null is lost",
        ),
        (
            lambda m, d: d["ThreadListParams"]["properties"]["limit"].update(minimum=1),
            "a new minimum",
        ),
        (lambda m, d: d["ThreadListParams"].update(additionalProperties=False), "any is lost"),
        (
            lambda m, d: d["AgentResponse"].update(required=["why"]),
            "turn/run result.why: now required",
        ),
        (lambda m, d: d["Thread"]["required"].remove("preview"), "preview: now optional"),
        (
            lambda m, d: d["Thread"]["properties"]["seq"].update(type="string"),
            "may now send string",
        ),
        (
            lambda m, d: d["Thread"]["properties"]["preview"].update(type=["string", "null"]),
            "may now send null",
        ),
    ],
)
def test_a_break_in_the_schema_is_found(change, found):
    assert found in breaks_after(change)


@pytest.mark.parametrize(
    "change",
    [
        lambda m, d: d["ThreadListParams"]["properties"].update(owner={"type": "string"}),
        lambda m, d: d["Thread"]["required"].append("owner"),
        lambda m, d: d["ErrorKind"]["oneOf"].append({"type": "string", "const": "vetoed"}),
        lambda m, d: d["ThreadReadParams"]["required"].clear(),
    ],
)
def test_an_addition_to_the_schema_is_no_break(change):
    assert breaks_after(change) == ""


HELP = """\
Usage: threadle export [OPTIONS] [THREAD]

Arguments:
  [THREAD]  Its id

Options:
  -o, --out <FILE>       Where to
      --format <FORMAT>  [possible values: codex, pi]
      --flatten          One branch
"""


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("-o, ", "    ", ["lost: export -o VALUE"]),
        ("--flatten", "--flat", ["lost: export --flatten"]),
        ("--flatten", "--flatten <HOW>", ["lost: export --flatten"]),
        (", pi", "", ["lost: export --format = pi"]),
        ("[THREAD]", "<THREAD>", ["new: export requires argument 1"]),
        ("[OPTIONS]", "[OPTIONS] --out <FILE>", ["new: export requires --out"]),
        (", pi", ", pi, claude-code", []),
    ],
)
def test_a_break_in_a_command_is_found(old, new, found):
    before, after = (
        list(commands.facts("export", text)) for text in (HELP, HELP.replace(old, new))
    )
    assert commands.breaks(before, after) == found
