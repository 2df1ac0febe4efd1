"""The types of the `claims` domain, and the reading of a bundle.

`codec` works from the annotations, so the order of the fields here is part of the format.
"""

import json
from dataclasses import dataclass
from typing import Literal, cast

from codec import parse
from detail_types import Details, Outcome
from read_ledger import require

FIRST_FORMAT, SECOND_FORMAT = "sealbook-claim-bundle/1", "sealbook-claim-bundle/2"


@dataclass
class Manifest:
    experiment: str
    assignments: list[str]


@dataclass
class Scoring:
    field: str
    direction: Literal["higher", "lower"]
    worst: float


@dataclass
class Claim:
    protocol_version: str
    required_groups: list[str]
    required_openings: list[str]
    repeats: Literal["worst", "best", "single"]
    score: Scoring | None


@dataclass
class Source:
    id: bytes
    name: str
    format: str
    attempts: int
    file_digest: bytes | None
    private: bytes | None


@dataclass
class Field:
    group: str
    digest: bytes


@dataclass
class Attempt:
    index: int
    id: str
    outcome: Outcome
    label: str | None
    score: float | None
    fields: list[Field]


@dataclass
class Receipt:
    experiment: str
    manifest_digest: bytes
    claim: Claim
    evidence_digest: bytes
    committed_at: int
    first_evidence: int | None
    status: Literal["PASS", "INVALID", "INCONCLUSIVE_COVERAGE", "INCONCLUSIVE_SUFFICIENCY"]


@dataclass
class Result:
    source: Source
    attempts: list[Attempt]


@dataclass
class Evidence:
    manifest_digest: bytes
    results: list[Result]


@dataclass
class Opening:
    salt: bytes
    text: str


@dataclass
class Proofs:
    commit: str | None
    close: str | None
    consistency: str | None


@dataclass
class Related:
    experiment: str
    shared: int


@dataclass
class Bundle:
    format: str
    manifest: Manifest
    claim: Claim
    evidence: Evidence
    openings: list[Opening]
    receipt: Receipt | None
    proofs: Proofs
    related: list[Related]
    details: Details | None


class NoBundle(Exception):
    """The text does not even claim to be a bundle, so it gets no verdict."""


def load(text: bytes) -> Bundle:
    """Raises `Fault` for a bundle that departs from its table."""
    repeats = False

    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        nonlocal repeats
        members = dict(pairs)
        repeats |= len(members) < len(pairs)
        return members

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    def integer(digits: str) -> float:
        """An `int` has no negative zero, which has an encoding of its own, and refuses very many digits."""
        return float(digits) if digits == "-0" or len(digits) > 20 else int(digits)

    try:
        value = json.loads(text.decode(), object_pairs_hook=unique, parse_constant=refuse, parse_int=integer)
    except (ValueError, RecursionError) as error:
        raise NoBundle(f"it is not JSON: {error}") from None
    if not isinstance(value, dict) or value.get("format") not in (FIRST_FORMAT, SECOND_FORMAT):
        raise NoBundle(f"it is not an object of the format {FIRST_FORMAT} or {SECOND_FORMAT}")
    require(not repeats, "an object repeats a key")  # Readers differ on which of the two counts.
    bundle = cast(Bundle, parse(Bundle, value))
    if bundle.format == FIRST_FORMAT:
        require("details" not in value, "the first format has no details")
    else:
        require(bundle.details is not None, "the second format needs details")
    bundle.manifest.assignments.sort()  # Code points sort as their UTF-8 does.
    for claim in [bundle.claim] + ([bundle.receipt.claim] if bundle.receipt else []):
        claim.required_groups.sort()
        claim.required_openings.sort()
    return bundle
