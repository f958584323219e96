"""Sparse matrices as plain arrays, and the selection of the best scores that a mask allows."""

from typing import Any, NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel

# `top_allowed` buffers twice as many positions as are wanted, and this many more.
_SPARE_BUFFER = 64
# It passes over this many scores at a time if none is above its floor, as is true of most.
_CHUNK = 64
# The high bits of a positive float32 rise with it. Without this many low bits, they tell apart
# numbers that differ by an eighth.
_LOW_BITS = 20
_BINS = 2 ** (31 - _LOW_BITS)


class Csr(NamedTuple):
    """A matrix in compressed sparse row form, which kernels take and a generation stores.

    Row i is the entries from starts[i] up to starts[i + 1].
    """

    starts: Array  # (rows + 1,) int64
    columns: Array  # (entries,) int32
    values: Array  # (entries,) float32

    @classmethod
    def of(cls, matrix: Any) -> "Csr":
        """Convert a SciPy CSR matrix. A CSC matrix gives its transpose, which is its postings."""
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(np.float32, copy=False),
        )

    @classmethod
    def empty(cls) -> "Csr":
        """Return a matrix with no rows."""
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))


@kernel
def add_rows(matrix: Csr, rows: Array, weights: Floats, out: Floats) -> None:
    """Add the weighted rows to `out`, which is (columns,). `rows` and `weights` are (rows,).

    A row past the end is empty, as are the postings of a word that the build never saw.
    """
    for at, row in enumerate(rows):
        if row + 1 < len(matrix.starts):
            weight = weights[at]
            for entry in range(np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + 1])):
                out[np.uint32(matrix.columns[entry])] += weight * matrix.values[entry]


@kernel
def top_allowed(scores: Floats, mask: Mask, count: int, floor: float) -> Rows:
    """Return the positions of the best `count` scores that are allowed and above `floor`.

    They are not sorted by score. Of equal scores, the earliest are kept. It takes one pass: each
    time that the buffer fills, it is cut down to its best, and the floor rises to their lowest.
    """
    kept = np.empty(2 * count + _SPARE_BUFFER, np.int64)
    size = 0
    for start in range(0, len(scores), _CHUNK):
        end = min(start + _CHUNK, len(scores))
        if not _any_above(scores[start:end], floor):
            continue
        for position in range(start, end):
            if scores[position] > floor and mask[position]:
                kept[size] = position
                size += 1
                if size == len(kept):
                    floor = _keep_best(scores, kept, count)
                    size = count
    if size > count:
        _keep_best(scores, kept[:size], count)
    return kept[: min(size, count)]


@kernel
def top_positive(scores: Floats, count: int) -> Rows:
    """Return what `top_allowed` does for all scores above 0, where a large share of them is wanted.

    A histogram finds about where the cut lies, so few beyond the best have to be compared.
    """
    bins = scores.view(np.int32) >> _LOW_BITS
    sizes = np.zeros(_BINS, np.int32)
    highest = 0
    for each in bins:
        sizes[np.uint32(max(each, 0))] += 1
        highest = max(highest, each)
    lowest = highest
    size = sizes[lowest]
    while size < count and lowest > 0:
        lowest -= 1
        size += sizes[lowest]
    kept = np.empty(size + 1, np.int64)
    size = 0
    for position in range(len(scores)):
        kept[size] = position
        size += (bins[position] >= lowest) & (scores[position] > 0)
    if size > count:
        _keep_best(scores, kept[:size], count)
    return kept[: min(size, count)]


@kernel
def _any_above(scores: Floats, floor: float) -> bool:
    """Return whether any score is above the floor. With no early exit, the loop is vectorised."""
    found = False
    for at in range(len(scores)):
        found |= scores[at] > floor
    return found


@kernel
def _keep_best(scores: Floats, kept: Rows, count: int) -> float:
    """Move the best `count` positions to the front, in order, and return their lowest score."""
    values = np.empty(len(kept), np.float32)
    for at in range(len(kept)):
        values[at] = scores[kept[at]]
    cut = _quickselect(values, count - 1)
    places_for_ties = count
    for at in range(count):
        if values[at] > cut:
            places_for_ties -= 1
    size = 0
    for position in kept:
        score = scores[position]
        if score > cut or (score == cut and places_for_ties > 0):
            if score == cut:
                places_for_ties -= 1
            kept[size] = position
            size += 1
    return cut


@kernel
def _quickselect(values: Floats, rank: int) -> float:
    """Partition the values in place, largest first, and return the one at `rank` (Hoare, 1961).

    Numba's np.partition does the same, but takes seconds to compile.
    """
    low = 0
    high = len(values) - 1
    while low < high:
        pivot = values[(low + high) // 2]
        left = low
        right = high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left += 1
                right -= 1
        if rank > right:
            low = left
        if rank < left:
            high = right
    return float(values[rank])


@kernel
def first_entry(rows: Array, start: int, end: int, row: int) -> int:
    """Return the first entry from `start` to `end` that is not before `row`, by binary search."""
    while start < end:
        middle = (start + end) // 2
        if rows[middle] < row:
            start = middle + 1
        else:
            end = middle
    return start
