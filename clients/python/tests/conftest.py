"""The real binary on a scratch home, and a loopback stand-in for a model."""

import asyncio
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from agents import OpenAIResponsesModel, set_tracing_disabled
from openai import AsyncOpenAI

from threadle import Client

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
    subprocess.run([binary, "daemon", "stop"], capture_output=True, check=False)


@pytest.fixture
def client(home):
    client = Client()
    yield client
    asyncio.run(client.close())


class StandInModel(HTTPServer):
    """Answers each Responses API request with the next of `outputs`, and keeps its `input`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.outputs = []
        self.inputs = []

    def sdk_model(self):
        url = f"http://127.0.0.1:{self.server_port}/v1"
        return OpenAIResponsesModel("stand-in", AsyncOpenAI(base_url=url, api_key="unused"))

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


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.inputs.append(request["input"])
        response = {"id": "resp_1", "object": "response", "output": self.server.outputs.pop(0)}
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
