"""The vectors of the live rows. More can be added without touching those that are there."""

from functools import partial
from typing import Any

import faiss
import numpy as np
from scipy.sparse import csr_array

from suchlike_engine.arrays import NO_ROWS, Floats, Mask, Rows
from suchlike_engine.compute.growing import Growing, Runs
from suchlike_engine.compute.sparse import Csr, add_rows, top_allowed
from suchlike_engine.content.encoding import EncodedItems
from suchlike_engine.content.filtered_codes import empty_like
from suchlike_engine.content.kernels import ItemVectors, SparseTable
from suchlike_engine.content.space import Segment
from suchlike_engine.content.vector_index import VectorIndex, VectorIndexArrays, padded

# A run of at least this many rows is compressed. Fewer are scanned about as quickly as they are.
_MIN_ROWS_TO_COMPRESS = 500


class LiveSegment(Segment):
    """A segment whose indexes are in several parts."""

    def __init__(
        self,
        arrays: list[Growing],
        compressed: VectorIndex | None,
        earlier: "LiveSegment | None" = None,
    ) -> None:
        """`arrays` are those of `ItemVectors`, with the three of its sparse matrix last.

        `compressed` is a built index whose quantiser is to be used. `earlier` had the first rows.
        """
        dense, scale, norms, *sparse = (growing.array for growing in arrays)
        super().__init__(ItemVectors(dense, scale, norms, Csr(*sparse)), Csr.empty())
        self._arrays = arrays
        self._compressed = compressed
        postings: Runs[Csr] = earlier._postings if earlier else Runs()
        codes: Runs[VectorIndex | None] = earlier._codes if earlier else Runs()
        self._postings: Runs[Csr] = postings.extended(
            self.size, partial(_postings_of, self.vectors)
        )
        self._codes: Runs[VectorIndex | None] = codes.extended(
            self.size, partial(_codes_of, dense, compressed)
        )

    @classmethod
    def of_items(cls, items: EncodedItems, compressed: VectorIndex | None) -> "LiveSegment":
        """Return a segment of these items."""
        arrays = (items.dense, items.scale, items.norms, *Csr.of(items.sparse))
        return cls([Growing(array) for array in arrays], compressed)

    def appended(self, items: EncodedItems) -> "LiveSegment":
        """Return the segment with these items in new rows."""
        sparse = Csr.of(items.sparse)
        ends = sparse.starts[1:] + self.vectors.sparse.starts[-1]
        added = (items.dense, items.scale, items.norms, ends, sparse.columns, sparse.values)
        arrays = [array.appended(more) for array, more in zip(self._arrays, added, strict=True)]
        return LiveSegment(arrays, self._compressed, self)

    def keeping(self, rows: Rows) -> "LiveSegment":
        """Return a segment of only these of its rows."""
        items = _items(self.vectors, slice(0, self.size))
        return LiveSegment.of_items(items.take(rows), self._compressed)

    def roughly_nearest(self, dense: Floats, is_allowed: Mask, count: int) -> Rows:
        found = [NO_ROWS]
        for rows, codes in self._codes:
            mask = is_allowed[rows]
            if codes is None:
                nearest = top_allowed(self.vectors.dense[rows] @ dense, mask, count, -np.inf)
            else:
                bits = None if mask.all() else np.packbits(mask, bitorder="little")
                nearest = codes.propose(dense, count, bits)
            found.append(nearest + rows.start)
        return np.concatenate(found)

    def sparse_scores(self, table: SparseTable, min_weight: float = 0.0) -> Floats:
        is_used = np.abs(table.weights) > min_weight
        columns = table.columns[is_used]
        weights = table.weights[is_used]
        out = np.zeros(self.size, np.float32)
        for rows, postings in self._postings:
            add_rows(postings, columns, weights, out[rows])
        return out


def _codes_of(dense: Floats, compressed: VectorIndex | None, rows: slice) -> VectorIndex | None:
    """Compress a run of rows as the built ones are, unless it is short or they have no plain codes."""
    vectors = dense[rows]
    if compressed is None or len(vectors) < _MIN_ROWS_TO_COMPRESS:
        return None
    built: Any = compressed.faiss
    if not isinstance(built, faiss.IndexPQFastScan):
        return None
    index = empty_like(built)
    index.add(padded(vectors, index.d))
    return VectorIndex(VectorIndexArrays(vectors, faiss.serialize_index(index), compressed.tuning))


def _postings_of(vectors: ItemVectors, rows: slice) -> Csr:
    return _items(vectors, rows).segment().postings


def _items(vectors: ItemVectors, rows: slice) -> EncodedItems:
    """Return a run of rows as the encoder gave them."""
    starts = vectors.sparse.starts[rows.start : rows.stop + 1]
    entries = slice(starts[0], starts[-1])
    columns = vectors.sparse.columns[entries]
    shape = (len(starts) - 1, int(columns.max(initial=0)) + 1)
    sparse = csr_array((vectors.sparse.values[entries], columns, starts - starts[0]), shape=shape)
    return EncodedItems(vectors.dense[rows], vectors.scale[rows], vectors.norms[rows], sparse)
