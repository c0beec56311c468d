"""Runs real coding agents against the stand-in: loopback only, a scratch home, a bare environment.

PEERS is the folder that `install` filled, and THREADLE_BIN is the binary.
"""

import contextlib
import json
import os
import queue
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from stand_in import StandIn

PEERS = Path(os.environ["PEERS"])
THREADLE = Path(os.environ["THREADLE_BIN"])


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def soon(condition, seconds=60):
    """The condition's first true value, or its last false one."""
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return met


class Rig:
    """One home and one project, with every agent pointed at one stand-in. KEEP=DIR keeps them."""

    def __init__(self):
        self.root = Path(tempfile.mkdtemp(prefix="rig", dir=os.environ.get("KEEP")))
        self.home, self.project, self.model, self.peers = (
            self.root / "home",
            self.root / "project",
            StandIn(),
            [],
        )
        self.project.mkdir()
        (self.root / "tmp").mkdir()
        url = self.model.url
        self.env = {
            "PATH": f"{THREADLE.parent}:{PEERS}/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "PI_OFFLINE": "1",
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "dummy",
            "OPENAI_MODEL": "stand-in",
            "CODEX_PATH": f"{PEERS}/bin/codex",
        }
        write(self.home / ".codex/config.toml", CODEX.format(url=url))
        self.gemini = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        write(self.home / ".gemini/settings.json", self.gemini)
        local = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"stand-in": {}},
        }
        write(
            self.home / ".config/opencode/opencode.json",
            {
                "model": "local/stand-in",
                "provider": {"local": local},
                "enabled_providers": ["local"],
                "permission": {"bash": "ask", "edit": "ask"},
            },
        )
        local = {
            "baseUrl": f"{url}/v1",
            "api": "openai-completions",
            "apiKey": "dummy",
            "models": [{"id": "stand-in"}],
        }
        write(self.home / ".pi/agent/models.json", {"providers": {"local": local}})
        write(
            self.home / ".pi/agent/settings.json",
            {"defaultProvider": "local", "defaultModel": "stand-in"},
        )

    def run(self, *argv, timeout=120, text=""):
        return subprocess.run(
            list(map(str, argv)),
            env=self.env,
            cwd=self.project,
            input=text,
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    def threadle(self, *argv):
        """The output of a command that must succeed."""
        run = self.run(THREADLE, *argv)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def call(self, method, **params):
        return json.loads(self.threadle("call", method, json.dumps(params)))

    def threads(self):
        return self.call("thread/list")["data"]

    def stored(self, thread):
        """All that a thread holds, as JSON text."""
        return json.dumps(self.call("thread/read", threadId=thread, includeTurns=True))

    def spawn(self, *argv):
        self.peers.append(Peer(self, argv))
        return self.peers[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for peer in self.peers:
            peer.close()
        self.run(THREADLE, "daemon", "stop")
        if os.environ.get("KEEP"):
            write(self.root / "requests.json", self.model.requests)
            print("kept", self.root)
        else:
            shutil.rmtree(self.root, ignore_errors=True)


class Peer:
    """A program spoken to in JSON lines. `handlers` answer it, and `events` keeps all it sent."""

    def __init__(self, rig, argv):
        with open(rig.root / "stderr", "ab") as stderr:
            self.process = subprocess.Popen(
                list(map(str, argv)),
                env=rig.env,
                cwd=rig.project,
                start_new_session=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        self.log = (rig.root / "wire.jsonl").open("a", buffering=1)
        self.events, self.handlers, self.inbox, self.last_id = [], {}, queue.Queue(), 0
        threading.Thread(
            target=lambda: [*map(self.inbox.put, self.process.stdout), self.inbox.put(b"")],
            daemon=True,
        ).start()

    def send(self, message):
        self.log.write(json.dumps({"sent": message}) + "\n")
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def until(self, wanted, timeout=90):
        deadline = time.monotonic() + timeout
        while line := self.inbox.get(timeout=max(0, deadline - time.monotonic())):
            message = json.loads(line)
            self.log.write(line.decode())
            self.events.append(message)
            if "method" in message and "id" in message:
                handler = self.handlers.get(message["method"])
                answer = (
                    {"result": handler(message["params"])}
                    if handler
                    else {"error": {"code": -32601, "message": "no such method"}}
                )
                self.send({"jsonrpc": "2.0", "id": message["id"], **answer})
            if wanted(message):
                return message
        raise EOFError("the program closed its output")

    def call(self, method, **params):
        self.last_id += 1
        self.send({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
        answer = self.until(
            lambda message: "method" not in message and message.get("id") == self.last_id
        )
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def close(self):
        if self.process.returncode is None:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                self.process.stdin.close()
                # A bridge does not read its input.
                if self.process.args[1:2] == ["agent"]:
                    self.process.terminate()
                self.process.wait(8)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.log.close()


CODEX = """\
model = "stand-in"
model_provider = "local"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
apps = false
shell_snapshot = false
[model_providers.local]
name = "local"
base_url = "{url}/v1"
wire_api = "responses"
"""
