"""BM25 as if the catalog had only some of its fields and some of its items.

The build's weights have every field and item in their term frequencies, lengths and document
frequencies, so a score made from them tells what the hidden ones say. Here all three come from the
raw counts of what may be seen. `bm25.py` has the formula.
"""

from collections.abc import Sequence

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import first_entry
from suchlike_engine.search.bm25 import (
    KeywordArrays,
    TermCounts,
    bm25_idf,
    length_norms,
    postings_of,
    with_first_rows,
)

_NOT_COUNTED = -1


class PublicBm25:
    """BM25 over the fields and items that a public key may see."""

    def __init__(self, segments: Sequence[KeywordArrays], boosts: Floats, visible: Mask) -> None:
        """`boosts` is (searched fields,), with 0 for a hidden one. `visible` is (items,)."""
        self._boosts = boosts
        self._visible = visible
        self._items = int(np.count_nonzero(visible))
        self._segments = [
            (first, segment.term_counts) for first, segment in with_first_rows(segments)
        ]
        # A term's document frequency is counted when a query first has it. There is one element
        # more than there are terms, so that -1, an unknown term, has its own.
        size = max(len(segment.term_counts.starts) for segment in segments)
        self._document_frequencies = np.full(size, _NOT_COUNTED, np.int32)

        lengths = np.zeros(len(visible))
        for field in np.flatnonzero(boosts):
            field_lengths = np.concatenate([segment.lengths[field] for segment in segments])
            lengths += boosts[field] * field_lengths
        mean_length = lengths[visible].sum() / max(1, self._items)
        norms = length_norms(lengths, mean_length or 1.0)
        # With an infinite K, tf / (tf + K) is 0, so a hidden item scores nothing.
        self._length_norms = np.where(visible, norms, np.inf).astype(np.float32)

    def idf(self, terms: Rows) -> Floats:
        terms = np.where(terms < len(self._document_frequencies), terms, -1)
        uncounted = terms[self._document_frequencies[terms] == _NOT_COUNTED]
        if len(uncounted):
            counted = np.zeros(len(uncounted), np.int64)
            for first, counts in self._segments:
                _count_documents(counts, uncounted, self._boosts, self._visible[first:], counted)
            self._document_frequencies[uncounted] = counted
        return bm25_idf(self._document_frequencies[terms], self._items)

    def scores(self, terms: Rows, idf: Floats) -> Floats:
        out = np.zeros(len(self._visible), np.float32)
        for first, counts in self._segments:
            _add_terms(counts, terms, idf, self._boosts, self._length_norms[first:], out[first:])
        return out

    def weights(self, terms: Rows, rows: Rows) -> Floats:
        tf = np.zeros((len(rows), len(terms)), np.float32)
        for first, counts in self._segments:
            _look_up(counts, terms, self._boosts, rows - first, tf)
        return tf / (tf + self._length_norms[rows, None])


@kernel
def _count_documents(
    counts: TermCounts, terms: Rows, boosts: Floats, visible: Mask, out: Rows
) -> None:
    """Add to each term the number of visible items that have it in a field with a boost."""
    starts = counts.starts
    rows = counts.rows
    fields = counts.fields
    for at, term in enumerate(terms):
        start, end = postings_of(starts, term)
        documents = 0
        last_counted = -1
        for entry in range(np.uint64(start), np.uint64(end)):
            row = rows[entry]
            # `&` takes no branch, which the processor could not predict here.
            is_counted = (
                (boosts[fields[entry]] > 0) & visible[np.uint32(row)] & (row != last_counted)
            )
            documents += 1 if is_counted else 0
            last_counted = row if is_counted else last_counted
        out[at] += documents


@kernel
def _add_terms(
    counts: TermCounts, terms: Rows, idf: Floats, boosts: Floats, norms: Floats, out: Floats
) -> None:
    """Add each term's BM25 to the rows that have it, with its tf summed over the fields."""
    starts = counts.starts
    rows = counts.rows
    fields = counts.fields
    amounts = counts.counts
    for at, term in enumerate(terms):
        start, end = postings_of(starts, term)
        last = np.uint64(max(0, end - 1))
        tf = np.float32(0)
        for entry in range(np.uint64(start), np.uint64(end)):
            tf += boosts[fields[entry]] * amounts[entry]
            row = rows[entry]
            following = min(entry + np.uint64(1), last)
            # Every entry is scored, and all but a row's last are thrown away. That is quicker
            # than a branch.
            is_complete = (entry == last) | (rows[following] != row)
            score = idf[at] * (tf / (tf + norms[np.uint32(row)]))
            out[np.uint32(row)] += score if is_complete else np.float32(0)
            tf = np.float32(0) if is_complete else tf


@kernel
def _look_up(counts: TermCounts, terms: Rows, boosts: Floats, rows: Rows, out: Floats) -> None:
    """Add to out[row, term] the term's boosted count in the row."""
    for place, term in enumerate(terms):
        start, end = postings_of(counts.starts, term)
        for at, row in enumerate(rows):
            entry = first_entry(counts.rows, start, end, row)
            while entry < end and counts.rows[entry] == row:
                out[at, place] += boosts[counts.fields[entry]] * counts.counts[entry]
                entry += 1
