"""Serialized values, each stored as what it adds to the one before it in its channel.

A list of messages is written whole at every step, which would grow with the square of a
conversation. The stored form is frozen: `[id, type, head, base id, bytes kept, tail]`.
"""

import secrets
from typing import Any, NamedTuple

Serialized = tuple[str, bytes]

# A list's length comes first, in up to this many bytes, and changes whenever the list does.
_HEAD = 5
# A shorter shared start is not worth a link.
_MIN_SHARED = 64


class Delta(NamedTuple):
    id: str
    type: str
    head: bytes
    base: str | None
    kept: int
    tail: bytes


class Values:
    """The values of one thread."""

    def __init__(self) -> None:
        self._deltas: dict[str, Delta] = {}
        self._latest: dict[str, str] = {}
        # For each channel, the bytes after the head of the value last written or read.
        self._bodies: dict[str, tuple[str, bytes]] = {}

    def encode(self, channel: str, value: Serialized) -> list[Any]:
        """What to store. Nothing builds on it until it is passed to `add`."""
        type, data = value
        body, base = data[_HEAD:], self._latest.get(channel)
        kept = _shared_length(self._body(channel, base), body) if base else 0
        if kept < _MIN_SHARED:
            base, kept = None, 0
        return [secrets.token_hex(8), type, data[:_HEAD], base, kept, body[kept:]]

    def add(self, channel: str, stored: list[Any]) -> str:
        """Takes in a value that has been stored, and gives its id."""
        delta = Delta(*stored)
        if delta.id not in self._deltas:
            self._deltas[delta.id], self._latest[channel] = delta, delta.id
        return delta.id

    def get(self, channel: str, id: str) -> Serialized:
        delta = self._deltas[id]
        return delta.type, delta.head + self._body(channel, id)

    def _body(self, channel: str, id: str) -> bytes:
        known_id, known = self._bodies.get(channel, (None, b""))
        pieces: list[bytes] = []
        at: str | None = id
        wanted = self._deltas[id].kept + len(self._deltas[id].tail)
        while at is not None and at != known_id:
            delta = self._deltas[at]
            pieces.append(delta.tail[: max(wanted - delta.kept, 0)])
            at, wanted = delta.base, min(wanted, delta.kept)
        body = b"".join([known[:wanted], *reversed(pieces)])
        self._bodies[channel] = id, body
        return body


def _shared_length(old: bytes, new: bytes) -> int:
    if new.startswith(old):
        return len(old)
    shared, apart = 0, min(len(old), len(new)) + 1
    while shared + 1 < apart:
        probe = (shared + apart) // 2
        if old[shared:probe] == new[shared:probe]:
            shared = probe
        else:
            apart = probe
    return shared
