"""Node's own runner, with its JUnit and TAP reporters, against the totals that end each report."""

import re

import pytest
from real_runs import counts, judge, run, write

IMPORTS = 'import { before, describe, test } from "node:test";\n'
CART = """
test("adds", () => {});
test("fails", () => { throw new Error("always"); });
test("flakes", () => { if (process.env.FLAKE) throw new Error("this time"); });
test("skips", { skip: true }, () => {});
test("is planned", { todo: true }, () => {});
test("is begun", { todo: true }, () => { throw new Error("not yet"); });
describe("cart", () => {
  describe("empty", () => { test("has a total", () => {}); });
  describe("full", () => { test("has a total", () => { throw new Error("wrong"); }); });
});
"""
STOPS = 'test("stops", () => { if (process.env.STOP) process.kill(process.pid, "SIGKILL"); });'

pytestmark = pytest.mark.parametrize("reporter", ["junit", "tap"])


def run_node(directory, reporter, report, **variables):
    """Node's own totals, with `cancelled` as errored and `todo` as skipped."""
    write(directory, {"cart.test.mjs": IMPORTS + CART, "stops.test.mjs": IMPORTS + STOPS})
    printed = run(directory, "node", "--test", f"--test-reporter={reporter}", code=1, **variables).stdout
    write(directory, {report: printed})
    own = {word: int(count) for word, count in re.findall(r"^(?:#|\s*<!--) (\w+) (\d+)", printed, re.MULTILINE)}
    return counts(own["pass"], own["fail"], own["cancelled"], own["skipped"] + own["todo"])


def test_todos_nested_namesakes_and_a_flake_over_two_runs(sealbook, tmp_path, reporter):
    good = run_node(tmp_path, reporter, "good")
    flaked = run_node(tmp_path, reporter, "flaked", FLAKE="yes")
    assert (good, flaked) == (counts(passed=4, failed=2, skipped=3), counts(passed=3, failed=3, skipped=3))

    alone = judge(sealbook, "good", ["good"], "single")
    assert (alone["counts"], alone["labels"], alone["warnings"]) == (good, {"todo": 2}, "")
    assert judge(sealbook, "good", ["flaked good"], "worst")["counts"] == flaked
    assert judge(sealbook, "good", ["flaked good"], "best")["counts"] == good


def test_a_cancelled_test_has_failed(sealbook, tmp_path, reporter):
    hooked = 'describe("hooked", () => { before(() => { throw new Error("hook"); }); test("waits", () => {}); });'
    write(tmp_path, {"hooked.test.mjs": IMPORTS + hooked})
    own = run_node(tmp_path, reporter, "report")
    assert own["errored"] == 1
    verdict = judge(sealbook, "report", ["report"])
    assert verdict["counts"] == counts(own["passed"], own["failed"] + own["errored"], 0, own["skipped"])


def test_a_killed_file_is_shown_beside_the_counts_and_its_test_is_missing(sealbook, tmp_path, reporter):
    run_node(tmp_path, reporter, "whole")
    own = run_node(tmp_path, reporter, "cut", STOP="yes")
    verdict = judge(sealbook, "whole", ["cut"])
    # Node counts the file as a failed test.
    assert verdict["counts"] == {**own, "failed": own["failed"] - 1}
    assert [name.removeprefix("test::") for name in verdict["missing"]] == ["stops"]
    assert "stops.test.mjs" in verdict["warnings"]
