"""The rows that a request may be answered with."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Mask, Rows
from suchlike_engine.compute.jit import kernel

_FEW = 1_000  # scoring this many rows one by one is quicker than any index
_FEW_SHARE = 0.015


class Allowed:
    """A mask that many requests share, with the other forms of it that they need."""

    def __init__(self, mask: Mask, built: int) -> None:
        self.mask = mask
        self.count = int(np.count_nonzero(mask))
        self._built = built

    def narrowed(self, mask: Mask) -> "Allowed":
        return Allowed(self.mask & mask, self._built)

    @cached_property
    def rows(self) -> Rows:
        return np.flatnonzero(self.mask)

    @cached_property
    def bits(self) -> Array | None:
        """The built items as FAISS wants them, or None if all are allowed."""
        built = self.mask[: self._built]
        return None if built.all() else np.packbits(built, bitorder="little")


class Scope(NamedTuple):
    allowed: Allowed
    skip: Rows = NO_ROWS  # sorted; what this request has seen, excluded or been served

    def is_few(self, count: int) -> bool:
        """Whether to score every allowed row rather than search for `count` of them."""
        limit = max(_FEW, _FEW_SHARE * len(self.allowed.mask), 4 * (count + len(self.skip)))
        return self.allowed.count <= limit

    def rows(self) -> Rows:
        return self.keep(self.allowed.rows)

    def keep(self, rows: Rows) -> Rows:
        return _keep(rows, self.allowed.mask, self.skip)

    def without(self, rows: Rows) -> "Scope":
        return Scope(self.allowed, np.sort(np.concatenate([self.skip, rows])))

    def narrowed(self, mask: Mask) -> "Scope":
        return Scope(self.allowed.narrowed(mask), self.skip)


@kernel
def holds(ordered: Rows, row: int) -> bool:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < row else (low, middle)
    return low < len(ordered) and bool(ordered[low] == row)


@kernel
def _keep(rows: Rows, mask: Mask, skip: Rows) -> Rows:
    kept, size = np.empty(len(rows), np.int64), 0
    for row in rows:
        kept[size] = row
        size += mask[row] and not holds(skip, row)
    return kept[:size]
