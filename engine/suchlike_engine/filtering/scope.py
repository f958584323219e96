"""The rows that a request may be answered with."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import first_entry

# To score this many rows one by one is quicker than any index.
_FEW = 1_000
# So is this share of the catalog, but for a dense search, which reads only the allowed codes.
_FEW_SHARE = 0.015
# So is this many times the number of rows that an index would be asked for.
_FEW_MULTIPLE = 4


class Allowed:
    """A mask that many requests share, with the other forms of it that they need."""

    def __init__(self, mask: Mask, built: int, listed: Rows | None = None) -> None:
        """`mask` is (rows,), and its first `built` rows are the built items.

        `listed` are the same rows in any order, if they are known, which spares reading the mask.
        """
        self.mask = mask
        self.count = int(np.count_nonzero(mask)) if listed is None else len(listed)
        self._built = built
        self._listed = listed

    def narrowed(self, mask: Mask) -> "Allowed":
        """Return the rows that are also in this mask (rows,)."""
        return Allowed(self.mask & mask, self._built)

    def only(self, rows: Rows) -> "Allowed":
        """Return the rows that are also among these, which may repeat."""
        mask = np.zeros(len(self.mask), bool)
        # A copy, so that one compiled kernel serves arrays of every type.
        listed = _mark(rows.astype(np.int64), self.mask, mask)
        return Allowed(mask, self._built, listed)

    @cached_property
    def rows(self) -> Rows:
        """The allowed rows, rising."""
        return np.flatnonzero(self.mask) if self._listed is None else np.sort(self._listed)

    @cached_property
    def bits(self) -> Array | None:
        """The mask of the built items as a bitmap for FAISS, or None if all are allowed."""
        built = self.mask[: self._built]
        return None if built.all() else np.packbits(built, bitorder="little")


class Scope(NamedTuple):
    """The rows that a filter allows, less those that one request skips."""

    allowed: Allowed
    skip: Rows = NO_ROWS  # sorted; what this request has seen, excluded or been served

    def is_few(self, count: int, is_dense: bool = False) -> bool:
        """Return whether to score every allowed row, rather than search for `count` of them.

        `is_dense` says that the search is by dense vectors alone.
        """
        limit: float = max(_FEW, _FEW_MULTIPLE * (count + len(self.skip)))
        if not is_dense:
            limit = max(limit, _FEW_SHARE * len(self.allowed.mask))
        return self.allowed.count <= limit

    def rows(self) -> Rows:
        """Return every row in scope, rising."""
        return self.keep(self.allowed.rows)

    def keep(self, rows: Rows) -> Rows:
        """Return those of the rows that are in scope, in the same order."""
        return _keep(rows, self.allowed.mask, self.skip)

    def without(self, rows: Rows) -> "Scope":
        """Return a scope that skips these rows too."""
        if not len(rows):
            return self
        skip = np.concatenate((self.skip, rows))
        skip.sort()
        return Scope(self.allowed, skip)

    def narrowed(self, mask: Mask) -> "Scope":
        """Return a scope of the rows that are also in this mask (rows,)."""
        return Scope(self.allowed.narrowed(mask), self.skip)

    def only(self, rows: Rows) -> "Scope":
        """Return a scope of the rows that are also among these."""
        return Scope(self.allowed.only(rows), self.skip)


@kernel
def holds(ordered: Rows, row: int) -> bool:
    """Return whether a sorted array holds this row, by binary search."""
    place = first_entry(ordered, 0, len(ordered), row)
    return place < len(ordered) and bool(ordered[place] == row)


@kernel
def _mark(rows: Rows, allowed: Mask, marked: Mask) -> Rows:
    """Set the allowed ones of some rows in `marked`, and return each once. It overwrites `rows`."""
    size = 0
    for row in rows:
        if allowed[row] and not marked[row]:
            marked[row] = True
            rows[size] = row
            size += 1
    return rows[:size]


@kernel
def _keep(rows: Rows, mask: Mask, skip: Rows) -> Rows:
    kept = np.empty(len(rows), np.int64)
    size = 0
    for row in rows:
        kept[size] = row  # the next row overwrites it, unless it is in scope
        if mask[row] and not holds(skip, row):
            size += 1
    return kept[:size]
