"""Unit vectors as 16-bit integers, which take half the memory of floats.

A cosine that is worked out from them is within 0.0001 of the true one. Numba has no float16, which
would also be less precise. Kernels that read a matrix through `step_of` take either kind.
"""

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.compute.jit import kernel

# The integer that stands for 1.
_ONE = 32_767
_INTEGER_BYTES = 2


@kernel
def to_fixed_point(vectors: Floats) -> Array:
    """Return vectors (items, dimensions) of length 1 or 0 as int16."""
    fixed = np.empty(vectors.shape, np.int16)
    for row in range(len(vectors)):
        for dimension in range(vectors.shape[1]):
            fixed[row, dimension] = np.rint(vectors[row, dimension] * _ONE)
    return fixed


@kernel
def step_of(matrix: Array) -> np.float32:
    """Return what a 1 stands for in a matrix, which is in fixed point or of float32."""
    return np.float32(1 / _ONE if matrix.itemsize == _INTEGER_BYTES else 1)
