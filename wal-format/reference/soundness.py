"""Whether a value is well formed: the limits that its type does not express."""

from collections.abc import Collection
from itertools import pairwise

from bundle_types import Attempt, Claim, Manifest
from detail_types import Measures, Notes, Terms
from scale import score_scale


def fits(text: str, limit: int = 1_024) -> bool:
    return 1 <= len(text.encode()) <= limit


def usable(number: float) -> bool:
    return abs(number) <= 1e300


def ascending(items: list[str]) -> bool:
    return all(a < b for a, b in pairwise(items))


def sound_manifest(manifest: Manifest) -> bool:
    ids = manifest.assignments
    sized = fits(manifest.experiment) and 1 <= len(ids) <= 10_000_000 and all(fits(id, 16_384) for id in ids)
    return sized and ascending(ids)


def sound_claim(claim: Claim) -> bool:
    groups = {*claim.required_groups, *claim.required_openings}
    return (
        ascending(claim.required_groups)
        and ascending(claim.required_openings)
        and len(groups) <= 64
        and all(map(fits, groups))
        and len(claim.protocol_version.encode()) <= 1_024
        and (claim.score is None or (fits(claim.score.field) and usable(claim.score.worst)))
    )


def sound_label_and_score(label: str | None, score: float | None) -> bool:
    return (label is None or fits(label, 64)) and (score is None or usable(score))


def sound_attempt(attempt: Attempt, declared: int) -> bool:
    return (
        attempt.index < declared
        and sound_label_and_score(attempt.label, attempt.score)
        and len(attempt.fields) <= 64
        and ascending([field.group for field in attempt.fields])
    )


def sound_settings(settings: Collection[tuple[str, str]], limit: int = 256) -> bool:
    return len(settings) <= limit and all(fits(key) and len(value.encode()) <= 4_096 for key, value in settings)


def sound_measures(measures: Measures) -> bool:
    return (
        (measures.duration is None or (usable(measures.duration) and measures.duration >= 0))
        and len(measures.metrics) <= 1_024
        and all(fits(name) and usable(value) for name, value in measures.metrics.items())
    )


def sound_notes(notes: Notes) -> bool:
    return sound_settings(notes.subject) and len(notes.warnings) <= 64 and all(map(fits, notes.warnings))


def sound_best(best: float, claim: Claim) -> bool:
    if not claim.score or not usable(best):
        return False
    return best > claim.score.worst if claim.score.direction == "higher" else best < claim.score.worst


def sound_terms(terms: Terms, claim: Claim) -> bool:
    names = [terms.series, terms.repeat_separator, *terms.by, *terms.metrics]
    return (
        sound_settings(terms.subject.items(), 64)
        and sound_settings(terms.planned_from.items(), 64)
        and len(terms.by) <= 64
        and len(terms.metrics) <= 64
        and all(name is None or fits(name) for name in names)
        and all(usable(ends.worst) and usable(ends.best) and ends.worst != ends.best for ends in terms.metrics.values())
        and len(terms.pass_at) <= 16
        and all(1 <= k <= 1_000_000 for k in terms.pass_at)
        and (terms.best is None or sound_best(terms.best, claim))
        and (terms.min_score is None or (usable(terms.min_score) and score_scale(claim, terms).holds(terms.min_score)))
        and not (terms.require_start and (claim.required_groups or claim.required_openings))
    )
