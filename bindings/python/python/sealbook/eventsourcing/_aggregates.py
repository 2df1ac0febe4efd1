"""An aggregate is a stream, such as `Bank.events/7f3c…`.

Each event has three tags: its application's, its aggregate's, and its version. Versions may have gaps, as those of
snapshots do. One that is lower than an earlier one is *late*, and gets another tag in the place of its aggregate's, so
that those with the aggregate's tag are always in order.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

from eventsourcing import persistence
from eventsourcing.persistence import IntegrityError, StoredEvent

from .._events import FoundParts, NewParts
from .._ledger import Ledger
from ..errors import Refused
from . import _sequence
from ._sequence import OURS, all_of, bytes_of, in_their_terms

_VERSION = "version:"
_MOST_REMEMBERED = 10_000


def version_of(event: FoundParts) -> int:
    return int(event[4][2].removeprefix(_VERSION))


def _late(stream: str) -> str:
    return f"{OURS}late:{stream}"


class _Tip(NamedTuple):
    """The end of a stream."""

    events: int
    highest_version: int | None


class AggregateRecorder(persistence.AggregateRecorder):
    """Stores the events or the snapshots of an application's aggregates."""

    def __init__(self, ledger: Ledger, name: str, purpose: str = "events") -> None:
        self.ledger = ledger
        self.name = name
        self._all = _sequence.Sequence(ledger, f"{name}.{purpose}")
        # A guess that saves a write two reads. The ledger refuses the write if it is out of date.
        self._last_written: dict[str, _Tip] = {}

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int] | None:
        if stored_events:
            with in_their_terms:
                self._insert(stored_events, None)
        return None

    def select_events(
        self,
        originator_id: UUID | str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> Sequence[StoredEvent]:
        stream = self._stream_of(originator_id)
        with in_their_terms:
            if gt is None and lte is None and limit is None:
                events = all_of(self._all.store.read([([], [OURS + stream]), ([], [_late(stream)])]))
            else:
                events = self._in_order(stream, gt, lte, desc, limit) + self._late_ones(stream, gt, lte)
        stored = [StoredEvent(originator_id, version_of(event), event[3] or "", bytes_of(event)) for event in events]
        stored.sort(key=lambda event: event.originator_version, reverse=desc)
        return stored[:limit]

    def _stream_of(self, originator_id: UUID | str) -> str:
        """The separator tells the type of the id."""
        return f"{self._all.name}{'/' if isinstance(originator_id, UUID) else ':'}{originator_id}"

    def _originator_of(self, stream: str) -> UUID | str:
        own = stream.removeprefix(self._all.name)
        return UUID(own[1:]) if own[0] == "/" else own[1:]

    def _insert(self, stored_events: Sequence[StoredEvent], consumer: tuple[str, str, None] | None) -> int:
        """Gives the transaction's sequence number."""
        if len({(stored.originator_id, stored.originator_version) for stored in stored_events}) < len(stored_events):
            raise IntegrityError("two of the events have the same aggregate and version")
        guesses = self._last_written
        while True:
            events, tips = self._as_new(stored_events, guesses)
            try:
                seq = self._all.store.append(events, consumer=consumer, prefers_json=True)[0]
                break
            except Refused as refusal:
                # Another writer has come between, and the next look tells whether that is a conflict.
                if refusal.code != "wrong_expected_version":
                    raise
                guesses = {}
        if len(self._last_written) > _MOST_REMEMBERED:
            self._last_written.clear()
        self._last_written.update(tips)
        return seq

    def _as_new(
        self, stored_events: Sequence[StoredEvent], guesses: dict[str, _Tip]
    ) -> tuple[list[NewParts], dict[str, _Tip]]:
        """Also gives the tips that their streams will have."""
        events: list[NewParts] = []
        tips: dict[str, _Tip] = {}
        for stored in stored_events:
            stream, version = self._stream_of(stored.originator_id), stored.originator_version
            count, highest = tips.get(stream) or guesses.get(stream) or self._tip_of(stream)
            if highest is None or version > highest:
                highest, own_tag = version, OURS + stream
            elif self.select_events(stored.originator_id, gt=version - 1, lte=version):
                raise IntegrityError(f"{stream} has the version {version} already")
            else:
                own_tag = _late(stream)
            tips[stream] = _Tip(count + 1, highest)
            events.append((stream, stored.state, stored.topic, [self._all.tag, own_tag, f"{_VERSION}{version}"], count))
        return events, tips

    def _newest(self, stream: str, limit: int) -> list[FoundParts]:
        return all_of(self._all.store.read([([], [OURS + stream])], backwards=True, limit=limit))

    def _tip_of(self, stream: str) -> _Tip:
        count = self._all.store.version(stream)
        return _Tip(count, next(map(version_of, self._newest(stream, 1)), None) if count else None)

    def _in_order(
        self, stream: str, gt: int | None, lte: int | None, desc: bool, limit: int | None
    ) -> list[FoundParts]:
        if gt is None and lte is None and desc and limit is not None:
            return self._newest(stream, limit)
        own = _sequence.Sequence(self.ledger, stream)
        length = own.length()
        after = 0 if gt is None else _count_up_to(gt, own, length)
        up_to = length if lte is None else _count_up_to(lte, own, length)
        if limit is None:
            return own.read(after, up_to)
        return own.read(max(after, up_to - limit), up_to) if desc else own.read(after, min(up_to, after + limit))

    def _late_ones(self, stream: str, gt: int | None, lte: int | None) -> list[FoundParts]:
        late = all_of(self._all.store.read([([], [_late(stream)])]))
        return [one for one in late if (gt is None or version_of(one) > gt) and (lte is None or version_of(one) <= lte)]


def _count_up_to(version: int, own: _sequence.Sequence, length: int) -> int:
    """How many of an aggregate's first `length` events have this version or a lower one."""

    def version_at(earlier: int) -> int:
        return version_of(own.read(earlier, earlier + 1)[0])

    if length == 0 or (above := version_at(length - 1) - version) <= 0:
        return length
    # It is just this many if the versions have no gaps.
    least = max(0, length - above)
    return least if version_at(least) > version else bisect_right(range(length), version, least, key=version_at)
