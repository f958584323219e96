"""Inner products of vectors with rows of a matrix, which is of float32 or in fixed point.

BLAS would need chosen rows copied out first, and then copies them again. That takes longer than the
products do.
"""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.fixed_point import step_of
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.prefetch import prefetch

# A tile is this many rows by two vectors. Its sums stay in registers, so each load serves several.
_TILE_ROWS = 4


@kernel
def row_dot(matrix: Array, row: int, vector: Floats) -> np.float32:
    """Return `matrix[row] @ vector`."""
    total = np.float32(0)
    for dimension in range(len(vector)):
        total += np.float32(matrix[row, dimension]) * vector[dimension]
    return total * step_of(matrix)


@kernel
def all_dots(matrix: Array, vector: Floats) -> Floats:
    """Return `matrix @ vector`, which is (rows,)."""
    out = np.empty(len(matrix), np.float32)
    for row in range(len(matrix)):
        out[row] = row_dot(matrix, row, vector)
    return out


@kernel
def row_dots(vectors: Floats, matrix: Array, rows: Rows) -> Floats:
    """Return `vectors @ matrix[rows].T`, which is (vectors, rows)."""
    out = np.empty((len(vectors), len(rows)), np.float32)
    step = step_of(matrix)
    last = len(rows) - 1
    for at in range(0, len(rows), _TILE_ROWS):
        for ahead in range(at + _TILE_ROWS, min(at + 2 * _TILE_ROWS, len(rows))):
            prefetch(matrix, rows[ahead], rows[ahead] + 1)
        # A tile at the edge repeats the last row or vector.
        at_b = min(at + 1, last)
        at_c = min(at + 2, last)
        at_d = min(at + 3, last)
        row_a = np.uint64(rows[at])
        row_b = np.uint64(rows[at_b])
        row_c = np.uint64(rows[at_c])
        row_d = np.uint64(rows[at_d])
        for first in range(0, len(vectors), 2):
            second = min(first + 1, len(vectors) - 1)
            a1 = b1 = c1 = d1 = a2 = b2 = c2 = d2 = np.float32(0)
            for dimension in range(matrix.shape[1]):
                one = vectors[first, dimension]
                two = vectors[second, dimension]
                a1 += one * np.float32(matrix[row_a, dimension])
                b1 += one * np.float32(matrix[row_b, dimension])
                c1 += one * np.float32(matrix[row_c, dimension])
                d1 += one * np.float32(matrix[row_d, dimension])
                a2 += two * np.float32(matrix[row_a, dimension])
                b2 += two * np.float32(matrix[row_b, dimension])
                c2 += two * np.float32(matrix[row_c, dimension])
                d2 += two * np.float32(matrix[row_d, dimension])
            out[first, at] = step * a1
            out[first, at_b] = step * b1
            out[first, at_c] = step * c1
            out[first, at_d] = step * d1
            out[second, at] = step * a2
            out[second, at_b] = step * b2
            out[second, at_c] = step * c2
            out[second, at_d] = step * d2
    return out
