"""Unit vectors in a FAISS inner-product index.

The index only proposes candidates. Scores always come from the vectors themselves.
"""

from dataclasses import dataclass
from typing import Any, cast

import faiss
import numpy as np
from msgspec import Struct

from suchlike_engine.arrays import Array, FaissFile, Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.content.filtered_codes import FilteredCodes

# Up to this many results, the candidates grow in proportion. Beyond it they grow with the square
# root, since a long list needs fewer to spare.
_FULLY_WIDENED = 12
# Under a filter the neighbours are further away and harder to tell apart, so more are proposed.
_FILTERED_WIDENING = 2


class Tuning(Struct):
    """How far a search looks, chosen at build time so that it reaches the stated recall."""

    exact: bool = True  # the index is flat, and not compressed
    widen: int = 1  # how many candidates are proposed for each of the first results
    recall: float = 1.0  # of the top 10, as measured


@dataclass(frozen=True, eq=False)
class CodeArrays:
    """A FAISS index of vectors that are stored elsewhere."""

    index: FaissFile
    tuning: Tuning


@dataclass(frozen=True, eq=False)
class VectorIndexArrays:
    """Vectors with their FAISS index."""

    vectors: Floats  # (items, dimensions), with rows of length 1 or 0
    index: FaissFile
    tuning: Tuning


class VectorIndex:
    """Finds near vectors by scanning all their codes.

    It has no graph and no inverted lists, so neither a filter nor duplicates can mislead it.
    """

    def __init__(self, stored: VectorIndexArrays) -> None:
        self.vectors = stored.vectors
        self.tuning = stored.tuning
        self._file = stored.index  # FAISS reads this memory in place, so it must be kept alive
        # FAISS's type stubs lack this reader, and the index's `search_c`.
        reader = cast(Any, faiss).ZeroCopyIOReader(faiss.swig_ptr(self._file), self._file.size)
        self.faiss: Any = faiss.read_index(reader)
        self._filtered_codes = FilteredCodes(self.faiss)

    def __len__(self) -> int:
        return len(self.vectors)

    def propose(self, query: Floats, count: int, bits: Array | None = None) -> Rows:
        """Return rows among which the nearest `count` lie, nearest first by their codes.

        `query` is (dimensions,). `bits` is the mask of allowed rows, packed eight to a byte.
        """
        if not self.tuning.exact:
            # Short codes correct each score by an amount that suits a query of length 1.
            query = query / (float(query @ query) ** 0.5 or 1.0)
        widened = int(self.tuning.widen * (count * min(count, _FULLY_WIDENED)) ** 0.5)
        if bits is None:
            return _search(self.faiss, query, max(count, widened))
        wanted = max(count, _FILTERED_WIDENING * widened)
        copy = None if self.tuning.exact else self._filtered_codes.copy_for(bits)
        if copy is not None:
            return copy.rows[_search(copy.index, query, wanted)]
        selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
        parameters = faiss.SearchParameters()
        parameters.sel = selector
        return _search(self.faiss, query, wanted, parameters)


def _search(index: Any, query: Floats, count: int, parameters: Any = None) -> Rows:
    """Return up to `count` rows of a FAISS index, nearest first."""
    count = min(count, index.ntotal)
    query = padded(query, index.d)
    scores = np.empty(count, np.float32)
    rows = np.empty(count, np.int64)
    index.search_c(
        1, faiss.swig_ptr(query), count, faiss.swig_ptr(scores), faiss.swig_ptr(rows), parameters
    )
    # FAISS pads with -1 when too few rows are allowed.
    return rows if rows[-1] >= 0 else rows[rows >= 0]


def padded(vectors: Floats, width: int) -> Floats:
    """Pad vectors with zeros, which change no inner product, to the width of an index.

    Product quantisation needs a width that divides evenly into its subvectors.
    """
    if vectors.shape[-1] == width:
        return np.ascontiguousarray(vectors, np.float32)
    wider = np.zeros((*vectors.shape[:-1], width), np.float32)
    wider[..., : vectors.shape[-1]] = vectors
    return wider


@kernel
def dot(left: Floats, right: Floats) -> float:
    """Return the inner product of two vectors, for use inside other kernels."""
    total = np.float32(0)
    for at in range(len(left)):
        total += left[at] * right[at]
    return total  # type: ignore[return-value]
