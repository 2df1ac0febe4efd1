"""The events that have one tag, numbered from 1 with no gaps, which is how the library counts."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from types import TracebackType

from eventsourcing.persistence import DataError, IntegrityError, OperationalError

from .. import _native
from .._events import SECONDS_BETWEEN_LOOKS, Batches, FoundParts, QueryParts, position_from
from .._ledger import Ledger
from ..errors import BadInput, Error

OURS = "eventsourcing:"
"""Starts each tag that says which sequence an event is in."""

_CONFLICTS = {"condition_failed", "consumer_ahead"}
_END = (2**64 - 1, None)


class _InTheirTerms:
    """Raises our errors as the library's own, with ours as the cause."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: TracebackType | None) -> None:
        if isinstance(error, Error):
            other = DataError if isinstance(error, BadInput) else OperationalError
            raise (IntegrityError if error.code in _CONFLICTS else other)(error.message) from error


in_their_terms = _InTheirTerms()


def bytes_of(event: FoundParts) -> bytes:
    body = event[2]
    return body.encode() if isinstance(body, str) else body


def all_of(found: _native.Found) -> list[FoundParts]:
    events, has_all = found.some()
    while not has_all:
        more, has_all = found.some()
        events += more
    return events


class Sequence:
    def __init__(self, ledger: Ledger, name: str) -> None:
        self._connection = ledger._connection
        self.name = name
        self.tag = OURS + name

    @property
    def store(self) -> _native.Store:
        return self._connection.store

    def length(self, seq: int | None = None) -> int:
        """How many it has, or had after a transaction."""
        return self.store.count_tagged(self.tag, [_END if seq is None else (seq, None)])[0]

    def position(self, number: int) -> str:
        """That of the last event that has this number or a lower one."""
        if number < 1:
            return "0"
        found = self.store.nth_tagged(self.tag, number) or self.store.nth_tagged(self.tag, min(number, self.length()))
        return str(position_from(found) or 0)

    def read(self, after: int, up_to: int) -> list[FoundParts]:
        """The events between two numbers, which it must have."""
        if after >= up_to:
            return []
        return all_of(self.store.read([([], [self.tag])], after=self.position(after), limit=up_to - after))

    def within(self, items: QueryParts) -> QueryParts:
        return [(types, [*tags, self.tag]) for types, tags in items]


class Numbered(Iterator[tuple[int, FoundParts]]):
    """The events of a query within a sequence, each with its number."""

    def __init__(
        self, sequence: Sequence, found: _native.Found, after: int, is_stopped: Callable[[], bool] = lambda: False
    ) -> None:
        self._sequence = sequence
        self._batches = Batches(found)
        self._after = after
        self._is_stopped = is_stopped
        self._ready: deque[tuple[int, FoundParts]] = deque()

    def __next__(self) -> tuple[int, FoundParts]:
        while not self._is_stopped():
            if not self._ready:
                with in_their_terms:
                    self._batches.give_next(self._take)
            if self._ready:
                return self._ready.popleft()
            if self._batches.has_ended:
                break
            time.sleep(SECONDS_BETWEEN_LOOKS)
        raise StopIteration

    def _take(self, events: list[FoundParts]) -> None:
        if events:
            numbers = self._sequence.store.count_tagged(self._sequence.tag, [event[0] for event in events])
            # `after` may have lain past the end.
            self._ready.extend(pair for pair in zip(numbers, events, strict=True) if pair[0] > self._after)
