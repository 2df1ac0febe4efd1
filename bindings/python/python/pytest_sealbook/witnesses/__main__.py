"""The evaluator that a ledger runs: pytest, on one test and one case. Its arguments are pytest's."""

import json
import os
import sys
from collections.abc import Generator

import pytest

from .choices import Case


class OneCase:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.readings: list[dict[str, str]] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        # Hypothesis is a plugin too, and pytest warns if one is imported before it has started.
        from .engine import Search, watching

        with watching(Search([self.case], only_recorded=True, readings=self.readings)):
            return (yield)


def main() -> None:
    plugin = OneCase(json.load(sys.stdin)["case"])
    # Only the answer goes to standard output. The ledger keeps the end of the rest.
    answer = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    options = ["--quiet", "--no-header", "--tb=short", "-rN", "--rootdir=.", "-o", "addopts=", "-p", "no:cacheprovider"]
    # A rerun would not be given the case, and that plugin opens a socket, which the sandbox refuses.
    options += ["-p", "no:rerunfailures"]
    status = pytest.main([*options, *sys.argv[1:]], plugins=[plugin])
    if not plugin.readings:
        sys.exit(f"pytest ended with {status!r} before the test was given its case")
    with answer:
        json.dump(plugin.readings[0], answer)


if __name__ == "__main__":
    main()
