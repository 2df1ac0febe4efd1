"""Means with their standard errors and 95% intervals, by "Figures" in DOMAINS.md."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

from assignments import Reported, Tally, value_that_counts
from scale import Scale

NORMAL_QUANTILE = NormalDist().inv_cdf(0.975)

Interval = tuple[float, float]


@dataclass
class Figure:
    mean: float
    standard_error: float | None
    interval: Interval | None


@dataclass
class PassAt:
    k: int
    any: Figure  # pass@k
    all: Figure  # pass^k


def plain_sum(values: Iterable[float]) -> float:
    """Not `sum`, which compensates for rounding from Python 3.12 on."""
    total = 0.0
    for value in values:
        total += value
    return total


@cache
def student_quantile(degrees: int) -> float:
    """The 97.5% point of Student's distribution."""
    if degrees > 1_000:  # The exact way is slow here, and Fisher's expansion is good to eight digits.
        z = NORMAL_QUANTILE
        return z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)

    def area(angle: float) -> float:
        """With t = √degrees × tan(angle), the density goes as cos(angle)^(degrees - 1). This integrates it by parts."""
        total = angle if degrees % 2 else math.sin(angle)
        for power in range(2 if degrees % 2 else 3, degrees, 2):
            total = (math.cos(angle) ** (power - 1) * math.sin(angle) + (power - 1) * total) / power
        return total

    low, high, wanted = 0.0, math.pi / 2, 0.95 * area(math.pi / 2)
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if area(middle) < wanted else (low, middle)
    return math.sqrt(degrees) * math.tan(low)


def wilson_interval(share: float, trials: float) -> Interval:
    weight = NORMAL_QUANTILE**2 / trials
    centre = share + weight / 2
    reach = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return max(0.0, (centre - reach) / (1 + weight)), min(1.0, (centre + reach) / (1 + weight))


def figure(values: list[tuple[str, float]], bounds: Interval) -> Figure:
    """Each value comes after the name of its item."""
    by_item = defaultdict(list)
    for item, value in values:
        by_item[item].append(value)
    count, items, (lower, upper) = len(values), len(by_item), bounds
    mean = plain_sum(value for _, value in values) / count
    deviations = [(plain_sum(group) - len(group) * mean) / count for group in by_item.values()]
    variance = plain_sum(deviation * deviation for deviation in deviations)  # `**` would raise on overflow.
    error = math.sqrt(variance * items / (items - 1)) if items > 1 else math.inf
    standard_error = error if math.isfinite(error) else None

    if lower == 0 and upper >= 1 and all(value in (0, 1) for _, value in values):
        trials: float = items
        if mean not in (0, 1) and items > 1:
            trials = min(count, mean * (1 - mean) / variance) if variance else count
        return Figure(mean, standard_error, wilson_interval(mean, trials))
    if standard_error is None:
        return Figure(mean, None, None)
    reach = student_quantile(items - 1) * standard_error
    return Figure(mean, standard_error, (max(lower, mean - reach), min(upper, mean + reach)))


def item_of(id: str, separator: str | None) -> str:
    return id.rsplit(separator, 1)[0] if separator else id


def assignments_figure(tally: Tally, scale: Scale, value_of: Callable[[Reported], float | None]) -> Figure:
    values = []
    for id, attempts in tally.attempts.items():
        value = value_that_counts(tally.claim, scale, [value_of(attempt) for attempt in attempts if attempt.ran])
        values.append((item_of(id, tally.terms.repeat_separator), value))
    return figure(values, scale.bounds)


def score_figure(tally: Tally) -> Figure:
    def value_of(attempt: Reported) -> float | None:
        return attempt.score if tally.claim.score else float(attempt.outcome == "passed")

    return assignments_figure(tally, tally.score_scale, value_of)


def meets_min_score(tally: Tally, score: float) -> bool | None:
    minimum, merit = tally.terms.min_score, tally.score_scale.merit
    return None if minimum is None else merit(minimum) - merit(score) <= 1e-9 * abs(minimum)


def metric_figures(tally: Tally) -> dict[str, Figure]:
    def metric_figure(name: str) -> Figure:
        return assignments_figure(tally, tally.metric_scales[name], lambda attempt: attempt.measures.metrics.get(name))

    return {name: metric_figure(name) for name in sorted(tally.metric_scales)}


def tries_by_item(tally: Tally) -> dict[str, list[bool]]:
    """Whether each try passed. An assignment that never ran counts as one try that did not."""
    tries = defaultdict(list)
    for id, attempts in tally.attempts.items():
        passes = [attempt.outcome == "passed" for attempt in attempts if attempt.ran]
        tries[item_of(id, tally.terms.repeat_separator)].extend(passes or [False])
    return tries


def pass_at(k: int, tries: dict[str, list[bool]]) -> PassAt:
    any_passes, all_pass = [], []
    for item, passes in tries.items():
        count, passed = max(len(passes), k), sum(passes)
        draws = math.comb(count, k)
        any_passes.append((item, 1 - math.comb(count - passed, k) / draws))
        all_pass.append((item, math.comb(passed, k) / draws))
    return PassAt(k, figure(any_passes, (0.0, 1.0)), figure(all_pass, (0.0, 1.0)))


def pass_at_figures(tally: Tally) -> list[PassAt]:
    tries, wanted = tries_by_item(tally), sorted(tally.terms.pass_at)
    counts = {len(passes) for passes in tries.values()}
    if not wanted and len(counts) == 1 and counts != {1}:
        wanted = [1, *counts]
    return [pass_at(k, tries) for k in wanted]
