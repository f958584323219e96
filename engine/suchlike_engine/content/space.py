"""The content space: profiles, exact cosines, and the nearest items."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import (
    NO_FLOATS,
    NO_ROWS,
    Array,
    Arrays,
    Floats,
    Rows,
    from_json_array,
    under,
)
from suchlike_engine.compute.sparse import Csr, add_rows, top_allowed
from suchlike_engine.compute.top_k import Ranked, top_k
from suchlike_engine.content import kernels
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.content.kernels import Table, Vectors
from suchlike_engine.content.vector_index import VectorIndex
from suchlike_engine.content.vocabulary import Vocabulary
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.search.analyser import Analyser
from suchlike_engine.search.bm25 import Keywords

_POOL = 60  # dense neighbours that a mixed search starts from
_CONTENDERS = 250  # above the exact size, the most that the sparse blocks add to them
_FAINT = 0.01  # above the exact size, a column this light in the profile proposes nothing
_MANY = 20_000  # from this many rows, and half of the catalog, postings and BLAS beat scoring row by row
_NO_TABLE = Table(np.full(1, -1, np.int32), np.zeros(1, np.float32))


class QueryVector(NamedTuple):
    """A unit vector in the content space, or a zero one if `length` is 0."""

    dense: Floats
    probe: Floats  # where to look in FAISS
    table: Table
    length: float  # before normalising
    mixed: bool = True  # if not, it is compared with the items' unit dense vectors alone

    @classmethod
    def of_dense(cls, vector: Floats) -> "QueryVector":
        return cls(vector, vector, _NO_TABLE, float(vector.any()), mixed=False)


class Segment:
    """A run of items with their postings."""

    def __init__(self, arrays: Arrays, dense: Floats) -> None:
        self.vectors = Vectors(dense, arrays["scale"], arrays["norms"], Csr.load(arrays, "sparse"))
        self.postings = Csr.load(arrays, "postings")
        self.size = len(dense)

    @classmethod
    def empty(cls, width: int) -> "Segment":
        nothing = Csr(np.zeros(1, np.int64), np.zeros(0, np.int32), NO_FLOATS)
        arrays = {
            "scale": NO_FLOATS,
            "norms": NO_FLOATS,
            **nothing.arrays("sparse"),
            **nothing.arrays("postings"),
        }
        return cls(arrays, np.zeros((0, width), np.float32))

    def sparse_scores(self, table: Table, least: float = 0.0) -> Floats:
        used = np.abs(table.weights) > least
        out = np.zeros(self.size, np.float32)
        add_rows(self.postings, table.columns[used], table.weights[used], out)
        return out

    def scores(self, query_vector: QueryVector) -> Floats:
        if not query_vector.mixed:
            return self.vectors.dense @ query_vector.dense
        scores = self.sparse_scores(query_vector.table)
        if query_vector.dense.any():
            scores += self.vectors.scale * (self.vectors.dense @ query_vector.dense)
        return scores


class Content:
    """The built items come first, then the live ones."""

    def __init__(self, arrays: Arrays) -> None:
        self.config = from_json_array(arrays["recipe.json"], EncoderConfig)
        self.vocabulary = Vocabulary(under("vocabulary", arrays))
        self.frequencies = arrays["frequencies"]  # how many built items have each sparse column
        self.block_of: Array = arrays["block_of"]  # each sparse column's place in recipe.blocks
        self.index = VectorIndex(under("index", arrays))
        self._coded = (
            VectorIndex({**coded, "vectors": self.index.vectors})
            if (coded := under("coded", arrays))
            else None
        )
        self.built = Segment(arrays, self.index.vectors)
        self.live = Segment.empty(self.index.vectors.shape[1])
        self.keywords = Keywords([arrays])
        self.analyser = Analyser(self.config.language)
        self._arrays = arrays

    def with_live(self, arrays: Arrays, dense: Floats, block_of: Array) -> "Content":
        content = copy(self)
        content.live, content.keywords, content.block_of = (
            Segment(arrays, dense),
            Keywords([self._arrays, arrays]),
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
        return any(block.kind != "meaning" for block in self.config.blocks)

    def query_vector(self, rows: Rows, weights: Floats) -> QueryVector:
        """The weighted sum of items, normalised."""
        return self._unit(
            *kernels.weighted_sum(self.built.vectors, self.live.vectors, rows, weights)
        )

    def sparse_query_vector(self, columns: Array, weights: Array) -> QueryVector:
        """A sparse vector, normalised. A column of -1 adds to its length only."""
        row = Csr(
            np.array([0, len(columns)]), np.array(columns, np.int32), np.array(weights, np.float32)
        )
        row.columns[row.columns < 0] = np.iinfo(np.int32).max - np.arange((row.columns < 0).sum())
        table = kernels.new_table(len(columns))
        kernels.add_row(table, row, 0, np.float32(1))  # type: ignore[arg-type]
        nowhere = np.zeros(self.index.vectors.shape[1], np.float32)
        return self._unit(nowhere, nowhere, table)

    def _unit(self, dense: Floats, probe: Floats, table: Table) -> QueryVector:
        length = float(dense @ dense + table.weights @ table.weights) ** 0.5
        if length < 1e-6:  # nothing, or likes and dislikes that cancel
            return QueryVector(dense * 0, probe, _NO_TABLE, 0.0)
        dense /= length
        np.divide(table.weights, length, out=table.weights)
        return QueryVector(dense, dense if self.config.has_meaning else probe, table, length)

    def cosines(self, query_vector: QueryVector, rows: Rows) -> Floats:
        if len(rows) > max(_MANY, self.built.size // 2):
            return self.all_cosines(query_vector)[rows]
        vectors = self.built.vectors, self.live.vectors
        return kernels.cosines(
            *vectors, rows, query_vector.dense, query_vector.table, query_vector.mixed
        )

    def all_cosines(self, query_vector: QueryVector) -> Floats:
        return np.concatenate([self.built.scores(query_vector), self.live.scores(query_vector)])

    def roughly_nearest(self, query_vector: QueryVector, scope: Scope, count: int) -> Rows:
        """For a dense direction. Beside a model's weights, a flat scan would not fit in the processor's cache."""
        if self._coded is None or self.live.size or scope.is_few(count):
            return self.nearest(query_vector, scope, count).rows
        return self._coded.propose(query_vector.probe, count + len(scope.skip), scope.allowed.bits)

    def nearest(self, query_vector: QueryVector, scope: Scope, count: int) -> Ranked:
        rows = scope.rows() if scope.is_few(count) else self._candidates(query_vector, scope, count)
        return top_k(rows, self.cosines(query_vector, rows), count)

    def candidates(self, query_vector: QueryVector, scope: Scope, count: int) -> Rows:
        """Return distinct rows in scope among which the `count` nearest are. A zero vector has none."""
        if not query_vector.length:
            return NO_ROWS
        return scope.rows() if scope.is_few(count) else self._candidates(query_vector, scope, count)

    def _candidates(self, query_vector: QueryVector, scope: Scope, count: int) -> Rows:
        """FAISS proposes by the dense part. Any other item that the sparse part could lift as high joins them."""
        allowed, wanted = scope.allowed, count + len(scope.skip)
        with_sparse = query_vector.mixed and self._has_sparse
        pool = wanted + (_POOL if with_sparse and self.index.tuning.exact else 1)
        near = self.index.propose(query_vector.probe, pool, allowed.bits)
        rows = scope.keep(near)
        if len(rows) < count:
            rows = scope.keep(
                top_allowed(self.built.scores(query_vector), allowed.mask, wanted, -np.inf)
            )
        elif with_sparse or self.index.tuning.exact:
            rows = self._with_contenders(query_vector, scope, count, near, rows)
        if self.live.size:
            live = top_allowed(
                self.live.scores(query_vector), allowed.mask[self.built.size :], wanted, -np.inf
            )
            rows = np.concatenate([rows, scope.keep(live + self.built.size)])
        return rows

    def _with_contenders(
        self, query_vector: QueryVector, scope: Scope, count: int, near: Rows, rows: Rows
    ) -> Rows:
        to_beat = float(np.partition(self.cosines(query_vector, rows), -count)[-count]) - 1e-5
        # No item outside `near` is closer than the last in it, by the dense part.
        ceiling = float(self.index.vectors[near[-1]] @ query_vector.dense)
        exact = self.index.tuning.exact
        if query_vector.mixed and self._has_sparse:
            bounds = self.built.sparse_scores(query_vector.table, 0.0 if exact else _FAINT)
            bounds += ceiling * self.built.vectors.scale
        elif ceiling > to_beat:  # a tie across the cut, which FAISS breaks at random
            bounds = self.built.scores(query_vector)
        else:
            return rows
        bounds[near] = -np.inf
        # Without a meaning part the bounds are the scores themselves.
        most = (
            count
            + len(scope.skip)
            + (0 if not query_vector.dense.any() else self.built.size if exact else _CONTENDERS)
        )
        more = top_allowed(bounds, scope.allowed.mask, most, to_beat)
        return np.concatenate([rows, scope.keep(more)])
