"""The client: typed calls, events, live turns and agents, over a link that can reconnect."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Generic, Literal, ParamSpec, Self, TypedDict, TypeVar, Unpack, cast

from ._agent import AgentTurn, AttachedAgent
from ._connection import Call, Event
from ._dispatcher import Dispatcher
from ._events import DISCONNECTED, UNSUBSCRIBED, Answerer, EventQueue, Handler, on_running_loop
from ._link import Link
from ._methods import Methods
from ._transport import Stdio, WebSocket
from ._turn import LiveTurn, start_turn
from .types import AgentAttachParams, ClientInfo, InitializeResponse, ThreadId, UserInput

_CLIENT_INFO: ClientInfo = {"name": "threadle-python", "version": "0.1.1"}

_Params = ParamSpec("_Params")
_Entry = TypeVar("_Entry")


class _Page(TypedDict, Generic[_Entry]):
    data: list[_Entry]


class Client(Methods):
    """Starts `threadle app-server` and calls it, or with a `url` calls one that listens there.

    Threads do the reading and writing, so one client serves any number of event loops.
    """

    def __init__(
        self,
        binary: str | os.PathLike[str] = "threadle",
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        url: str | None = None,
        token: str | None = None,
        reconnect: bool | None = None,
        reconnect_timeout: float = 30,
        client_info: ClientInfo = _CLIENT_INFO,
        opt_out: Sequence[str] = (),
    ) -> None:
        """`env` is added to this process's environment; `cwd` is new threads' working folder.

        With `reconnect`, the default for a `url`, a lost connection is opened again, each
        subscribed thread catches up, and an agent is attached again. A call made meanwhile waits
        for up to `reconnect_timeout` seconds. `opt_out` names notifications not to send.
        """
        if url is None and token is not None:
            raise ValueError("a token is for a server that listens; give its url too")
        if url is not None and (binary != "threadle" or env or cwd):
            raise ValueError("binary, env and cwd are for starting a server; leave out url or them")
        if url is not None and not url.lower().startswith(("ws://", "wss://")):
            raise ValueError(f"url must begin with ws:// or wss://, unlike {url!r}")
        self._dispatcher = Dispatcher(
            {
                "clientInfo": client_info,
                "capabilities": {"extendedItems": True, "optOutNotificationMethods": [*opt_out]},
            }
        )
        self._handled: set[str] = set()
        stdio = partial(Stdio, binary, {**os.environ, **(env or {})}, cwd)
        self._link = Link(
            partial(WebSocket, url, token) if url else stdio,
            self._dispatcher,
            url is not None if reconnect is None else reconnect,
            reconnect_timeout,
        )
        # A binary that is missing is reported here, and a server that is not there by a call.
        self._link.start(None if url else stdio())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def closed(self) -> bool:
        """Whether the client has ended, and will not connect again."""
        return self._link.ended is not None

    @property
    def state(self) -> Literal["reconnecting", "open", "closed"]:
        """Whether calls wait, are sent, or fail."""
        return "closed" if self.closed else "open" if self._link.is_open else "reconnecting"

    @property
    def server(self) -> InitializeResponse | None:
        """What the server said of itself, once it has."""
        return self._dispatcher.server

    async def call(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Sends one request, and returns its result."""
        return await asyncio.wrap_future(self._request(method, params or {}))

    async def paginate(
        self,
        method: Callable[_Params, Awaitable[_Page[_Entry]]],
        *args: _Params.args,
        **params: _Params.kwargs,
    ) -> AsyncIterator[_Entry]:
        """Every entry of a paged method, as in `client.paginate(client.thread_list, limit=100)`."""
        while True:
            page = await method(*args, **params)
            for entry in page["data"]:
                yield entry
            params["cursor"] = cast(Mapping[str, Any], page).get("nextCursor")
            if params["cursor"] is None:
                return

    def notify(self, method: str, params: Mapping[str, Any]) -> None:
        """Sends a notification, such as a delta of an open turn. While reconnecting, drops it."""
        self._link.send({"method": method, "params": params})

    def respond(self, request: Event, result: Mapping[str, Any]) -> None:
        """Answers a request from the server, unless the connection that it came on has dropped."""
        self._link.expect_alive()
        (request._connection or self._link).send({"id": request.id, "result": result})

    @contextlib.contextmanager
    def events(self, thread_id: ThreadId | None = None) -> Iterator[AsyncIterator[Event]]:
        """Gives what the server sends during the block, of one thread or of all.

        It ends when the client does. It does not subscribe: starting, resuming or forking does.
        """
        self._link.expect_alive()
        queue = EventQueue()

        def hear(event: Event | None) -> None:
            if event is None or event.method not in (DISCONNECTED, UNSUBSCRIBED):
                queue.put(event)

        stop = self._dispatcher.listen(on_running_loop(hear), thread_id)
        try:
            yield queue
        finally:
            stop()

    def handle(self, method: str, handler: Handler) -> Callable[[], None]:
        """Answers one kind of request, such as an approval, until the returned function is called.

        `handler` runs on the present loop. It is cancelled when its answer is no longer wanted:
        another client gave one, or the connection dropped.
        """
        return self._take(method, Answerer(method, handler).hear)

    async def start_turn(
        self, thread_id: ThreadId, input: str | list[UserInput], **params: Any
    ) -> LiveTurn:
        """Sends a user's message, subscribing to its thread first. `params` go to `turn/start`."""
        if thread_id not in self._dispatcher.subscriptions:
            await self.thread_resume(threadId=thread_id, excludeTurns=True)
        return await start_turn(self, thread_id, input, params)

    async def attach_agent(
        self, run: Callable[[AgentTurn], Awaitable[object]], **offer: Unpack[AgentAttachParams]
    ) -> None:
        """Offers this client as an agent, which it can be once.

        `run` is called on the present loop for each turn, which completes when it returns and fails
        when it raises. It is cancelled when the turn is interrupted or the connection drops.
        """
        stop = self._take("turn/run", AttachedAgent(self, run).hear)
        try:
            await self.agent_attach(**offer)
        except BaseException:
            stop()
            raise

    async def close(self) -> None:
        """Waits for the answers to pending requests, and ends the connection."""
        await asyncio.to_thread(self._link.close)

    def _request(self, method: str, params: Mapping[str, Any]) -> Future[Any]:
        return self._link.call(Call(method, params))

    def _take(self, method: str, hear: Callable[[Event | None], None]) -> Callable[[], None]:
        """Makes `hear` the one listener that answers `method`."""
        if method in self._handled:
            raise ValueError(f"{method} has a handler already; remove it first")
        undo = contextlib.ExitStack()
        undo.callback(self._dispatcher.listen(on_running_loop(hear)))
        undo.callback(self._handled.discard, method)
        self._handled.add(method)
        return undo.close
