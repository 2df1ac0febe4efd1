"""Real runs of Inspect with the hook on. It is one script because Inspect takes seconds to start.

Each log is kept as `NAME.eval`, and `own.json` has the headline score of each.
"""

import json
import os
import shutil
from pathlib import Path

from inspect_ai import Task, eval, eval_retry, eval_set, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, includes, mean, scorer
from inspect_ai.solver import solver

import sealbook


def reply(*_):
    output = ModelOutput.from_content("mockllm", "four")
    # Without a usage, the mock model downloads a tokeniser to count with.
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


@solver
def act_as_named():
    async def solve(state, _generate):
        mark = Path(f"tried-{state.sample_id}")
        if str(state.sample_id).startswith("flakes") and not mark.exists():
            mark.touch()
            raise RuntimeError("only this once")
        if state.sample_id == "closes":
            sealbook.open("run").claims["closed"].close()
        state.output = await get_model("mockllm/model", custom_outputs=reply).generate(state.messages)
        return state

    return solve


@scorer(metrics={"*": [mean()]})
def judge():
    async def score(state, target):
        return Score(value={"right": state.output.completion == target.text, "polite": 0.5})

    return score


def samples(ids):
    return [Sample(id=name, input="2 + 2?", target="five" if name == "wrong" else "four") for name in ids]


def sums(*ids, **options):
    return Task(dataset=samples(ids), solver=act_as_named(), **{"scorer": includes(), **options})


@task
def fails_once():
    return sums("right", "wrong", "flakes-in-a-run")


def main():
    os.environ["SEALBOOK_LEDGER"] = "run"
    own, usual = {}, {"model": "mockllm/model", "max_samples": 1}

    def keep(name, log):
        shutil.copy(log.location, f"{name}.eval")
        own[name] = log.results and next(iter(log.results.scores[0].metrics.values())).value

    def evaluate(name, what, **options):
        os.environ["SEALBOOK_EXPERIMENT"] = name
        keep(name, eval(what, **usual, **options)[0])

    evaluate("epochs", sums(1, "wrong", "a/b", scorer=[includes(), judge()], epochs=2))
    evaluate("keys", sums("right", "wrong", "also", scorer=judge()))
    evaluate("closed", sums("right", "closes", "late"))
    os.environ["SEALBOOK_REPEATS"] = "best"
    evaluate("retried", sums("right", "flakes", "wrong"), retry_on_error=1)

    os.environ["SEALBOOK_EXPERIMENT"] = "set"
    tasks = [sums("right", "flakes-in-a-set", name="first"), sums("wrong", "right", name="second")]
    for log in eval_set(tasks, log_dir="set-logs", retry_wait=0.01, **usual)[1]:
        keep(log.eval.task, log)

    del os.environ["SEALBOOK_EXPERIMENT"]
    keep("again", eval_retry(eval(fails_once(), **usual)[0])[0])
    os.environ["SEALBOOK_LEDGER"] = "own.json"
    Path("own.json").write_text(json.dumps(own))
    eval(sums("right"), **usual)


if __name__ == "__main__":
    main()
