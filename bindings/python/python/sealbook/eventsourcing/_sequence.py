"""The events that have one tag, numbered from 1 with no gaps, which is how the library counts."""

import time
from collections.abc import Callable, Iterator
from types import TracebackType

from eventsourcing.persistence import DataError, IntegrityError, OperationalError

from .. import _native
from .._events import SECONDS_BETWEEN_LOOKS, FoundParts, QueryParts, position_from
from .._ledger import Ledger
from ..errors import BadInput, Error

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
    def __init__(self, ledger: Ledger, tag: str) -> None:
        self._connection = ledger._connection
        self.tag = tag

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

    def numbered(
        self, found: _native.Found, after: int, is_stopped: Callable[[], bool] = lambda: False
    ) -> Iterator[tuple[int, FoundParts]]:
        has_all = False
        while not has_all and not is_stopped():
            with in_their_terms:
                events, has_all = found.some()
                numbers = self.store.count_tagged(self.tag, [event[0] for event in events]) if events else []
            if not events and not has_all:
                time.sleep(SECONDS_BETWEEN_LOOKS)
            for number, event in zip(numbers, events, strict=True):
                if is_stopped():
                    return
                # `after` may lie past the end.
                if number > after:
                    yield number, event
