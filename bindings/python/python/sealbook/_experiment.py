"""One experiment, and its attempts."""

import io
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from . import _native, answers, requests
from ._caller import receipt_as_json
from ._connection import Connection
from ._operations import Operations
from ._values import StrPath, as_bad_input
from .errors import BadInput

Outcome = Literal["passed", "failed", "errored", "skipped"] | bool
"""How an attempt ended. `True` is passed, and `False` failed."""


class Experiment:
    """One experiment of a ledger. Threads may share it, and it may be forked or pickled to other processes.

    Attributes:
        name: Its name.
        anchor: The checkpoint that `commit` signed, if any. Give it to whoever will check, before the run.
    """

    def __init__(self, connection: Connection, name: str, anchor: str | None = None) -> None:
        self._connection = connection
        self._ops = Operations._through(connection)
        self._known_recorder: _native.Recorder | None = None
        self.name = name
        self.anchor = anchor

    def _recorder(self) -> _native.Recorder:
        if self._known_recorder is None:
            self._known_recorder = _native.Recorder(self._connection.handle, self.name, {})
        return self._known_recorder

    def start(self, id: str) -> answers.Receipt:
        """Records that an attempt has begun. If it never finishes, the verdict says so."""
        with as_bad_input:
            return answers.Receipt(receipt_as_json(self._recorder().started(id).commit(self._connection.handle)))

    def record(
        self,
        id: str,
        outcome: Outcome,
        *,
        score: float | None = None,
        duration: float | None = None,
        metrics: Mapping[str, float] | None = None,
        label: str | None = None,
    ) -> answers.Receipt:
        """Records the result of one attempt, and returns once it is durable.

        Args:
            score: The value of the plan's `score_field`. The default is the metric of that name.
            duration: How long it took, in seconds.
            metrics: Any further values. One that is not finite counts as none.
            label: Your own word for the outcome, such as `timeout`.
        """
        word = ("passed" if outcome else "failed") if isinstance(outcome, bool) else outcome
        values = None if metrics is None else dict(metrics)
        with as_bad_input:
            step = self._recorder().finished(id, word, label=label, duration=duration, score=score, metrics=values)
            return answers.Receipt(receipt_as_json(step.commit(self._connection.handle)))

    def attempt(self, id: str) -> "Attempt":
        """A block that is recorded as started when it begins, and as finished when it ends."""
        return Attempt(self, id)

    def import_files(self, *paths: StrPath, format: requests.Format | None = None) -> answers.Imported:
        """Adds result files, or folders of them, all or none. `ops.claim_import` has the options for tables."""
        files = [Path(path) for path in paths]
        imported = self._ops.claim_import(experiment=self.name, files=files, layout={"format": format})
        log_warnings(imported.warnings)
        return imported

    def check(self, *, strict: bool = False) -> answers.Verdict:
        """The verdict so far. `PASS` means that the evidence is complete, and not that the assignments passed.

        Args:
            strict: Replays the whole log, and makes the verdict false if it has any caveat.
        """
        return self._ops.claim_check(experiment=self.name, strict=strict)

    def close(self) -> answers.Verdict:
        """Writes the receipt, after which no evidence is taken, and gives the verdict."""
        return self._ops.claim_close(experiment=self.name, sign=self._connection.signs_checkpoints)

    def export(self, path: StrPath) -> answers.Verdict:
        """Writes the bundle that `verify_bundle` checks. With a key for checkpoints, a closed one is anchored."""
        return self._ops.using(output=path).claim_export(experiment=self.name, sign=self._connection.signs_checkpoints)

    def items(self, *only: requests.Only, reveal: bool = False) -> Iterator[answers.Item]:
        """Its assignments by id, or only those of some kinds, as in `items("failed", "missing")`."""
        return self._ops.claim_items(experiment=self.name, only=only, reveal=reveal)

    def _as_parquet(self, reveal: bool) -> bytes:
        return self._ops._document("claim.items", {"experiment": self.name, "reveal": reveal, "table": "parquet"})

    def to_pandas(self, *, reveal: bool = False) -> Any:
        """Its assignments as a pandas `DataFrame`, a row each. It needs pyarrow too."""
        from importlib import import_module

        return import_module("pandas").read_parquet(io.BytesIO(self._as_parquet(reveal)))

    def to_polars(self, *, reveal: bool = False) -> Any:
        """Its assignments as a Polars `DataFrame`, a row each."""
        from importlib import import_module

        return import_module("polars").read_parquet(self._as_parquet(reveal))

    def to_duckdb(self, connection: Any = None, *, table: str = "items", reveal: bool = False) -> Any:
        """Its assignments as a relation over a temporary table, which takes the place of any with that name."""
        from importlib import import_module
        from tempfile import NamedTemporaryFile

        connection = connection or import_module("duckdb")
        quoted = '"' + table.replace('"', '""') + '"'
        with NamedTemporaryFile(suffix=".parquet", buffering=0) as file:
            file.write(self._as_parquet(reveal))
            connection.execute(f"CREATE OR REPLACE TEMP TABLE {quoted} AS FROM read_parquet(?)", [file.name])
        return connection.sql(f"FROM {quoted}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Experiment, (self._connection, self.name, self.anchor)

    def __repr__(self) -> str:
        return f"<sealbook.Experiment {self.name!r} in {str(self._connection.path)!r}>"


class Attempt:
    """What `experiment.attempt` gives. Set its `outcome` in the block, and perhaps the rest.

    A failed `assert` makes it failed, and another exception errored; either is raised again. After Ctrl-C it stays
    unfinished.
    """

    def __init__(self, experiment: Experiment, id: str) -> None:
        self._experiment = experiment
        self._began = 0.0
        self.id = id
        self.outcome: Outcome | None = None
        self.score: float | None = None
        self.metrics: dict[str, float] = {}
        self.label: str | None = None

    def __enter__(self) -> "Attempt":  # noqa: PYI034, since Python 3.10 has no Self
        self._experiment.start(self.id)
        self._began = time.perf_counter()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception):
            self.outcome = "failed" if isinstance(error, AssertionError) else "errored"
        elif error is not None:
            return
        if self.outcome is None:
            raise BadInput(f"the attempt at {self.id!r} stays unfinished, since its `outcome` was never set", "usage")
        duration = time.perf_counter() - self._began
        measures: dict[str, Any] = {"score": self.score, "duration": duration, "metrics": self.metrics}
        self._experiment.record(self.id, self.outcome, label=self.label, **measures)


def log_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        from logging import getLogger

        getLogger("sealbook").warning("%s", warning)
