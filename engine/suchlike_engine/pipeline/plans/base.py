"""What the plan of any kind of query holds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Floats, Mask, Rows
from suchlike_engine.compute.top_k import rounded
from suchlike_engine.pipeline.rankers.base import Ranker

RowScorer = Callable[[Rows], Floats]
Rankers = tuple[Ranker, ...]  # each one backfills where those before it run out


class Plan(NamedTuple):
    """How one query is ranked."""

    rankers: Rankers
    # What a result shows as its `similarity`, and `min_score` tests.
    similarity: RowScorer
    # A guess at the rankers' order that is quick enough for the whole catalog.
    estimate: RowScorer
    # The query's own items, which are not to be results.
    seen: Rows = NO_ROWS
    # What the response calls the ranking, if the query gave nothing to go on.
    fallback: str | None = None
    # How well items suit the user, if the results are to be personalised.
    affinity: RowScorer | None = None
    # The only items that can be results, whatever the filter, in no order. None stands for all.
    matches: Rows | None = None
    # The text that was searched for, if its spelling was corrected.
    corrected: str | None = None


def reaching(similarity: RowScorer, permitted: Mask, min_score: float) -> Rows:
    """Return the permitted items whose similarity, as a response shows it, is high enough."""
    rows = np.flatnonzero(permitted)
    reached: Rows = rows[rounded(similarity(rows)) >= min_score]
    return reached
