"""Merge the items that have changed since the build into an item's list.

The work for one seed is kept until an item is encoded anew, so it outlasts new prices and stock.
"""

from dataclasses import dataclass, field

import numpy as np

from suchlike_engine.compute.top_k import top_places
from suchlike_engine.similar.prepared import Hidden, Neighbours, SimilarModel
from suchlike_engine.similar.scoring import Alternatives, SimilarScorer
from suchlike_engine.similar.stored import ReasonsJson

# A worker keeps this for so many seeds, which take about 25 MB, and then starts again.
_MAX_KEPT = 20_000
# A merged list is cut to this length, however many live items are near its seed.
_MAX_DEPTH = 128
# A live item this far below the end of a list may pass it once both are rounded.
_TOLERANCE = 1e-5


@dataclass(slots=True)
class Merged:
    """The start of one seed's list with the live items in it, and the reasons for those items."""

    neighbours: Neighbours
    depth: int  # how much of the list of built items it was made from
    reasons: dict[Hidden, ReasonsJson] = field(default_factory=dict)


def with_live_items(
    model: SimilarModel, scorer: SimilarScorer, built: Alternatives, depth: int
) -> Merged:
    """Return the start of the seed's ranking of all items, given that of the built ones.

    It reaches at least as far as the first `depth` of those. The less that is, the fewer live items
    need a score.
    """
    catalog = scorer.catalog
    depth = min(depth, len(built.rows))
    # By the seed's row. Threads that race only repeat work.
    kept: dict[int, Merged] = catalog.derived("merged lists", dict, model.telling_columns(catalog))
    merged = kept.get(scorer.seed)
    if merged is None or merged.depth < depth:
        best = _merge(scorer, built.take(slice(depth)))
        merged = Merged(Neighbours(best, is_whole=False), depth)
        if len(kept) >= _MAX_KEPT:
            kept.clear()
        kept[scorer.seed] = merged
    return merged


def _merge(scorer: SimilarScorer, built: Alternatives) -> Alternatives:
    """Add the live items that score above the list's last. Past that, it may lack built ones."""
    if not len(built.rows):
        return built
    floor = built.scores[-1]
    rows = scorer.live_contenders(float(floor) - _TOLERANCE)
    if not len(rows):
        return built
    both = Alternatives(*map(np.concatenate, zip(built, scorer.score(rows), strict=True)))
    places, _ = top_places(both.rows, both.scores, len(both.rows))
    last_built = places.tolist().index(len(built.rows) - 1)
    return both.take(places[: min(last_built + 1, _MAX_DEPTH)]).as_stored()
