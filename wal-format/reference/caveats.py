"""The caveats that a bundle's contents give, by "Caveats" in DOMAINS.md. `verify_bundle` adds those on its proofs."""

import re

from assignments import Tally
from bundle_types import Bundle
from details import named_settings, notes_of_sources
from figures import tries_by_item

# Python takes U+001C to U+001F for white space, and Unicode does not.
EMPTY_TEXT = re.compile(r"[^\S\x1c-\x1f]*+(\[\]|\{\})?[^\S\x1c-\x1f]*")


def has_unfinished_attempts(tally: Tally) -> bool:
    for attempts in tally.attempts.values():
        abandoned = any(attempt.outcome == "skipped" and attempt.answers_start for attempt in attempts)
        if abandoned and any(attempt.ran for attempt in attempts):
            return True
        if any(attempt.outcome == "unfinished" for attempt in attempts):
            return True
    return tally.unanswered_starts.total() > 0


def has_score_without_range(tally: Tally) -> bool:
    if not tally.claim.score or tally.terms.best is not None:
        return False
    ran = [attempt for attempts in tally.attempts.values() for attempt in attempts if attempt.ran]
    scores = [attempt.score for attempt in ran if attempt.score is not None]
    return any(score > 1 if tally.claim.score.direction == "higher" else score < 0 for score in scores)


def has_uneven_attempts(tally: Tally) -> bool:
    counts = {len(passes) for passes in tries_by_item(tally).values()}
    return bool(tally.terms.pass_at) and (len(counts) > 1 or min(counts) < max(tally.terms.pass_at))


def caveats_of_evidence(bundle: Bundle, tally: Tally) -> set[str]:
    terms, formats = tally.terms, [result.source.format for result in bundle.evidence.results]
    caveats = {
        "unfinished_attempts": has_unfinished_attempts(tally),
        "score_without_range": has_score_without_range(tally),
        "uneven_attempts": has_uneven_attempts(tally),
        "uncommitted_subject": any(
            key not in terms.subject and terms.planned_from.get(key) != value for key, value in named_settings(bundle)
        ),
        "import_warning": any(notes.warnings for notes in notes_of_sources(bundle)),
        "failed_outside_plan": any("; failed outside the plan: " in format for format in formats),
        "empty_opening": any(EMPTY_TEXT.fullmatch(opening.text) for opening in bundle.openings),
    }
    return {code for code, applies in caveats.items() if applies}


def caveats_of_circumstances(bundle: Bundle) -> set[str]:
    if not bundle.details:
        return {"no_terms", "other_runs"} if bundle.related else {"no_terms"}
    circumstances = bundle.details.seal.circumstances
    signatures_expected = circumstances.has_keys or bool(bundle.details.terms.by)
    caveats = {
        "unsigned_evidence": signatures_expected and not all(writer.signed for writer in circumstances.written_by),
        "rival_plans": circumstances.planned_together > 0,
        "other_runs": circumstances.same_subject > 0,
        "new_history": circumstances.new_histories > 0,
    }
    return {code for code, applies in caveats.items() if applies}
