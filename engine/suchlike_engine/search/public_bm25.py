"""BM25 as if the catalog had only some of its fields and some of its items.

The build's weights have every field and item in their term counts, lengths and document frequencies, so a score made
from them tells what the hidden ones say. Here all three come from the raw counts of what may be seen.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Arrays, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.search.bm25 import first_entry, half_counts, postings_of, rarities_of


class TermCounts(NamedTuple):
    """How often each term is in each field of each item. A term's entries are in order of row."""

    starts: Rows  # (terms + 1,)
    rows: Array  # (entries,) int32
    fields: Array  # (entries,) uint16, places in the recipe's searched fields
    counts: Floats  # (entries,)

    @classmethod
    def load(cls, arrays: Arrays) -> "TermCounts":
        return cls(*(arrays[f"terms.{name}"] for name in cls._fields))


class PublicKeywords:
    """`boosts` is (searched fields,), with 0 for a hidden one. `visible` is (items,)."""

    def __init__(self, segments: Sequence[Arrays], boosts: Floats, visible: Mask) -> None:
        self._boosts = boosts
        self._visible = visible
        self._items = int(np.count_nonzero(visible))
        sizes = [len(arrays["scale"]) for arrays in segments]
        self._segments = [
            (sum(sizes[:at]), TermCounts.load(arrays)) for at, arrays in enumerate(segments)
        ]
        terms = max(len(counts.starts) for _, counts in self._segments)
        self._holders = np.full(
            terms, -1, np.int32
        )  # -1 until a query has the term; the last is for unknown terms
        lengths = np.zeros(len(visible))
        for field in np.flatnonzero(boosts):
            lengths += boosts[field] * np.concatenate(
                [arrays["terms.lengths"][field] for arrays in segments]
            )
        mean_length = lengths[visible].sum() / max(1, self._items)
        halves = half_counts(lengths, mean_length or 1.0)
        # No count comes near an infinite half, so a hidden item scores 0.
        self._halves = np.where(visible, halves, np.inf).astype(np.float32)

    def idf(self, terms: Rows) -> Floats:
        terms = np.where(terms < len(self._holders), terms, -1)
        uncounted = terms[self._holders[terms] < 0]
        if len(uncounted):
            holders = np.zeros(len(uncounted), np.int64)
            for first, counts in self._segments:
                _count_holders(counts, uncounted, self._boosts, self._visible[first:], holders)
            self._holders[uncounted] = holders
        return rarities_of(self._holders[terms], self._items)

    def scores(self, terms: Rows, idf: Floats) -> Floats:
        out = np.zeros(len(self._visible), np.float32)
        for first, counts in self._segments:
            _add_terms(counts, terms, idf, self._boosts, self._halves[first:], out[first:])
        return out

    def weights(self, terms: Rows, rows: Rows) -> Floats:
        totals = np.zeros((len(rows), len(terms)), np.float32)
        for first, counts in self._segments:
            _look_up(counts, terms, self._boosts, rows - first, totals)
        return totals / (totals + self._halves[rows, None])


@kernel
def _count_holders(
    counts: TermCounts, terms: Rows, boosts: Floats, visible: Mask, out: Rows
) -> None:
    """Add to each term the number of visible items that have it in a field with a boost."""
    starts, rows, fields, _ = counts
    for at, term in enumerate(terms):
        start, end = postings_of(starts, term)
        holders = 0
        last_counted = -1
        for entry in range(np.uint64(start), np.uint64(end)):
            row = rows[entry]
            # `&` takes no branch, which the processor could not predict here.
            is_holder = (
                (boosts[fields[entry]] > 0) & visible[np.uint32(row)] & (row != last_counted)
            )
            holders += 1 if is_holder else 0
            last_counted = row if is_holder else last_counted
        out[at] += holders


@kernel
def _add_terms(
    counts: TermCounts, terms: Rows, idf: Floats, boosts: Floats, halves: Floats, out: Floats
) -> None:
    """Add each term's BM25 to the rows that have it, once their counts in all fields are summed."""
    starts, rows, fields, amounts = counts
    for at, term in enumerate(terms):
        start, end = postings_of(starts, term)
        last = np.uint64(max(0, end - 1))
        total = np.float32(0)
        for entry in range(np.uint64(start), np.uint64(end)):
            total += boosts[fields[entry]] * amounts[entry]
            row = rows[entry]
            following = min(entry + np.uint64(1), last)
            # Every entry is scored, and all but a row's last thrown away, which is quicker than a branch.
            is_complete = (entry == last) | (rows[following] != row)
            score = idf[at] * (total / (total + halves[np.uint32(row)]))
            out[np.uint32(row)] += score if is_complete else np.float32(0)
            total = np.float32(0) if is_complete else total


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
