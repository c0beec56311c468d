"""The text of an item as it streams."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ._connection import Event

# For each type of item: its delta, the field that this extends, and the index if that is a list.
_STREAMS: dict[str, list[tuple[str, str, str | None]]] = {
    "agentMessage": [("item/agentMessage/delta", "text", None)],
    "plan": [("item/plan/delta", "text", None)],
    "commandExecution": [("item/commandExecution/outputDelta", "aggregatedOutput", None)],
    "reasoning": [
        ("item/reasoning/summaryTextDelta", "summary", "summaryIndex"),
        ("item/reasoning/textDelta", "content", "contentIndex"),
    ],
}
_DELTAS = {method for streams in _STREAMS.values() for method, _, _ in streams}


def _deltas_of(event: Event) -> Iterator[Event]:
    """The deltas that would build the text of an event's item from nothing."""
    item = event.params["item"]
    about: dict[str, Any] = {
        "threadId": event.thread_id,
        "turnId": event.turn_id,
        "itemId": item["id"],
    }
    for method, field, index in _STREAMS.get(item["type"], []):
        if index is None:
            yield Event(method, {**about, "delta": item.get(field) or ""})
        else:
            for at, text in enumerate(item.get(field) or []):
                yield Event(method, {**about, "delta": text, index: at})


class _Progress:
    """How far each text of one unfinished item has got."""

    def __init__(self) -> None:
        self.is_cut = False
        self._delivered: Counter[tuple[str, int]] = Counter()
        self._received: Counter[tuple[str, int]] = Counter()

    def advance(self, event: Event) -> list[Event]:
        """The part of a delta that is news."""
        params = event.params
        text = event.method, params.get("summaryIndex") or params.get("contentIndex") or 0
        news = params["delta"][self._delivered[text] - self._received[text] :]
        self._received[text] += len(params["delta"])
        self._delivered[text] += len(news)
        return [Event(event.method, {**params, "delta": news})] if news else []

    def restart(self, event: Event) -> list[Event]:
        """The text has been sent again from its start: what in it is news."""
        self._received.clear()
        return [news for delta in _deltas_of(event) for news in self.advance(delta)]


class StreamMender:
    """Mends one thread's streams after a reconnection.

    Deltas are not stored, so the server cannot replay them: it starts an unfinished item again with
    its text so far, or completes it. This turns either into the deltas that were missed.
    """

    def __init__(self) -> None:
        self._unfinished: dict[str, _Progress] = {}

    def disconnected(self) -> None:
        for progress in self._unfinished.values():
            progress.is_cut = True

    def mend(self, event: Event) -> list[Event]:
        """The events to deliver in place of `event`."""
        method, params = event.method, event.params
        if method == "item/started":
            known = self._unfinished.get(params["item"]["id"])
            if known and known.is_cut:
                return known.restart(event) + ([] if params.get("seq") is None else [event])
            self._unfinished[params["item"]["id"]] = progress = _Progress()
            progress.restart(event)
        elif method == "item/completed":
            known = self._unfinished.pop(params["item"]["id"], None)
            if known and known.is_cut:
                return [*known.restart(event), event]
        elif method in _DELTAS and (known := self._unfinished.get(params["itemId"])):
            return known.advance(event)
        elif method == "turn/completed":
            self._unfinished.clear()
        return [event]
