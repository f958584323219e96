"""A vector that a user sends, with an item or as a query."""

from collections.abc import Sequence

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.compute.unit_length import normalise
from suchlike_schemas.errors import InvalidRequest


def unit_vector(numbers: Sequence[float], width: int) -> Floats:
    """Return the numbers as a vector (width,) of length 1, or refuse them."""
    if len(numbers) != width:
        raise InvalidRequest(
            f"The vector has {len(numbers)} numbers. This index's vectors have {width}."
        )
    vector: Floats = normalise(np.array([numbers], np.float32))[0]
    if not vector.any():
        raise InvalidRequest(
            "The vector is all zeros, so it has no direction. Send the embedding itself."
        )
    return vector
