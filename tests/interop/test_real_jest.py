"""Jest with jest-junit, against the totals of `jest --json`. Needs both, on PATH and NODE_PATH."""

import json

from real_runs import counts, judge, run, write

CART = """
jest.retryTimes(1);
let tries = 0;
test("adds", () => {});
test("fails", () => { throw new Error("always"); });
test("flakes", () => { expect(++tries).toBe(2); });
test.skip("skips", () => {});
"""
STOPS = 'test("stops", () => { if (process.env.STOP) process.kill(process.pid, "SIGKILL"); });'
# A test that takes no time looks like a `todo`, so this one lasts until the clock has moved on.
TAKES_TIME = 'test("takes time", () => { for (const start = Date.now(); Date.now() < start + 3; ); });'


def run_jest(directory, report, *arguments, code, **variables):
    """Jest's own totals."""
    write(directory, {"package.json": json.dumps({"jest": {"transform": {}, "cacheDirectory": "cache"}})})
    variables = {"JEST_JUNIT_OUTPUT_FILE": report, "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true", **variables}
    flags = ["--no-watchman", "--reporters=jest-junit", "--json", "--outputFile=own.json"]
    run(directory, "jest", *flags, *arguments, code=code, **variables)
    return json.loads((directory / "own.json").read_text())


def as_counts(own):
    return counts(own["numPassedTests"], own["numFailedTests"], 0, own["numPendingTests"] + own["numTodoTests"])


def test_a_failure_a_flake_and_a_killed_worker(sealbook, tmp_path):
    write(tmp_path, {"cart.test.js": CART, "stops.test.js": STOPS})
    own = run_jest(tmp_path, "whole.xml", code=1)
    whole = judge(sealbook, "whole.xml", ["whole.xml"])
    assert whole["counts"] == as_counts(own) == counts(passed=3, failed=1, skipped=1)
    # jest-junit writes only the last try, so the flake cannot be seen.
    tries = {test["title"]: test["invocations"] for file in own["testResults"] for test in file["assertionResults"]}
    assert (tries["flakes"], whole["repeated"]) == (2, 0)

    # A memory limit makes Jest use workers, however few the tests are.
    own = run_jest(tmp_path, "cut.xml", "--maxWorkers=2", "--workerIdleMemoryLimit=1GB", code=1, STOP="yes")
    cut = judge(sealbook, "whole.xml", ["cut.xml"])
    assert own["numRuntimeErrorTestSuites"] == 1
    assert cut["counts"] == as_counts(own)
    assert [name.split()[-1] for name in cut["missing"]] == ["stops"]
    assert "stops.test.js" in cut["warnings"]


def test_a_todo_is_skipped(sealbook, tmp_path):
    write(tmp_path, {"todo.test.js": TAKES_TIME + 'test.todo("later");'})
    own = run_jest(tmp_path, "junit.xml", code=0)
    verdict = judge(sealbook, "junit.xml", ["junit.xml"])
    assert verdict["counts"] == as_counts(own) == counts(passed=1, skipped=1)
    assert verdict["labels"] == {"todo": own["numTodoTests"]}


def test_a_todo_that_cannot_be_told_from_a_pass_leaves_both_missing(sealbook, tmp_path):
    # A quick test only sometimes takes 0 ms, so this reporter makes it certain.
    instant = "module.exports = class { onTestResult(_, file) { file.testResults.forEach(t => t.duration = 0); } };"
    write(tmp_path, {"todo.test.js": 'test("adds", () => {}); test.todo("later");', "instant.js": instant})
    own = run_jest(tmp_path, "junit.xml", "--reporters=./instant.js", code=0)
    verdict = judge(sealbook, "junit.xml", ["junit.xml"])
    assert as_counts(own) == counts(passed=1, skipped=1)
    assert (verdict["counts"], len(verdict["missing"])) == (counts(), 2)


def test_two_files_with_one_test_name_need_the_file_attribute(sealbook, tmp_path):
    write(tmp_path, {"a.test.js": 'test("adds", () => {});', "b.test.js": 'test("adds", () => { throw 1; });'})
    run_jest(tmp_path, "bare.xml", code=1)
    assert "JEST_JUNIT_ADD_FILE_ATTRIBUTE" in sealbook.run("claim commit run bare --assignments bare.xml", 2).stderr

    own = run_jest(tmp_path, "junit.xml", code=1, JEST_JUNIT_ADD_FILE_ATTRIBUTE="true")
    verdict = judge(sealbook, "junit.xml", ["junit.xml"], "best")
    assert verdict["counts"] == as_counts(own) == counts(passed=1, failed=1)
