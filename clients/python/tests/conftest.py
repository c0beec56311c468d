"""The real binary on a scratch home, and a loopback stand-in for a model."""

import asyncio
import contextlib
import json
import os
import re
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from agents import OpenAIResponsesModel, set_tracing_disabled
from openai import AsyncOpenAI

from threadle import Client
from threadle._history import shared_client

set_tracing_disabled(True)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Puts the binary on the path, with a home of its own and no model."""
    binary = Path(os.environ["THREADLE_BIN"]).resolve()
    for name in [name for name in os.environ if name.startswith("THREADLE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(binary.parent), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("THREADLE_HOME", str(tmp_path / "data"))
    yield
    # It would reconnect to this home for the next test.
    asyncio.run(shared_client().close())
    subprocess.run([binary, "daemon", "stop"], capture_output=True, check=False)


@pytest.fixture
def client(home):
    client = Client()
    yield client
    asyncio.run(client.close())


@pytest.fixture
def url(home, tmp_path):
    """A listener that wants the token `sesame`."""
    (tmp_path / "token").write_text("sesame\n")
    listen = ["--listen", "ws://127.0.0.1:0", "--ws-token-file", tmp_path / "token"]
    command = ["threadle", "app-server", *listen]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        addresses = (re.search(r"ws://[\d.]+:\d+", line) for line in server.stderr)
        yield next(filter(None, addresses))[0]
        server.terminate()


class Cable:
    """A TCP relay in front of a listener, which a test can cut."""

    def __init__(self, url):
        self.plugged, self.deaf, self._sockets = True, False, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"ws://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, args=[int(url.rpartition(":")[2])]).start()

    def cut(self):
        self.plugged = False
        while self._sockets:
            with self._sockets.pop() as end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.plugged, self.deaf = True, False

    def close(self):
        self.cut()
        with self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self, port):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self.plugged:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", port))
                self._sockets += [near, far]
                threading.Thread(target=self._relay, args=[near, far, False]).start()
                threading.Thread(target=self._relay, args=[far, near, True]).start()

    def _relay(self, source, sink, from_server):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if not (from_server and self.deaf):
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@pytest.fixture
def cable(url):
    with contextlib.closing(Cable(url)) as cable:
        yield cable


class StandInModel(HTTPServer):
    """Answers each Responses API request with the next of `outputs`, and keeps its `input`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.outputs = []
        self.inputs = []

    def openai(self):
        return AsyncOpenAI(base_url=f"http://127.0.0.1:{self.server_port}/v1", api_key="unused")

    def sdk_model(self):
        return OpenAIResponsesModel("stand-in", self.openai())

    def will_say(self, text):
        part = {"type": "output_text", "text": text, "annotations": []}
        message = {"type": "message", "role": "assistant", "status": "completed", "content": [part]}
        self.outputs.append([{**message, "id": f"msg_{os.urandom(4).hex()}"}])

    def will_call(self, tool, *arguments):
        """Reasons, then calls `tool` once for each of `arguments`."""
        key = os.urandom(4).hex()
        reasoning = {"type": "reasoning", "id": f"rs_{key}", "summary": []}
        calls = [
            {
                "type": "function_call",
                "id": f"fc_{key}_{n}",
                "call_id": f"call_{key}_{n}",
                "name": tool,
                "arguments": json.dumps(each),
            }
            for n, each in enumerate(arguments)
        ]
        self.outputs.append([{**reasoning, "encrypted_content": "sealed"}, *calls])


USAGE = {
    "input_tokens": 100,
    "input_tokens_details": {"cached_tokens": 60},
    "output_tokens": 10,
    "output_tokens_details": {"reasoning_tokens": 4},
    "total_tokens": 110,
}


def _as_chat(output):
    said = [item["content"][0]["text"] for item in output if item["type"] == "message"]
    calls = [
        {"type": "function", "id": item["call_id"], "function": item}
        for item in output
        if item["type"] == "function_call"
    ]
    return {"role": "assistant", "content": "".join(said) or None, "tool_calls": calls or None}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.inputs.append(request.get("input") or request["messages"])
        output = self.server.outputs.pop(0)
        response = {"id": "resp_1", "object": "response", "output": output, "usage": USAGE}
        if self.path.endswith("/chat/completions"):
            response = {"id": "chat_1", "choices": [{"index": 0, "message": _as_chat(output)}]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(response).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with StandInModel() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
