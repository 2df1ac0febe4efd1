"""Share out a bundle's attempts among its assignments, and give each assignment its outcome and values."""

from collections import Counter
from typing import NamedTuple

from bundle_types import Bundle, Claim, Result
from detail_types import Measures, Step
from details import entries_by_id, terms_of
from scale import Scale, metric_scales, score_scale
from soundness import sound_attempt, sound_label_and_score, sound_measures, sound_settings

OUTCOMES = ["unfinished", "skipped", "passed", "failed", "errored"]
OUTCOMES_UNDER_BEST = ["unfinished", "skipped", "errored", "failed", "passed"]


class Reported(NamedTuple):
    """An attempt, whether it came from a source or as the ending of a step."""

    outcome: str
    score: float | None
    measures: Measures
    fields: dict[str, bytes]
    answers_start: bool

    @property
    def ran(self) -> bool:
        return self.outcome in ("passed", "failed", "errored")


class Tally:
    """Each assignment's attempts that count, in the manifest's order, and the rules that were broken on the way."""

    def __init__(self, bundle: Bundle) -> None:
        self.claim, self.terms = bundle.claim, terms_of(bundle)
        self.score_scale, self.metric_scales = score_scale(self.claim, self.terms), metric_scales(self.terms)
        self.attempts: dict[str, list[Reported]] = {id: [] for id in bundle.manifest.assignments}
        self.unanswered_starts: Counter[str] = Counter()
        self.rules: set[str] = set()

        results, entries = bundle.evidence.results, entries_by_id(bundle)
        if len({result.source.id for result in results}) < len(results):
            self.rules.add("duplicate_evidence")
        for result in results:
            entry = entries.get(result.source.id)
            self.take_source(result, entry.measures if entry else [])
        for step in bundle.details.steps if bundle.details else []:
            self.take_step(step)

    def take_source(self, result: Result, all_measures: list[Measures]) -> None:
        # These two rules are about the source, so they see even the attempts that count for nothing else.
        if len({attempt.index for attempt in result.attempts}) < len(result.attempts):
            self.rules.add("duplicate_evidence")
        if len(result.attempts) < result.source.attempts:
            self.rules.add("withheld_attempts")
        for attempt in result.attempts:
            measures = all_measures[attempt.index] if attempt.index < len(all_measures) else Measures()
            fields = {field.group: field.digest for field in attempt.fields}
            reported = Reported(attempt.outcome, attempt.score, measures, fields, answers_start=False)
            self.admit(attempt.id, reported, sound_attempt(attempt, result.source.attempts))

    def take_step(self, step: Step) -> None:
        if not (ending := step.ending):
            if step.id in self.attempts:
                self.unanswered_starts[step.id] += 1
            else:
                self.rules.add("undeclared_assignment")
            return
        score = ending.score
        if score is None and self.claim.score:
            score = ending.measures.metrics.get(self.claim.score.field)
        reported = Reported(ending.outcome, score, ending.measures, {}, self.unanswered_starts[step.id] > 0)
        sound = sound_label_and_score(ending.label, score) and sound_settings(ending.subject.items())
        self.admit(step.id, reported, sound)

    def admit(self, id: str, attempt: Reported, sound: bool) -> None:
        if not sound or not sound_measures(attempt.measures):
            self.rules.add("malformed")
        elif self.is_worse_than_worst(attempt):
            self.rules.add("worse_than_worst")
        elif self.is_out_of_range(attempt):
            self.rules.add("out_of_range")
        elif id not in self.attempts:
            self.rules.add("undeclared_assignment")
        else:
            self.attempts[id].append(attempt)
            if attempt.answers_start:
                self.unanswered_starts[id] -= 1
            elif self.terms.require_start:
                self.rules.add("not_started")

    def is_worse_than_worst(self, attempt: Reported) -> bool:
        scale, score = self.score_scale, attempt.score
        return self.claim.score is not None and score is not None and scale.merit(score) < scale.merit(scale.worst)

    def is_out_of_range(self, attempt: Reported) -> bool:
        if self.claim.score and attempt.score is not None and not self.score_scale.holds(attempt.score):
            return True
        metrics = attempt.measures.metrics
        return any(name in metrics and not scale.holds(metrics[name]) for name, scale in self.metric_scales.items())


def check_assignment(claim: Claim, attempts: list[Reported], opened: set[bytes]) -> set[str]:
    """The rules that are broken."""
    rules = set()
    finished = sum(attempt.outcome != "unfinished" for attempt in attempts)
    if finished == 0:
        rules.add("missing_assignment")
    if finished > 1 and claim.repeats == "single":
        rules.add("repeated_attempt")
    for fields in (attempt.fields for attempt in attempts if attempt.ran):
        if any(group not in fields for group in claim.required_groups + claim.required_openings):
            rules.add("missing_group")
        if any(group in fields and fields[group] not in opened for group in claim.required_openings):
            rules.add("missing_opening")
    return rules


def outcome_of(claim: Claim, attempts: list[Reported]) -> str:
    order = OUTCOMES_UNDER_BEST if claim.repeats == "best" else OUTCOMES
    return order[max((order.index(attempt.outcome) for attempt in attempts), default=0)]


def value_that_counts(claim: Claim, scale: Scale, values: list[float | None]) -> float:
    """An assignment's value, from those of its attempts that ran."""
    # No admitted value is worse than `worst`, so it can stand for an absent one from the start.
    present = [scale.worst if value is None else value for value in values]
    return (max if claim.repeats == "best" else min)(present, key=scale.merit, default=scale.worst)
