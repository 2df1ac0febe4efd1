"""pytest, with xdist and rerunfailures, against its own summary line."""

import re
import sys

from real_runs import counts, judge, run, write

TESTS = """
import os, pathlib, signal, pytest

def is_first_try(name):
    mark = pathlib.Path(name)
    is_first = not mark.exists()
    mark.touch()
    return is_first

@pytest.fixture
def broken(): raise RuntimeError

def test_passes(): pass
def test_fails(): assert False
def test_flakes(): assert not is_first_try("flaked")
def test_errors(broken): pass
@pytest.mark.skip
def test_skips(): pass
@pytest.mark.xfail
def test_fails_as_expected(): assert False
def test_stops():
    if "FAIL_FIRST" in os.environ:
        assert not is_first_try("failed")
    if "STOP_WITH" in os.environ:
        signal.raise_signal(signal.Signals[os.environ["STOP_WITH"]])
def test_comes_last(): pass
"""


def run_pytest(directory, *arguments, code, **variables):
    return run(directory, sys.executable, "-m", "pytest", "-q", *arguments, code=code, **variables).stdout


def summary_of_run(directory, *arguments, code, **variables):
    """The numbers in the last line that pytest prints. Leaves `plan.txt` and `junit.xml`."""
    write(directory, {"test_all.py": TESTS, "pytest.ini": ""})
    write(directory, {"plan.txt": run_pytest(directory, "--collect-only", "test_all.py", code=0)})
    printed = run_pytest(directory, "--junitxml=junit.xml", *arguments, code=code, **variables)
    return {word: int(count) for count, word in re.findall(r"(\d+) (\w+)", printed.splitlines()[-1].split(" in ")[0])}


def verdict_of(sealbook, repeats="worst"):
    return judge(sealbook, "plan.txt --format pytest", ["junit.xml"], repeats)


def test_a_flake_on_two_workers_passes_only_if_the_best_try_counts(sealbook, tmp_path):
    own = summary_of_run(tmp_path, "-n", "2", "--reruns", "1", code=1)
    assert own == {"passed": 4, "failed": 1, "error": 1, "skipped": 1, "xfailed": 1, "rerun": 3}
    skipped = own["skipped"] + own["xfailed"]

    worst = verdict_of(sealbook)
    assert worst["counts"] == counts(own["passed"] - 1, own["failed"] + 1, own["error"], skipped)
    assert worst["attempts"] == sum(own.values())

    # The file does not say how an earlier try ended, so that of `test_errors` counts as a failure.
    best = verdict_of(sealbook, "best")
    assert best["counts"] == counts(own["passed"], own["failed"] + own["error"], 0, skipped)


def test_the_test_that_a_worker_died_in_is_an_error(sealbook, tmp_path):
    own = summary_of_run(tmp_path, "-n", "1", code=1, STOP_WITH="SIGKILL")
    assert own == {"passed": 2, "failed": 3, "error": 1, "skipped": 1, "xfailed": 1}
    verdict = verdict_of(sealbook)
    assert verdict["counts"] == counts(own["passed"], own["failed"] - 1, own["error"] + 1, 2)


def test_an_interrupted_run_keeps_its_results_and_names_the_rest(sealbook, tmp_path):
    own = summary_of_run(tmp_path, code=2, STOP_WITH="SIGINT")
    verdict = verdict_of(sealbook)
    assert verdict["counts"] == counts(own["passed"], own["failed"], own["error"], own["skipped"] + own["xfailed"])
    assert verdict["missing"] == ["test_all::test_comes_last", "test_all::test_stops"]


def test_a_test_that_failed_and_was_interrupted_in_its_rerun_is_no_pass(sealbook, tmp_path):
    own = summary_of_run(tmp_path, "--reruns", "1", code=2, STOP_WITH="SIGINT", FAIL_FIRST="yes")
    assert own["passed"] == 2
    assert verdict_of(sealbook, "best")["counts"]["passed"] <= own["passed"]


def test_setup_only_passes_nothing(sealbook, tmp_path):
    own = summary_of_run(tmp_path, "--setup-only", code=1)
    assert own == {"skipped": 1, "error": 1}
    verdict = verdict_of(sealbook)
    assert verdict["counts"] == counts(errored=own["error"], skipped=own["skipped"])
    assert len(verdict["missing"]) == 6


def test_a_collection_error_gives_no_plan_and_is_shown_beside_the_counts(sealbook, tmp_path):
    write(tmp_path, {"test_broken.py": "import absent_module"})
    own = summary_of_run(tmp_path, "--continue-on-collection-errors", code=1)
    verdict = verdict_of(sealbook)
    assert verdict["counts"] == counts(own["passed"], own["failed"], own["errors"] - 1, 2)
    assert 'these failed, and are not in the plan: "test_broken"' in verdict["warnings"]

    listing = run_pytest(tmp_path, "--collect-only", code=2)
    refused = sealbook.run("claim commit run whole --assignments - --format pytest", 2, listing)
    assert "could not collect every test" in refused.stderr
