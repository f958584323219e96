"""Unit vectors in a FAISS inner-product index. The index proposes; scores come from the vectors themselves."""

import faiss
import numpy as np
from msgspec import Struct

from suchlike_engine.arrays import Array, Arrays, Floats, Rows, from_json_array
from suchlike_engine.compute.jit import kernel


class Tuning(Struct):
    """How far a search looks, chosen at build time so that it reaches the stated recall."""

    exact: bool = True
    widen: int = 1  # candidates for each of the first ten results
    recall: float = 1.0  # of the top 10, measured


class VectorIndex:
    """Every search scans all the codes. With no graph and no lists, a filter or a duplicate cannot mislead it."""

    def __init__(self, arrays: Arrays) -> None:
        self.vectors: Floats = arrays["vectors"]
        self.tuning = from_json_array(arrays["tuning.json"], Tuning)
        self._file = arrays["index.faiss"]  # the index reads this memory in place
        self.faiss = faiss.read_index(
            faiss.ZeroCopyIOReader(faiss.swig_ptr(self._file), self._file.size)
        )

    def __len__(self) -> int:
        return len(self.vectors)

    def propose(self, query: Floats, count: int, bits: Array | None = None) -> Rows:
        """Rows among which the nearest `count` lie. `bits` packs the allowed rows."""
        widened = int(
            self.tuning.widen * (count * min(count, 12)) ** 0.5
        )  # a long list needs less to spare
        widened *= (
            1 if bits is None else 2
        )  # the allowed neighbours are further away, and so harder to tell apart
        wanted = min(max(count, widened), len(self.vectors))
        query = padded(query, self.faiss.d)
        scores, rows = np.empty(wanted, np.float32), np.empty(wanted, np.int64)
        selector = None if bits is None else faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
        parameters = selector and faiss.SearchParameters(sel=selector)
        self.faiss.search_c(
            1,
            faiss.swig_ptr(query),
            wanted,
            faiss.swig_ptr(scores),
            faiss.swig_ptr(rows),
            parameters,
        )
        return rows if rows[-1] >= 0 else rows[rows >= 0]


def padded(vectors: Floats, width: int) -> Floats:
    """Product quantisation needs a width that divides evenly. Zeros change no inner product."""
    if vectors.shape[-1] == width:
        return np.ascontiguousarray(vectors, np.float32)
    wider = np.zeros((*vectors.shape[:-1], width), np.float32)
    wider[..., : vectors.shape[-1]] = vectors
    return wider


@kernel
def dot(left: Floats, right: Floats) -> float:
    total = np.float32(0)
    for at in range(len(left)):
        total += left[at] * right[at]
    return total  # type: ignore[return-value]
