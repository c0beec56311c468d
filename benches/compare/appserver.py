"""A black-box client for any Codex-style app server, and a loopback stand-in for a model."""

from __future__ import annotations

import json
import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, cast

Json = dict[str, Any]


class RpcError(Exception):
    """The server answered a request with an error object."""

    def __init__(self, method: str, error: Json) -> None:
        super().__init__(f"{method}: {error.get('code')} {error.get('message')}")
        self.error = error


class Client:
    """One server process, spoken to in JSON lines over its stdio."""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: Path) -> None:
        self.process = subprocess.Popen(
            argv,
            env=env,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.events: list[Json] = []
        self._lines: queue.Queue[bytes] = queue.Queue()
        self._last_id = 0
        threading.Thread(target=self._pump, daemon=True).start()

    def _pump(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(b"")

    def send_raw(self, data: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, message: Json) -> None:
        self.send_raw(json.dumps(message).encode() + b"\n")

    def receive(self, timeout: float = 30) -> Json:
        try:
            line = self._lines.get(timeout=timeout)
        except queue.Empty:
            raise TimeoutError(f"no message in {timeout} s") from None
        if not line:
            raise EOFError("the server closed its output")
        return cast("dict[str, Any]", json.loads(line))

    def call(self, method: str, **params: Any) -> Json:
        self._last_id += 1
        self.send({"id": self._last_id, "method": method, "params": params})
        while True:
            message = self.receive()
            if "method" in message:
                self.events.append(message)
            elif message.get("id") == self._last_id:
                if "error" in message:
                    raise RpcError(method, message["error"])
                return cast("dict[str, Any]", message["result"])

    def wait_for(self, method: str, timeout: float = 30) -> Json:
        """Returns the next notification or server request of that name, dropping earlier ones."""
        while True:
            message = self.events.pop(0) if self.events else self.receive(timeout)
            if message.get("method") == method:
                return message

    def initialize(self) -> Client:
        self.call(
            "initialize",
            clientInfo={"name": "compare", "version": "1"},
            capabilities={"experimentalApi": True, "extendedItems": True},
        )
        self.send({"method": "initialized"})
        return self

    def close(self) -> None:
        assert self.process.stdin
        try:
            self.process.stdin.close()
            self.process.wait(10)
        except (OSError, subprocess.TimeoutExpired):
            self.process.kill()


class StandInModel:
    """Answers every Responses API request at once with `reply()`, as a stream."""

    def __init__(self, reply: Callable[[], str]) -> None:
        self.last_request = b""
        model = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                model.last_request = self.rfile.read(int(self.headers["Content-Length"]))
                body = _response_stream(reply())
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: Any) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *_: None  # type: ignore[method-assign]
        self.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()


def _response_stream(text: str) -> bytes:
    key = os.urandom(8).hex()
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {
        "type": "message",
        "id": f"msg_{key}",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    usage = {
        "input_tokens": 10,
        "output_tokens": 10,
        "total_tokens": 20,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    response = {
        "id": f"resp_{key}",
        "object": "response",
        "created_at": int(time.time()),
        "model": "stand-in",
    }
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    events: list[Json] = [
        {
            "type": "response.created",
            "response": {**response, "status": "in_progress", "output": []},
        },
        {
            "type": "response.output_item.added",
            "output_index": 0,
            "item": {**item, "status": "in_progress", "content": []},
        },
        {"type": "response.output_text.delta", **place, "delta": text, "logprobs": []},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {
            "type": "response.completed",
            "response": {**response, "status": "completed", "output": [item], "usage": usage},
        },
    ]
    return "".join(
        f"event: {event['type']}\ndata: {json.dumps({**event, 'sequence_number': n})}\n\n"
        for n, event in enumerate(events)
    ).encode()


class Install:
    """A server binary with a home folder of its own and a bare environment."""

    def __init__(self, kind: str, binary: str, root: Path, model_url: str | None = None) -> None:
        self.binary = str(Path(binary).resolve())
        self.home, self.project = root / "data", root / "project"
        for folder in (self.home, self.project, root / "user"):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root / "user")}
        if kind == "codex":
            self.env["CODEX_HOME"] = str(self.home)
            (self.home / "config.toml").write_text(_CODEX_CONFIG.format(url=model_url))
        else:
            self.env["THREADLE_HOME"] = str(self.home)
            if model_url:
                self.env |= {
                    "THREADLE_MODEL_URL": model_url,
                    "THREADLE_MODEL_API": "responses",
                    "THREADLE_MODEL": "stand-in",
                }

    def connect(self) -> Client:
        return Client([self.binary, "app-server"], self.env, self.project).initialize()

    def assert_daemon_seen(self) -> None:
        """Memory figures and kills mean nothing if `pids` misses the owner of the store."""
        assert "CODEX_HOME" in self.env or len(self.pids()) >= 2, (
            "found a client process but no daemon"
        )

    def run(self, *args: str, timeout: float = 60) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.binary, *args],
            env=self.env,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )

    def pids(self) -> list[int]:
        """The live processes of this binary that were started for this install, daemon included."""
        marker = f"HOME={self.env['HOME']}".encode()
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if os.readlink(entry / "exe") == self.binary and marker in (
                    entry / "environ"
                ).read_bytes().split(b"\0"):
                    found.append(int(entry.name))
            except OSError:
                continue
        return found

    def resident_bytes(self) -> int:
        pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in self.pids())
        return pages * os.sysconf("SC_PAGE_SIZE")

    def disk_bytes(self) -> int:
        total = 0
        for path in self.home.rglob("*"):
            try:
                total += path.lstat().st_blocks * 512
            except FileNotFoundError:
                continue
        return total

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        for sent, patience in ((how, 15), (signal.SIGKILL, 5)):
            for pid in self.pids():
                try:
                    os.kill(pid, sent)
                except ProcessLookupError:
                    continue
            deadline = time.monotonic() + patience
            while self.pids() and time.monotonic() < deadline:
                time.sleep(0.01)


_CODEX_CONFIG = """\
model = "stand-in"
model_provider = "local"
model_context_window = 100000000
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
apps = false
shell_snapshot = false
[model_providers.local]
name = "local"
base_url = "{url}"
wire_api = "responses"
"""
