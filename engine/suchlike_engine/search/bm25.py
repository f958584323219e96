"""BM25 over the built items and the live ones, from the weights that the build worked out."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from suchlike_engine.arrays import Array, Arrays, Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr

_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.75  # BM25's b


class Bm25(Protocol):
    """Scores items for a query's terms. A term is its column in the vocabulary, or -1 if it has none."""

    def idf(self, terms: Rows) -> Floats:
        """Return each term's inverse document frequency: (terms,)."""

    def scores(self, terms: Rows, idf: Floats) -> Floats:
        """Return every item's score: (items,)."""

    def weights(self, terms: Rows, rows: Rows) -> Floats:
        """Return each term's weight in each of the rows, from 0 to 1 and without its rarity: (rows, terms)."""


def half_counts(lengths: Array, mean_length: float) -> Array:
    """Return, for texts of these lengths, the count at which a term has half of its highest weight."""
    counts: Array = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths / mean_length)
    return counts


def rarities_of(holders: Array, items: int) -> Floats:
    """Return the inverse document frequencies of terms that so many of the items have."""
    idf: Floats = np.log(1 + (items - holders + 0.5) / (holders + 0.5)).astype(np.float32)
    return idf


class Keywords:
    """BM25 over every searched field, with the statistics of all the built items."""

    def __init__(self, segments: Sequence[Arrays]) -> None:
        self.segments = segments
        sizes = [len(arrays["scale"]) for arrays in segments]
        self._size = sum(sizes)
        self._built = sizes[0]
        self._postings = [
            (sum(sizes[:at]), Csr.load(arrays, "keywords")) for at, arrays in enumerate(segments)
        ]

    def idf(self, terms: Rows) -> Floats:
        built = self._postings[0][1]
        spans = [postings_of(built.starts, term) for term in terms.tolist()]
        return rarities_of(np.array([end - start for start, end in spans]), self._built)

    def scores(self, terms: Rows, idf: Floats) -> Floats:
        out = np.zeros(self._size, np.float32)
        for first, postings in self._postings:
            _add_terms(postings, terms, idf, out[first:])
        return out

    def weights(self, terms: Rows, rows: Rows) -> Floats:
        out = np.zeros((len(rows), len(terms)), np.float32)
        for first, postings in self._postings:
            _look_up(postings, terms, rows - first, out)
        return out


@kernel
def postings_of(starts: Array, term: int) -> tuple[int, int]:
    """Return where a term's entries start and end. A term that the segment lacks has none."""
    if 0 <= term < len(starts) - 1:
        return starts[term], starts[term + 1]
    return 0, 0


@kernel
def first_entry(holders: Array, start: int, end: int, row: int) -> int:
    """Return the first entry from `start` to `end` whose holder is not before the row, by binary search."""
    while start < end:
        middle = (start + end) // 2
        if holders[middle] < row:
            start = middle + 1
        else:
            end = middle
    return start


@kernel
def _add_terms(postings: Csr, terms: Rows, idf: Floats, out: Floats) -> None:
    for at, term in enumerate(terms):
        start, end = postings_of(postings.starts, term)
        for entry in range(np.uint64(start), np.uint64(end)):
            out[np.uint32(postings.columns[entry])] += idf[at] * postings.values[entry]


@kernel
def _look_up(postings: Csr, terms: Rows, rows: Rows, out: Floats) -> None:
    for place, term in enumerate(terms):
        start, end = postings_of(postings.starts, term)
        for at, row in enumerate(rows):
            entry = first_entry(postings.columns, start, end, row)
            if entry < end and postings.columns[entry] == row:
                out[at, place] = postings.values[entry]
