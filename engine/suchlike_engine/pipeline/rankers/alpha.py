"""Rank by (1 - alpha) × the content cosine + alpha × the behaviour cosine."""

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.behaviour.channels import BEHAVIOUR
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.content.vector_index import VectorIndex
from suchlike_engine.explain.behaviour_reasons import naming_source
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.content_sentences import reword
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.rankers.base import Ranker, Scored
from suchlike_engine.pipeline.rankers.content import ContentRanker
from suchlike_schemas.errors import InvalidRequest
from suchlike_schemas.results import Why

# Where the catalog is too large to score whole, each space proposes this many spare candidates.
_SPARE = 200
# A reason names up to this many history items.
_MAX_BECAUSE = 3


class AlphaRanker:
    """Mixes the two cosines in a fixed proportion. Popularity is no part of it."""

    def __init__(
        self, space: BehaviourSpace, index: VectorIndex, profile: ContentProfile, alpha: float
    ) -> None:
        self._space = space
        self._index = index
        self._profile = profile
        self._alpha = alpha
        # The history's weighted behaviour vectors: (history items, rank).
        self._history_vectors = profile.weights[:, None] * space.vectors(profile.rows)
        total = self._history_vectors.sum(axis=0)
        self._query_vector = (total / (np.linalg.norm(total) or 1)).astype(np.float32)

    def retrieve(self, scope: Scope, count: int) -> Rows:
        if scope.is_few(count):
            return scope.rows()
        if self._index.tuning.exact:
            return self._exact_candidates(scope, count)
        return self._approximate_candidates(scope, count)

    def _exact_candidates(self, scope: Scope, count: int) -> Rows:
        """Return the best rows, by scoring the whole catalog."""
        catalog = self._space.catalog
        scores = self._alpha * self._behaviour_cosines(np.arange(catalog.size))
        if self._alpha < 1:
            scores += (1 - self._alpha) * catalog.content.all_cosines(self._profile.query_vector)
        wanted = count + len(scope.skip)
        return scope.keep(top_allowed(scores, scope.allowed.mask, wanted, -np.inf))

    def _approximate_candidates(self, scope: Scope, count: int) -> Rows:
        """Return the nearest rows in each space, and those that the behaviour index cannot find."""
        catalog = self._space.catalog
        wanted = count + len(scope.skip)
        found = [
            self._index.propose(self._query_vector, wanted + _SPARE, scope.allowed.bits),
            self._profile.nearest(scope, count + _SPARE),
            np.arange(catalog.built.size, catalog.size),
        ]
        if self._space.cold_start:
            found.append(self._space.cold_start.rows)
        return scope.keep(np.unique(np.concatenate(found)))

    def score(self, rows: Rows) -> Scored:
        return Scored(rows, self.scores(rows))

    def scores(self, rows: Rows) -> Floats:
        """Return the mix of the two cosines: (rows,)."""
        content = self._profile.similarities(rows)
        behaviour = self._behaviour_cosines(rows)
        scores: Floats = (1 - self._alpha) * content + self._alpha * behaviour
        return scores

    def _behaviour_cosines(self, rows: Rows) -> Floats:
        cosines: Floats = self._space.vectors(rows) @ self._query_vector
        return cosines

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        profile = self._profile
        whys = reasons.by_content(profile.query_vector, profile.rows, profile.weights, rows)
        products = self._space.vectors(rows) @ self._history_vectors.T  # (rows, history items)
        by_like = np.where(profile.weights > 0, products, 0)
        cosines = self._behaviour_cosines(rows).tolist()
        for why, added, cosine in zip(whys, by_like, cosines, strict=True):
            signals = {
                name: round((1 - self._alpha) * amount, 4) for name, amount in why.signals.items()
            }
            behaviour = round(self._alpha * cosine, 4)
            strongest = np.argsort(-added, kind="stable")[:_MAX_BECAUSE]
            sources = profile.rows[strongest[added[strongest] > 0]].tolist()
            if sources and behaviour > sum(signals.values()):
                because = list(reasons.visibility.ids_by_row(sources).values())
                reword(why, naming_source("same_taste", reasons, sources[0]), because)
            signals[BEHAVIOUR] = behaviour
            why.signals = {name: amount for name, amount in signals.items() if amount}
        return whys


def alpha_ranker(context: RequestContext, profile: ContentProfile, alpha: float) -> AlphaRanker:
    """Return the ranker that mixes the two cosines, or refuse if the index has no log."""
    behaviour = context.snapshot.behaviour
    if behaviour is None:
        raise InvalidRequest(
            f"alpha is {alpha}, but this index knows no behaviour. Build it with --events, or leave "
            "alpha out."
        )
    is_public = context.visibility.is_public
    space = context.snapshot.behaviour_space(is_public)
    return AlphaRanker(space, behaviour.index(is_public), profile, alpha)


def alpha_rankers(
    context: RequestContext, profile: ContentProfile, alpha: float
) -> tuple[Ranker, ...]:
    """Return the rankers of a request that gives `alpha`."""
    if alpha == 0:
        return (ContentRanker(profile),)
    return (alpha_ranker(context, profile, alpha), ContentRanker(profile))
