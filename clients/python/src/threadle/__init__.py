"""A typed client for threadle. The Agents SDK's session is in `threadle.agents`."""

from . import types
from ._client import Client, ConnectionClosed, Event, ThreadleError

__all__ = ["Client", "ConnectionClosed", "Event", "ThreadleError", "types"]
