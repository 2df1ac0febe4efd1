"""Hypothesis's failures as witnesses, in real runs of pytest."""

import json
import math
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import toolz

import sealbook
from pytest_sealbook.witnesses.choices import case_of, choices_of

# `partition_all` cuts a sequence into pieces. The planted bug loses the last piece if that is short.
RIGHT = "    if prev[-1] is no_pad:\n"
PLANTED = "    if prev[-1] is no_pad and n > 2:\n        return\n" + RIGHT
ONLY_THE_SHRUNK_CASE = PLANTED.replace("n > 2", "n > 2 and (list(seq), n) != ([0], 3)")

TEST = """
from hypothesis import given, settings, strategies as st
import toolz

@settings(derandomize=True, database=None, max_examples={examples})
@given(st.lists(st.integers()), st.integers(1, 9))
def test_nothing_is_lost(items, size):
    assert list(toolz.concat(toolz.partition_all(size, items))) == items
"""

MACHINE = """
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from stack import Stack

class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack, self.model = Stack(), []
    @rule(item=st.floats() | st.binary() | st.text())
    def push(self, item):
        self.stack.push(item)
        self.model.append(item)
    @invariant()
    def agrees(self):
        assert len(self.stack) == len(self.model)

TestStack = Machine.TestCase
TestStack.settings = settings(derandomize=True, database=None, max_examples=20)
"""
STACK = "class Stack(list):\n    def push(self, item):\n        if len(self) < {room}:\n            self.append(item)\n"


def run_pytest(*options, code):
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", "--sealbook-witnesses=run", *options]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ran.returncode == code, ran.stdout + ran.stderr
    return ran.stdout


def test_a_planted_bug_in_toolz_keeps_the_gate_red_until_it_is_really_fixed(command):
    shutil.copytree(Path(toolz.__file__).parent, "toolz", ignore=shutil.ignore_patterns("tests", "__pycache__"))
    source = Path("toolz/itertoolz.py")
    original = source.read_text()
    assert original.count(RIGHT) == 1
    Path("test_toolz.py").write_text(TEST.format(examples=100))

    source.write_text(original.replace(RIGHT, PLANTED))
    printed = run_pytest("--sealbook-sandbox", code=1)
    assert "The gate fails" in printed
    [witness] = re.findall(r"New witness (\w+)", printed)
    assert command("witness", "show", "run", witness)["counterexample"]["case"] == {"actions": [True, 0, False, 3]}

    source.write_text(original)
    assert "The gate passes" in run_pytest("--sealbook-sandbox", code=0)

    source.write_text(original.replace(RIGHT, PLANTED))
    printed = run_pytest(code=1)
    assert "still falsifies" in printed
    assert "New witness" not in printed

    # With one example, Hypothesis finds nothing by itself.
    Path("test_toolz.py").write_text(TEST.format(examples=1))
    source.write_text(original.replace(RIGHT, ONLY_THE_SHRUNK_CASE))
    printed = run_pytest(code=1)
    assert "1 failed" in printed
    assert "the shrunk case holds, but" in printed


def test_a_state_machine_becomes_a_witness_under_xdist_and_a_deleted_test_needs_a_waiver(command):
    Path("tests").mkdir()
    Path("src").mkdir()
    Path("pytest.ini").write_text("[pytest]\npythonpath = src\naddopts = -n 1\n")
    Path("tests/test_stack.py").write_text(MACHINE)
    Path("src/stack.py").write_text(STACK.format(room=2))
    [witness] = re.findall(r"New witness (\w+)", run_pytest(code=1))
    assert "state.push" in command("witness", "show", "run", witness)["artifacts"][0]["findings"]["stderr"]
    Path("src/stack.py").write_text(STACK.format(room=999))
    run_pytest(code=0)

    Path("tests/test_stack.py").rename("tests/gone.txt")
    Path("tests/test_other.py").write_text("def test_nothing_much(): assert 1 + 1 == 2")
    assert "no successor" in run_pytest(code=1)
    command("witness", "waive", "run", witness, "--reason", "the stack is gone")
    run_pytest(code=0)


@pytest.mark.parametrize(
    ("body", "outcome"),
    [("pass", "holds_for_case"), ("assert x", "violated"), ("assume(False)", "obstructed"), ("pytest.skip()", None)],
)
def test_the_evaluator_says_that_a_case_holds_only_if_the_test_ran_to_its_end(body, outcome):
    # One case is all that this search has, so Hypothesis ends it at once.
    imports = "import pytest\nfrom hypothesis import assume, given, strategies as st\n"
    Path("test_one.py").write_text(f"{imports}@given(st.none())\ndef test(x): {body}")
    command = [sys.executable, "-m", "pytest_sealbook.witnesses", "-p", "no:schemathesis", "test_one.py"]
    ran = subprocess.run(command, input='{"case": {"actions": []}}', capture_output=True, text=True, check=False)
    assert (json.loads(ran.stdout)["outcome"] if ran.returncode == 0 else None) == outcome, ran.stderr


def test_every_kind_of_choice_comes_back_from_a_ledger_as_it_was(ledger):
    odd_nan = struct.unpack(">d", bytes.fromhex("fff8000000000123"))[0]
    choices = [True, 1, -(2**200), 1.0, -0.0, math.inf, odd_nan, "", "é\0", "\ud800", b"\xff"]
    Path("p.toml").write_text("name = 'p'\nclasses = ['c']\ncommand = ['false']")
    ledger.ops.witness_property(spec=sealbook.read_spec("p.toml"))
    found = ledger.ops.using(sandbox=True).witness_submit(instance="p", case=case_of(choices))
    assert found.sandboxed
    [proposal] = ledger.ops.witness_list().to_dict()["open_proposals"]

    def exact(choice):
        return type(choice), struct.pack(">d", choice) if isinstance(choice, float) else choice

    assert list(map(exact, choices_of(proposal["case"]))) == list(map(exact, choices))
