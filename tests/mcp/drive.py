"""Drives `threadle mcp` with the official MCP client, in a scratch home.

Usage: drive.py THREADLE
"""

from __future__ import annotations

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

from mcp.types import TextContent

from mcp import Client, StdioServerParameters


class Machine:
    """A user's home, and the threadle binary in a bare environment."""

    def __init__(self, binary: str, home: Path) -> None:
        self.binary = binary
        self.home = home
        self.env = {"HOME": str(home), "THREADLE_HOME": str(home / "data")}

    def run(self, *args: str) -> Any:
        command = [self.binary, *args, "--json"]
        return json.loads(
            subprocess.run(command, env=self.env, check=True, stdout=subprocess.PIPE).stdout
        )

    def folder(self, name: str) -> Path:
        (self.home / name).mkdir(exist_ok=True)
        return self.home / name

    def server(self, folder: str, *flags: str) -> Client:
        command = StdioServerParameters(
            command=self.binary, args=["mcp", *flags], env=self.env, cwd=self.folder(folder)
        )
        return Client(command)


class Transcript:
    """A session file that grows as Claude Code's do."""

    def __init__(self, machine: Machine, folder: str) -> None:
        self.id = str(uuid.uuid4())
        self.cwd = str(machine.folder(folder))
        self.path = (
            machine.home / ".claude/projects" / re.sub(r"\W", "-", self.cwd) / f"{self.id}.jsonl"
        )
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.last: str | None = None

    def turn(self, prompt: str, answer: str) -> Transcript:
        self.write("user", prompt)
        self.write("assistant", [{"type": "text", "text": answer}])
        return self

    def write(self, role: str, content: object, **more: object) -> None:
        parent, self.last = self.last, str(uuid.uuid4())
        record = {
            "type": role,
            "uuid": self.last,
            "parentUuid": parent,
            "sessionId": self.id,
            "cwd": self.cwd,
            "timestamp": "2026-01-05T10:00:00.000Z",
            "message": {"role": role, "content": content, **more},
        }
        with self.path.open("a") as file:
            file.write(json.dumps(record) + "\n")
        # The file system's clock is coarser than the time between two writes.
        newest = max(path.stat().st_mtime_ns for path in self.path.parent.iterdir()) + 1_000_000
        os.utime(self.path, ns=(newest, newest))


async def call(client: Client, tool: str, *, fails: bool = False, **arguments: object) -> str:
    result = await client.call_tool(tool, arguments)
    text = "".join(block.text for block in result.content if isinstance(block, TextContent))
    assert result.is_error == fails, text
    return text


def cited(name: str, answer: str) -> str:
    found = re.search(rf"{name} ([^\s,):]+)", answer)
    assert found, answer
    return found[1]


async def follows_a_growing_transcript(machine: Machine) -> None:
    async with machine.server("shop") as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {
            "search_session",
            "read_item",
            "remember",
            "find_thread",
            "read_usage",
            "read_thread",
            "handover",
        }
        for tool in tools:
            assert tool.description and tool.annotations
            assert tool.annotations.read_only_hint == (tool.name != "remember")
        assert "No session" in await call(client, "search_session", fails=True, query="port")

        session = Transcript(machine, "shop").turn(
            "Never touch prod. Which port does staging use?", "The port is 8443."
        )
        answer = await call(client, "search_session", query="which port is staging on?")
        assert "8443" in answer and session.path.name in answer, answer
        assert "Nothing matches" in await call(client, "search_session", query="retryBudget")

        session.turn(
            "And the limits?", "filler " * 3000 + "The retryBudget is 7. " + "filler " * 3000
        )
        os.kill(machine.run("daemon", "status")["pid"], signal.SIGKILL)
        answer = await call(client, "search_session", query="retry budget")
        assert "retryBudget is 7" in answer and len(answer) < 1000, answer

        item = cited("itemId", answer)
        start = await call(client, "read_item", itemId=item, before=1)
        assert "And the limits?" in start and "offset 8000" in start and len(start) < 9000
        assert "retryBudget is 7" in await call(client, "read_item", itemId=item, offset=16000)
        assert "retryBudget is 7" in await call(
            client, "read_item", itemId=item, find="retry budget"
        )
        assert "not found" in await call(client, "read_item", fails=True, itemId="no-such-item")

        latest = await call(client, "read_thread", limit=2)
        earlier = await call(client, "read_thread", cursor=cited("cursor", latest).rstrip("]"))
        assert "8443" in earlier and "8443" not in latest
        assert "Never touch prod" in await call(client, "handover")

        newer = Transcript(machine, "shop").turn("A fresh start", "Hello.")
        answer = await call(client, "search_session", query="8443")
        assert newer.path.name in answer and "Nothing matches" in answer, answer
        before = cited("threadId", await call(client, "find_thread", query="staging port"))
        assert "The port is 8443" in await call(
            client, "search_session", query="8443", threadId=before
        )


async def keeps_to_its_folder(machine: Machine) -> None:
    other = Transcript(machine, "bank").turn("Note the vault code", "The vault code is zebra-9.")
    thread = machine.run("import", str(other.path))["threads"][0]["id"]
    async with machine.server("shop") as client:
        assert "No thread" in await call(client, "find_thread", query="vault")
        assert thread not in await call(client, "find_thread")
        for tool in ["search_session", "read_item", "read_thread", "handover"]:
            refusal = await call(
                client, tool, fails=True, threadId=thread, query="vault", itemId="any"
            )
            assert "--all-projects" in refusal
    async with machine.server("shop", "--all-projects") as client:
        assert thread in await call(client, "find_thread", query="vault")
        assert "zebra-9" in await call(client, "read_thread", threadId=thread)
    async with machine.server("shop", "--thread", thread[-8:]) as client:
        assert "zebra-9" in await call(client, "search_session", query="vault code")


async def limits_searches_in_a_turn(machine: Machine) -> None:
    session = Transcript(machine, "garden").turn("Plant tulips", "Planted.")
    async with machine.server("garden", "--max-searches", "2") as client:
        await call(client, "search_session", query="roses")
        item = cited("itemId", await call(client, "search_session", query="tulips"))
        session.write("assistant", [{"type": "text", "text": "Still the same turn."}])
        assert "go on with what you have" in await call(
            client, "search_session", fails=True, query="tulips"
        )
        assert "tulips" in await call(client, "read_item", itemId=item)
        session.turn("Water them", "Watered.")
        assert "Watered" in await call(client, "search_session", query="water")


async def pins_and_unpins(machine: Machine) -> None:
    session = Transcript(machine, "barn").turn("Which port?", "It is 8443.")
    session.turn("Remember that, and the host.", "I will.")
    async with machine.server("barn") as client:
        await call(client, "remember", note="The port is 8443")
        pinned = await call(client, "remember", note="The host is oak")
        thread = cited("Session", pinned)

        def pins() -> str:
            params = json.dumps({"threadId": thread, "rulesOnly": True})
            return str(machine.run("call", "thread/brief", params)["text"])

        assert "(Note: The port is 8443 The host is oak) Remember that" in pins()
        assert "itemId" in await call(client, "remember", fails=True, forget=True)
        await call(client, "remember", forget=True, itemId=cited("itemId", pinned))
        assert "Pinned" not in pins()


async def keeps_out_what_was_deleted_or_excluded(machine: Machine) -> None:
    kept = Transcript(machine, "attic").turn("Sort the boxes", "Sorted.")
    gone = Transcript(machine, "attic").turn("Hide the letters", "Hidden.")
    thread = machine.run("import", str(gone.path))["threads"][0]["id"]
    machine.run("delete", "--yes", thread)
    async with machine.server("attic", "--transcript", str(gone.turn("More", "Ok").path)) as client:
        assert "No session" in await call(client, "search_session", fails=True, query="boxes")
        assert "letters" not in await call(client, "find_thread")
    (machine.home / "data/config.toml").write_text('exclude = ["~/attic"]')
    async with machine.server("attic", "--transcript", str(kept.path)) as client:
        assert "excluded" in await call(client, "find_thread", fails=True)


async def sums_usage_on_a_teams_server(machine: Machine) -> None:
    token = machine.run("token", "create", "laptop", "--owner", "ann")["token"]
    laptop = Machine(machine.binary, machine.folder("laptop"))
    for folder, tokens in [("mill", 70), ("mill/shed", 900)]:
        session = Transcript(laptop, folder)
        session.write("user", "Grind the flour")
        usage = {"input_tokens": tokens, "output_tokens": 5}
        session.write("assistant", [{"type": "text", "text": "Ground."}], model="m", usage=usage)
    listen = [machine.binary, "app-server", "--listen", "ws://127.0.0.1:0"]
    with subprocess.Popen(listen, env=machine.env, stderr=subprocess.PIPE, text=True) as listener:
        try:
            assert listener.stderr
            addresses = (re.search(r"ws://[\d.]+:\d+", line) for line in listener.stderr)
            url = next(filter(None, addresses))[0]
            laptop.env |= {"THREADLE_URL": url, "THREADLE_TOKEN": token}
            laptop.run("import", str(session.path))
            async with laptop.server("mill") as client:
                answer = await call(client, "read_usage")
                assert answer == "m: 70 input (0 of it cached), 5 output\nTotal: 75 tokens.", answer
                assert "Ground." in await call(client, "search_session", query="ground flour")
        finally:
            listener.terminate()
    assert len(machine.run("list", "--owner", "ann")["data"]) == 2


async def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        machine = Machine(binary, Path(home).resolve())
        try:
            for check in [
                follows_a_growing_transcript,
                keeps_to_its_folder,
                limits_searches_in_a_turn,
                pins_and_unpins,
                sums_usage_on_a_teams_server,
                keeps_out_what_was_deleted_or_excluded,
            ]:
                await check(machine)
                print("ok", check.__name__)
        finally:
            machine.run("daemon", "stop")


if __name__ == "__main__":
    asyncio.run(main(os.path.abspath(sys.argv[1])))
