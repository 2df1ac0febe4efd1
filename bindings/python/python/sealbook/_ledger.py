"""A ledger, and its events."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from . import _native
from ._caller import receipt_as_json
from ._claims import Claims
from ._connection import Connection
from ._material import Material
from ._operations import Operations
from ._proofs import Proofs
from ._values import StrPath, as_bad_input, body_as_json
from .answers import Receipt


class Event(NamedTuple):
    """An event that was read back, with the number, time and authority of the transaction that holds it."""

    seq: int
    stream: str
    body: Any
    time: str | None
    authority: str


def events_in(transactions: Iterable[str], stream: str | None) -> Iterator[Event]:
    for transaction in map(json.loads, transactions):
        for record in transaction["records"]:
            event = record["data"]
            if record["type"] == "event" and stream in (None, event["stream"]):
                yield Event(
                    transaction["seq"], event["stream"], event["body"], transaction["time"], transaction["authority"]
                )


def open(
    path: StrPath,
    *,
    create: bool = False,
    authority: str | None = None,
    signing_key: StrPath | None = None,
    wait: float = 30.0,
) -> "Ledger":
    """Opens the ledger in a directory. It takes no lock until something is written.

    Args:
        create: Makes the ledger, if there is none.
        authority: The name to write under. The default is `local`.
        signing_key: The file with the key for checkpoints or, with `authority`, that authority's key.
        wait: How many seconds to wait for each writer that is ahead.
    """
    connection = Connection(path, authority, signing_key, wait)
    connection.handle.find(create)
    return Ledger(connection)


class Ledger:
    """What `sealbook.open` gives. Threads may share it, and it may be forked or pickled to other processes.

    Attributes:
        claims: Experiments, and their verdicts.
        material: Files that are kept beside the log.
        proofs: Checkpoints, and proofs against them.
        ops: Every operation, as the command line has them.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.ops = Operations._through(connection)
        self.claims = Claims(connection)
        self.material = Material(connection)
        self.proofs = Proofs(connection)

    @property
    def path(self) -> Path:
        """Its directory."""
        return self._connection.path

    def append(self, stream: str, body: Any, *, expected_version: int | None = None, key: str | None = None) -> Receipt:
        """Stores one event, and returns once it is durable.

        Args:
            body: Any JSON value.
            expected_version: Refuses the event unless the stream holds exactly this many.
            key: A retry key. The same event under the same key is stored once.
        """
        return self.append_many(stream, [body], expected_version=expected_version, key=key)

    def append_many(
        self, stream: str, bodies: Iterable[Any], *, expected_version: int | None = None, key: str | None = None
    ) -> Receipt:
        """Like `append`, for several events in one transaction: all are stored, or none."""
        if isinstance(bodies, str | bytes | dict):
            raise TypeError(f"bodies must be a list of events, not {type(bodies).__name__}; `append` takes one")
        bodies = list(bodies)
        with as_bad_input:
            parts = self._connection.handle.append(stream, body_as_json(bodies), expected_version, key)
        return Receipt(receipt_as_json(parts))

    def commit(self, records: Iterable[Mapping[str, Any]], *, key: str | None = None) -> Receipt:
        """Stores records of any types as one transaction. Each has `type` and `data`, as for `sealbook append`."""
        line = {"records": list(records), "key": key}
        with as_bad_input:
            return Receipt(receipt_as_json(self._connection.handle.commit(body_as_json(line))))

    def version(self, stream: str) -> int:
        """How many events a stream holds. It asks as a writer does, to give `append` its `expected_version`."""
        with as_bad_input:
            return self._connection.handle.version(stream)

    def events(self, stream: str | None = None, *, start: int = 0, follow: bool = False) -> Iterator[Event]:
        """The events of one stream or of all, in order, from the transaction `start` on.

        With `follow` it never ends, and gives each new event once that is durable.
        """
        return events_in(self._call_for_events(stream, start, follow), stream)

    def _call_for_events(self, stream: str | None, start: int, follow: bool) -> _native.Call:
        return self.ops._start("log", {"stream": stream, "type": "event", "from": start, "follow": follow})

    def close(self) -> None:
        """Lets go of the ledger. All that was stored is durable whether or not this is called."""
        self._connection.close()

    def __enter__(self) -> "Ledger":  # noqa: PYI034, since Python 3.10 has no Self
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<sealbook.Ledger {str(self.path)!r}{', closed' if self._connection.is_closed else ''}>"
