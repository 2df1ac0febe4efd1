"""Writes real Inspect logs into the current directory, and `own.json` with what Inspect reads in each.

It is one script because Inspect takes seconds to start.
"""

import json
import os
import shutil
import signal
import warnings
import zipfile
from pathlib import Path

import anyio
from inspect_ai import Epochs, Task, eval, eval_retry, task
from inspect_ai.dataset import Sample
from inspect_ai.log import HeadlineMetric, ProvenanceData, invalidate_samples, read_eval_log, write_eval_log
from inspect_ai.log._recorders.chunked import convert_eval_logs_to_chunked
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, includes, mean, scorer, stderr
from inspect_ai.solver import solver
from inspect_ai.util import EarlyStop

# The samples that were tried are files, because a retry loads this script afresh.
TRIED = Path("tried")


def reply(*_):
    output = ModelOutput.from_content("mockllm", "four")
    # Without a usage, the mock model downloads a tokeniser to count with.
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


@solver
def act_as_named():
    async def solve(state, _generate):
        mark = TRIED / str(state.sample_id).replace("/", "-")
        is_first_try = not mark.exists()
        mark.touch()
        if state.sample_id == "stops" and is_first_try:
            os.kill(os.getpid(), signal.SIGINT)
            await anyio.sleep_forever()
        if state.sample_id == "flakes" and is_first_try:
            raise RuntimeError("not a CancelledError, and only this once")
        state.output = await get_model("mockllm/model", custom_outputs=reply).generate(state.messages)
        if state.sample_id == "errors":
            raise RuntimeError("always")
        return state

    return solve


def dataset(ids):
    return [Sample(id=name, input="2 + 2?", target="five" if name == "wrong" else "four") for name in ids]


@task
def sums(ids):
    return Task(dataset=dataset(ids), solver=act_as_named(), scorer=includes())


@scorer(metrics={"*": [mean()]}, name="judge.v2")
def judge():
    async def score(state, target):
        return Score(value={"sum.right": state.output.completion == target.text, "polite": 0.5})

    return score


@scorer(metrics=[mean(), stderr()])
def luck():
    async def score(state, _target):
        return Score(value=int(state.epoch <= state.sample_id))

    return score


class StopsLate:
    async def start_task(self, task, samples, epochs):
        return "stops late"

    async def schedule_sample(self, id, epoch):
        return EarlyStop(id=id, epoch=epoch) if id == "late" else None

    async def complete_sample(self, id, epoch, scores):
        pass

    async def complete_task(self):
        return {}


def keep(name):
    """Gives the log that was just written a name. An interrupted run returns none."""
    [written] = Path("new").glob("*.*")
    shutil.move(written, name)


def evaluate(name, what, **options):
    shutil.rmtree(TRIED, ignore_errors=True)
    TRIED.mkdir()
    eval(what, model="mockllm/model", log_dir="new", log_format=Path(name).suffix[1:], max_samples=1, **options)
    keep(name)


def retry(earlier, name):
    eval_retry(read_eval_log(earlier), log_dir="new")
    keep(name)


def replace_member(source, name):
    """As Inspect replaces a sample that is queued again: the same name, later in the archive."""
    shutil.copy(source, name)
    sample = read_eval_log(source).samples[0]
    sample.scores["includes"].value = "I"
    with zipfile.ZipFile(name, "a") as archive, warnings.catch_warnings(action="ignore"):
        archive.writestr(f"samples/{sample.id}_epoch_{sample.epoch}.json", sample.model_dump_json())


def as_inspect_reads(path):
    log = read_eval_log(path)
    totals = log.results.scores if log.results else []
    return {
        "status": log.status,
        "completed": log.results and log.results.completed_samples,
        "scores": {total.name: next(iter(total.metrics.values())).value for total in totals},
        "by_reducer": {total.reducer: {name: one.value for name, one in total.metrics.items()} for total in totals},
        "values": [score.value for sample in log.samples for score in (sample.scores or {}).values()],
        "retries": sum(len(sample.error_retries or []) for sample in log.samples),
        "uuids": [sample.uuid for sample in log.samples],
    }


def main():
    for name in ["mixed.eval", "mixed.json"]:
        evaluate(name, sums(["right", "wrong", "flakes", "errors"]), retry_on_error=1, fail_on_error=False)
    evaluate("scored-error.eval", sums(["right", "errors"]), score_on_error=True, fail_on_error=False)

    evaluate("failed.eval", sums(["right", "wrong", "flakes"]))
    retry("failed.eval", "failed-retry.eval")
    evaluate("interrupted.eval", sums(["right", "wrong", "stops", "late"]))
    retry("interrupted.eval", "interrupted-retry.eval")

    evaluate("whole.eval", sums(["right", "wrong", "a/b"]))
    whole = read_eval_log("whole.eval")
    doubted = [sample.uuid for sample in whole.samples if sample.id == "right"]
    write_eval_log(invalidate_samples(whole, doubted, ProvenanceData(author="test")), "invalidated.eval")
    retry("invalidated.eval", "invalidated-retry.eval")
    replace_member("whole.eval", "replaced.eval")
    convert_eval_logs_to_chunked("whole.eval", "chunked")

    judged = {"dataset": dataset([1, "wrong", "late", 4]), "solver": act_as_named(), "epochs": 2}
    evaluate("keys.eval", Task(**judged, scorer=judge()))
    headline = HeadlineMetric(scorer="judge.v2", score="polite")
    evaluate("headline.eval", Task(**judged, scorer=[includes(), judge()], headline_metric=headline))
    evaluate("early.eval", Task(**judged, scorer=includes(), early_stopping=StopsLate()))
    evaluate("keys-failed.eval", Task(dataset=dataset(["right", "errors"]), solver=act_as_named(), scorer=judge()))
    tries = Epochs(4, ["mean", "pass_at_2", "pass_k_2"])
    evaluate("tries.eval", Task(dataset=dataset([1, 2, 3, 4, -1]), solver=act_as_named(), scorer=luck(), epochs=tries))

    logs = [*Path().glob("*.eval"), Path("mixed.json")]
    Path("own.json").write_text(json.dumps({log.name: as_inspect_reads(log) for log in logs}))


if __name__ == "__main__":
    main()
