"""The Inspect hook, which `SEALBOOK_LEDGER` turns on.

It hands the engine small pieces of Inspect's log as they arise. So ids, outcomes and scores are read just as
`sealbook claim import` reads them.
"""

import hashlib
import json
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

from inspect_ai.hooks import (
    Hooks,
    RunEnd,
    RunStart,
    SampleAttemptEnd,
    SampleAttemptStart,
    SampleEnd,
    TaskEnd,
    TaskStart,
    hooks,
)
from inspect_ai.log import EvalSpec

from . import _native
from ._ledger import Ledger, open

_OF_A_SAMPLE: dict[str, Any] = {
    "id": True,
    "epoch": True,
    "total_time": True,
    "error": {"message"},
    "scores": {"__all__": {"value"}},
}


class _Task:
    """The recording of one task on one model."""

    def __init__(self, ledger: Ledger, name: str, spec: EvalSpec) -> None:
        self.ledger, self.name, self.subject = ledger, name, _subject_of(spec)
        wanted = {"task", "model", "dataset", "config", "scorers", "metrics", "headline_metric"}
        self.spec = json.loads(spec.model_dump_json(include=wanted))
        self.recorder: _native.Recorder | None = None
        self.unrecorded: list[Callable[[_native.Recorder], list[_native.Step]]] = []
        # With metrics for every key of a score, only the first score tells which key is the headline.
        if '"*":' not in json.dumps([self.spec["scorers"], self.spec["metrics"]]):
            self.commit([])

    def commit(self, samples: list[Any]) -> None:
        if self.name not in self.ledger.claims:
            self.ledger.ops.claim_commit(
                experiment=self.name,
                assignments={"name": "the task", "text": json.dumps({"eval": self.spec, "samples": samples})},
                layout={"format": "inspect"},
                subject=self.subject,
                series=os.environ.get("SEALBOOK_SERIES") or None,
                repeats=os.environ.get("SEALBOOK_REPEATS") or None,  # type: ignore[arg-type]
            )
        self.recorder = _native.Recorder(self.ledger._connection.handle, self.name, self.subject)

    def log_of(self, **parts: Any) -> str:
        return json.dumps({"eval": {**self.spec, "dataset": {}}, "samples": [], **parts})

    def start(self, sample: dict[str, Any]) -> None:
        self.record(lambda recorder: recorder.started_in_inspect_log(self.log_of(samples=[sample])))

    def finish(self, sample: dict[str, Any]) -> None:
        if self.recorder is None and sample.get("scores"):
            self.commit([sample])
        self.record(lambda recorder: recorder.finished_in_inspect_log(self.log_of(samples=[sample])))

    def end(self, early_stopping: Any) -> None:
        if self.recorder is None:
            self.commit([])
        totals = {"early_stopping": early_stopping}
        self.record(lambda recorder: recorder.finished_in_inspect_log(self.log_of(results=totals)))

    def record(self, steps: Callable[[_native.Recorder], list[_native.Step]]) -> None:
        self.unrecorded.append(steps)
        while self.recorder is not None and self.unrecorded:
            _native.Pending(self.ledger._connection.handle, self.unrecorded.pop(0)(self.recorder)).wait()


def _subject_of(spec: EvalSpec) -> dict[str, str]:
    subject = {"task": spec.task, "model": spec.model}
    if spec.task_args_passed:
        arguments = json.dumps(spec.task_args_passed, sort_keys=True, default=str)
        subject["task_args"] = hashlib.sha256(arguments.encode()).hexdigest()[:16]
    return subject


@hooks(name="sealbook", description="Records the plan and each sample in a Sealbook ledger")
class Recording(Hooks):
    def __init__(self) -> None:
        self.has_several_tasks = False
        self.tasks: dict[str, _Task] = {}
        self.verdicts: list[str] = []
        self.failures: dict[str, int] = {}

    def enabled(self) -> bool:
        return bool(os.environ.get("SEALBOOK_LEDGER"))

    def loudly(self, job: Callable[[], object]) -> None:
        """Inspect would make a passing warning of an exception."""
        try:
            job()
        except Exception as error:  # noqa: BLE001
            if str(error) not in self.failures:
                logging.getLogger("sealbook").error("Sealbook could not record: %s", error)
            self.failures[str(error)] = self.failures.get(str(error), 0) + 1

    def for_task(self, eval_id: str, job: Callable[[_Task], object]) -> None:
        """A task that could not begin has been told of."""
        if eval_id in self.tasks:
            self.loudly(lambda: job(self.tasks[eval_id]))

    def name_for(self, spec: EvalSpec, ledger: Ledger) -> str:
        given = os.environ.get("SEALBOOK_EXPERIMENT")
        if not given:
            # A retry keeps the task's id, and so goes on with its experiment.
            return f"{spec.task}/{spec.task_id}"
        one_of_several = "/".join([given, *_subject_of(spec).values()])
        return one_of_several if self.has_several_tasks or one_of_several in ledger.claims else given

    async def on_run_start(self, data: RunStart) -> None:
        self.has_several_tasks = data.eval_set_id is not None or len(data.task_names) > 1

    async def on_task_start(self, data: TaskStart) -> None:
        def begin() -> None:
            authority, key = (os.environ.get(name) or None for name in ["SEALBOOK_AS", "SEALBOOK_SIGNING_KEY"])
            ledger = open(os.environ["SEALBOOK_LEDGER"], create=True, authority=authority, signing_key=key)
            self.tasks[data.eval_id] = _Task(ledger, self.name_for(data.spec, ledger), data.spec)

        self.loudly(begin)

    async def on_sample_attempt_start(self, data: SampleAttemptStart) -> None:
        self.for_task(data.eval_id, lambda task: task.start({"id": data.summary.id, "epoch": data.summary.epoch}))

    async def on_sample_attempt_end(self, data: SampleAttemptEnd) -> None:
        # The last attempt comes with its scores, at the sample's end.
        if data.will_retry:
            sample = {"id": data.summary.id, "epoch": data.summary.epoch, "error": {"message": "it is tried again"}}
            self.for_task(data.eval_id, lambda task: task.finish(sample))

    async def on_sample_end(self, data: SampleEnd) -> None:
        self.for_task(data.eval_id, lambda task: task.finish(data.sample.model_dump(mode="json", include=_OF_A_SAMPLE)))

    async def on_task_end(self, data: TaskEnd) -> None:
        def end(task: _Task) -> None:
            stopping = data.log.results and data.log.results.early_stopping
            with task.ledger:
                task.end(stopping and stopping.model_dump(mode="json"))
                verdict = task.ledger.ops.claim_check(experiment=task.name)
            self.verdicts.append(f"{task.name!r}: {verdict.status}: {verdict.summary}; score {verdict.score:.4f}")

        self.for_task(data.eval_id, end)
        self.tasks.pop(data.eval_id, None)

    async def on_run_end(self, data: RunEnd) -> None:
        failed = "ERROR: {1} of its writes failed, and those results are missing: {0}".format
        for line in [*self.verdicts, *(failed(*failure) for failure in self.failures.items())]:
            print(f"sealbook: {line}", file=sys.stderr)
        self.verdicts.clear()
        self.failures.clear()
