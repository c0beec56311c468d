"""An editor on threadle's own protocol, with `threadle agent` behind it."""

import json
from pathlib import Path

from rig import THREADLE, soon

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}


class Editor:
    def __init__(self, rig):
        self.rig, self.decision, self.asked = rig, "accept", []
        self.connect()

    def connect(self):
        self.peer = self.rig.spawn(THREADLE, "app-server")
        self.call = self.peer.call
        self.call("initialize", clientInfo={"name": "editor", "version": "1"})
        for kind in ("commandExecution", "fileChange"):
            self.peer.handlers[f"item/{kind}/requestApproval"] = self.decide

    def decide(self, request):
        self.asked.append(request)
        return {"decision": self.decision}

    def attach(self, name, *arguments):
        bridge = self.rig.spawn(THREADLE, "agent", name, *arguments)
        self.await_agent(name)
        return bridge

    def await_agent(self, name):
        assert soon(lambda: name in [agent["name"] for agent in self.call("agent/list")["data"]])

    def start(self, agent, **settings):
        return self.call("thread/start", agent=agent, **settings)["thread"]["id"]

    def send(self, thread, text, *parts):
        self.peer.events.clear()
        message = [{"type": "text", "text": text}, *parts]
        self.turn = self.call("turn/start", threadId=thread, input=message)["turn"]["id"]
        return self.turn

    def heard(self, method):
        """The params of the last turn's first notification of that kind, once it has come."""

        def is_it(event):
            return event.get("method") == method and self.turn in json.dumps(event)

        return (next(filter(is_it, self.peer.events), None) or self.peer.until(is_it))["params"]

    def finish(self, thread):
        """The last turn, with all its items, once it has ended."""
        self.heard("turn/completed")
        return self.call("thread/read", threadId=thread, includeTurns=True)["thread"]["turns"][-1]

    def say(self, thread, text, *parts):
        self.send(thread, text, *parts)
        return self.finish(thread)

    def sessions(self, thread):
        return len(self.call("thread/bindings/list", threadId=thread)["data"])

    def model_has(self, *marks):
        seen = json.dumps(self.rig.model.last())
        return [mark for mark in marks if f"MARK-{mark}" in seen]


def items(turn, kind):
    return [item for item in turn["items"] if item["type"] == kind]


def processes(rig):
    """The command lines of this rig's processes, but for threadle's own that serve."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_ours = f"HOME={rig.home}\0" in (process / "environ").read_text(errors="replace")
            words = (process / "cmdline").read_text(errors="replace").split("\0")
        except OSError:
            continue
        if is_ours and (Path(words[0]).name != "threadle" or "mcp" in words):
            found.append(" ".join(words))
    return found
