"""The vectors of the live rows. More can be added without touching those that are there."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.growing import Growing, Runs
from suchlike_engine.compute.sparse import Csr, add_rows
from suchlike_engine.content.encoding import EncodedItems
from suchlike_engine.content.kernels import ItemVectors, SparseTable
from suchlike_engine.content.space import Segment


class LiveSegment(Segment):
    """A segment whose inverted index is in several parts."""

    def __init__(self, arrays: list[Growing], postings: Runs[Csr]) -> None:
        """`arrays` are those of `ItemVectors`, with the three of its sparse matrix last."""
        dense, scale, norms, *sparse = (growing.array for growing in arrays)
        super().__init__(ItemVectors(dense, scale, norms, Csr(*sparse)), Csr.empty())
        self._arrays = arrays
        self._postings = postings.extended(self.size, partial(_postings_of, self.vectors))

    @classmethod
    def of_items(cls, items: EncodedItems) -> "LiveSegment":
        """Return a segment of these items."""
        arrays = (items.dense, items.scale, items.norms, *Csr.of(items.sparse))
        return cls([Growing(array) for array in arrays], Runs())

    def appended(self, items: EncodedItems) -> "LiveSegment":
        """Return the segment with these items in new rows."""
        sparse = Csr.of(items.sparse)
        ends = sparse.starts[1:] + self.vectors.sparse.starts[-1]
        added = (items.dense, items.scale, items.norms, ends, sparse.columns, sparse.values)
        arrays = [array.appended(more) for array, more in zip(self._arrays, added, strict=True)]
        return LiveSegment(arrays, self._postings)

    def keeping(self, rows: Rows) -> "LiveSegment":
        """Return a segment of only these of its rows."""
        return LiveSegment.of_items(_items(self.vectors, slice(0, self.size)).take(rows))

    def sparse_scores(self, table: SparseTable, min_weight: float = 0.0) -> Floats:
        is_used = np.abs(table.weights) > min_weight
        columns = table.columns[is_used]
        weights = table.weights[is_used]
        out = np.zeros(self.size, np.float32)
        for rows, postings in self._postings:
            add_rows(postings, columns, weights, out[rows])
        return out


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
