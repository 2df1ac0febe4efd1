"""Real test runners, from the plan to a verified bundle. Needs cargo-nextest."""

import os
import subprocess
import sys

import pytest

PYTHON_TESTS = """
import pytest

def test_passes(): pass
def test_fails(): assert False
@pytest.mark.skip
def test_skips(): pass
@pytest.mark.parametrize("text", ["a::b", "c/d.py", "[é] <&>"])
def test_each(text): pass
class TestOuter:
    class TestInner:
        def test_nested(self): pass
"""
RUST_TESTS = """
#[test] fn passes() {}
#[test] #[ignore] fn is_ignored() {}
mod inner { #[test] fn fails() { panic!() } }
"""


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def output(directory, *command):
    env = {name: value for name, value in os.environ.items() if name != "CARGO_TARGET_DIR"}
    return subprocess.run(command, cwd=directory, env=env, stdout=subprocess.PIPE, text=True, check=False).stdout


def from_plan_to_bundle(sealbook, form, plan, run_shard, withheld):
    sealbook(f"claim commit run tests --assignments - --format {form}", stdin=plan)
    sealbook.save("checkpoint run --signing-key log.key", "before.note")
    sealbook(f"claim import run tests {run_shard(0)}")
    assert sealbook.json("claim check run tests", 3)["missing"] == withheld
    sealbook(f"claim import run tests {run_shard(1)}")
    sealbook("claim close run tests")
    sealbook.save("checkpoint run --signing-key log.key", "after.note")
    sealbook("claim export run tests --output bundle.json --anchor before.note --checkpoint after.note")
    verdict = sealbook.json(f"claim verify bundle.json --anchor before.note --key {sealbook.key}")
    assert (verdict["status"], verdict["anchored"]) == ("PASS", True)
    return verdict["counts"]


def test_pytest(sealbook, tmp_path):
    write(tmp_path, {"a/test_optional.py": "import pytest\npytest.importorskip('absent')\ndef test_it(): pass"})
    write(tmp_path, {"a/b/test_one.py": PYTHON_TESTS, "test_two.py": "def test_late(): pass", "pytest.ini": ""})

    def run_shard(shard):
        output(tmp_path, sys.executable, "-m", "pytest", ["a", "test_two.py"][shard], f"--junitxml={shard}.xml")
        return f"{shard}.xml"

    plan = output(tmp_path, sys.executable, "-m", "pytest", "--collect-only", "-q")
    counts = from_plan_to_bundle(sealbook, "pytest", plan, run_shard, ["test_two::test_late"])
    assert counts == {"passed": 6, "failed": 1, "errored": 0, "skipped": 1}


@pytest.mark.parametrize("listing", [[], ["-T", "human"], ["-T", "json"]])
def test_nextest(sealbook, tmp_path, listing):
    files = {
        "Cargo.toml": '[package]\nname = "demo"\nedition = "2021"\n[workspace]',
        ".config/nextest.toml": '[profile.default.junit]\npath = "junit.xml"',
        "src/lib.rs": RUST_TESTS,
        "tests/outer.rs": "#[test] fn late() {}",
    }
    write(tmp_path, files)

    def run_shard(shard):
        output(tmp_path, "cargo", "nextest", "run", "--no-fail-fast", "-E", ["kind(lib)", "kind(test)"][shard])
        return "target/nextest/default/junit.xml"

    plan = output(tmp_path, "cargo", "nextest", "list", *listing)
    counts = from_plan_to_bundle(sealbook, "nextest", plan, run_shard, ["demo::outer::late"])
    assert counts == {"passed": 2, "failed": 1, "errored": 0, "skipped": 0}
