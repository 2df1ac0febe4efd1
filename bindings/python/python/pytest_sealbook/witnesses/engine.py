"""All that touches Hypothesis's internals, which have no public way to give or take choices."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypedDict

import hypothesis
import hypothesis.core
import pytest
from hypothesis.errors import DeadlineExceeded
from hypothesis.internal.conjecture.data import ConjectureData, Status
from hypothesis.internal.conjecture.engine import ConjectureRunner, ExitReason, RunIsComplete

from .choices import Case, Choice, case_of, choices_of

CLASS = "fails"

# A test that no longer fails may draw more than it did. `True` ends a state machine, and for a choice of the wrong
# type Hypothesis takes the simplest.
FURTHER_CHOICES: list[Choice] = [True, *[b""] * 4096]
# Besides the shrunk one. Each costs a run of pytest whenever the witness is reapplied.
MOST_OTHER_CASES = 4
MOST_CHOICES_IN_ANOTHER_CASE = 2000


class Failure(TypedDict):
    shrunk: Case
    # The first that failed, and some from the way down.
    others: list[Case]


@dataclass
class Search:
    """What a test's first Hypothesis search is given, and what it finds."""

    recorded: list[Case]
    only_recorded: bool = False
    has_begun: bool = False
    # An evaluator's answer for each recorded case.
    readings: list[dict[str, str]] = field(default_factory=list)
    # Those that no recorded case gave.
    new_failures: list[Failure] = field(default_factory=list)


@contextmanager
def watching(search: Search) -> Iterator[None]:
    def runner(test_function: Any, **options: Any) -> ConjectureRunner:
        if search.has_begun:
            return ConjectureRunner(test_function, **options)
        search.has_begun = True
        if search.only_recorded:
            # A slow machine is no violation.
            test = test_function.__self__
            test.settings = hypothesis.settings(test.settings, deadline=None)
        # Recorded cases come on top of the test's own examples.
        settings = options["settings"]
        options["settings"] = hypothesis.settings(settings, max_examples=settings.max_examples + len(search.recorded))
        return _Runner(search, test_function, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hypothesis.core, "ConjectureRunner", runner)
        yield


class _Runner(ConjectureRunner):
    def __init__(self, search: Search, test_function: Any, **options: Any) -> None:
        super().__init__(test_function, **options)
        self.search = search
        # Both are by the place and type of the exception.
        self.failing: dict[object, list[tuple[Choice, ...]]] = {}
        self.known: set[object] = set()

    def reuse_existing_test_cases(self) -> None:
        try:
            for case in self.search.recorded:
                self.cached_test_function([*choices_of(case), *FURTHER_CHOICES])
        finally:
            # Hypothesis ends a search by an exception, which any case may bring about.
            self.known = set(self.interesting_test_cases)
        if self.search.only_recorded:
            self.exit_with(ExitReason.finished)
        super().reuse_existing_test_cases()

    def test_function(self, data: ConjectureData) -> None:
        try:
            super().test_function(data)
        except RunIsComplete:
            self.note_result(data)
            raise
        # A skip passes by, and so gives no reading.
        self.note_result(data)

    def note_result(self, data: ConjectureData) -> None:
        if self.search.only_recorded:
            self.search.readings.append(_reading_of(data))
        elif data.status == Status.INTERESTING and len(data.nodes) <= MOST_CHOICES_IN_ANOTHER_CASE:
            self.failing.setdefault(data.interesting_origin, []).append(data.choices)

    def run(self) -> None:
        super().run()
        for origin, shrunk in self.interesting_test_cases.items():
            if origin not in self.known and not issubclass(origin.exc_type, DeadlineExceeded):
                others = [case_of(choices) for choices in _spread(self.failing.get(origin, []))]
                self.search.new_failures.append({"shrunk": case_of(shrunk.choices), "others": others})


def _spread(failing: list[tuple[Choice, ...]]) -> list[tuple[Choice, ...]]:
    return failing[:: len(failing) // MOST_OTHER_CASES + 1]


def _reading_of(data: ConjectureData) -> dict[str, str]:
    if data.interesting_origin is not None:
        return {"outcome": "violated", "class": CLASS, "coordinate": data.interesting_origin.exc_type.__name__}
    if data.status == Status.VALID:
        return {"outcome": "holds_for_case"}
    return {"outcome": "obstructed", "reason": "the test rejected the case, or drew far more than it holds"}
