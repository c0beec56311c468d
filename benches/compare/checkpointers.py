"""LangGraph's SQLite saver beside threadle's: `checkpointers.py THREADLE [TURNS]`.

One thread of `create_agent`, in which each turn makes one tool call and adds about 1 KB of text.
"""

import asyncio
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from threadle import Client
from threadle.langgraph import ThreadleSaver

CONFIG: RunnableConfig = {"configurable": {"thread_id": "bench"}}
DICE = random.Random(1)
WORDS = ["".join(DICE.choices("etaoinshrdlu", k=DICE.randint(3, 9))) for _ in range(5000)]


def prose() -> str:
    """Gives some words."""
    return " ".join(DICE.choices(WORDS, k=48))


class Model(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "stand-in"

    def bind_tools(self, *_: Any, **__: Any) -> "Model":
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        call = {"id": f"call_{len(messages)}", "name": "prose", "args": {}}
        asks = messages[-1].type == "human"
        reply = AIMessage("", tool_calls=[call]) if asks else AIMessage(prose())
        return ChatResult(generations=[ChatGeneration(message=reply)])


def measure(name: str, saver: BaseCheckpointSaver[str], folder: Path, turns: int) -> None:
    agent, times = create_agent(Model(), tools=[prose], checkpointer=saver), []
    for turn in range(1, turns + 1):
        began = time.perf_counter()
        agent.invoke({"messages": [{"role": "user", "content": prose()}]}, CONFIG)
        times.append(time.perf_counter() - began)
        if turn in (turns // 10, turns // 2, turns):
            disk = sum(file.stat().st_blocks * 512 for file in folder.rglob("*") if file.is_file())
            ms = statistics.median(times[-20:]) * 1000
            print(f"| {name} | {turn} | {ms:.0f} | {disk / 1e6:.0f} |", flush=True)


def main(binary: str, turns: int) -> None:
    print("| Saver | Turns | A turn, ms | Disk, MB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as home:
        env = {"THREADLE_HOME": home}
        client = Client(binary, env=env)
        measure("threadle", ThreadleSaver(client), Path(home), turns)
        asyncio.run(client.close())
        subprocess.run([binary, "daemon", "stop"], env=env, check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as home, SqliteSaver.from_conn_string(f"{home}/db") as saver:
        measure("SQLite", saver, Path(home), turns)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 1000)
