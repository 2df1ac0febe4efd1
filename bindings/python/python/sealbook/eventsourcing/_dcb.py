"""The library's recorder for dynamic consistency boundaries.

An event keeps its type and its tags. Its application gives it a stream, and one more tag.
"""

from collections.abc import Iterator, Sequence

from eventsourcing.dcb import api
from eventsourcing.dcb.api import DCBAppendCondition, DCBEvent, DCBQuery, DCBSequencedEvent
from eventsourcing.persistence import ProgrammingError

from .._events import FoundParts, QueryParts
from .._ledger import Ledger
from . import _sequence
from ._sequence import OURS, Numbered, bytes_of, in_their_terms


def _sequenced(numbered: tuple[int, FoundParts]) -> DCBSequencedEvent:
    number, event = numbered
    return DCBSequencedEvent(DCBEvent(event[3] or "", bytes_of(event), event[4][:-1]), number)


class DCBRecorder(api.DCBRecorder):
    """Stores tagged events, each write with its condition."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self.ledger = ledger
        self.name = name
        self._all = _sequence.Sequence(ledger, f"{name}.dcb")

    def read(self, query: DCBQuery | None = None, *, after: int | None = None, limit: int | None = None) -> "Response":
        with in_their_terms:
            found = self._all.store.read(self._items(query), after=self._all.position(after or 0), limit=limit)
            events = map(_sequenced, Numbered(self._all, found, after or 0))
            if limit is None:
                return Response(events, self._all.length(found.head) or None)
        page = list(events)
        return Response(iter(page), page[-1].position if page else None)

    def append(self, events: Sequence[DCBEvent], condition: DCBAppendCondition | None = None) -> int:
        if not events:
            raise ProgrammingError("an append needs at least one event")
        if any(tag.startswith(OURS) for event in events for tag in event.tags):
            raise ProgrammingError(f"tags that start with {OURS!r} are the persistence module's own")
        with in_their_terms:
            guard = None
            if condition is not None:
                guard = self._items(condition.fail_if_events_match), self._all.position(condition.after or 0)
            new = [(self._all.name, event.data, event.type, [*event.tags, self._all.tag], None) for event in events]
            return self._all.length(self._all.store.append(new, condition=guard, prefers_json=True)[0])

    def subscribe(self, query: DCBQuery | None = None, *, after: int | None = None) -> "Subscription":
        return Subscription(self, query, after)

    def _items(self, query: DCBQuery | None) -> QueryParts:
        items = [(list(item.types), list(item.tags)) for item in query.items] if query else []
        return self._all.within(items or [([], [])])


class Response(api.DCBReadResponse):
    def __init__(self, events: Iterator[DCBSequencedEvent], head: int | None) -> None:
        self._events = events
        self._head = head

    @property
    def head(self) -> int | None:
        return self._head

    def __next__(self) -> DCBSequencedEvent:
        return next(self._events)


class Subscription(api.DCBSubscription[DCBRecorder]):
    def __init__(self, recorder: DCBRecorder, query: DCBQuery | None, after: int | None) -> None:
        super().__init__(recorder, query, after)
        sequence = recorder._all
        with in_their_terms:
            found = sequence.store.read(recorder._items(query), after=sequence.position(after or 0), follow=True)
        self._numbered = Numbered(sequence, found, after or 0, lambda: self._has_been_stopped)

    def __next__(self) -> DCBSequencedEvent:
        return _sequenced(next(self._numbered))
