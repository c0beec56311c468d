"""The real binary and the real Codex, each with a bare environment and a scratch home."""

import contextlib
import os
import re
import subprocess
import threading
from pathlib import Path

import pytest
from websockets.sync.client import connect

from codex_schema import CodexSchema
from stand_in import StandInModel
from wire import Client


@pytest.fixture(scope="session")
def threadle():
    return str(Path(os.environ["THREADLE_BIN"]).resolve())


@pytest.fixture(scope="session")
def codex():
    return str(Path(os.environ["CODEX_BIN"]).resolve())


@pytest.fixture(scope="session")
def schema(codex, tmp_path_factory):
    home, out = tmp_path_factory.mktemp("codex"), tmp_path_factory.mktemp("schema")
    subprocess.run(
        [codex, "app-server", "generate-json-schema", "--experimental", "--out", out],
        env={"HOME": str(home), "CODEX_HOME": str(home)},
        check=True,
    )
    return CodexSchema(out)


@pytest.fixture
def model():
    with StandInModel() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return str(tmp_path / "project")


@pytest.fixture
def env(threadle, model, tmp_path):
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "THREADLE_HOME": str(tmp_path / "data"),
        "THREADLE_MODEL_URL": model.url,
        "THREADLE_MODEL_API": "responses",
        "THREADLE_MODEL": "stand-in",
    }
    yield env
    subprocess.run([threadle, "daemon", "stop"], env=env, capture_output=True, check=False)


@pytest.fixture
def url(threadle, env, project):
    """The address of a websocket listener."""
    argv = [threadle, "app-server", "--listen", "ws://127.0.0.1:0"]
    with subprocess.Popen(argv, env=env, cwd=project, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(it[0] for line in process.stderr if (it := re.search(r"ws://[\d.:]+", line)))
        finally:
            process.terminate()


@pytest.fixture
def new_client(url):
    with contextlib.ExitStack() as sockets:
        yield lambda: Client(sockets.enter_context(connect(url, proxy=None)))
