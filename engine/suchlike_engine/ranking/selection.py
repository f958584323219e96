"""From a ranker's order to one page: `min_score`, `distinct` and `diversity`."""

import numpy as np

from suchlike_engine.content.space import Content
from suchlike_engine.filtering.fields import Field
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.parts import Mask, Rows
from suchlike_engine.ranking.plan import Plan
from suchlike_engine.ranking.ranker import Ranked, rounded

_VARIETY_POOL, _WIDEST_POOL = 100, 5_000
_TWINS = 0.98  # items this close add no variety
_RECALLED = 50  # of the earlier pages, the results that a diverse page still differs from
_ONE = np.ones(1, np.float32)


class Selection:
    def __init__(self, plan: Plan, content: Content, min_score: float | None, distinct: Field | None) -> None:
        self._plan, self._content, self._min_score, self._distinct = plan, content, min_score, distinct

    def page(self, scope: Scope, served: Rows, count: int, diversity: float) -> Ranked:
        if not diversity:
            return self._passing(scope, served, count)
        size = max(_VARIETY_POOL, 2 * count)
        while True:
            pool = self._passing(scope, served, size)
            page, has_twins = self._diverse(pool, served, count, diversity)
            if not has_twins or len(pool.rows) < size or size * count >= 20 * _WIDEST_POOL or size >= _WIDEST_POOL:
                return page
            size = min(7 * size, _WIDEST_POOL)

    def _passing(self, scope: Scope, served: Rows, count: int) -> Ranked:
        """Ask again, without what cannot pass, until there are enough or no more."""
        if self._min_score is None and self._distinct is None:
            return self._plan.ranker.top(scope, count)
        taken = {key for keys in self._distinct.keys_of(served) for key in keys} if self._distinct else set()
        found, wanted, close = Ranked(), 4 * count, None
        while True:
            ranked = self._plan.ranker.top(scope, wanted)
            passed = self._one_each(ranked.take(self._close_enough(ranked.rows)), taken, count - len(found.rows))
            found = found.then(Ranked(passed.rows, np.minimum(passed.scores, found.scores.min(initial=np.inf))))
            if len(found.rows) == count or len(ranked.rows) < wanted:
                return found
            mask = scope.allowed.mask.copy()
            mask[ranked.rows] = False
            if self._distinct:
                mask &= ~self._distinct.mask(np.isin(self._distinct.keys, list(taken)), len(mask))
            if close is None:
                close = self._close_enough(np.flatnonzero(mask))
                mask[mask.copy()] = close
            scope = scope.narrowed(mask)

    def _close_enough(self, rows: Rows) -> Mask:
        if self._min_score is None:
            return np.ones(len(rows), bool)
        return rounded(self._plan.similarities(rows)) >= self._min_score

    def _one_each(self, ranked: Ranked, taken: set[float], count: int) -> Ranked:
        """An item with no value for the field clashes with none."""
        if self._distinct is None:
            return ranked.take(slice(count))
        kept: list[int] = []
        for at, keys in enumerate(self._distinct.keys_of(ranked.rows)):
            if len(kept) < count and taken.isdisjoint(keys):
                kept.append(at)
                taken.update(keys)
        return ranked.take(np.array(kept, np.int64))

    def _diverse(self, pool: Ranked, served: Rows, count: int, diversity: float) -> tuple[Ranked, bool]:
        """Maximal marginal relevance. Scores stay as they were, so they no longer fall down the page."""
        relevance = pool.scores / (np.abs(pool.scores).max(initial=0) or 1)
        gain = (1 - diversity + 1e-6) * relevance
        nearest = np.zeros(len(pool.rows), np.float32)
        picks: list[int] = []
        latest, has_twins = served[-_RECALLED:].tolist(), False
        while len(picks) < min(count, len(pool.rows)):
            for row in latest:
                direction = self._content.direction(np.array([row]), _ONE)
                np.maximum(nearest, self._content.cosines(direction, pool.rows), out=nearest)
            picks.append(pick := int(np.argmax(gain - diversity * nearest)))
            gain[pick], latest = -np.inf, [int(pool.rows[pick])]
            has_twins |= bool(nearest[pick] >= _TWINS)
        return pool.take(np.array(picks, np.int64)), has_twins
