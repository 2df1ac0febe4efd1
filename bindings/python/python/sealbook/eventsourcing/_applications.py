"""An application's events as one numbered sequence, and how far it has followed another's."""

from collections.abc import Iterable, Sequence
from typing import Any

from eventsourcing import persistence
from eventsourcing.persistence import Notification, StoredEvent, Tracking

from .._events import ConsumerPosition, FoundParts, NewEvent
from .._ledger import Ledger
from ._aggregates import AggregateRecorder, version_of
from ._sequence import Numbered, bytes_of, in_their_terms


class ApplicationRecorder(AggregateRecorder, persistence.ApplicationRecorder):
    """Also gives an application's events in the order in which they were stored."""

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int]:
        consumer = self._consumer_for(kwargs)
        if not stored_events and consumer is None:
            return []
        with in_their_terms:
            last = self._all.length(self._insert(stored_events, consumer))
        return list(range(last - len(stored_events) + 1, last + 1))

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> Sequence[Notification]:
        after = (start or 0) - 1 if inclusive_of_start else start or 0
        with in_their_terms:
            found = self._all.store.read(
                [(list(topics), [self._all.tag])], after=self._all.position(after), limit=limit
            )
        numbered = Numbered(self._all, found, after)
        return [self._notification(number, event) for number, event in numbered if stop is None or number <= stop]

    def max_notification_id(self) -> int | None:
        with in_their_terms:
            return self._all.length() or None

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> "Subscription":
        return Subscription(self, gt, topics)

    def _consumer_for(self, arguments: dict[str, Any]) -> tuple[str, str, None] | None:
        return None

    def _notification(self, number: int, event: FoundParts) -> Notification:
        return Notification(self._originator_of(event[1]), version_of(event), event[3] or "", bytes_of(event), number)


class Subscription(persistence.Subscription[ApplicationRecorder]):
    def __init__(self, recorder: ApplicationRecorder, gt: int | None, topics: Sequence[str]) -> None:
        super().__init__(recorder, gt, topics)
        sequence, after = recorder._all, gt or 0
        with in_their_terms:
            found = sequence.store.read([(list(topics), [sequence.tag])], after=sequence.position(after), follow=True)
        self._numbered = Numbered(sequence, found, after, lambda: self._has_been_stopped)

    def __next__(self) -> Notification:
        return self._recorder._notification(*next(self._numbered))


class TrackingRecorder(persistence.TrackingRecorder):
    """Stores how far a view has followed an application, as the position of the consumer `VIEW/APPLICATION`."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self.ledger = ledger
        self.name = name

    def insert_tracking(self, tracking: Tracking, events: Iterable[NewEvent] = ()) -> None:
        """A view that keeps its state in the ledger gives that as `events`, which are stored with the position."""
        position = ConsumerPosition(self._consumer_of(tracking.application_name), tracking.notification_id)
        with in_their_terms:
            self.ledger.append_events(events, consumer=position)

    def max_tracking_id(self, application_name: str) -> int | None:
        with in_their_terms:
            position = self.ledger._connection.store.position_of(self._consumer_of(application_name))
        return None if position is None else position[0]

    def _consumer_of(self, application_name: str) -> str:
        return f"{self.name}/{application_name}"


class ProcessRecorder(ApplicationRecorder, TrackingRecorder, persistence.ProcessRecorder):
    """Stores an application's events in one transaction with the position of the event that they answer."""

    def _consumer_for(self, arguments: dict[str, Any]) -> tuple[str, str, None] | None:
        tracking: Tracking | None = arguments.get("tracking")
        if tracking is None:
            return None
        return self._consumer_of(tracking.application_name), str(tracking.notification_id), None
