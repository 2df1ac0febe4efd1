"""Real Inspect, with its mock model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import sealbook


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inspect")
    shutil.copy(Path(__file__).with_name("inspect_runs.py"), directory)
    private = {"XDG_DATA_HOME": str(directory / "data"), "XDG_CACHE_HOME": str(directory / "cache")}
    variables = {**os.environ, **private, "INSPECT_DISPLAY": "none"}
    command = [sys.executable, "inspect_runs.py"]
    ran = subprocess.run(command, cwd=directory, env=variables, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    own = json.loads((directory / "own.json").read_text())
    return SimpleNamespace(logs=directory, claims=sealbook.open(directory / "run").claims, own=own, stderr=ran.stderr)


@pytest.mark.parametrize(
    ("log", "name", "attempts"),
    [
        ("epochs", "epochs", 6),
        ("keys", "keys", 3),
        ("retried", "retried", 4),
        ("first", "set/first/mockllm/model", 3),
        ("second", "set/second/mockllm/model", 2),
        ("again", "fails_once/", 4),
    ],
)
def test_the_score_is_the_logs_own_and_that_of_importing_the_log(runs, ledger, log, name, attempts):
    [name] = [found for found in runs.claims if found.startswith(name)]
    live = runs.claims[name].check()
    assert (live.status, live.score, live.attempts) == ("PASS", pytest.approx(runs.own[log]), attempts)
    assert live.subject["model"] == "mockllm/model" and f"sealbook: {name!r}: PASS: complete" in runs.stderr

    imported = ledger.claims.commit("imported", runs.logs / f"{log}.eval", repeats=live.claim.repeats)
    imported.import_files(runs.logs / f"{log}.eval")
    for key in ["score", "interval", "counts", "claim", "pass_at"]:
        assert live[key] == imported.check()[key], key


def test_each_sample_has_all_its_scores(runs):
    item = next(runs.claims["epochs"].items())
    assert (item.id, item.metrics) == ("1_epoch_1", {"includes": 1, "judge.right": 1, "judge.polite": 0.5})
    assert item.duration > 0


def test_a_failure_to_record_is_loud_and_shows_as_missing(runs):
    assert runs.claims["closed"].check().missing == ["closes", "late"]
    errors = [line for line in runs.stderr.splitlines() if line.startswith("sealbook: ERROR")]
    assert len(errors) == 2 and "is closed" in errors[0] and "own.json" in errors[1], runs.stderr
