"""Score items as alternatives to one, and find the best with nothing prepared."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_FLOATS, NO_ROWS, Array, Floats, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.compute.top_k import Ranked, distinct, rounded, top_k, top_places
from suchlike_engine.content.space import QueryVector
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.similar.age_ratings import LOSSES
from suchlike_engine.similar.duplicates import duplicates_of
from suchlike_engine.similar.stored import AgeRatings, Refinements
from suchlike_engine.similar.terms import (
    AUDIENCE_GAP,
    add_live_gains,
    link_targets,
    summed,
    term_values,
)

# A search takes this many more of the nearest items than it wants, since some will lose places.
_SPARE = 24
# It takes this many more where no score is below its cosine, and only a duplicate can drop out.
_SPARE_FOR_DUPLICATES = 2
# If that leaves its result in doubt, it takes this many times as many.
_WIDENING = 8
# A search of a compressed index is not exact anyway, and is not widened past this.
_MAX_ROUGH_WIDTH = 1_000

_UNIT_WEIGHT = np.ones(1, np.float32)


class Alternatives(NamedTuple):
    """Items with their scores. Every array is (items,)."""

    rows: Array = NO_ROWS
    scores: Floats = NO_FLOATS
    cosines: Floats = NO_FLOATS

    def take(self, places: Array | slice) -> "Alternatives":
        """Return the items at these places, or under this mask."""
        return Alternatives(self.rows[places], self.scores[places], self.cosines[places])

    def best(self, count: int) -> "Alternatives":
        """Return the `count` best, in the order in which they are served."""
        places, _ = top_places(self.rows, self.scores, count)
        return self.take(places)

    def as_stored(self) -> "Alternatives":
        """Return arrays of a stored list's types, so that no kernel is compiled again."""
        return self._replace(rows=self.rows.astype(np.int32))


class SimilarScorer:
    """Scores the items of one catalog as alternatives to one of them, the seed."""

    def __init__(self, catalog: Catalog, refinements: Refinements | None, seed: int) -> None:
        self.catalog = catalog
        self.refinements = refinements
        self.seed = seed

    @cached_property
    def query_vector(self) -> QueryVector:
        """The seed's content vector."""
        return self.catalog.content.query_vector(np.array([self.seed]), _UNIT_WEIGHT)

    def cosines(self, rows: Rows) -> Floats:
        """Return each row's content cosine with the seed."""
        return self.catalog.content.cosines(self.query_vector, rows)

    def terms(self, rows: Rows, cosines: Floats) -> Floats:
        """Return what the refinements add to these rows' cosines: (TERMS, rows)."""
        refinements = self.refinements
        assert refinements is not None
        losses = NO_FLOATS
        if refinements.ratings is not None:
            losses = self._losses(refinements.ratings)[self._bands(refinements.ratings, rows)]
        return term_values(
            refinements.behaviour,
            refinements.people,
            refinements.works,
            NO_FLOATS if refinements.overexposure is None else refinements.overexposure,
            self.catalog.origin,
            self.seed,
            self.query_vector.length > 0,
            rows,
            cosines,
            losses,
        )

    def _losses(self, ratings: AgeRatings) -> Floats:
        """Return what an item of each band loses beside the seed: (bands,)."""
        (own_band,) = self._bands(ratings, np.array([self.seed]))
        losses: Floats = LOSSES[own_band]
        return losses

    def _bands(self, ratings: AgeRatings, rows: Rows) -> Array:
        """Return the rows' bands of age. A live item's rating may have changed, so it is read."""
        built = len(ratings.bands)
        bands: Array = ratings.bands[np.minimum(rows, built - 1)]
        for place in np.flatnonzero(rows >= built).tolist():
            bands[place] = ratings.scheme.band(self.catalog.item(int(rows[place])))
        return bands

    def score(self, rows: Rows) -> Alternatives:
        """Score these rows, and leave out any that may not be a result."""
        cosines = self.cosines(rows)
        if self.refinements is None:
            return Alternatives(rows, cosines, cosines)
        terms = self.terms(rows, cosines)
        hashes = self.refinements.title_hashes
        for place in duplicates_of(self.catalog, hashes, self.seed, rows, cosines):
            terms[AUDIENCE_GAP, place] = -np.inf  # which keeps any item out
        return Alternatives(*summed(rows, cosines, terms, self.query_vector.length > 0))

    def linked(self) -> Rows:
        """Return the built rows that the seed has a link to. Some may come twice."""
        refinements = self.refinements
        if refinements is None:
            return NO_ROWS
        source = int(self.catalog.origin[self.seed])
        return link_targets(refinements.behaviour, refinements.people, refinements.works, source)

    def search(self, scope: Scope, count: int) -> Alternatives:
        """Return the `count` best rows in scope, best first.

        An item with no link scores no more than its cosine. So the linked items and the nearest
        ones hold the answer, once its last score is as high as the cosine of the last of those.
        """
        linked = scope.keep(self._with_live_rows(self.linked()))
        if not self.query_vector.length:
            return self.score(distinct(linked)).best(count)
        width = count + self._spare()
        while True:
            nearest = self.nearest(scope, width)
            rows = distinct(np.concatenate([nearest.rows, linked])) if len(linked) else nearest.rows
            found = self.score(rows).best(count)
            if len(nearest.rows) < width:
                return found
            if len(found.rows) == count and rounded(found.scores[-1]) >= nearest.scores[-1]:
                return found
            if width > _MAX_ROUGH_WIDTH and not self.catalog.content.index.tuning.exact:
                return found
            scope = self._without_unsuitable(scope)
            width *= _WIDENING

    def _spare(self) -> int:
        refinements = self.refinements
        if refinements is None:
            return 0
        if refinements.ratings is None and refinements.overexposure is None:
            return _SPARE_FOR_DUPLICATES
        return _SPARE

    def _without_unsuitable(self, scope: Scope) -> Scope:
        """Narrow a scope to the audiences that may be results, as far as the build knows them."""
        ratings = self.refinements.ratings if self.refinements else None
        if ratings is None:
            return scope
        is_suitable = np.ones(self.catalog.size, bool)
        is_suitable[: len(ratings.bands)] = np.isfinite(self._losses(ratings))[ratings.bands]
        return scope.narrowed(is_suitable)

    def nearest(self, scope: Scope, count: int) -> Ranked:
        """Return the `count` rows in scope with the highest cosines, best first."""
        return self.catalog.content.nearest(self.query_vector, scope, count)

    def live_contenders(self, floor: float) -> Rows:
        """Return the living live rows that may score above `floor`."""
        catalog = self.catalog
        has_content = self.query_vector.length > 0
        # A live item gains no more than its links give it, since the other terms only take away.
        bounds = catalog.content.live.scores(self.query_vector)
        refinements = self.refinements
        if refinements is not None:
            links = (refinements.behaviour, refinements.people, refinements.works)
            source = int(catalog.origin[self.seed])
            add_live_gains(*links, source, has_content, catalog.current, bounds)
        built = catalog.built.size
        return built + top_allowed(bounds, catalog.alive[built:], len(bounds), floor)

    def _with_live_rows(self, built_rows: Rows) -> Rows:
        """Add the present row of each item that has changed since the build."""
        if not self.catalog.live:
            return built_rows
        current = self.catalog.current[built_rows]
        return np.concatenate([built_rows, current[current >= self.catalog.built.size]])


class ListedScorer(SimilarScorer):
    """Is given the built items that are nearest to its seed, and searches only for more than those."""

    def __init__(self, plain: SimilarScorer, nearest: Rows) -> None:
        """`nearest` has the nearest first."""
        super().__init__(plain.catalog, plain.refinements, plain.seed)
        self.query_vector = plain.query_vector
        self._nearest = nearest

    def nearest(self, scope: Scope, count: int) -> Ranked:
        rows = scope.keep(self._nearest)[:count]
        if len(rows) < count:
            return super().nearest(scope, count)
        return top_k(rows, self.cosines(rows), count)
