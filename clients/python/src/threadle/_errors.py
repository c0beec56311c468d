"""What a call can raise."""

from .types import ErrorKind, RpcError


class ThreadleError(Exception):
    """The server refused a request. `kind` says why, for programs."""

    def __init__(self, error: RpcError) -> None:
        super().__init__(error["message"])
        self.code = error["code"]
        self.data = error["data"]
        self.kind: ErrorKind = self.data["kind"]


class ConnectionClosed(ConnectionError):
    """The server is gone. A write that was under way may or may not have been stored."""

    def __init__(
        self, reason: str = "the connection to threadle is closed; if it failed, stderr says why"
    ) -> None:
        super().__init__(reason)


class AccessDenied(ConnectionClosed):
    """The server did not accept the token, so another attempt would not help."""
