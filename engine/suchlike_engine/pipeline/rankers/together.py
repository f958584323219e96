"""Rank by the links that baskets have made: those of a cart, or of the items like it."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Floats, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.compute.top_k import top_k
from suchlike_engine.explain.behaviour_reasons import popular
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.together_reasons import borrowed_reason, linked_reason
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_engine.similar.prepared import SimilarModel
from suchlike_engine.together.features import Past, cart_features
from suchlike_engine.together.hashing import ABSENT
from suchlike_engine.together.model import BasketModel
from suchlike_engine.together.pooling import find_pooled, pool_links, shortlist
from suchlike_schemas.results import Why

# So many of the most strongly linked items are scored, even for a shorter page.
SHORTLIST = 100
# The links of no more than so many of a cart's items are read, which bounds a request's work.
_MAX_SOURCES = 100

# So many of a cart's items borrow links, since each takes a search.
_MAX_BORROWERS = 4
# Each borrows from so many of its nearest items by content.
_LENDERS = 20
# A large catalog is not searched for them, if the build has listed this many.
_MIN_LISTED_LENDERS = 10
# An item with a lower cosine is not like it.
_MIN_LENDER_COSINE = 0.25
# A lender weighs its cosine to this power, so that the nearest few count most.
_LENDER_POWER = 4

_NO_PAST = Past()


class TogetherRanker:
    """Scores from 0 to 1: by the network's odds that an item is added, or else its mean link."""

    def __init__(
        self, visibility: Visibility, model: BasketModel, cart: Rows, past: Past = _NO_PAST
    ) -> None:
        """`cart` has distinct rows. Only a model with a network reads the user's `past`."""
        self._catalog = visibility.catalog
        self._is_public = visibility.is_public
        self._model = model
        self._past = past
        origins = self._catalog.origin[cart].astype(np.int64)
        is_source = origins >= 0
        if self._is_public:
            is_source &= model.links.is_common[origins]
        self._cart = cart[is_source][-_MAX_SOURCES:]
        self._sources = origins[is_source][-_MAX_SOURCES:]
        self._favoured = NO_ROWS
        best_sellers = NO_ROWS
        if model.evidence:
            best_sellers = model.evidence.best_sellers
            self._favoured = np.concatenate([best_sellers, past.rows[-SHORTLIST:]])
        weights = np.ones(len(self._sources), np.float32)
        self._pooled = pool_links(
            model.links, self._sources, weights, best_sellers, 0, self._is_public
        )
        # Whether any of the cart's items has shared a basket with another item.
        self.has_links = self._pooled.direct_links > 0

    def retrieve(self, scope: Scope, count: int) -> Rows:
        if not self.has_links:
            return NO_ROWS
        current = self._catalog.current
        wanted = max(count, SHORTLIST) if self._model.network else count
        return shortlist(
            self._pooled, self._favoured, current, scope.allowed.mask, scope.skip, wanted
        )

    def score(self, rows: Rows) -> Scored:
        rows, places = find_pooled(self._pooled, rows, self._catalog.origin)
        network = self._model.network
        if network is None:
            return Scored(rows, self._pooled.totals[places] / len(self._sources))
        logits = network.logits(self._features(places).T)
        return Scored(rows, 0.5 + 0.5 * np.tanh(logits.astype(np.float64) / 2))  # the sigmoid

    def strengths(self, rows: Rows) -> Floats:
        """Return the sum of the cart's links to each of some rows that were retrieved."""
        return self._pooled.totals[find_pooled(self._pooled, rows, self._catalog.origin)[1]]

    def features(self, rows: Rows) -> Floats:
        """Return the network's inputs for rows that were retrieved: (rows, FEATURES)."""
        return self._features(find_pooled(self._pooled, rows, self._catalog.origin)[1])

    def _features(self, places: Rows) -> Floats:
        model = self._model
        assert model.evidence is not None
        return cart_features(
            model.links,
            model.evidence,
            self._sources,
            self._past,
            self._pooled,
            places,
            self._is_public,
        )

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        _, places = find_pooled(self._pooled, rows, self._catalog.origin)
        cart = self._cart.tolist()
        sources = self._pooled.sources[places].tolist()
        crowds = self._pooled.people[places].tolist()
        whys = []
        for source, people in zip(sources, crowds, strict=True):
            if source == ABSENT:
                whys.append(popular({}))
            else:
                whys.append(linked_reason(reasons, self._model.facts.kind, cart[source], people))
        return whys


class Lenders(NamedTuple):
    """The built items that are like a cart's. Every array is (lenders,)."""

    rows: Rows  # built rows; one may lend to several
    weights: Floats  # their sum is 1
    borrowers: Rows  # the cart's row that each is like

    @classmethod
    def of(cls, visibility: Visibility, similar: SimilarModel, cart: Rows) -> "Lenders":
        """Find the nearest items by content to the last few of these rows, which are the newest."""
        catalog = visibility.catalog
        scope = Scope(visibility.items).without(cart)
        found = []
        for row in cart[-_MAX_BORROWERS:].tolist():
            vector = catalog.content.query_vector(np.array([row]), np.ones(1, np.float32))
            if not vector.length:
                continue
            listed = scope.keep(similar.listed_nearest(row))
            if len(listed) >= _MIN_LISTED_LENDERS:
                nearest, cosines = top_k(listed, catalog.content.cosines(vector, listed), _LENDERS)
            else:
                nearest, cosines = catalog.content.nearest(vector, scope, _LENDERS)
            for origin, cosine in zip(catalog.origin[nearest], cosines, strict=True):
                if origin >= 0 and cosine >= _MIN_LENDER_COSINE:
                    found.append((origin, cosine**_LENDER_POWER, row))
        rows, weights, borrowers = np.array(found).reshape(-1, 3).T
        shares = (weights / (weights.sum() or 1)).astype(np.float32)
        return cls(rows.astype(np.int64), shares, borrowers.astype(np.int64))


class BorrowedLinksRanker:
    """Scores from 0 to 1, by what has shared a basket with the items that are like a cart's."""

    def __init__(self, visibility: Visibility, model: BasketModel, lenders: Lenders) -> None:
        self._catalog = visibility.catalog
        self._lenders = lenders
        self._pooled = pool_links(
            model.links, lenders.rows, lenders.weights, NO_ROWS, 1, visibility.is_public
        )
        self.has_links = self._pooled.direct_links > 0

    def retrieve(self, scope: Scope, count: int) -> Rows:
        current = self._catalog.current
        return shortlist(self._pooled, NO_ROWS, current, scope.allowed.mask, scope.skip, count)

    def score(self, rows: Rows) -> Scored:
        rows, places = find_pooled(self._pooled, rows, self._catalog.origin)
        return Scored(rows, self._pooled.totals[places])

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        _, places = find_pooled(self._pooled, rows, self._catalog.origin)
        borrowers = self._lenders.borrowers[self._pooled.sources[places]]
        return [borrowed_reason(reasons, row) for row in borrowers.tolist()]
