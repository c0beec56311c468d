"""A typed client for threadle. The adapters are in `threadle.agents` and `threadle.langgraph`."""

from . import types
from ._agent import AgentTurn
from ._client import Client
from ._connection import Event
from ._errors import ConnectionClosed, ThreadleError
from ._turn import LiveTurn, TurnResult

__all__ = [
    "AgentTurn",
    "Client",
    "ConnectionClosed",
    "Event",
    "LiveTurn",
    "ThreadleError",
    "TurnResult",
    "types",
]
