"""A persistence module for the `eventsourcing` library.

PERSISTENCE_MODULE=sealbook.eventsourcing SEALBOOK_LEDGER=run python app.py
"""

import weakref
from pathlib import Path
from typing import TypeVar

from eventsourcing.dcb.persistence import DCBInfrastructureFactory
from eventsourcing.persistence import InfrastructureFactory
from eventsourcing.utils import Environment, EnvType, resolve_topic

from .. import _ledger
from .._connection import place_of
from ._aggregates import AggregateRecorder
from ._applications import ApplicationRecorder, ProcessRecorder, TrackingRecorder
from ._dcb import DCBRecorder
from ._sequence import in_their_terms

__all__ = ["AggregateRecorder", "ApplicationRecorder", "DCBRecorder", "Factory", "ProcessRecorder", "TrackingRecorder"]

_Recorder = TypeVar("_Recorder")

# Applications in one process share a handle, and so need not take turns with each other.
_LEDGERS: "weakref.WeakValueDictionary[tuple[Path | str, str | None, str | None], _ledger.Ledger]" = (
    weakref.WeakValueDictionary()
)


def _shared_ledger(path: Path | str, authority: str | None, signing_key: str | None) -> _ledger.Ledger:
    """Two threads that race here may get a handle each, which is only slower."""
    ledger = _LEDGERS.get((path, authority, signing_key))
    if ledger is None or ledger._connection.is_closed:
        with in_their_terms:
            ledger = _ledger.open(path, create=True, authority=authority, signing_key=signing_key)
        _LEDGERS[path, authority, signing_key] = ledger
    return ledger


class Factory(InfrastructureFactory[TrackingRecorder], DCBInfrastructureFactory[TrackingRecorder]):
    """Makes the recorders of one application. Several applications may share a ledger, each under its name.

    Attributes:
        ledger: The ledger in `SEALBOOK_LEDGER`, which is made if it is missing.
    """

    SEALBOOK_LEDGER = "SEALBOOK_LEDGER"
    SEALBOOK_AS = "SEALBOOK_AS"
    SEALBOOK_SIGNING_KEY = "SEALBOOK_SIGNING_KEY"

    def __init__(self, env: Environment | EnvType | None) -> None:
        super().__init__(env)
        path = self.env.get(self.SEALBOOK_LEDGER)
        if not path:
            raise OSError(f"set {' or '.join(self.env.create_keys(self.SEALBOOK_LEDGER))} to the ledger's directory")
        writer = self.env.get(self.SEALBOOK_AS) or None, self.env.get(self.SEALBOOK_SIGNING_KEY) or None
        self.ledger = _shared_ledger(place_of(path), *writer)

    def aggregate_recorder(self, purpose: str = "events") -> AggregateRecorder:
        return AggregateRecorder(self.ledger, self.env.name, purpose)

    def application_recorder(self) -> ApplicationRecorder:
        return self._class_of(ApplicationRecorder, self.APPLICATION_RECORDER_TOPIC)(self.ledger, self.env.name)

    def tracking_recorder(self, tracking_recorder_class: type[TrackingRecorder] | None = None) -> TrackingRecorder:
        chosen = self._class_of(TrackingRecorder, self.TRACKING_RECORDER_TOPIC, tracking_recorder_class)
        return chosen(self.ledger, self.env.name)

    def process_recorder(self) -> ProcessRecorder:
        return self._class_of(ProcessRecorder, self.PROCESS_RECORDER_TOPIC)(self.ledger, self.env.name)

    def dcb_recorder(self) -> DCBRecorder:
        return DCBRecorder(self.ledger, self.env.name)

    def close(self) -> None:
        """Lets other processes have the ledger at once. Applications that share it carry on."""
        if not self.ledger._connection.is_closed:
            with in_their_terms:
                self.ledger._connection.handle.release()

    def _class_of(self, ours: type[_Recorder], setting: str, given: type[_Recorder] | None = None) -> type[_Recorder]:
        topic = self.env.get(setting)
        chosen = given or (resolve_topic(topic) if topic else ours)
        if not issubclass(chosen, ours):
            raise TypeError(f"{chosen.__name__} must derive from sealbook.eventsourcing.{ours.__name__}")
        return chosen
