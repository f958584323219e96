"""The rerank stage: apply `user`, `min_score`, `distinct` and `diversity` to make one page.

These options turn candidates down, so this stage says how many it wants and from which scope, and may ask again.
"""

import numpy as np

from suchlike_engine.arrays import Mask, Rows
from suchlike_engine.compute.top_k import rounded, top_places
from suchlike_engine.filtering.fields import Field, find_column
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.candidates import Candidates
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.diversity import diversify
from suchlike_engine.pipeline.personalisation import PERSONALISED_POOL, personal_boosts
from suchlike_engine.pipeline.plans.base import Plan
from suchlike_engine.pipeline.ranking import retrieve_and_score
from suchlike_schemas.queries import Query

# The fewest candidates that a diverse page is picked from.
_MIN_DIVERSITY_POOL = 100
# A pool that has only near-duplicates to offer grows by this factor.
_POOL_GROWTH = 7
_MAX_POOL = 5_000
# This bounds the work of a public request.
_MAX_PUBLIC_POOL = 500
# A pool whose size times that of the page reaches this grows no further.
_MAX_COMPARISONS = 100_000
# Candidates asked for, for each result that is wanted, since some will not pass.
_OVERFETCH = 4


class Reranker:
    """Applies one query's options to the candidates of its plan."""

    def __init__(self, context: RequestContext, query: Query, plan: Plan) -> None:
        self._plan = plan
        self._content = context.catalog.content
        self._min_score = query.min_score
        self._diversity = query.diversity
        self._is_bounded = context.visibility.is_public
        self._distinct: Field | None = None
        if query.distinct:
            self._distinct = context.catalog.field(
                find_column(query.distinct, context.visibility.columns).name
            )

    def select(self, scope: Scope, served: Rows, count: int) -> Candidates:
        """Return up to `count` results in their final order.

        `served` are the rows of the earlier pages.
        """
        if not self._diversity:
            return self._passing(scope, served, count)
        max_size = _MAX_PUBLIC_POOL if self._is_bounded else _MAX_POOL
        size = max(_MIN_DIVERSITY_POOL, 2 * count)
        while True:
            pool = self._passing(scope, served, size)
            page, has_duplicates = diversify(self._content, pool, served, count, self._diversity)
            can_grow = pool.size == size and size * count < _MAX_COMPARISONS and size < max_size
            if not (has_duplicates and can_grow):
                return page
            size = min(_POOL_GROWTH * size, max_size)

    def _passing(self, scope: Scope, served: Rows, count: int) -> Candidates:
        """Return the best candidates that pass `min_score` and `distinct`.

        It asks again, without what cannot pass, until there are enough or no more.
        """
        if self._min_score is None and self._distinct is None:
            return self._personalised(scope, count)
        found = Candidates()
        wanted = _OVERFETCH * count
        is_first_round = True
        while True:
            ranked = self._personalised(scope, wanted)
            close = ranked.take(self._reach_min_score(ranked.rows))
            earlier = np.concatenate([served, found.rows])
            passed = close.take(self._one_per_value(close.rows, earlier, count - found.size))
            # Scores must not rise down the page, though a later round may find a better item.
            ceiling = found.scores.min(initial=np.inf)
            found = found.then(passed._replace(scores=np.minimum(passed.scores, ceiling)))
            if found.size == count or ranked.size < wanted:
                return found

            remaining = scope.allowed.mask.copy()
            remaining[ranked.rows] = False
            remaining[scope.skip] = False
            earlier = np.concatenate([earlier, passed.rows])
            if self._distinct:
                remaining &= ~self._distinct.sharing(earlier, len(remaining))
            if is_first_round:
                rows = np.flatnonzero(remaining)
                remaining[rows] = self._reach_min_score(rows)
                is_first_round = False
            if self._distinct and self._is_bounded:
                remaining = self._shortlist(remaining, earlier, wanted - 1)
            scope = scope.narrowed(remaining)

    def _personalised(self, scope: Scope, count: int) -> Candidates:
        """Return the `count` best candidates, reordered toward the user if the plan has one."""
        if self._plan.affinity is None:
            return retrieve_and_score(self._plan.rankers, scope, count)
        pool = retrieve_and_score(self._plan.rankers, scope, max(count, PERSONALISED_POOL))
        if not pool.size:
            return pool
        boosts = personal_boosts(pool.scores, self._plan.affinity(pool.rows))
        places, scores = top_places(pool.rows, pool.scores + boosts, count)
        return pool._replace(boosts=pool.boosts + boosts).take(places)._replace(scores=scores)

    def _shortlist(self, mask: Mask, earlier: Rows, count: int) -> Mask:
        """Keep the likeliest item of each value, so that the next round is the last.

        Where items with the same value rank together, each round may otherwise add only one result.
        """
        rows = np.flatnonzero(mask)
        rows = rows[np.argsort(-self._plan.estimate(rows), kind="stable")]
        shortlist = np.zeros(len(mask), bool)
        shortlist[rows[self._one_per_value(rows, earlier, count)]] = True
        return shortlist

    def _reach_min_score(self, rows: Rows) -> Mask:
        if self._min_score is None:
            return np.ones(len(rows), bool)
        return rounded(self._plan.similarity(rows)) >= self._min_score

    def _one_per_value(self, rows: Rows, earlier: Rows, count: int) -> Rows:
        """Return the places of the first `count` rows that `distinct` lets follow the earlier."""
        if self._distinct is None:
            return np.arange(min(count, len(rows)))
        return self._distinct.one_each(rows, earlier, count)
