"""The experiment of one run: its name, its subject and its plan."""

import os
import subprocess
import time

import pytest

import sealbook
from sealbook import _native

from .collection import Collected


class Plan:
    def __init__(self, config: pytest.Config) -> None:
        self.options = options = config.option
        if options.sealbook_missing and options.sealbook_experiment is None:
            raise pytest.UsageError("--sealbook-missing needs the name of the run, as --sealbook-experiment NAME")
        self.name: str = options.sealbook_experiment or _new_name()
        self.revision = _revision_at(config.rootpath)
        self.given_subject = dict(map(_as_setting, options.sealbook_subject))
        path = options.sealbook if "://" in options.sealbook else config.invocation_params.dir / options.sealbook
        key = options.sealbook_signing_key
        self.ledger = sealbook.open(path, create=True, authority=options.sealbook_as, signing_key=key)

    def ids_with_results(self) -> set[str]:
        if self.name not in self.ledger.claims:
            return set()
        return {item.id for item in self.ledger.claims[self.name].items("passed", "failed", "skipped", reveal=True)}

    def commit(self, collected: Collected) -> tuple[_native.Recorder, set[str]]:
        """Commits the plan, or joins the one that is there. Gives its recorder and its ids."""
        subject, planned = self.revision | self.given_subject, set(collected["planned"])
        series, repeats = self.options.sealbook_series, self.options.sealbook_repeats
        try:
            self.ledger.claims.commit(self.name, planned, subject=subject, series=series, repeats=repeats)
        except sealbook.Refused as refusal:
            if refusal.code != "experiment_committed":
                raise
            subject, planned = self.join(collected["selected"])
        return _native.Recorder(self.ledger._connection.handle, self.name, subject), planned

    def join(self, selected: list[str]) -> tuple[dict[str, str], set[str]]:
        """The ledger would refuse the results later. This says so before any test runs."""
        experiment = self.ledger.claims[self.name]
        committed, planned = experiment.check().subject, {item.id for item in experiment.items(reveal=True)}
        subject = (self.revision if "revision" in committed else {}) | self.given_subject
        advice = "choose a new --sealbook-experiment"
        for key, value in subject.items():
            if committed.get(key, value) != value:
                message = f"{self.name!r} is of {key}={committed[key]}, and this run is of {key}={value}; {advice}"
                raise sealbook.Refused(message, "other_subject")
        if unplanned := sorted(set(selected) - planned):
            lack = f"the plan of {self.name!r} lacks {len(unplanned)} of these tests, such as {unplanned[0]!r}"
            whole = "commit the whole suite first with --collect-only"
            raise sealbook.Refused(f"{lack}; {advice}, or {whole}", "undeclared_assignment")
        return subject, planned


def _new_name() -> str:
    return time.strftime("pytest-%Y%m%d-%H%M%S-", time.gmtime()) + os.urandom(2).hex()


def _as_setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise pytest.UsageError(f"--sealbook-subject takes KEY=VALUE, and not {text!r}")
    return key, value


def _revision_at(directory: os.PathLike[str]) -> dict[str, str]:
    """Nothing, outside a repository or with no git."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=64", "--exclude=*"]
    try:
        described = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return {}
    revision, is_dirty, _ = described.strip().partition("-dirty")
    return {"revision": revision} | ({"uncommitted_changes": "yes"} if is_dirty else {})
