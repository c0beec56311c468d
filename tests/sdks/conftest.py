"""A scratch home for the real binary, and a scripted model on a loopback port."""

import json
import os
import subprocess
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest


class Model(ThreadingHTTPServer):
    """Answers from `script`: a list is a stream of events. Without one, it refuses."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: list[Any] = []
        self.requests: list[Any] = []


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(json.loads(body))
        reply = self.server.script.pop(0) if self.server.script else None
        streams = isinstance(reply, list)
        self.send_response(200 if reply else 400)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        if isinstance(reply, list):
            text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in reply)
        else:
            text = json.dumps(reply)
        self.wfile.write(text.encode())


@pytest.fixture
def model() -> Iterator[Model]:
    with Model() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """Leaves a bare environment, so that no test can reach a real model or a real store."""
    binary = Path(os.environ["THREADLE_BIN"]).resolve()
    for name in os.environ.keys() - {"PATH", "PYTHONPATH", "PYTHONPYCACHEPREFIX"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(binary.parent), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("THREADLE_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    yield
    subprocess.run([binary, "daemon", "stop"], check=True, capture_output=True)
