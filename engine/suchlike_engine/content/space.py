"""The content space: query vectors, exact cosines, and the nearest items.

An item's vector has a dense part, its embedding, and a sparse part, its words, tags and numbers.
FAISS proposes neighbours by the dense part, an inverted index adds those that the sparse part could
lift as high, and all of them are then scored exactly.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_FLOATS, NO_ROWS, Array, Floats, Mask, Rows
from suchlike_engine.compute.bundles import bundle
from suchlike_engine.compute.dots import all_dots
from suchlike_engine.compute.sparse import Csr, add_rows, top_allowed
from suchlike_engine.compute.top_k import Ranked, top_k
from suchlike_engine.content import kernels
from suchlike_engine.content.contenders import TOLERANCE, nearest_with_contenders
from suchlike_engine.content.kernels import EMPTY_SLOT, ItemVectors, Segments, SparseTable
from suchlike_engine.content.stored import ContentArrays, SegmentArrays
from suchlike_engine.content.vector_index import VectorIndex, VectorIndexArrays
from suchlike_engine.content.vocabulary import Vocabulary
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.search.analyser import analyser_of

# An exact search with a sparse part asks FAISS for this many more neighbours than are wanted. The
# more it has, the tighter the bound on the rest.
_SPARE_NEIGHBOURS = 60
# In an approximate search, the inverted index adds at most this many more than are wanted.
_MAX_CONTENDERS = 250
# In an approximate search, a column with no more weight than this in the query proposes nothing.
_MIN_QUERY_WEIGHT = 0.01
# Codes put the neighbours only roughly in order, so a cosine may pass its bound by about this much.
_BOUND_SLACK = 0.03
# Past this many rows and half of the catalog, scoring every item at once beats going row by row.
_MIN_ROWS_TO_SCORE_ALL = 20_000
# A query vector shorter than this is zero: it has no items, or its likes and dislikes cancel.
_MIN_LENGTH = 1e-6

_EMPTY_TABLE = SparseTable(np.full(1, EMPTY_SLOT, np.int32), np.zeros(1, np.float32))


class QueryVector(NamedTuple):
    """A unit vector in the content space, or a zero one if `length` is 0."""

    dense: Floats  # (dimensions,)
    probe: Floats  # (dimensions,), what FAISS is asked for: `dense`, or else a sum of sketches
    table: SparseTable  # the sparse part
    length: float  # before it was normalised
    mixed: bool = True  # if not, it is compared with the items' unit dense vectors alone

    @classmethod
    def of_dense(cls, vector: Floats) -> "QueryVector":
        """Wrap an embedding of length 1 or 0, such as that of a search text."""
        length = 1.0 if np.count_nonzero(vector) else 0.0  # quicker than `any` on so few
        return cls(vector, vector, _EMPTY_TABLE, length, mixed=False)


class Segment:
    """The vectors of the built items or of the live ones, with their inverted index."""

    def __init__(self, vectors: ItemVectors, postings: Csr) -> None:
        self.vectors = vectors
        self.postings = postings
        self.size = len(vectors.dense)

    @classmethod
    def of(cls, stored: SegmentArrays, dense: Array) -> "Segment":
        """Join a segment's arrays with its dense vectors, which are (items, dimensions)."""
        return cls(ItemVectors(dense, stored.scale, stored.norms, stored.sparse), stored.postings)

    @classmethod
    def empty(cls, dimensions: int) -> "Segment":
        """Return a segment with no items."""
        dense = np.zeros((0, dimensions), np.float32)
        return cls(ItemVectors(dense, NO_FLOATS, NO_FLOATS, Csr.empty()), Csr.empty())

    def sparse_scores(self, table: SparseTable, min_weight: float = 0.0) -> Floats:
        """Return every item's inner product with the table's columns above a weight: (items,)."""
        is_used = np.abs(table.weights) > min_weight
        out = np.zeros(self.size, np.float32)
        add_rows(self.postings, table.columns[is_used], table.weights[is_used], out)
        return out

    def roughly_nearest(self, dense: Floats, is_allowed: Mask, count: int) -> Rows:
        """Return allowed rows among which the `count` nearest to an embedding should be."""
        return top_allowed(all_dots(self.vectors.dense, dense), is_allowed, count, -np.inf)

    def scores(self, query_vector: QueryVector) -> Floats:
        """Return every item's cosine: (items,)."""
        if not query_vector.mixed:
            return all_dots(self.vectors.dense, query_vector.dense)
        scores = self.sparse_scores(query_vector.table)
        if query_vector.dense.any():
            scores += self.vectors.scale * all_dots(self.vectors.dense, query_vector.dense)
        return scores


class Content:
    """The vectors of every item. The built rows come first, and then the live ones."""

    def __init__(self, stored: ContentArrays) -> None:
        self.config = stored.recipe
        self.analyser = analyser_of(self.config.language)
        self.vocabulary = Vocabulary(stored.vocabulary)
        self.frequencies = stored.frequencies
        self.block_of = stored.block_of
        self.is_telling = stored.is_telling
        self.index = VectorIndex(stored.index)
        dense = self.index.vectors if stored.fixed_point is None else stored.fixed_point
        self.built = Segment.of(stored.built, dense)
        self.live = Segment.empty(dense.shape[1])
        self.segments = bundle(Segments(self.built.vectors, self.live.vectors, self.block_of))
        self.has_meaning = self.config.has_meaning
        # Which blocks count words, and not tags or numbers: (blocks,). An index has one at most.
        self.holds_words: Mask = np.array(
            [block.kind in ("words", "plain") for block in self.config.blocks], bool
        )
        self._has_sparse = any(block.kind != "meaning" for block in self.config.blocks)
        self._search_index = None
        if stored.search_codes is not None:
            codes = stored.search_codes
            self._search_index = VectorIndex(
                VectorIndexArrays(self.index.vectors, codes.index, codes.tuning)
            )

    @property
    def compressed_index(self) -> VectorIndex | None:
        """The index of compressed codes that a search text's embedding is looked up in, if any."""
        return self._search_index if self.index.tuning.exact else self.index

    def with_live(self, live: Segment, block_of: Array) -> "Content":
        """Return a copy with these live items in place of its own."""
        content = copy(self)
        content.live = live
        content.block_of = block_of
        content.segments = bundle(Segments(self.built.vectors, live.vectors, block_of))
        return content

    def dense(self, row: int) -> Floats:
        """Return one item's dense vector as it was encoded: (dimensions,)."""
        first_live = self.built.size
        vector: Floats = (
            self.index.vectors[row]
            if row < first_live
            else self.live.vectors.dense[row - first_live]
        )
        return vector

    def has(self, row: int) -> bool:
        """Return whether an item has any content. If not, its vector is zero."""
        if row < self.built.size:
            return bool(self.built.vectors.norms[row])
        return bool(self.live.vectors.norms[row - self.built.size])

    def all_dense(self) -> Floats:
        """Return every item's dense vector as it was encoded: (rows, dimensions)."""
        if not self.live.size:
            return self.index.vectors
        return np.concatenate([self.index.vectors, self.live.vectors.dense])

    def query_vector(self, rows: Rows, weights: Floats) -> QueryVector:
        """Return the weighted sum of some items, normalised."""
        dense, probe, columns, values, length = kernels.unit_sum(
            self.segments, rows, weights, _MIN_LENGTH
        )
        return self._as_query(dense, probe, SparseTable(columns, values), length)

    def sparse_query_vector(self, columns: Array, weights: Array) -> QueryVector:
        """Return a sparse vector, normalised. A column of -1 adds only to its length."""
        columns = np.array(columns, np.int32)
        # Each unknown word gets a column of its own, which no item has.
        is_unknown = columns < 0
        columns[is_unknown] = np.iinfo(np.int32).max - np.arange(np.count_nonzero(is_unknown))
        one_row = Csr(np.array([0, len(columns)]), columns, np.array(weights, np.float32))
        table = kernels.new_table(len(columns))
        kernels.add_row(table, one_row, 0, np.float32(1))
        zeros = np.zeros(self.index.vectors.shape[1], np.float32)
        length = kernels.normalise(zeros, table.weights, _MIN_LENGTH)
        return self._as_query(zeros, zeros, table, length)

    def _as_query(
        self, dense: Floats, probe: Floats, table: SparseTable, length: float
    ) -> QueryVector:
        """Wrap a vector that had this length before it was normalised."""
        if length < _MIN_LENGTH:
            return QueryVector(dense * 0, probe, _EMPTY_TABLE, 0.0)
        if self.has_meaning:
            probe = dense
        return QueryVector(dense, probe, table, length)

    def cosines(self, query_vector: QueryVector, rows: Rows) -> Floats:
        """Return the exact cosine of each row: (rows,)."""
        if len(rows) > max(_MIN_ROWS_TO_SCORE_ALL, self.built.size // 2):
            return self.all_cosines(query_vector)[rows]
        return kernels.cosines(
            self.segments, rows, query_vector.dense, query_vector.table, query_vector.mixed
        )

    def all_cosines(self, query_vector: QueryVector) -> Floats:
        """Return the exact cosine of every built and live item."""
        return np.concatenate([self.built.scores(query_vector), self.live.scores(query_vector)])

    def nearest(self, query_vector: QueryVector, scope: Scope, count: int) -> Ranked:
        """Return the `count` rows in scope with the highest cosines, best first."""
        rows = self._retrieve(query_vector, scope, count)
        return top_k(rows, self.cosines(query_vector, rows), count)

    def roughly_nearest(self, query_vector: QueryVector, scope: Scope, count: int) -> Rows:
        """Return rows among which the `count` nearest to a search text's embedding should be.

        It scans compressed codes if there are any, since the vectors would not fit in the
        processor's cache beside the weights of the model that has just run.
        """
        if self._search_index is None or scope.is_few(count):
            return self.nearest(query_vector, scope, count).rows
        wanted = count + len(scope.skip)
        rows = self._search_index.propose(query_vector.probe, wanted, scope.allowed.bits)
        return self._with_live_rows(rows, query_vector, scope, count, is_rough=True)

    def candidates(self, query_vector: QueryVector, scope: Scope, count: int) -> Rows:
        """Return distinct rows in scope, with the `count` nearest. A zero vector has none."""
        if not query_vector.length:
            return NO_ROWS
        return self._retrieve(query_vector, scope, count)

    def _retrieve(self, query_vector: QueryVector, scope: Scope, count: int) -> Rows:
        if scope.is_few(count, is_dense=not (query_vector.mixed and self._has_sparse)):
            return scope.rows()
        rows = self._retrieve_built(query_vector, scope, count)
        is_rough = not (self.index.tuning.exact or query_vector.mixed)
        return self._with_live_rows(rows, query_vector, scope, count, is_rough)

    def _with_live_rows(
        self, rows: Rows, query_vector: QueryVector, scope: Scope, count: int, is_rough: bool
    ) -> Rows:
        """Add the `count` nearest live rows in scope to some built ones."""
        if not self.live.size:
            return rows
        is_allowed = scope.allowed.mask[self.built.size :]
        wanted = count + len(scope.skip)
        if is_rough:
            live = self.live.roughly_nearest(query_vector.dense, is_allowed, wanted)
        else:
            live = top_allowed(self.live.scores(query_vector), is_allowed, wanted, -np.inf)
        return np.concatenate([rows, scope.keep(live + self.built.size)])

    def _retrieve_built(self, query_vector: QueryVector, scope: Scope, count: int) -> Rows:
        """Return the built rows that FAISS proposes, and any other that could score as high."""
        wanted = count + len(scope.skip)
        is_exact = self.index.tuning.exact
        uses_sparse = query_vector.mixed and self._has_sparse
        spare = 0  # an approximate search widens itself
        if is_exact:
            # Even one to spare shows whether there is a tie across the cut.
            spare = _SPARE_NEIGHBOURS if uses_sparse else 1
        proposed = self.index.propose(query_vector.probe, wanted + spare, scope.allowed.bits)
        rows = scope.keep(proposed)
        if len(rows) < count:
            scores = self.built.scores(query_vector)
            return scope.keep(top_allowed(scores, scope.allowed.mask, wanted, -np.inf))
        if uses_sparse:
            return self._with_contenders(query_vector, scope, count, proposed)
        if is_exact:
            return self._with_ties(query_vector, scope, count, proposed, rows)
        return rows

    def _with_contenders(
        self, query_vector: QueryVector, scope: Scope, count: int, proposed: Rows
    ) -> Rows:
        """Return the nearest of what FAISS proposed and of what the sparse part lifts as high."""
        is_exact = self.index.tuning.exact
        limit = count + len(scope.skip)
        # Without a dense part the bounds are the scores themselves, so none is needed to spare.
        if query_vector.dense.any():
            limit += self.built.size if is_exact else _MAX_CONTENDERS
        return nearest_with_contenders(
            self.built.vectors,
            self.built.postings,
            query_vector.dense,
            query_vector.table,
            0.0 if is_exact else _MIN_QUERY_WEIGHT,
            proposed,
            scope.allowed.mask,
            scope.skip,
            count,
            limit,
            0.0 if is_exact else _BOUND_SLACK,
        )

    def _with_ties(
        self, query_vector: QueryVector, scope: Scope, count: int, proposed: Rows, rows: Rows
    ) -> Rows:
        """Add the items that tie across the cut, where FAISS chooses at random.

        `proposed` is what FAISS gave, and `rows` is those of them in scope.
        """
        cosines = self.cosines(query_vector, rows)
        threshold = float(np.partition(cosines, -count)[-count]) - TOLERANCE
        if float(self.index.vectors[proposed[-1]] @ query_vector.dense) <= threshold:
            return rows
        scores = self.built.scores(query_vector)
        scores[proposed] = -np.inf
        limit = count + len(scope.skip)
        if query_vector.dense.any():
            limit += self.built.size
        ties = top_allowed(scores, scope.allowed.mask, limit, threshold)
        return np.concatenate([rows, scope.keep(ties)])
