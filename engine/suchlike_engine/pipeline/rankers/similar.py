"""Rank alternatives to one item: correct its prepared list, or search where that is too short."""

from collections.abc import Iterator

import msgspec
import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.positions import places_of
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.similar_reasons import similar_reasons
from suchlike_engine.filtering.scope import Scope, holds
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_engine.similar.changes import Merged, with_live_items
from suchlike_engine.similar.prepared import (
    LATE_DEPTH,
    MAX_REASONS,
    Hidden,
    Neighbours,
    SimilarModel,
)
from suchlike_engine.similar.scoring import Alternatives, SimilarScorer
from suchlike_engine.similar.stored import ReasonsJson
from suchlike_schemas.results import Why

# More rows than this are scored afresh, since few of them can be in a prepared list.
_MAX_LOOKED_UP = 256
# Live items are first merged into this many more of a list than are wanted, as most filters are wide.
_SPARE = 5

_encode = msgspec.json.Encoder().encode
_read_why = msgspec.json.Decoder(Why).decode


class SimilarRanker:
    """Its results are the same whatever has been prepared. Only the time differs."""

    def __init__(self, model: SimilarModel, catalog: Catalog, seed: int) -> None:
        self._model = model
        self._catalog = catalog
        self._seed = seed
        self._scorer = SimilarScorer(catalog, model.refinements, seed)
        self._built = model.neighbours(catalog, seed)
        self._merged: Merged | None = None
        self._neighbours: Neighbours | None = None  # the list that `retrieve` last read

    def retrieve(self, scope: Scope, count: int) -> Rows:
        self._built = self._built or self._first_use(scope, count)
        for neighbours in self._lists(count):
            self._neighbours = neighbours
            rows = _first_in_scope(neighbours.best.rows, scope.allowed.mask, scope.skip, count)
            if len(rows) == count or neighbours.is_whole:
                return rows
        return self._scorer.search(scope, count).rows

    def _lists(self, count: int) -> Iterator[Neighbours]:
        """Yield starts of the seed's ranking of all items, each longer than the last."""
        built = self._built
        if built is None:
            return
        if not self._catalog.live:
            yield built
            return
        for depth in (count + _SPARE, len(built.best.rows)):
            self._merged = with_live_items(self._model, self._scorer, built.best, depth)
            yield self._merged.neighbours

    def _first_use(self, scope: Scope, count: int) -> Neighbours | None:
        """Make the seed's list, unless too little of it is likely to be in scope."""
        expected = LATE_DEPTH * scope.allowed.count / self._catalog.size
        if expected < count + len(scope.skip):
            return None
        return self._model.keep_neighbours(self._scorer)

    def score(self, rows: Rows) -> Scored:
        known, others = self._look_up(rows)
        if not len(others):
            return Scored(rows, known.scores)
        fresh = self._scorer.score(others)
        return Scored(
            np.concatenate([known.rows, fresh.rows]), np.concatenate([known.scores, fresh.scores])
        )

    def similarities(self, rows: Rows) -> Floats:
        """Return each row's content cosine with the seed."""
        known, others = self._look_up(rows)
        return self._scorer.cosines(rows) if len(others) else known.cosines

    def _look_up(self, rows: Rows) -> tuple[Alternatives, Rows]:
        """Return those of the rows that the seed's list has, in their order, and the others."""
        if self._neighbours is None or len(rows) > _MAX_LOOKED_UP:
            return Alternatives(), rows
        found, scores, cosines, others = _look_up(*self._neighbours.best, rows)
        return Alternatives(found, scores, cosines), others

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        visibility = reasons.visibility
        # A draft has another name in its reasons, and time alone may publish it.
        if not visibility.items.mask[self._seed]:
            return similar_reasons(self._scorer, reasons, rows)
        hidden = self._model.hidden_from(visibility)
        of_built = self._model.reasons(self._catalog, self._seed, hidden)
        of_live = self._merged.reasons.get(hidden, {}) if self._merged else {}
        known = of_built | of_live if of_live else of_built
        listed = rows.tolist()
        whys = {row: _read_why(known[row]) for row in listed if row in known}
        missing = [row for row in listed if row not in whys]
        missing += [
            row
            for row, why in whys.items()
            if why.kind == "close_in_field" and self._has_changed(row, why.args["field"])
        ]
        if missing:
            made = similar_reasons(self._scorer, reasons, np.array(missing))
            fresh = dict(zip(missing, made, strict=True))
            whys |= fresh
            if len(known) + len(fresh) <= MAX_REASONS:
                self._keep(fresh, hidden, of_built, of_live)
        return [whys[row] for row in listed]

    def _has_changed(self, row: int, name: str) -> bool:
        """Return whether a number that a kept reason rests on has changed since."""
        return self._catalog.is_patched(row, name) or self._catalog.is_patched(self._seed, name)

    def _keep(
        self, fresh: dict[int, Why], hidden: Hidden, of_built: ReasonsJson, of_live: ReasonsJson
    ) -> None:
        """Keep new reasons with the earlier ones. A live item's last as long as its row does."""
        first_live = self._catalog.built.size
        built: ReasonsJson = {}
        live: ReasonsJson = {}
        for row, why in fresh.items():
            (built if row < first_live else live)[row] = _encode(why)
        if built:
            # A stored reason is a view of mapped memory, so keeping it copies nothing.
            self._model.keep_reasons(self._catalog, self._seed, hidden, of_built | built)
        if live and self._merged:
            self._merged.reasons[hidden] = of_live | live


@kernel
def _first_in_scope(rows: Array, mask: Mask, skip: Rows, count: int) -> Rows:
    """Return the first `count` rows of a list that are in scope."""
    kept = np.empty(min(count, len(rows)), np.int64)
    size = 0
    for row in rows:
        if size < count and mask[row] and not holds(skip, np.int64(row)):  # type: ignore[arg-type]
            kept[size] = row
            size += 1
    return kept[:size]


@kernel
def _look_up(
    listed: Array, scores: Floats, cosines: Floats, rows: Rows
) -> tuple[Rows, Floats, Floats, Rows]:
    """Return the rows that a list has, with their scores and cosines, and then the other rows."""
    places = places_of(rows, listed)
    is_listed = places >= 0
    found = places[is_listed]
    return rows[is_listed], scores[found], cosines[found], rows[~is_listed]
