"""Sparse vectors as dense ones for FAISS: the same numbers where they fit, and else folded into fewer."""

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.config import EncoderConfig

_NARROWEST, _WIDEST = 256, 4_096
_NUMBERS = 5_000_000  # small catalogs get wider vectors, up to this many numbers in all


def sketch_width(items: int, width: int) -> int:
    return max(1, min(width, max(_NARROWEST, min(_WIDEST, _NUMBERS // items))))


def sketch(sparse: Csr, config: EncoderConfig) -> Floats:
    dense = np.zeros((len(sparse.starts) - 1, config.sketch), np.float32)
    rows = np.repeat(np.arange(len(dense)), np.diff(sparse.starts))
    if config.width <= config.sketch:
        built = sparse.columns < config.width
        dense[rows[built], sparse.columns[built]] = sparse.values[built]
        return dense
    # Columns that share a place get random signs, so that inner products are right on average.
    mixed = sparse.columns.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(32)
    np.add.at(
        dense,
        (rows, (mixed >> 1) % config.sketch),
        np.where(mixed & 1, sparse.values, -sparse.values),
    )
    return normalise(dense)


def normalise(vectors: Floats) -> Floats:
    """In place. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    vectors /= np.where(lengths > 0, lengths, 1)[:, None]
    return vectors
