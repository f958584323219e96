"""Rank by the links that baskets have made between items."""

from functools import cached_property

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.together_reasons import linked_reason
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_engine.together.model import STRENGTH, BasketModel
from suchlike_engine.together.pooling import NOT_LINKED, Pooled, places_of, pool_links
from suchlike_schemas.results import Why


class TogetherRanker:
    """Scores from 0 to 1, by the mean strength of the links from a cart's items."""

    def __init__(self, visibility: Visibility, model: BasketModel, cart: Rows) -> None:
        self._catalog = visibility.catalog
        self._is_public = visibility.is_public
        self._model = model
        self._cart = cart[self._catalog.origin[cart] >= 0]

    @cached_property
    def pooled(self) -> Pooled:
        """The items that the cart links to."""
        sources = self._catalog.origin[self._cart].astype(np.int64)
        weights = np.full(len(sources), 1 / max(len(sources), 1), np.float32)
        model = self._model
        return pool_links(model.links, sources, weights, model.is_common, self._is_public)

    def retrieve(self, scope: Scope, count: int) -> Rows:
        rows = self._catalog.current[self.pooled.targets].astype(np.int64)
        return scope.keep(rows[rows >= 0])

    def score(self, rows: Rows) -> Scored:
        places = places_of(self.pooled, self._catalog.origin[rows])
        is_linked = places != NOT_LINKED
        return Scored(rows[is_linked], self.pooled.sums[places[is_linked], STRENGTH])

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        places = places_of(self.pooled, self._catalog.origin[rows])
        sources = self._cart[self.pooled.sources[places]].tolist()
        people = self.pooled.people[places].tolist()
        kind = self._model.facts.kind
        return [linked_reason(reasons, kind, *link) for link in zip(sources, people, strict=True)]
