"""Give a claim bundle's verdict, by the `claims` section of DOMAINS.md. It shares no code with Sealbook.

Prints one JSON object. Exits 0 for PASS, 1 for INVALID and 3 if the bundle is inconclusive.
Exits 2, with only a message on standard error, if FILE is no bundle or an option cannot be read.
"""

import json
import sys
from argparse import ArgumentParser
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bundle_types import Attempt, Bundle, Claim, Manifest, NoBundle, Proofs, Result, encode, load
from proofs import (
    COSIGNER,
    SIGNER,
    Checkpoint,
    Consistency,
    Inclusion,
    Key,
    check_consistency,
    check_signatures,
    parse_checkpoint,
    parse_consistency,
    parse_inclusion,
    parse_key,
    proven_payload,
)
from read_ledger import Fault, keyed, require

CLAIM_COMMITTED, CLAIM_CLOSED = 64, 70
EXIT_CODES = {"PASS": 0, "INVALID": 1, "INCONCLUSIVE_COVERAGE": 3, "INCONCLUSIVE_SUFFICIENCY": 3}
COVERAGE = {"missing_assignment", "withheld_attempts"}
SUFFICIENCY = {"missing_group", "missing_opening", "missing_proof"}
OUTCOMES = ["unfinished", "skipped", "passed", "failed", "errored"]
OUTCOMES_UNDER_BEST = ["unfinished", "skipped", "errored", "failed", "passed"]
RAN = {"passed", "failed", "errored"}


class Trust(NamedTuple):
    """What the verifier is given besides the bundle."""

    keys: list[Key]
    anchor: Checkpoint | None
    checkpoint: Checkpoint | None


class Links(NamedTuple):
    """The bundle's proofs, parsed."""

    commit: Inclusion | None
    close: Inclusion | None
    consistency: Consistency | None


class Verdict(NamedTuple):
    status: str
    rules: list[str]
    missing: list[str]
    counts: dict[str, int]
    score: float | None
    anchored: bool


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


def sound_attempt(attempt: Attempt, declared: int) -> bool:
    return (
        attempt.index < declared
        and (attempt.label is None or fits(attempt.label, 64))
        and (attempt.score is None or usable(attempt.score))
        and len(attempt.fields) <= 64
        and ascending([field.group for field in attempt.fields])
    )


def merit(claim: Claim, value: float) -> float:
    """A key by which better values sort later."""
    return -value if claim.score and claim.score.direction == "lower" else value


def admit(bundle: Bundle, rules: set[str]) -> dict[str, list[Attempt]]:
    """Each assignment's attempts that count, in the manifest's order."""
    claim, results = bundle.claim, bundle.evidence.results
    admitted: dict[str, list[Attempt]] = {id: [] for id in bundle.manifest.assignments}
    if len({result.source.id for result in results}) < len(results):
        rules.add("duplicate_evidence")
    for result in results:
        # These two rules are about the source, so they see even the attempts that count for nothing else.
        indexes = {attempt.index for attempt in result.attempts}
        if len(indexes) < len(result.attempts):
            rules.add("duplicate_evidence")
        if len(result.attempts) < result.source.attempts:
            rules.add("withheld_attempts")
        for attempt in result.attempts:
            score = attempt.score
            if not sound_attempt(attempt, result.source.attempts):
                rules.add("malformed")
            elif claim.score and score is not None and merit(claim, score) < merit(claim, claim.score.worst):
                rules.add("worse_than_worst")
            elif attempt.id not in admitted:
                rules.add("undeclared_assignment")
            else:
                admitted[attempt.id].append(attempt)
    return admitted


def check_assignment(claim: Claim, attempts: list[Attempt], opened: set[bytes], rules: set[str]) -> None:
    finished = sum(attempt.outcome != "unfinished" for attempt in attempts)
    if finished == 0:
        rules.add("missing_assignment")
    if finished > 1 and claim.repeats == "single":
        rules.add("repeated_attempt")
    for attempt in attempts:
        if attempt.outcome in RAN:
            fields = {field.group: field.digest for field in attempt.fields}
            if any(group not in fields for group in claim.required_groups + claim.required_openings):
                rules.add("missing_group")
            if any(group in fields and fields[group] not in opened for group in claim.required_openings):
                rules.add("missing_opening")


def outcome_of(claim: Claim, attempts: list[Attempt]) -> str:
    order = OUTCOMES_UNDER_BEST if claim.repeats == "best" else OUTCOMES
    return order[max((order.index(attempt.outcome) for attempt in attempts), default=0)]


def value_of(claim: Claim, attempts: list[Attempt]) -> float:
    worst = claim.score.worst if claim.score else 0.0
    values = [a.score if claim.score else float(a.outcome == "passed") for a in attempts if a.outcome in RAN]
    # No admitted score is worse than `worst`, so it can stand for an absent one from the start.
    present = [worst if value is None else value for value in values]
    return (max if claim.repeats == "best" else min)(present, key=lambda value: merit(claim, value), default=worst)


def evidence_digest(results: list[Result]) -> bytes:
    pairs = []
    for result in sorted(results, key=lambda result: result.source.id):
        attempts = sorted(result.attempts, key=lambda attempt: attempt.index)
        pairs.append((result.source, keyed(b"sealbook attempts", b"".join(map(encode, attempts)))))
    return keyed(b"sealbook evidence", encode(pairs))


def parse_links(proofs: Proofs) -> Links:
    commit, close = (None if text is None else parse_inclusion(text) for text in (proofs.commit, proofs.close))
    return Links(commit, close, None if proofs.consistency is None else parse_consistency(proofs.consistency))


def check_links(bundle: Bundle, links: Links, manifest_digest: bytes, trust: Trust) -> None:
    """Raises `Fault` for a `checkpoint_mismatch`."""
    (commit, close, consistency), receipt = links, bundle.receipt
    # Each value has one encoding, so payloads are compared as bytes.
    if commit:
        plan = encode((bundle.manifest.experiment, manifest_digest, bundle.claim))
        require(proven_payload(commit, CLAIM_COMMITTED) == plan, "another plan was committed")
        require(not receipt or receipt.committed_at == commit.sequence, "it was committed elsewhere")
    if close:
        closed = proven_payload(close, CLAIM_CLOSED)
        require(receipt is not None and closed == encode(receipt), "another receipt was written")
        require(not receipt or (receipt.first_evidence or receipt.committed_at) < close.sequence, "it closed too soon")
    if commit and close and consistency:
        check_consistency(consistency, commit.checkpoint.tree, close.checkpoint.tree)
    for proof, supplied in (commit, trust.anchor), (close, trust.checkpoint):
        own = proof.checkpoint if proof else None
        if supplied:
            require(own is not None and own.tree == supplied.tree, "the supplied checkpoint is not the bundle's")
        if own and trust.keys:
            check_signatures(supplied or own, trust.keys)


def status_of(rules: set[str]) -> str:
    if rules - COVERAGE - SUFFICIENCY:
        return "INVALID"
    return "INCONCLUSIVE_COVERAGE" if rules & COVERAGE else "INCONCLUSIVE_SUFFICIENCY" if rules else "PASS"


def judge(text: bytes, trust: Trust) -> Verdict:
    try:
        bundle = load(text)
        require(sound_manifest(bundle.manifest), "the manifest breaks its rules")
        links = parse_links(bundle.proofs)
    except Fault:
        return Verdict("INVALID", ["malformed"], [], dict.fromkeys(OUTCOMES[1:], 0), None, False)
    claim, receipt, results = bundle.claim, bundle.receipt, bundle.evidence.results
    rules = set() if sound_claim(claim) else {"malformed"}
    manifest_digest = keyed(b"sealbook manifest", encode(bundle.manifest))
    if bundle.evidence.manifest_digest != manifest_digest:
        rules.add("manifest_mismatch")

    opened = {keyed(b"sealbook field", opening.salt + opening.text.encode()) for opening in bundle.openings}
    if opened - {field.digest for result in results for attempt in result.attempts for field in attempt.fields}:
        rules.add("false_opening")
    missing, counts, total = [], dict.fromkeys(OUTCOMES[1:], 0), 0.0
    for id, attempts in admit(bundle, rules).items():
        check_assignment(claim, attempts, opened, rules)
        if (outcome := outcome_of(claim, attempts)) == "unfinished":
            missing.append(id)
        else:
            counts[outcome] += 1
        total += value_of(claim, attempts)  # Not `sum`, which compensates for rounding from Python 3.12 on.

    if receipt:
        cited = (receipt.experiment, receipt.manifest_digest, receipt.claim, receipt.evidence_digest)
        if encode(cited) != encode((bundle.manifest.experiment, manifest_digest, claim, evidence_digest(results))):
            rules.add("receipt_mismatch")
        first = receipt.first_evidence
        if receipt.status == "INVALID" or (bool(results) if first is None else first <= receipt.committed_at):
            rules.add("receipt_mismatch")
    try:
        check_links(bundle, links, manifest_digest, trust)
    except Fault:
        rules.add("checkpoint_mismatch")
    if trust.keys and not links.close:
        rules.add("missing_proof")
    if trust.anchor and not trust.keys and not trust.checkpoint:
        rules.add("missing_proof")

    status, anchored = status_of(rules), False
    if trust.keys and status != "INVALID" and links.commit and links.close and links.consistency and receipt:
        anchored = receipt.first_evidence is None or receipt.first_evidence >= links.commit.checkpoint.tree.size
    return Verdict(status, sorted(rules), missing, counts, total / len(bundle.manifest.assignments), anchored)


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--key", action="append", default=[], metavar="VKEY", help="one of these must have signed")
    parser.add_argument("--cosigner", action="append", default=[], metavar="VKEY", help="each of these must have")
    parser.add_argument("--anchor", type=Path, metavar="FILE", help="your own copy of the checkpoint in `commit`")
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="your own copy of that in `close`")
    given = parser.parse_args(arguments)
    if given.cosigner and not given.key:
        parser.error("--cosigner needs --key")
    try:
        keys = [parse_key(key, SIGNER) for key in given.key] + [parse_key(key, COSIGNER) for key in given.cosigner]
        notes = [path and parse_checkpoint(path.read_bytes().decode()) for path in (given.anchor, given.checkpoint)]
        verdict = judge(given.file.read_bytes(), Trust(keys, *notes))
    except NoBundle as cause:
        print(f"{given.file} is no bundle: {cause}", file=sys.stderr)
        return 2
    except (Fault, OSError, UnicodeError) as error:
        print(f"cannot read the input: {error}", file=sys.stderr)
        return 2
    print(json.dumps(verdict._asdict()))
    return EXIT_CODES[verdict.status]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
