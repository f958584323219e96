"""The value that passes from stage to stage: items with their scores, and where each came from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Rows
from suchlike_engine.pipeline.rankers.base import Ranker


@dataclass(eq=False, slots=True)
class Source:
    """One run of a ranker. The explain stage hands `evidence` back to it."""

    ranker: Ranker
    evidence: object


class Candidates(NamedTuple):
    """Every array is (candidates,), in the order in which they would be served."""

    rows: Rows = NO_ROWS
    scores: Array = np.zeros(0)
    boosts: Array = np.zeros(0)  # the part of each score that personalisation added
    sources: Array = np.zeros(0, object)  # the `Source` that scored each
    lifts: Array = np.zeros(0)  # the part of each score that `boost` added

    @property
    def size(self) -> int:
        return len(self.rows)

    def take(self, places: Array | slice) -> "Candidates":
        """Return the candidates at these places, or under this mask."""
        rows, scores, boosts, sources, lifts = self
        return Candidates(
            rows[places], scores[places], boosts[places], sources[places], lifts[places]
        )

    def then(self, more: "Candidates") -> "Candidates":
        """Return these candidates followed by others."""
        if not self.size:
            return more
        return Candidates._make(np.concatenate(pair) for pair in zip(self, more, strict=True))
