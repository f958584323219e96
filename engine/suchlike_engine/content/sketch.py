"""Make sparse vectors dense for FAISS, where a catalog has no embeddings.

A small vocabulary is copied as it is. A larger one is folded into fewer dimensions by signed
feature hashing (Weinberger et al., "Feature Hashing for Large Scale Multitask Learning", 2009),
which keeps inner products right on average.
"""

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.compute.unit_length import normalise
from suchlike_engine.content.config import EncoderConfig

# A sketch is as wide as this many numbers for the whole catalog allow, within these bounds.
_TOTAL_NUMBERS = 5_000_000
_MIN_WIDTH = 256
_MAX_WIDTH = 4_096

# Two odd multipliers that mix bits well, from the SplitMix64 generator.
_FIRST_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SECOND_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)


def sketch_width(items: int, width: int) -> int:
    """Return how many dimensions to fold `width` sparse columns into."""
    affordable = max(_MIN_WIDTH, min(_MAX_WIDTH, _TOTAL_NUMBERS // items))
    return max(1, min(width, affordable))


def sketch(sparse: Csr, config: EncoderConfig) -> Floats:
    """Return the rows as dense vectors: (rows, config.sketch)."""
    dense = np.zeros((len(sparse.starts) - 1, config.sketch), np.float32)
    rows = np.repeat(np.arange(len(dense)), np.diff(sparse.starts))
    if config.width <= config.sketch:
        is_built = sparse.columns < config.width
        dense[rows[is_built], sparse.columns[is_built]] = sparse.values[is_built]
        return dense
    # A hash's lowest bit gives the sign, and the others give the bucket.
    hashes = _hash(sparse.columns)
    buckets = (hashes >> 1) % config.sketch
    signed_values = np.where(hashes & 1, sparse.values, -sparse.values)
    np.add.at(dense, (rows, buckets), signed_values)
    return normalise(dense)


def _hash(columns: Array) -> Array:
    """Return a 32-bit hash of each column."""
    mixed: Array = columns.astype(np.uint64) * _FIRST_MULTIPLIER
    mixed ^= mixed >> np.uint64(29)
    mixed *= _SECOND_MULTIPLIER
    return mixed >> np.uint64(32)
