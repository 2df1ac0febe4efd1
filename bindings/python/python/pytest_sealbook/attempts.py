"""From the reports of a test's phases to one attempt."""

import pytest

_GRAVITY = ["unfinished", "passed", "skipped", "failed", "errored"]


class Attempt:
    """One try of a test. The gravest of its phases and subtests gives the outcome."""

    __slots__ = ("duration", "label", "outcome")

    def __init__(self) -> None:
        self.outcome = "unfinished"
        self.label: str | None = None
        self.duration = 0.0

    def add(self, report: pytest.TestReport) -> None:
        is_subtest = hasattr(report, "context")
        if not is_subtest:
            self.duration += max(report.duration, 0.0)
        if report.outcome not in ("passed", "skipped"):
            is_rerun = report.outcome != "failed"
            self.raise_to("failed" if report.when == "call" else "errored", "rerun" if is_rerun else None)
        elif not is_subtest and (report.when == "call" or report.outcome == "skipped"):
            expected = "xpassed" if report.outcome == "passed" else "xfailed"
            self.raise_to(report.outcome, expected if hasattr(report, "wasxfail") else None)

    def raise_to(self, outcome: str, label: str | None) -> None:
        if _GRAVITY.index(outcome) > _GRAVITY.index(self.outcome):
            self.outcome, self.label = outcome, label


def is_last_of_its_attempt(report: pytest.TestReport) -> bool:
    """No teardown is reported after a worker's crash, nor always after a try that will be run again."""
    is_rerun = str(report.outcome) == "rerun" and not hasattr(report, "context")
    return is_rerun or report.when not in ("setup", "call")
