"""L2-normalise vectors, so that their inner products are cosines."""

import numpy as np

from suchlike_engine.arrays import Floats


def normalise(vectors: Floats) -> Floats:
    """Scale each row to length 1 in place, and return the array. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    vectors /= np.where(lengths > 0, lengths, 1)[:, None]
    return vectors
