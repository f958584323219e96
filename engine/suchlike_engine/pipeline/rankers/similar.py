"""Rank alternatives to one item: correct its prepared list, or search where that is too short."""

import msgspec
import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.jit import kernel
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.similar_reasons import similar_reasons
from suchlike_engine.filtering.scope import Scope, holds
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_engine.similar.prepared import LATE_DEPTH, MAX_REASONS, Neighbours, SimilarModel
from suchlike_engine.similar.scoring import Alternatives, SimilarScorer
from suchlike_schemas.results import Why

# More rows than this are scored afresh, since few of them can be in a prepared list.
_MAX_LOOKED_UP = 256
# A live item this far below the last result may tie with it once both are rounded.
_TOLERANCE = 1e-5

_encode = msgspec.json.Encoder().encode
_read_why = msgspec.json.Decoder(Why).decode


class SimilarRanker:
    """Its results are the same whatever has been prepared. Only the time differs."""

    def __init__(self, model: SimilarModel, catalog: Catalog, seed: int) -> None:
        self._model = model
        self._catalog = catalog
        self._seed = seed
        self._scorer = SimilarScorer(catalog, model.refinements, seed)
        self._neighbours = model.neighbours(catalog, seed)

    def retrieve(self, scope: Scope, count: int) -> Rows:
        neighbours = self._neighbours or self._first_use(scope, count)
        if neighbours is not None:
            best = neighbours.best
            rows, floor = _first_in_scope(
                best.rows, best.scores, scope.allowed.mask, scope.skip, count
            )
            is_full = len(rows) == count
            # Where a list falls short, the index is quicker than a score for every live item.
            if not self._catalog.live and (is_full or neighbours.is_whole):
                return rows
            if is_full:
                live = self._scorer.live_contenders(scope, floor - _TOLERANCE)
                return np.concatenate([rows, live])
        return self._scorer.search(scope, count).rows

    def _first_use(self, scope: Scope, count: int) -> Neighbours | None:
        """Make the seed's list, unless too little of it is likely to be in scope."""
        expected = LATE_DEPTH * scope.allowed.count / self._catalog.size
        if expected < count + len(scope.skip):
            return None
        self._neighbours = self._model.keep_neighbours(self._scorer)
        return self._neighbours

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
        known = self._model.reasons(self._catalog, self._seed, hidden)
        listed = rows.tolist()
        standing = {row: _read_why(known[row]) for row in listed if row in known}
        missing = [
            row for row in listed if row not in standing or self._is_outdated(row, standing[row])
        ]
        if not missing:
            return [standing[row] for row in listed]

        whys = similar_reasons(self._scorer, reasons, np.array(missing))
        fresh = dict(zip(missing, whys, strict=True))
        built = [row for row in missing if row < self._catalog.built.size]
        if built and len(known) + len(built) <= MAX_REASONS:
            # A stored reason is a view of mapped memory, so keeping it copies nothing.
            more = {row: msgspec.Raw(_encode(fresh[row])) for row in built}
            self._model.keep_reasons(self._catalog, self._seed, hidden, known | more)
        return [fresh.get(row) or standing[row] for row in listed]

    def _is_outdated(self, row: int, why: Why) -> bool:
        """Return whether a kept reason rests on a number that has changed since."""
        if why.kind != "close_in_field":
            return False
        return any(self._catalog.is_patched(each, why.args["field"]) for each in (self._seed, row))


@kernel
def _first_in_scope(
    rows: Array, scores: Floats, mask: Mask, skip: Rows, count: int
) -> tuple[Rows, float]:
    """Return the first `count` rows of a list that are in scope, and the score of the last."""
    kept = np.empty(min(count, len(rows)), np.int64)
    size = 0
    floor = -np.inf
    for at, row in enumerate(rows):
        if size < count and mask[row] and not holds(skip, np.int64(row)):  # type: ignore[arg-type]
            kept[size] = row
            floor = scores[at]
            size += 1
    return kept[:size], floor


@kernel
def _look_up(
    listed: Array, scores: Floats, cosines: Floats, rows: Rows
) -> tuple[Rows, Floats, Floats, Rows]:
    """Return the rows that a list has, with their scores and cosines, and then the other rows."""
    places = np.full(len(rows), -1)
    for at, row in enumerate(rows):
        for place in range(len(listed)):
            if listed[place] == row:
                places[at] = place
                break
    is_listed = places >= 0
    found = places[is_listed]
    return rows[is_listed], scores[found], cosines[found], rows[~is_listed]
