"""Websocket connections to the server that keep everything that crossed them."""

import contextlib
import itertools
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect
from websockets.sync.connection import Connection
from websockets.sync.server import serve

Json = dict[str, Any]


@dataclass
class Traffic:
    """One connection's messages, as the client saw them."""

    sent: list[Json] = field(default_factory=list)
    received: list[Json] = field(default_factory=list)


class Client:
    """A client that, like Codex's own, does not ask for `extendedItems`."""

    def __init__(self, socket: ClientConnection) -> None:
        self.traffic = Traffic()
        self._socket = socket
        self._ids = itertools.count(1)
        self._unread: list[Json] = []
        self.call("initialize", clientInfo={"name": "interop", "version": "1"})

    def send(self, **message: Any) -> None:
        self.traffic.sent.append(message)
        self._socket.send(json.dumps(message))

    def request(self, method: str, /, **params: Any) -> int:
        request_id = next(self._ids)
        self.send(id=request_id, method=method, params=params)
        return request_id

    def result(self, request_id: int) -> Json:
        reply = self._take(id=request_id, method=None)
        assert "result" in reply, reply
        return reply["result"]

    def call(self, method: str, /, **params: Any) -> Json:
        return self.result(self.request(method, **params))

    def wait_for(self, method: str) -> Json:
        """The earliest notification or server request of that name that was not yet returned."""
        return self._take(method=method)

    def _take(self, **members: Any) -> Json:
        for index in itertools.count():
            if index == len(self._unread):
                message = json.loads(self._socket.recv(timeout=30))
                self.traffic.received.append(message)
                self._unread.append(message)
            if all(self._unread[index].get(key) == value for key, value in members.items()):
                break
        return self._unread.pop(index)


@contextlib.contextmanager
def tap(url: str, traffic: list[Traffic]) -> Iterator[str]:
    """Gives an address that leads to `url`, and adds each connection's messages to `traffic`."""

    def pump(source: Connection, sink: Connection, log: list[Json]) -> None:
        with contextlib.suppress(ConnectionClosed):
            for text in source:
                log.append(json.loads(text))
                sink.send(text)
        sink.close()

    def relay(client: Connection) -> None:
        traffic.append(seen := Traffic())
        with connect(url, proxy=None) as server:
            threading.Thread(target=pump, args=(server, client, seen.received)).start()
            pump(client, server, seen.sent)

    with serve(relay, "127.0.0.1", 0) as listener:
        threading.Thread(target=listener.serve_forever).start()
        yield f"ws://127.0.0.1:{listener.socket.getsockname()[1]}"
