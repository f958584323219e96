"""From a ranker's order to one page: `min_score`, `distinct` and `diversity`."""

import numpy as np

from suchlike_engine.arrays import Mask, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.compute.top_k import Ranked, rounded
from suchlike_engine.filtering.fields import Field, find_column
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.diversity import diversify
from suchlike_engine.pipeline.plan import Plan
from suchlike_schemas.queries import Query

_VARIETY_POOL = 100  # the fewest results that a diverse page is picked from
_WIDENING = 7  # a pool that has only twins to offer grows by this factor
_WIDEST_POOL = 5_000
_WIDEST_PUBLIC_POOL = 500  # so that a public request's work is bounded
_MOST_COMPARISONS = 100_000  # pool × page; a pool that takes this many grows no further
_SPARE = 4  # results asked of the ranker for each one that is wanted, since some will not pass


class Selection:
    def __init__(self, plan: Plan, query: Query, visibility: Visibility) -> None:
        self._plan = plan
        self._content = visibility.catalog.content
        self._min_score = query.min_score
        self._diversity = query.diversity
        self._is_bounded = visibility.is_public
        self._distinct: Field | None = None
        if query.distinct:
            self._distinct = visibility.catalog.field(find_column(query.distinct, visibility.columns).name)

    def page(self, scope: Scope, served: Rows, count: int) -> Ranked:
        """Return up to `count` results. `served` are the rows of the earlier pages."""
        if not self._diversity:
            return self._passing(scope, served, count)
        widest = _WIDEST_PUBLIC_POOL if self._is_bounded else _WIDEST_POOL
        size = max(_VARIETY_POOL, 2 * count)
        while True:
            pool = self._passing(scope, served, size)
            page, has_twins = diversify(self._content, pool, served, count, self._diversity)
            if not has_twins or len(pool.rows) < size or size * count >= _MOST_COMPARISONS or size >= widest:
                return page
            size = min(_WIDENING * size, widest)

    def _passing(self, scope: Scope, served: Rows, count: int) -> Ranked:
        """Ask again, without what cannot pass, until there are enough or no more."""
        if self._min_score is None and self._distinct is None:
            return self._plan.ranker.top(scope, count)
        found = Ranked()
        wanted = _SPARE * count
        is_first_round = True
        while True:
            ranked = self._plan.ranker.top(scope, wanted)
            close = ranked.take(self._close_enough(ranked.rows))
            earlier = np.concatenate([served, found.rows])
            passed = close.take(self._one_each(close.rows, earlier, count - len(found.rows)))
            found = found.then(Ranked(passed.rows, np.minimum(passed.scores, found.scores.min(initial=np.inf))))
            if len(found.rows) == count or len(ranked.rows) < wanted:
                return found
            mask = scope.allowed.mask.copy()
            mask[ranked.rows] = False
            mask[scope.skip] = False
            earlier = np.concatenate([earlier, passed.rows])
            if self._distinct:
                mask &= ~self._distinct.sharing(earlier, len(mask))
            if is_first_round:
                mask[mask.copy()] = self._close_enough(np.flatnonzero(mask))
                is_first_round = False
            if self._distinct and self._is_bounded:
                mask = self._shortlist(mask, earlier, wanted - 1)
            scope = scope.narrowed(mask)

    def _shortlist(self, mask: Mask, earlier: Rows, count: int) -> Mask:
        """Keep the likeliest item of each value, so that the next round is the last.

        Where items with the same value rank together, each round may otherwise add only one result.
        """
        rows = np.flatnonzero(mask)
        rows = rows[np.argsort(-self._plan.estimates(rows), kind="stable")]
        shortlist = np.zeros(len(mask), bool)
        shortlist[rows[self._one_each(rows, earlier, count)]] = True
        return shortlist

    def _close_enough(self, rows: Rows) -> Mask:
        if self._min_score is None:
            return np.ones(len(rows), bool)
        return rounded(self._plan.similarities(rows)) >= self._min_score

    def _one_each(self, rows: Rows, earlier: Rows, count: int) -> Rows:
        """Return the places of the first `count` rows that `distinct` lets follow the earlier results."""
        if self._distinct is None:
            return np.arange(min(count, len(rows)))
        return self._distinct.one_each(rows, earlier, count)
