"""Tests of the wheel. They run in an environment that has it installed, and no Rust."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import sealbook

COMMAND = Path(sys.executable).with_name("sealbook")


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ledger():
    with sealbook.open("run", create=True) as ledger:
        yield ledger
        assert ledger.ops.verify()


@pytest.fixture
def command():
    """The wheel's own `sealbook`, with `--json`."""

    def run(*arguments, code=0, stdin=""):
        ran = subprocess.run([COMMAND, *arguments, "--json"], input=stdin, capture_output=True, text=True, check=False)
        assert ran.returncode == code, ran.stdout + ran.stderr
        return json.loads(ran.stdout)

    return run
