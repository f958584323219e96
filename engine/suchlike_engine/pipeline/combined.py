"""Rankers made of other rankers."""

from collections.abc import Callable

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.top_k import Ranked, rounded, top_k
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_schemas.results import Why

_LEAN_POOL = 50


class Continued:
    """Where the first ranker runs out, the second goes on, with its scores moved below the first's."""

    def __init__(self, first: Ranker, second: Ranker) -> None:
        self._first, self._second = first, second
        self._later: set[int] = set()

    def top(self, scope: Scope, count: int) -> Ranked:
        ranked = self._first.top(scope, count)
        if self._later:
            self._later.difference_update(ranked.rows.tolist())
        if len(ranked.rows) == count:
            return ranked
        more = self._second.top(scope.without(ranked.rows), count - len(ranked.rows))
        self._later.update(more.rows.tolist())
        drop = max(0, more.scores[0] - ranked.scores[-1] + 1e-5) if len(ranked.rows) and len(more.rows) else 0
        return ranked.then(Ranked(more.rows, rounded(more.scores - drop)))

    def explain(self, rows: Rows) -> list[Why]:
        if not self._later:
            return self._first.explain(rows)
        later = np.array([row in self._later for row in rows.tolist()], bool)
        whys = [
            iter(ranker.explain(own) if len(own) else [])
            for ranker, own in ((self._first, rows[~later]), (self._second, rows[later]))
        ]
        return [next(whys[is_later]) for is_later in later.tolist()]


class Leaning:
    """Reorders the best results toward a taste. A score moves by at most `strength` of itself, so relevance leads."""

    def __init__(self, ranker: Ranker, affinity: Callable[[Rows], Floats], strength: float) -> None:
        self._ranker, self._affinity, self._strength = ranker, affinity, strength
        self._bonus: dict[int, float] = {}

    def top(self, scope: Scope, count: int) -> Ranked:
        pool = self._ranker.top(scope, max(count, _LEAN_POOL))
        if not len(pool.rows):
            return pool
        affinity = self._affinity(pool.rows)
        spread = float(np.ptp(affinity)) or 1.0
        # In proportion to each item's own score, so that an irrelevant item gains nothing.
        bonus = self._strength * np.clip(pool.scores, 0, 1) * (affinity - affinity.mean()) / spread
        self._bonus.update(zip(pool.rows.tolist(), bonus.tolist(), strict=True))
        return top_k(pool.rows, pool.scores + bonus, count)

    def explain(self, rows: Rows) -> list[Why]:
        whys = self._ranker.explain(rows)
        for row, why in zip(rows.tolist(), whys, strict=True):
            if bonus := round(self._bonus[row], 4):
                why.signals["taste"] = bonus
                why.text += "; it also suits this user's taste" if bonus > 0 else ""
        return whys
