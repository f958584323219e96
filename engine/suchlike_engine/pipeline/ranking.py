"""The retrieve and score stages: each ranker takes its turn, until there are enough results."""

from collections.abc import Sequence

import numpy as np

from suchlike_engine.compute.top_k import rounded, top_places
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.candidates import Candidates, Source
from suchlike_engine.pipeline.rankers.base import Ranker

# A backfilled item scores at least this much less than the last item before it.
_BACKFILL_GAP = 1e-5


def retrieve_and_score(rankers: Sequence[Ranker], scope: Scope, count: int) -> Candidates:
    """Return the `count` best items in scope, best first. Fewer means that there are no more.

    Where a ranker runs out, the next one backfills, with its scores moved below those before.
    """
    found = _best_of(rankers[0], scope, count)
    for ranker in rankers[1:]:
        if found.size == count:
            break
        more = _best_of(ranker, scope.without(found.rows), count - found.size)
        found = followed_by(found, more, found.scores.min(initial=np.inf))
    return found


def followed_by(found: Candidates, more: Candidates, ceiling: float) -> Candidates:
    """Append candidates, with their scores moved down together until all are below `ceiling`."""
    if not more.size:
        return found
    overlap = max(0, more.scores[0] - ceiling + _BACKFILL_GAP)
    return found.then(more._replace(scores=rounded(more.scores - overlap)))


def _best_of(ranker: Ranker, scope: Scope, count: int) -> Candidates:
    rows = ranker.retrieve(scope, count)
    if not len(rows):
        return Candidates()
    scored = ranker.score(rows)
    places, scores = top_places(scored.rows, scored.scores, count)
    boosts = np.zeros(len(places)) if scored.boosts is None else scored.boosts[places]
    sources = np.empty(len(places), object)
    sources.fill(Source(ranker, scored.evidence))
    return Candidates(scored.rows[places], scores, boosts, sources, np.zeros(len(places)))
