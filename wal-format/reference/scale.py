"""The range of a score or a metric, and which way is better."""

import math
from typing import NamedTuple

from bundle_types import Claim
from detail_types import Terms


class Scale(NamedTuple):
    worst: float
    best: float  # Infinite for a score with no bound on that side.

    @property
    def bounds(self) -> tuple[float, float]:
        return min(self), max(self)

    def holds(self, value: float) -> bool:
        return min(self) <= value <= max(self)

    def merit(self, value: float) -> float:
        """A key by which better values sort later."""
        return value if self.best > self.worst else -value


def score_scale(claim: Claim, terms: Terms) -> Scale:
    if not claim.score:
        return Scale(0.0, 1.0)
    unbounded = math.inf if claim.score.direction == "higher" else -math.inf
    return Scale(claim.score.worst, unbounded if terms.best is None else terms.best)


def metric_scales(terms: Terms) -> dict[str, Scale]:
    return {name: Scale(ends.worst, ends.best) for name, ends in terms.metrics.items()}
