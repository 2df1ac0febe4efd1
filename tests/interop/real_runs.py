"""What the tests of real runs share: starting a runner, and asking Sealbook what it made of the results."""

import json
import os
import signal
import subprocess
import uuid


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def run(directory, *command, code, **variables):
    """Runs a tool to its end, checks its exit code, and returns what it printed."""
    ran = subprocess.run(
        command,
        cwd=directory,
        env={**os.environ, "NO_COLOR": "1", **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
        timeout=170,
        # A job that a shell puts in the background ignores SIGINT, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert ran.returncode == code, ran.stdout + ran.stderr
    return ran


def judge(sealbook, plan, results, repeats="worst", flags=""):
    """The verdict of a new experiment, with the import's warnings as one text under `warnings`."""
    name = uuid.uuid4().hex
    sealbook(f"claim commit run {name} --assignments {plan} --repeats {repeats} {flags}")
    warnings = [
        warning for files in results for warning in sealbook.json(f"claim import run {name} {files}")["warnings"]
    ]
    checked = sealbook.run(f"claim check run {name} --json")
    assert checked.returncode in [0, 3], checked.stderr
    return {**json.loads(checked.stdout), "warnings": "\n".join(warnings)}


def counts(passed=0, failed=0, errored=0, skipped=0):
    return {"passed": passed, "failed": failed, "errored": errored, "skipped": skipped}
