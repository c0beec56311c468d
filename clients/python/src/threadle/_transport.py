"""The ways to reach a server: the stdio of `threadle app-server`, and a websocket."""

import contextlib
import os
import subprocess
from collections.abc import Mapping
from typing import Protocol

from ._errors import AccessDenied, ConnectionClosed


class Transport(Protocol):
    """Carries whole messages. One thread sends, and another receives."""

    def send(self, message: str) -> None:
        """Sends a message. After the end it is dropped, and `receive` reports that."""

    def receive(self) -> str | bytes:
        """Waits for the next message, or raises `ConnectionClosed`."""

    def finish(self) -> None:
        """Says that nothing more will be sent, which leads to the end."""

    def release(self) -> None:
        """Frees what is left, once nothing more will be received."""


class Stdio:
    """A `threadle app-server` process."""

    def __init__(
        self,
        binary: str | os.PathLike[str],
        env: Mapping[str, str],
        cwd: str | os.PathLike[str] | None,
    ) -> None:
        self._process = subprocess.Popen(
            [binary, "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, cwd=cwd
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def send(self, message: str) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._stdin.write(message.encode() + b"\n")
            self._stdin.flush()

    def receive(self) -> bytes:
        line = self._stdout.readline()
        if not line.endswith(b"\n"):
            raise ConnectionClosed
        return line

    def finish(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._stdin.close()

    def release(self) -> None:
        self._stdout.close()
        self._process.wait()


class WebSocket:
    """A connection to `threadle app-server --listen`."""

    def __init__(self, url: str, token: str | None) -> None:
        # Imported here, since it takes longer than all that a short program on stdio does.
        from websockets import InvalidStatus, WebSocketException
        from websockets.sync.client import connect

        self._url, self._failure = url, WebSocketException
        self._opened = contextlib.ExitStack()
        headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        try:
            self._socket = self._opened.enter_context(
                connect(url, additional_headers=headers, max_size=None, proxy=None)
            )
        except (OSError, WebSocketException) as error:
            if isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
                raise AccessDenied(f"cannot connect to {url}: {error}; check the token") from error
            raise ConnectionClosed(
                f"cannot connect to {url}: {error}; check that the server is running"
            ) from error

    def send(self, message: str) -> None:
        with contextlib.suppress(self._failure):
            self._socket.send(message)

    def receive(self) -> str | bytes:
        try:
            return self._socket.recv()
        except self._failure as error:
            raise ConnectionClosed(f"the connection to {self._url} closed: {error}") from error

    def finish(self) -> None:
        self._socket.close()

    def release(self) -> None:
        self._opened.close()
