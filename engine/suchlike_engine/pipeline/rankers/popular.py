"""The fallback for a request with nothing to go on."""

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.compute.top_k import Ranked, top_k
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.content import ContentRanker
from suchlike_schemas.results import Why

_AWAY_POOL = 200


class PopularRanker:
    """Popular items, scored 0 to 1; then, below 0, the items most typical of the catalog.

    `away` is a profile of dislikes alone, which turns down the popular items that are near it.
    """

    def __init__(self, popularity: Floats, typical: Floats, away: ContentRanker | None) -> None:
        self._popularity, self._typical, self._away = popularity, typical, away
        self._most = float(popularity.max())
        self.name = "popular" if self._most > 0 else "typical"

    def top(self, scope: Scope, count: int) -> Ranked:
        wanted, mask = count + len(scope.skip), scope.allowed.mask
        rows = scope.keep(top_allowed(self._popularity, mask, wanted + (_AWAY_POOL if self._away else 0), 0.0))
        if len(rows) < count:
            built = top_allowed(self._typical, mask, wanted + len(rows), -np.inf)
            live = len(self._typical) + np.flatnonzero(mask[len(self._typical) :])
            rows = np.union1d(rows, scope.keep(np.concatenate([built, live])))
        return top_k(rows, self.scores(rows), count)

    def scores(self, rows: Rows) -> Floats:
        typical = np.where(rows < len(self._typical), self._typical.take(rows, mode="clip"), 0)
        popular = np.sqrt(self._popularity[rows] / (self._most or 1))
        if self._away:
            unlike = np.minimum(1 + self._away.similarities(rows), 1)
            popular, typical = popular * unlike**4, unlike
        return np.where(self._popularity[rows] > 0, popular, typical - (self._most > 0))

    def explain(self, rows: Rows) -> list[Why]:
        return [
            Why("Popular now" if popular else "Typical of the catalog", [], {name: round(score, 4)})
            for popular, score in zip((self._popularity[rows] > 0).tolist(), self.scores(rows).tolist(), strict=True)
            for name in ["popular" if popular else "typical"]
        ]
