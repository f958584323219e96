"""Sparse rows as plain arrays, which kernels take and a generation stores."""

from typing import Any, NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Arrays, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel


class Csr(NamedTuple):
    starts: Array  # int64
    columns: Array  # int32
    values: Array  # float32

    @classmethod
    def load(cls, arrays: Arrays, name: str) -> "Csr":
        return cls(*(arrays[f"{name}.{field}"] for field in cls._fields))

    @classmethod
    def of(cls, matrix: Any) -> "Csr":
        """From a SciPy CSR matrix, or from a CSC one to get its postings."""
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(np.float32, copy=False),
        )

    def arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}.{field}": array for field, array in self._asdict().items()}


@kernel
def add_rows(matrix: Csr, rows: Array, weights: Floats, out: Floats) -> None:
    """Add the weighted rows to `out`. A row past the end is empty, as a word that the build never saw is."""
    for at, row in enumerate(rows):
        if row + 1 < len(matrix.starts):
            weight = weights[at]
            for entry in range(np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + 1])):
                out[np.uint32(matrix.columns[entry])] += weight * matrix.values[entry]


@kernel
def top_allowed(scores: Floats, mask: Mask, count: int, floor: float) -> Rows:
    """The positions of the best `count` allowed scores above `floor`, in no order. Of equals, the earliest."""
    kept = np.empty(2 * count + 64, np.int64)
    size = 0
    for position in range(len(scores)):
        if scores[position] > floor and mask[position]:
            kept[size] = position
            size += 1
            if size == len(kept):
                floor, size = _keep_best(scores, kept, count), count
    if size > count:
        _keep_best(scores, kept[:size], count)
    return kept[: min(size, count)]


@kernel
def _keep_best(scores: Floats, kept: Rows, count: int) -> float:
    """Move the best `count` to the front, keeping their order, and return the lowest of their scores."""
    values = np.empty(len(kept), np.float32)
    for at in range(len(kept)):
        values[at] = scores[kept[at]]
    cut = _select(values, count - 1)
    equals = count
    for at in range(count):
        equals -= values[at] > cut
    size = 0
    for position in kept:
        if scores[position] > cut or (scores[position] == cut and equals > 0):
            equals -= scores[position] == cut
            kept[size] = position
            size += 1
    return cut


@kernel
def _select(values: Floats, rank: int) -> float:
    """Quickselect, largest first. Numba's np.partition does the same but takes seconds to compile."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, left, right = values[(low + high) // 2], low, high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = (left if rank > right else low), (right if rank < left else high)
    return float(values[rank])
