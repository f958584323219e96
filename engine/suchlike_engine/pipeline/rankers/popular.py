"""Rank by popularity: the fallback for a request with nothing to go on."""

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.compute.top_k import rounded, top_k
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.explain import behaviour_reasons
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.personalisation import PERSONALISED_POOL, personal_boosts
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_schemas.results import Why

# Dislikes turn some popular items down, so this many more are retrieved.
_SPARE_FOR_DISLIKES = 200
# A popular item's score is multiplied by (1 - its cosine with the dislikes) to this power.
_DISLIKE_POWER = 4


class PopularRanker:
    """Scores popular items from 0 to 1.

    After them, below 0, come the items most typical of the catalog.
    """

    def __init__(
        self, popularity: Floats, typicality: Floats, disliked: ContentProfile | None = None
    ) -> None:
        """`popularity` is (rows,) and `typicality` is (built rows,).

        `disliked` is a profile of dislikes alone.
        """
        self._popularity = popularity
        self._typicality = typicality
        self._disliked = disliked
        self._highest = float(popularity.max())
        self.name = "popular" if self._highest > 0 else "typical"

    def retrieve(self, scope: Scope, count: int) -> Rows:
        mask = scope.allowed.mask
        wanted = count + len(scope.skip)
        spare = _SPARE_FOR_DISLIKES if self._disliked else 0
        rows = scope.keep(top_allowed(self._popularity, mask, wanted + spare, 0.0))
        if len(rows) >= count:
            return rows
        built = len(self._typicality)
        typical = top_allowed(self._typicality, mask, wanted + len(rows), -np.inf)
        live = built + np.flatnonzero(mask[built:])
        return np.union1d(rows, scope.keep(np.concatenate([typical, live])))

    def score(self, rows: Rows) -> Scored:
        return Scored(rows, self.scores(rows))

    def scores(self, rows: Rows) -> Floats:
        is_built = rows < len(self._typicality)
        typical = np.where(is_built, self._typicality.take(rows, mode="clip"), 0)
        popular = np.sqrt(self._popularity[rows] / (self._highest or 1))
        if self._disliked:
            # The profile points away from the dislikes, so its cosine with an item that is like
            # them is below 0.
            unlike = np.minimum(1 + self._disliked.similarities(rows), 1)
            popular = popular * unlike**_DISLIKE_POWER
            typical = unlike
        if self._highest > 0:
            typical = typical - 1
        return np.where(self._popularity[rows] > 0, popular, typical)

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        whys = []
        for popularity, score in zip(
            self._popularity[rows].tolist(), self.scores(rows).tolist(), strict=True
        ):
            if popularity > 0:
                whys.append(behaviour_reasons.popular({"popular": round(score, 4)}))
            else:
                whys.append(behaviour_reasons.typical({"typical": round(score, 4)}))
        return whys


class PersonalisedPopularRanker:
    """Reorders the most popular items toward a profile.

    It suits a log in which people all choose the same few.
    """

    def __init__(self, popular: PopularRanker, profile: ContentProfile) -> None:
        self._popular = popular
        self._profile = profile

    def retrieve(self, scope: Scope, count: int) -> Rows:
        size = max(count, PERSONALISED_POOL)
        rows = self._popular.retrieve(scope, size)
        return top_k(rows, self._popular.scores(rows), size).rows

    def score(self, rows: Rows) -> Scored:
        scores = rounded(self._popular.scores(rows))
        boosts = personal_boosts(scores, self._profile.similarities(rows))
        return Scored(rows, scores + boosts, boosts=boosts)

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        return self._popular.explain(rows, reasons)
