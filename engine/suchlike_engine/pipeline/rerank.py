"""The rerank stage: apply `boost`, `user`, `sort`, `min_score`, `distinct`, `diversity` and `pin`.

They apply in that order. Some turn candidates down, so this stage says how many it wants and from
which scope, and may ask again.
"""

import numpy as np

from suchlike_engine.arrays import Mask, Rows
from suchlike_engine.compute.top_k import rounded, top_places
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.boosts import boosted
from suchlike_engine.pipeline.candidates import Candidates
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.diversity import diversify
from suchlike_engine.pipeline.ordering import Ordering
from suchlike_engine.pipeline.personalisation import PERSONALISED_POOL, personal_boosts
from suchlike_engine.pipeline.pins import PinRanker, with_pins
from suchlike_engine.pipeline.plans.base import Plan
from suchlike_engine.pipeline.ranking import retrieve_and_score
from suchlike_engine.pipeline.sorting import first_by_key
from suchlike_schemas import limits
from suchlike_schemas.errors import OverLimit
from suchlike_schemas.queries import Query, Search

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
# A search's first block is the pool that is personalised, and each later one is this much larger.
_BLOCK_GROWTH = 4


def block_sizes(count: int) -> list[int]:
    """Return the sizes of the blocks in which a search finds its first `count` results."""
    sizes = [PERSONALISED_POOL]
    while sum(sizes) < count:
        sizes.append(_BLOCK_GROWTH * sizes[-1])
    return sizes


class Reranker:
    """Applies one query's options to the candidates of its plan."""

    def __init__(
        self, context: RequestContext, query: Query, plan: Plan, ordering: Ordering
    ) -> None:
        self._plan = plan
        self._ordering = ordering
        self._content = context.catalog.content
        self._min_score = query.min_score
        self._is_sorted = ordering.sort_keys is not None
        self._diversity = None if self._is_sorted else query.diversity
        self._is_bounded = context.visibility.is_public
        self._distinct = ordering.distinct
        self._has_pages = isinstance(query, Search) and query.vector is None

    def select(self, scope: Scope, served: Rows, count: int) -> Candidates:
        """Return up to `count` results in their final order.

        `served` are the rows of the earlier pages.
        """
        pins = self._ordering.pins
        pinned = retrieve_and_score([PinRanker(pins)], scope, len(pins)) if pins else Candidates()
        if not pinned.size:
            return self._unpinned(scope, served, count)
        earlier = np.concatenate([served, pinned.rows])
        ranked = self._unpinned(scope.without(pinned.rows), earlier, count)
        return with_pins(ranked, pinned, len(served)).take(slice(count))

    def _unpinned(self, scope: Scope, earlier: Rows, count: int) -> Candidates:
        """Return the results that follow the earlier ones.

        A ranker looks harder when it is asked for more, which may change its first results. So that
        pages by `offset` neither overlap nor skip, a search is always ranked in the same blocks.
        """
        if not self._has_pages:
            return self._diverse(scope, earlier, count)
        if self._diversity and count > limits.PAGING_DEPTH + 1:
            raise OverLimit(
                f"With `diversity`, `offset` and `k` add up to at most {limits.PAGING_DEPTH:,}. Narrow the search."
            )
        found = Candidates()
        for size in block_sizes(count):
            block = self._diverse(scope, earlier, size)
            found = self._then(found, block)
            if block.size < size or found.size >= count:
                break
            scope = scope.without(block.rows)
            earlier = np.concatenate([earlier, block.rows])
        return found.take(slice(count))

    def _then(self, found: Candidates, more: Candidates) -> Candidates:
        """Append a later round's results. Their scores must not rise, though one may be better."""
        if self._is_sorted or not found.size:
            return found.then(more)
        return found.then(more._replace(scores=np.minimum(more.scores, found.scores.min())))

    def _diverse(self, scope: Scope, served: Rows, count: int) -> Candidates:
        """Return the best candidates or, with `diversity`, a varied choice of them."""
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
            return self._sorted(scope, count)
        found = Candidates()
        wanted = _OVERFETCH * count
        is_first_round = True
        while True:
            ranked = self._sorted(scope, wanted)
            close = ranked.take(self._reach_min_score(ranked.rows))
            earlier = np.concatenate([served, found.rows])
            passed = close.take(self._one_per_value(close.rows, earlier, count - found.size))
            found = self._then(found, passed)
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

    def _sorted(self, scope: Scope, count: int) -> Candidates:
        keys = self._ordering.sort_keys
        if keys is None:
            return self._personalised(scope, count)
        return first_by_key(self._personalised, keys, scope, count)

    def _personalised(self, scope: Scope, count: int) -> Candidates:
        """Return the `count` best candidates, reordered toward the user if the plan has one."""
        if self._plan.affinity is None:
            return self._boosted(scope, count)
        pool = self._boosted(scope, max(count, PERSONALISED_POOL))
        if not pool.size:
            return pool
        boosts = personal_boosts(pool.scores, self._plan.affinity(pool.rows))
        places, scores = top_places(pool.rows, pool.scores + boosts, count)
        return pool._replace(boosts=pool.boosts + boosts).take(places)._replace(scores=scores)

    def _boosted(self, scope: Scope, count: int) -> Candidates:
        if self._ordering.boosts:
            return boosted(self._plan.rankers, self._ordering.boosts, scope, count)
        return retrieve_and_score(self._plan.rankers, scope, count)

    def _shortlist(self, mask: Mask, earlier: Rows, count: int) -> Mask:
        """Keep the likeliest item of each value, so that the next round is the last.

        Where items with the same value rank together, each round may otherwise add only one result.
        """
        rows = np.flatnonzero(mask)
        keys = self._ordering.sort_keys
        order = -self._plan.estimate(rows) if keys is None else keys[rows]
        rows = rows[np.argsort(order, kind="stable")]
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
