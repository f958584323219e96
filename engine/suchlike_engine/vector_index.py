"""Unit vectors in a FAISS inner-product index. The index proposes; scores come from the vectors themselves."""

from typing import Any

import faiss
import numpy as np
from msgspec import Struct

from suchlike_engine.jit import kernel
from suchlike_engine.parts import Array, Floats, Parts, Rows, from_json_part


class Tuning(Struct):
    """How far a search looks, chosen at build time so that it reaches the stated recall."""

    exact: bool = True
    widen: int = 1  # candidates for each result that is wanted
    probes: int = 0  # inverted lists to scan; 0 where there are none
    recall: float = 1.0  # of the top 10, measured


class VectorIndex:
    def __init__(self, parts: Parts) -> None:
        self.vectors: Floats = parts["vectors"]
        self.tuning = from_json_part(parts["tuning.json"], Tuning)
        self._file = parts["index.faiss"]  # the index reads this memory in place
        self.faiss = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(self._file), self._file.size))
        if self.tuning.probes:
            self.faiss.nprobe = self.tuning.probes

    def __len__(self) -> int:
        return len(self.vectors)

    def propose(self, query: Floats, count: int, bits: Array | None = None, share: float = 1.0) -> Rows:
        """Rows among which the nearest `count` lie. `bits` packs the allowed rows, which are `share` of all."""
        wanted = min(count * self.tuning.widen, len(self.vectors))
        query = padded(query, self.faiss.d)
        scores, rows = np.empty(wanted, np.float32), np.empty(wanted, np.int64)
        selector = None if bits is None else faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
        pointers = faiss.swig_ptr(scores), faiss.swig_ptr(rows)
        self.faiss.search_c(1, faiss.swig_ptr(query), wanted, *pointers, self._parameters(selector, wanted, share))
        return rows if rows[-1] >= 0 else rows[rows >= 0]

    def neighbours(self, queries: Floats, count: int) -> tuple[Rows, Floats]:
        """For each query, its nearest rows and their cosines, best first; padded with -1 and -inf."""
        wanted = min(count if self.tuning.exact else count + 10 * self.tuning.widen, len(self.vectors))
        scores, rows = self.faiss.search(padded(queries, self.faiss.d), wanted)
        if not self.tuning.exact:
            _rescore(self.vectors, queries, rows, scores)
        order = np.lexsort((rows, -scores))[:, :count]
        return np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)

    def _parameters(self, selector: Any, wanted: int, share: float) -> Any:
        if not self.tuning.probes:
            return selector and faiss.SearchParameters(sel=selector)
        # Under a filter, or for a long list, the nearest items lie in more of the lists.
        lists = self.faiss.nlist
        probes = max(self.tuning.probes / share**0.5, 8 * wanted * lists / (share * len(self.vectors)))
        return faiss.SearchParametersIVF(sel=selector, nprobe=min(int(probes), lists))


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


@kernel
def _rescore(vectors: Floats, queries: Floats, rows: Rows, scores: Floats) -> None:
    for query in range(len(rows)):
        for at, row in enumerate(rows[query]):
            scores[query, at] = dot(vectors[row], queries[query]) if row >= 0 else -np.inf
