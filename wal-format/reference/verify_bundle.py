"""Give a claim bundle's verdict, by `claims` and `claims/2` in DOMAINS.md. It shares no code with Sealbook.

Prints one JSON object. Exits 0 for PASS, 1 for INVALID and 3 if the bundle is inconclusive.
The code follows the status alone: read `meets_min_score` and `caveats` for the rest.
Exits 2, with only a message on standard error, if FILE is no bundle or an option cannot be read.
"""

import json
import math
import sys
from argparse import ArgumentParser
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from assignments import OUTCOMES, Tally, check_assignment, outcome_of
from bundle_types import Bundle, NoBundle, Proofs, Result, load
from caveats import caveats_of_circumstances, caveats_of_evidence
from codec import encode
from details import check_details, terms_of
from figures import Figure, Interval, PassAt, meets_min_score, metric_figures, pass_at_figures, score_figure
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
from soundness import sound_claim, sound_manifest, sound_terms

CLAIM_COMMITTED, CLAIM_CLOSED, CLAIM_TERMS, CLAIM_SEALED = 64, 70, 71, 77
EXIT_CODES = {"PASS": 0, "INVALID": 1, "INCONCLUSIVE_COVERAGE": 3, "INCONCLUSIVE_SUFFICIENCY": 3}
COVERAGE = {"missing_assignment", "withheld_attempts"}
SUFFICIENCY = {"missing_group", "missing_opening", "missing_proof"}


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


@dataclass
class Verdict:
    """The defaults are for a bundle so malformed that nothing else is judged."""

    status: str
    rules: list[str]
    missing: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(OUTCOMES[1:], 0))
    score: float | None = None
    standard_error: float | None = None
    interval: Interval | None = None
    meets_min_score: bool | None = None
    metrics: dict[str, Figure] = field(default_factory=dict)
    pass_at: list[PassAt] = field(default_factory=list)
    anchored: bool = False
    caveats: list[str] = field(default_factory=list)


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
    terms, seal = (encode(bundle.details.terms), encode(bundle.details.seal)) if bundle.details else (None, None)
    # Each value has one encoding, so payloads are compared as bytes.
    if commit:
        plan = encode((bundle.manifest.experiment, manifest_digest, bundle.claim))
        require(proven_payload(commit, CLAIM_COMMITTED) == plan, "another plan was committed")
        require(proven_payload(commit, CLAIM_TERMS) == terms, "other terms were committed")
        require(not receipt or receipt.committed_at == commit.sequence, "it was committed elsewhere")
    if close:
        closed = proven_payload(close, CLAIM_CLOSED)
        require(receipt is not None and closed == encode(receipt), "another receipt was written")
        require(proven_payload(close, CLAIM_SEALED) == seal, "another seal was written")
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


def receipt_matches(bundle: Bundle, manifest_digest: bytes) -> bool:
    receipt, results = bundle.receipt, bundle.evidence.results
    if not receipt:
        return True
    cited = (receipt.experiment, receipt.manifest_digest, receipt.claim, receipt.evidence_digest)
    actual = (bundle.manifest.experiment, manifest_digest, bundle.claim, evidence_digest(results))
    if encode(cited) != encode(actual) or receipt.status == "INVALID":
        return False
    if receipt.first_evidence is None:
        return not results and not (bundle.details and bundle.details.steps)
    return receipt.first_evidence > receipt.committed_at


def broken_rules(bundle: Bundle, tally: Tally, links: Links, trust: Trust) -> set[str]:
    rules = tally.rules | check_details(bundle)
    if not sound_claim(bundle.claim):
        rules.add("malformed")
    manifest_digest = keyed(b"sealbook manifest", encode(bundle.manifest))
    if bundle.evidence.manifest_digest != manifest_digest:
        rules.add("manifest_mismatch")

    opened = {keyed(b"sealbook field", opening.salt + opening.text.encode()) for opening in bundle.openings}
    imported = [attempt for result in bundle.evidence.results for attempt in result.attempts]
    if opened - {private.digest for attempt in imported for private in attempt.fields}:
        rules.add("false_opening")
    for attempts in tally.attempts.values():
        rules |= check_assignment(bundle.claim, attempts, opened)

    if not receipt_matches(bundle, manifest_digest):
        rules.add("receipt_mismatch")
    try:
        check_links(bundle, links, manifest_digest, trust)
    except Fault:
        rules.add("checkpoint_mismatch")
    if trust.keys and not links.close:
        rules.add("missing_proof")
    if trust.anchor and not trust.keys and not trust.checkpoint:
        rules.add("missing_proof")
    return rules


def is_late(anchor: Checkpoint, bundle: Bundle) -> bool:
    first_evidence = bundle.receipt.first_evidence if bundle.receipt else None
    return first_evidence is not None and first_evidence < anchor.tree.size


def is_anchored(bundle: Bundle, links: Links, trust: Trust, status: str) -> bool:
    if trust.keys and status != "INVALID" and links.commit and links.close and links.consistency:
        return not is_late(links.commit.checkpoint, bundle)
    return False


def caveats_of_proofs(bundle: Bundle, links: Links, trust: Trust, anchored: bool) -> set[str]:
    caveats = set() if anchored else {"not_anchored"}
    anchor = trust.anchor or (links.commit.checkpoint if links.commit else None)
    if anchor and is_late(anchor, bundle):
        caveats.add("late_anchor")
    if links.commit and links.close and links.commit.checkpoint.tree.origin != links.close.checkpoint.tree.origin:
        caveats.add("new_history")
    return caveats


def judge(text: bytes, trust: Trust) -> Verdict:
    try:
        bundle = load(text)
        claim, terms = bundle.claim, terms_of(bundle)
        require(sound_manifest(bundle.manifest), "the manifest breaks its rules")
        require(not bundle.details or sound_terms(terms, claim), "the terms are not well formed")
        links = parse_links(bundle.proofs)
    except Fault:
        return Verdict("INVALID", ["malformed"])
    tally = Tally(bundle)
    rules = broken_rules(bundle, tally, links, trust)
    status = status_of(rules)
    anchored = is_anchored(bundle, links, trust, status)
    outcomes = {id: outcome_of(claim, attempts) for id, attempts in tally.attempts.items()}
    score = score_figure(tally)
    caveats = caveats_of_evidence(bundle, tally) | caveats_of_circumstances(bundle)
    return Verdict(
        status=status,
        rules=sorted(rules),
        missing=[id for id, outcome in outcomes.items() if outcome == "unfinished"],
        counts={outcome: list(outcomes.values()).count(outcome) for outcome in OUTCOMES[1:]},
        score=score.mean if math.isfinite(score.mean) else None,  # A malformed `worst` can overflow the sum.
        standard_error=score.standard_error,
        interval=score.interval,
        meets_min_score=meets_min_score(tally, score.mean),
        metrics=metric_figures(tally),
        pass_at=pass_at_figures(tally),
        anchored=anchored,
        caveats=sorted(caveats | caveats_of_proofs(bundle, links, trust, anchored)),
    )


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
    print(json.dumps(asdict(verdict)))
    return EXIT_CODES[verdict.status]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
