"""Inspect with its mock model, against what Inspect itself reads in each log."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from real_runs import counts, judge, run


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("logs")
    shutil.copy(Path(__file__).with_name("inspect_runs.py"), directory)
    private = {"XDG_DATA_HOME": str(directory / "data"), "XDG_CACHE_HOME": str(directory / "cache")}
    run(directory, sys.executable, "inspect_runs.py", code=0, INSPECT_DISPLAY="none", **private)
    return directory


@pytest.fixture
def own(logs, tmp_path):
    """Copies the logs beside the ledger."""
    shutil.copytree(logs, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("data", "cache"))
    return json.loads((logs / "own.json").read_text())


def marks(log, **others):
    return counts(log["values"].count("C"), log["values"].count("I"), **others)


def in_every_order(first, second):
    return [[first, second], [second, first], [f"{first} {second}"], [f"{second} {first}"], [first, second, first]]


@pytest.mark.parametrize("name", ["mixed.eval", "mixed.json"])
def test_a_failure_an_error_and_a_flake(sealbook, own, name):
    log = own[name]
    best = judge(sealbook, name, [name], "best")
    assert best["counts"] == marks(log, errored=4 - log["completed"]) == counts(passed=2, failed=1, errored=1)
    assert best["attempts"] == 4 + log["retries"] == 6
    # Inspect's mean leaves out the sample that errored.
    assert best["score"] == pytest.approx(log["scores"]["includes"] * log["completed"] / 4)
    assert judge(sealbook, name, [name], "worst")["counts"] == counts(passed=1, failed=1, errored=2)


def test_an_error_with_a_score_keeps_it_and_is_no_pass(sealbook, own):
    verdict = judge(sealbook, "scored-error.eval", ["scored-error.eval"])
    assert verdict["score"] == own["scored-error.eval"]["scores"]["includes"] == 1
    assert verdict["counts"] == counts(passed=1, errored=1)


def test_an_interrupted_run_and_its_retry_count_each_sample_once(sealbook, own):
    cut, retry = own["interrupted.eval"], own["interrupted-retry.eval"]
    assert (cut["status"], len(set(cut["uuids"]) & set(retry["uuids"]))) == ("cancelled", 2)
    alone = judge(sealbook, "interrupted.eval", ["interrupted.eval"])
    assert (alone["counts"], alone["missing"]) == (marks(cut), ["late", "stops"])

    for files in in_every_order("interrupted.eval", "interrupted-retry.eval"):
        verdict = judge(sealbook, "interrupted.eval", files, "single")
        assert (verdict["counts"], verdict["score"]) == (marks(retry), retry["scores"]["includes"]), files
        assert verdict["attempts"] == len({*cut["uuids"], *retry["uuids"]}), files


def test_a_failed_run_and_its_retry_count_the_error_once(sealbook, own):
    retry = own["failed-retry.eval"]
    assert (own["failed.eval"]["status"], retry["retries"]) == ("error", 1)
    for files in [*in_every_order("failed.eval", "failed-retry.eval"), ["failed-retry.eval"]]:
        best = judge(sealbook, "failed.eval", files, "best")
        assert (best["counts"], best["attempts"], best["repeated"]) == (marks(retry), 4, 1), files
        assert judge(sealbook, "failed.eval", files)["counts"] == counts(passed=1, failed=1, errored=1), files

    sealbook("claim commit run once --assignments failed.eval --repeats single")
    refused = sealbook.run("claim import run once failed.eval failed-retry.eval")
    assert refused.returncode != 0
    assert refused.stderr.rstrip().endswith('these have more: "flakes"')


def test_an_invalidated_sample_has_no_result_until_it_is_run_again(sealbook, own):
    alone = judge(sealbook, "whole.eval", ["invalidated.eval"])
    assert own["invalidated.eval"]["values"].count("C") == 2
    assert (alone["counts"], alone["missing"]) == (counts(passed=1, failed=1), ["right"])
    for files in in_every_order("invalidated.eval", "invalidated-retry.eval"):
        assert judge(sealbook, "whole.eval", files, "single")["counts"] == marks(own["invalidated-retry.eval"]), files


def test_a_chunked_log_reads_as_the_log_it_was_made_from(sealbook, own, tmp_path):
    assert "samples/a/b_epoch_1/sample.json" in zipfile.ZipFile(tmp_path / "chunked/whole.eval").namelist()
    for files in [["chunked/whole.eval"], ["whole.eval", "chunked/whole.eval"]]:
        assert judge(sealbook, "chunked/whole.eval", files, "single")["counts"] == marks(own["whole.eval"])


def test_the_last_member_of_a_name_is_the_sample(sealbook, own):
    verdict = judge(sealbook, "replaced.eval", ["replaced.eval"], "single")
    assert verdict["counts"] == marks(own["replaced.eval"]) == counts(passed=1, failed=2)


@pytest.mark.parametrize(("name", "key"), [("keys.eval", "sum.right"), ("headline.eval", "polite")])
def test_the_score_is_the_headline_even_with_dots_and_dictionaries(sealbook, own, name, key):
    verdict = judge(sealbook, name, [name])
    assert verdict["claim"]["score"]["field"] == f"judge.v2.{key}"
    assert (verdict["score"], verdict["assignments"], verdict["warnings"]) == (own[name]["scores"][key], 8, "")


def test_a_log_with_no_totals_has_the_headline_that_they_would_give(sealbook, own):
    assert own["keys-failed.eval"]["scores"] == {}
    verdict = judge(sealbook, "keys-failed.eval", ["keys-failed.eval"])
    assert verdict["claim"]["score"]["field"] == "judge.v2.sum.right"
    assert verdict["counts"] == counts(passed=1, errored=1)


def test_a_sample_that_was_stopped_early_is_skipped(sealbook, own):
    verdict = judge(sealbook, "early.eval", ["early.eval"], "single")
    assert verdict["counts"] == marks(own["early.eval"], skipped=8 - own["early.eval"]["completed"])
    assert verdict["labels"] == {"early_stop": 2}


def test_the_published_figures_are_inspects_own(sealbook, own):
    flags = "--pass-at 2 --best 1 --subject model=mockllm/model"
    verdict, expected = judge(sealbook, "tries.eval", ["tries.eval"], flags=flags), own["tries.eval"]["by_reducer"]
    [at_two] = verdict["pass_at"]
    ours = {"mean": {**verdict, "mean": verdict["score"]}, "pass_at_2": at_two["any"], "pass_k_2": at_two["all"]}
    for reducer, figure in ours.items():
        assert {"mean": figure["mean"], "stderr": figure["standard_error"]} == pytest.approx(expected[reducer]), reducer
    assert (verdict["items"], [caveat["code"] for caveat in verdict["caveats"]]) == (5, ["not_anchored"])
