"""The types that `claims/2` adds, which a bundle of the second format holds as its `details`.

`codec` works from the annotations, so the order of the fields here is part of the format.
"""

from dataclasses import dataclass, field
from typing import Literal

Outcome = Literal["unfinished", "skipped", "passed", "failed", "errored"]


@dataclass
class MetricEnds:
    worst: float
    best: float


@dataclass
class Terms:
    subject: dict[str, str] = field(default_factory=dict)
    series: str | None = None
    by: frozenset[str] = frozenset()
    require_start: bool = False
    best: float | None = None
    min_score: float | None = None
    metrics: dict[str, MetricEnds] = field(default_factory=dict)
    pass_at: frozenset[int] = frozenset()
    repeat_separator: str | None = None
    planned_from: dict[str, str] = field(default_factory=dict)
    private_ids: bytes | None = None


@dataclass
class Measures:
    duration: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)


@dataclass
class Notes:
    subject: frozenset[tuple[str, str]] = frozenset()
    warnings: list[str] = field(default_factory=list)


@dataclass
class SourceDetails:
    id: bytes
    notes: Notes
    measures: list[Measures]


@dataclass
class Ending:
    outcome: Outcome
    label: str | None
    score: float | None
    measures: Measures
    subject: dict[str, str]


@dataclass
class Step:
    id: str
    ending: Ending | None


@dataclass(frozen=True, order=True)
class Writer:
    authority: str
    signed: bool


@dataclass
class Circumstances:
    written_by: frozenset[Writer]
    has_keys: bool
    new_histories: int
    earlier_in_series: int
    planned_together: int
    same_subject: int
    in_other_series: int
    all_new_histories: int


@dataclass
class Seal:
    details_digest: bytes
    circumstances: Circumstances


@dataclass
class Details:
    terms: Terms
    sources: list[SourceDetails]
    steps: list[Step]
    seal: Seal
