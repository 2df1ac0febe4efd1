"""Events, and what they are found and guarded by."""

import json
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from . import _native
from ._values import body_as_json, strings
from .errors import BadInput, CouldNotAct

SECONDS_BETWEEN_LOOKS = 0.01

# The same things, as the engine takes and gives them.
PositionParts = tuple[int, int | None]
QueryParts = list[tuple[list[str], list[str]]]
NewParts = tuple[str, str | bytes, str | None, list[str], int | None]
FoundParts = tuple[PositionParts, str, str | bytes, str | None, list[str], str | None, str]


class Position(NamedTuple):
    """The place of one event: its transaction, and which event of that it is, from 1. It prints as `17:2`.

    Wherever one is asked for, that text will do too, and a number means the whole of that transaction.
    """

    seq: int
    event: int

    def __str__(self) -> str:
        return f"{self.seq}:{self.event}"


AnyPosition = Position | int | str


class Match(NamedTuple):
    """One item of a query. An event matches if it has one of the types, or none is listed, and all of the tags."""

    types: Collection[str] = ()
    tags: Collection[str] = ()


class Condition(NamedTuple):
    """Has a write refused, with the code `condition_failed`, if an event that matches any item comes after `after`."""

    fail_if: Sequence[Match]
    after: AnyPosition | None = None


class ConsumerPosition(NamedTuple):
    """That a consumer has handled all up to `position`. If it is there already, or past `previous`, the write is refused
    with the code `consumer_ahead`."""

    consumer: str
    position: AnyPosition
    previous: AnyPosition | None = None


class NewEvent(NamedTuple):
    """An event to store. Its body is any JSON value, or bytes."""

    stream: str
    body: Any
    event_type: str | None = None
    tags: Collection[str] = ()
    expected_version: int | None = None


class Event(NamedTuple):
    """An event that was read back, with the time and authority of the transaction that holds it."""

    position: Position
    stream: str
    body: Any
    event_type: str | None
    tags: list[str]
    time: str | None
    authority: str

    @property
    def seq(self) -> int:
        """The sequence number of its transaction."""
        return self.position.seq


class Batches:
    """Takes a query's events from the engine. Once a batch may have been lost, as to Ctrl-C, it only raises."""

    def __init__(self, found: _native.Found) -> None:
        self.found = found
        self.has_ended = False
        self._is_broken = False

    def give_next(self, take: Callable[[list[FoundParts]], object]) -> None:
        if self._is_broken:
            raise CouldNotAct("this read was cut short by an exception; read again, after the last event", "halted")
        if not self.has_ended:
            self._is_broken = True
            events, self.has_ended = self.found.some()
            take(events)
            self._is_broken = False


class Events(Iterator[Event]):
    """The events that match a query. Unless it follows, it has those that were stored when it was made."""

    def __init__(self, found: _native.Found, query: Sequence[Match]) -> None:
        self._batches = Batches(found)
        self._query = query
        self._ready: deque[FoundParts] = deque()

    def __next__(self) -> Event:
        while not self._look():
            time.sleep(SECONDS_BETWEEN_LOOKS)
        if not self._ready:
            raise StopIteration
        (seq, number), stream, body, *rest = self._ready[0]
        value = json.loads(body) if isinstance(body, str) else body
        event = Event._make([Position(seq, number or 0), stream, value, *rest])
        del self._ready[0]
        return event

    def _look(self) -> bool:
        """Whether the next event, or the end, is at hand. It does not wait for a writer."""
        if not self._ready:
            self._batches.give_next(self._ready.extend)
        return bool(self._ready) or self._batches.has_ended

    @property
    def condition(self) -> Condition:
        """That nothing matches the query beyond these events. Store it with what was decided from them."""
        if not self._look() or self._ready:
            raise unread()
        return Condition(self._query, position_from(self._batches.found.seen()))


def unread() -> BadInput:
    return BadInput("read all of the events before you take their condition", "usage")


def position_from(parts: PositionParts | None) -> Position | int | None:
    if parts is None:
        return None
    seq, event = parts
    return seq if event is None else Position(seq, event)


def text_of_position(position: AnyPosition | None) -> str | None:
    return None if position is None else str(position)


def parts_of_query(items: Iterable[Match]) -> QueryParts:
    listed = list(items)
    if not all(isinstance(item, Match) for item in listed):
        raise TypeError("a query is a list of sealbook.Match, such as [Match(tags=['course:1'])]")
    return [(strings(item.types, "types"), strings(item.tags, "tags")) for item in listed]


def parts_of_event(event: NewEvent) -> NewParts:
    if not isinstance(event, NewEvent):
        raise TypeError(f"events must be a list of sealbook.NewEvent, and one is {type(event).__name__}")
    body = bytes(event.body) if isinstance(event.body, bytes | bytearray) else body_as_json(event.body)
    return event.stream, body, event.event_type, strings(event.tags, "tags"), event.expected_version


def parts_of_condition(condition: Condition) -> tuple[QueryParts, str | None]:
    if not isinstance(condition, Condition):
        raise TypeError(f"condition must be a sealbook.Condition, not {type(condition).__name__}")
    return parts_of_query(condition.fail_if), text_of_position(condition.after)


def parts_of_consumer(moved: ConsumerPosition) -> tuple[str, str, str | None]:
    if not isinstance(moved, ConsumerPosition):
        raise TypeError(f"consumer must be a sealbook.ConsumerPosition, not {type(moved).__name__}")
    return moved.consumer, str(moved.position), text_of_position(moved.previous)
