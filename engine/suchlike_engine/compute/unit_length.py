"""L2-normalise vectors, so that their inner products are cosines."""

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.compute.jit import kernel


@kernel
def normalise(vectors: Floats) -> Floats:
    """Scale each row to length 1 in place, and return the array. A zero row stays zero."""
    for vector in vectors:
        squares = 0.0  # in float64, as the square of a large float32 would overflow
        for at in range(len(vector)):
            squares += np.float64(vector[at]) ** 2
        if squares > 0:
            length = np.sqrt(squares)
            for at in range(len(vector)):
                vector[at] /= length
    return vectors
