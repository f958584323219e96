"""BM25 over the built items and the live ones.

The formula is that of Robertson and Zaragoza, "The Probabilistic Relevance Framework: BM25 and
Beyond" (2009). An item's score is a sum over the query's terms:

    idf × tf / (tf + K)        K = k1 × (1 - b + b × length / mean length)

As in their BM25F, a term's frequency `tf` and an item's length are sums over the searched fields,
each times its boost. The fraction, called the term's weight here, is worked out at index time.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr, first_entry

# How slowly the repeats of a term saturate. Both values are the usual defaults.
K1 = 1.2
# How far a long text is discounted, from 0 for not at all to 1 for in proportion.
B = 0.75


class TermCounts(NamedTuple):
    """How often each term is in each field of each item. A term's entries are in order of row."""

    starts: Rows  # (terms + 1,)
    rows: Array  # (entries,) int32
    fields: Array  # (entries,) uint16, positions among the searched fields
    counts: Floats  # (entries,)


class KeywordArrays(NamedTuple):
    """The inverted index of one segment: the built items, or the live ones."""

    weights: Csr  # (terms, items), tf / (tf + K) over every searched field
    term_counts: TermCounts  # the raw counts, for a caller who may see only some fields
    lengths: Floats  # (searched fields, items), in terms

    @property
    def size(self) -> int:
        """The number of items."""
        return int(self.lengths.shape[1])


class Bm25(Protocol):
    """Scores items for a query's terms. A term is its column in the vocabulary, or -1 for none."""

    def idf(self, terms: Rows) -> Floats:
        """Return each term's inverse document frequency: (terms,)."""

    def scores(self, terms: Rows, idf: Floats) -> Floats:
        """Return every item's score: (items,)."""

    def weights(self, terms: Rows, rows: Rows) -> Floats:
        """Return each term's weight in each row, from 0 to 1 and before idf: (rows, terms)."""


def length_norms(lengths: Array, mean_length: float) -> Array:
    """Return K for texts of these lengths: the tf at which a term has half its highest weight."""
    norms: Array = K1 * (1 - B + B * lengths / mean_length)
    return norms


def bm25_idf(document_frequencies: Array, items: int) -> Floats:
    """Return the inverse document frequencies. The 1, as in Lucene, keeps them above 0."""
    odds = (items - document_frequencies + 0.5) / (document_frequencies + 0.5)
    idf: Floats = np.log(1 + odds).astype(np.float32)
    return idf


def with_first_rows(segments: Sequence[KeywordArrays]) -> list[tuple[int, KeywordArrays]]:
    """Pair each segment with the catalog row of its first item."""
    first_rows = accumulate((segment.size for segment in segments[:-1]), initial=0)
    return list(zip(first_rows, segments, strict=True))


class FullBm25:
    """BM25 over every searched field, with the document frequencies of the built items."""

    def __init__(self, segments: Sequence[KeywordArrays]) -> None:
        """The built segment comes first."""
        self.segments = segments
        self._size = sum(segment.size for segment in segments)
        self._built_size = segments[0].size
        self._postings = [(first, segment.weights) for first, segment in with_first_rows(segments)]

    def idf(self, terms: Rows) -> Floats:
        starts = self.segments[0].weights.starts
        spans = [postings_of(starts, term) for term in terms.tolist()]
        document_frequencies = np.array([end - start for start, end in spans])
        return bm25_idf(document_frequencies, self._built_size)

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
def _add_terms(postings: Csr, terms: Rows, idf: Floats, out: Floats) -> None:
    """Add each term's BM25 to the items that have it. `out` is (items,)."""
    for at, term in enumerate(terms):
        start, end = postings_of(postings.starts, term)
        for entry in range(np.uint64(start), np.uint64(end)):
            out[np.uint32(postings.columns[entry])] += idf[at] * postings.values[entry]


@kernel
def _look_up(postings: Csr, terms: Rows, rows: Rows, out: Floats) -> None:
    """Write each term's weight in each row that has it to `out`, which is (rows, terms)."""
    for place, term in enumerate(terms):
        start, end = postings_of(postings.starts, term)
        for at, row in enumerate(rows):
            entry = first_entry(postings.columns, start, end, row)
            if entry < end and postings.columns[entry] == row:
                out[at, place] = postings.values[entry]
