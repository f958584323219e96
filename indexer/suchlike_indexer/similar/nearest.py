"""Keep the content neighbours that learning found, so that `similar` need not search for them.

They were found in bulk, by a rougher search than a request makes. So they are kept only if they
give nearly the same lists.
"""

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.behaviour.cooccurrence import Neighbours
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.similar.prepared import LATE_DEPTH, SimilarModel, find_neighbours
from suchlike_engine.similar.scoring import ListedScorer, SimilarScorer
from suchlike_engine.similar.stored import Refinements, SimilarArrays

# Of the top ten that a request's own search gives, this share must be found or bettered.
MIN_RECALL = 0.99
_TOP = 10
_SAMPLED_SEEDS = 300
# How far two float32 computations of one score may differ.
_TOLERANCE = 1e-5


def checked_nearest(
    catalog: Catalog, refinements: Refinements | None, neighbours: Neighbours
) -> Array | None:
    """Return `SimilarArrays.nearest`, or None if the neighbours are too rough for that."""
    order = np.argsort(-neighbours.values, axis=1, kind="stable")
    rows = np.where(neighbours.values > 0, neighbours.rows, np.int32(-1))
    nearest = np.take_along_axis(rows, order, 1)
    return nearest if recall(catalog, refinements, nearest) >= MIN_RECALL else None


def recall(catalog: Catalog, refinements: Refinements | None, nearest: Array) -> float:
    """Return the share of the top ten that is as good with `nearest` as without, on a sample."""
    model = SimilarModel(SimilarArrays(nearest=nearest))
    found = 0
    wanted = 0
    for seed in np.random.default_rng(0).permutation(len(nearest))[:_SAMPLED_SEEDS].tolist():
        scorer = SimilarScorer(catalog, refinements, seed)
        searched = find_neighbours(scorer, LATE_DEPTH).best.scores[:_TOP]
        from_list = ListedScorer(scorer, model.listed_nearest(seed))
        listed = find_neighbours(from_list, LATE_DEPTH).best.scores[:_TOP]
        if len(searched):
            found += int(np.count_nonzero(listed >= searched[-1] - _TOLERANCE))
            wanted += len(searched)
    return found / wanted if wanted else 0.0
