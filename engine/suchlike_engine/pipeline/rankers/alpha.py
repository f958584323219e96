"""Rank by (1 - alpha) × the content cosine + alpha × the behaviour cosine."""

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.content.vector_index import VectorIndex
from suchlike_engine.explain.behaviour_reasons import same_taste
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_schemas.results import Why

_POOL = 200  # from each space, where the catalog is too large to score whole
_BECAUSE = 3


class AlphaRanker:
    def __init__(
        self, space: BehaviourSpace, index: VectorIndex, profile: ContentProfile, alpha: float
    ) -> None:
        self._space = space
        self._index = index
        self._profile = profile
        self._alpha = alpha
        self._history = profile.weights[:, None] * space.vectors(profile.rows)
        total = self._history.sum(axis=0)
        self._query_vector = (total / (np.linalg.norm(total) or 1)).astype(np.float32)

    def retrieve(self, scope: Scope, count: int) -> Rows:
        return scope.rows() if scope.is_few(count) else self._candidates(scope, count)

    def score(self, rows: Rows) -> Scored:
        return Scored(rows, self.scores(rows))

    def scores(self, rows: Rows) -> Floats:
        scores: Floats = (1 - self._alpha) * self._profile.similarities(
            rows
        ) + self._alpha * self._cosines(rows)
        return scores

    def _cosines(self, rows: Rows) -> Floats:
        cosines: Floats = self._space.vectors(rows) @ self._query_vector
        return cosines

    def _candidates(self, scope: Scope, count: int) -> Rows:
        catalog, allowed, wanted = self._space.catalog, scope.allowed, count + len(scope.skip)
        if self._index.tuning.exact:
            scores = self._alpha * self._cosines(np.arange(catalog.size))
            if self._alpha < 1:
                scores += (1 - self._alpha) * catalog.content.all_cosines(
                    self._profile.query_vector
                )
            return scope.keep(top_allowed(scores, allowed.mask, wanted, -np.inf))
        found = [
            self._index.propose(self._query_vector, wanted + _POOL, allowed.bits),
            self._profile.nearest(scope, count + _POOL),
            np.arange(catalog.built.size, catalog.size),
        ]
        if self._space.newcomers:
            found.append(self._space.newcomers.rows)
        return scope.keep(np.unique(np.concatenate(found)))

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        whys = reasons.by_content(
            self._profile.query_vector, self._profile.rows, self._profile.weights, rows
        )
        by_item = np.where(
            self._profile.weights > 0, self._space.vectors(rows) @ self._history.T, 0
        )
        for why, added, cosine in zip(whys, by_item, self._cosines(rows).tolist(), strict=True):
            signals = {
                name: round((1 - self._alpha) * amount, 4) for name, amount in why.signals.items()
            }
            behaviour = round(self._alpha * cosine, 4)
            places = [at for at in np.argsort(-added, kind="stable")[:_BECAUSE] if added[at] > 0]
            if places and behaviour > sum(signals.values()):
                sources = self._profile.rows[places].tolist()
                why.text = same_taste(reasons.name(sources[0]))
                why.because = list(reasons.visibility.ids_by_row(sources).values())
            why.signals = {
                name: amount
                for name, amount in (signals | {"behaviour": behaviour}).items()
                if amount
            }
        return whys
