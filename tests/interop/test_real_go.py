"""`go test -json`, against the `--- PASS` and `--- FAIL` lines that it prints for people."""

import json
import re
from collections import Counter

from real_runs import counts, judge, run, write

CART = """package cart

import ("os"; "syscall"; "testing")

var tries = 0

func TestAdds(t *testing.T) {}
func TestFails(t *testing.T) { t.Fail() }
func TestFlakes(t *testing.T) { if tries++; tries == 2 { t.Fail() } }
func TestSkips(t *testing.T) { t.Skip() }
func TestTable(t *testing.T) {
	t.Run("good", func(t *testing.T) {})
	t.Run("bad", func(t *testing.T) { t.Fail() })
}
func TestStops(t *testing.T) { if os.Getenv("STOP") != "" { syscall.Kill(os.Getpid(), syscall.SIGKILL) } }
func TestComesLast(t *testing.T) {}
"""
TAX = 'package tax\n\nimport "testing"\n\nfunc TestRate(t *testing.T) {}\n'
FILES = {"go.mod": "module shop\n\ngo 1.19\n", "cart/cart_test.go": CART, "tax/tax_test.go": TAX}
OFFLINE = {"GOFLAGS": "-mod=mod", "GOPROXY": "off", "GOTOOLCHAIN": "local", "GO111MODULE": "on"}


def run_go(directory, report, count=1, **variables):
    """Go's own count of each ending. The shell gives 1 for a failed build, where Go's versions differ."""
    command = f"go test -json -vet=off -count={count} ./... > {report} || exit 1"
    run(directory, "sh", "-c", command, code=1, **OFFLINE, **variables)
    events = [json.loads(line) for line in (directory / report).read_text().splitlines() if line.startswith("{")]
    printed = "".join(event.get("Output", "") for event in events)
    own = Counter(re.findall(r"^ *--- (PASS|FAIL|SKIP): ", printed, re.MULTILINE))
    return counts(own["PASS"], own["FAIL"], 0, own["SKIP"])


def test_failures_subtests_and_a_flake(sealbook, tmp_path):
    write(tmp_path, FILES)
    once = run_go(tmp_path, "once.json")
    assert judge(sealbook, "once.json", ["once.json"])["counts"] == once == counts(passed=6, failed=3, skipped=1)

    twice = run_go(tmp_path, "twice.json", count=2)
    worst = judge(sealbook, "once.json", ["twice.json"])
    assert worst["attempts"] == sum(twice.values())
    assert worst["counts"] == counts(once["passed"] - 1, once["failed"] + 1, 0, once["skipped"])
    assert judge(sealbook, "once.json", ["twice.json"], "best")["counts"] == once


def test_a_killed_package_keeps_its_results_and_names_the_rest(sealbook, tmp_path):
    write(tmp_path, FILES)
    run_go(tmp_path, "whole.json")
    own = run_go(tmp_path, "cut.json", STOP="yes")
    verdict = judge(sealbook, "whole.json", ["cut.json"])
    assert verdict["counts"] == own
    assert verdict["missing"] == ["shop/cart::TestComesLast", "shop/cart::TestStops"]


def test_a_package_that_does_not_build_is_shown_and_its_test_is_missing(sealbook, tmp_path):
    write(tmp_path, FILES)
    run_go(tmp_path, "whole.json")
    write(tmp_path, {"tax/tax_test.go": TAX + "var rate int = undefined\n"})
    own = run_go(tmp_path, "broken.json")
    verdict = judge(sealbook, "whole.json", ["broken.json"])
    assert (verdict["counts"], verdict["missing"]) == (own, ["shop/tax::TestRate"])
    assert 'the package "shop/tax" failed' in verdict["warnings"]
