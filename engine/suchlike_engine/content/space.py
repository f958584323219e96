"""The content space: profiles, exact cosines, and the nearest items."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from suchlike_engine.content import kernels
from suchlike_engine.content.kernels import Table, Vectors
from suchlike_engine.content.keywords import Keywords
from suchlike_engine.content.recipe import Recipe
from suchlike_engine.content.vocabulary import Vocabulary
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.parts import NO_FLOATS, Array, Floats, Parts, Rows, from_json_part, under
from suchlike_engine.ranking.ranker import Ranked, best
from suchlike_engine.sparse import Csr, add_rows, leading
from suchlike_engine.text.words import Analyser
from suchlike_engine.vector_index import VectorIndex

_POOL = 60  # dense neighbours that a mixed search starts from
_CONTENDERS = 250  # above the exact size, the most that the sparse blocks add to them
_FAINT = 0.01  # above the exact size, a column this light in the profile proposes nothing
_MANY = 20_000  # from this many rows, and half of the catalog, postings and BLAS beat scoring row by row
_NO_TABLE = Table(np.full(1, -1, np.int32), np.zeros(1, np.float32))


class Direction(NamedTuple):
    """A unit vector in the content space, or a zero one if `length` is 0."""

    dense: Floats
    probe: Floats  # where to look in FAISS
    table: Table
    length: float  # before normalising
    mixed: bool = True  # if not, it is compared with the items' unit dense vectors alone

    @classmethod
    def of_dense(cls, vector: Floats) -> "Direction":
        return cls(vector, vector, _NO_TABLE, float(vector.any()), mixed=False)


class Segment:
    """A run of items with their postings."""

    def __init__(self, parts: Parts, dense: Floats) -> None:
        self.vectors = Vectors(dense, parts["scale"], parts["norms"], Csr.load(parts, "sparse"))
        self.postings = Csr.load(parts, "postings")
        self.size = len(dense)

    @classmethod
    def empty(cls, width: int) -> "Segment":
        nothing = Csr(np.zeros(1, np.int64), np.zeros(0, np.int32), NO_FLOATS)
        parts = {"scale": NO_FLOATS, "norms": NO_FLOATS, **nothing.parts("sparse"), **nothing.parts("postings")}
        return cls(parts, np.zeros((0, width), np.float32))

    def sparse_scores(self, table: Table, least: float = 0.0) -> Floats:
        used = np.abs(table.weights) > least
        out = np.zeros(self.size, np.float32)
        add_rows(self.postings, table.columns[used], table.weights[used], out)
        return out

    def scores(self, direction: Direction) -> Floats:
        if not direction.mixed:
            return self.vectors.dense @ direction.dense
        scores = self.sparse_scores(direction.table)
        if direction.dense.any():
            scores += self.vectors.scale * (self.vectors.dense @ direction.dense)
        return scores


class Content:
    """The built items come first, then the live ones."""

    def __init__(self, parts: Parts) -> None:
        self.recipe = from_json_part(parts["recipe.json"], Recipe)
        self.vocabulary = Vocabulary(under("vocabulary", parts))
        self.frequencies = parts["frequencies"]  # how many built items have each sparse column
        self.block_of: Array = parts["block_of"]  # each sparse column's place in recipe.blocks
        self.index = VectorIndex(under("index", parts))
        self._coded = (
            VectorIndex({**coded, "vectors": self.index.vectors}) if (coded := under("coded", parts)) else None
        )
        self.built = Segment(parts, self.index.vectors)
        self.live = Segment.empty(self.index.vectors.shape[1])
        self.keywords = Keywords([parts])
        self.analyser = Analyser(self.recipe.language)
        self._parts = parts

    def with_live(self, parts: Parts, dense: Floats, block_of: Array) -> "Content":
        content = copy(self)
        content.live, content.keywords, content.block_of = (
            Segment(parts, dense),
            Keywords([self._parts, parts]),
            block_of,
        )
        return content

    def dense(self, row: int) -> Floats:
        segment, first = (self.built, 0) if row < self.built.size else (self.live, self.built.size)
        vector: Floats = segment.vectors.dense[row - first]
        return vector

    def all_dense(self) -> Floats:
        dense = self.built.vectors.dense
        return np.concatenate([dense, self.live.vectors.dense]) if self.live.size else dense

    @cached_property
    def _has_sparse(self) -> bool:
        return any(block.kind != "meaning" for block in self.recipe.blocks)

    def direction(self, rows: Rows, weights: Floats) -> Direction:
        """The weighted sum of items, normalised."""
        return self._unit(*kernels.weighted_sum(self.built.vectors, self.live.vectors, rows, weights))

    def direction_of(self, columns: Array, weights: Array) -> Direction:
        """A sparse vector, normalised. A column of -1 adds to its length only."""
        row = Csr(np.array([0, len(columns)]), np.array(columns, np.int32), np.array(weights, np.float32))
        row.columns[row.columns < 0] = np.iinfo(np.int32).max - np.arange((row.columns < 0).sum())
        table = kernels.new_table(len(columns))
        kernels.add_row(table, row, 0, np.float32(1))  # type: ignore[arg-type]
        nowhere = np.zeros(self.index.vectors.shape[1], np.float32)
        return self._unit(nowhere, nowhere, table)

    def _unit(self, dense: Floats, probe: Floats, table: Table) -> Direction:
        length = float(dense @ dense + table.weights @ table.weights) ** 0.5
        if length < 1e-6:  # nothing, or likes and dislikes that cancel
            return Direction(dense * 0, probe, _NO_TABLE, 0.0)
        dense /= length
        np.divide(table.weights, length, out=table.weights)
        return Direction(dense, dense if self.recipe.has_meaning else probe, table, length)

    def cosines(self, direction: Direction, rows: Rows) -> Floats:
        if len(rows) > max(_MANY, self.built.size // 2):
            return self.all_cosines(direction)[rows]
        vectors = self.built.vectors, self.live.vectors
        return kernels.cosines(*vectors, rows, direction.dense, direction.table, direction.mixed)

    def all_cosines(self, direction: Direction) -> Floats:
        return np.concatenate([self.built.scores(direction), self.live.scores(direction)])

    def roughly_nearest(self, direction: Direction, scope: Scope, count: int) -> Rows:
        """For a dense direction. Beside a model's weights, a flat scan would not fit in the processor's cache."""
        if self._coded is None or self.live.size or scope.is_few(count):
            return self.nearest(direction, scope, count).rows
        return self._coded.propose(direction.probe, count + len(scope.skip), scope.allowed.bits)

    def nearest(self, direction: Direction, scope: Scope, count: int) -> Ranked:
        rows = scope.rows() if scope.is_few(count) else self._candidates(direction, scope, count)
        return best(rows, self.cosines(direction, rows), count)

    def _candidates(self, direction: Direction, scope: Scope, count: int) -> Rows:
        """FAISS proposes by the dense part. Any other item that the sparse part could lift as high joins them."""
        allowed, wanted = scope.allowed, count + len(scope.skip)
        with_sparse = direction.mixed and self._has_sparse
        pool = wanted + (_POOL if with_sparse and self.index.tuning.exact else 1)
        near = self.index.propose(direction.probe, pool, allowed.bits)
        rows = scope.keep(near)
        if len(rows) < count:
            rows = scope.keep(leading(self.built.scores(direction), allowed.mask, wanted, -np.inf))
        elif with_sparse or self.index.tuning.exact:
            rows = self._with_contenders(direction, scope, count, near, rows)
        if self.live.size:
            live = leading(self.live.scores(direction), allowed.mask[self.built.size :], wanted, -np.inf)
            rows = np.concatenate([rows, scope.keep(live + self.built.size)])
        return rows

    def _with_contenders(self, direction: Direction, scope: Scope, count: int, near: Rows, rows: Rows) -> Rows:
        to_beat = float(np.partition(self.cosines(direction, rows), -count)[-count]) - 1e-5
        # No item outside `near` is closer than the last in it, by the dense part.
        ceiling = float(self.index.vectors[near[-1]] @ direction.dense)
        exact = self.index.tuning.exact
        if direction.mixed and self._has_sparse:
            bounds = self.built.sparse_scores(direction.table, 0.0 if exact else _FAINT)
            bounds += ceiling * self.built.vectors.scale
        elif ceiling > to_beat:  # a tie across the cut, which FAISS breaks at random
            bounds = self.built.scores(direction)
        else:
            return rows
        bounds[near] = -np.inf
        # Without a meaning part the bounds are the scores themselves.
        most = count + len(scope.skip) + (0 if not direction.dense.any() else self.built.size if exact else _CONTENDERS)
        more = leading(bounds, scope.allowed.mask, most, to_beat)
        return np.concatenate([rows, scope.keep(more)])
