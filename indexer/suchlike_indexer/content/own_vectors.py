"""Read the embeddings that the user brings."""

from pathlib import Path
from typing import Any

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.compute.unit_length import normalise
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput

_NUMERIC_KINDS = "fiub"  # NumPy's codes for floats, integers, unsigned integers and booleans


def read_vectors(source: Any, catalog: ParsedCatalog) -> Floats:
    """Check the user's vectors, and return them normalised: (items, dimensions).

    `source` is a .npy file or an array. It has a row for each item, or for each row of the catalog
    file.
    """
    vectors = _load(source)
    is_table_of_numbers = vectors.ndim == 2 and vectors.dtype.kind in _NUMERIC_KINDS
    if not is_table_of_numbers or not 0 < vectors.shape[1] <= limits.VECTOR_WIDTH:
        raise InvalidInput(
            f"The vectors have shape {vectors.shape} and type {vectors.dtype}. Give a table of numbers with one row "
            f"for each item and at most {limits.VECTOR_WIDTH:,} columns."
        )
    if len(vectors) not in (catalog.rows_read, len(catalog.ids)):
        raise InvalidInput(
            f"There are {len(vectors):,} vectors for {len(catalog.ids):,} items. Give one for each, in the same order."
        )
    rows = np.arange(len(vectors)) if len(vectors) == len(catalog.ids) else catalog.source_rows
    with np.errstate(over="ignore"):  # a number too large for float32 is refused below
        chosen: Floats = np.ascontiguousarray(vectors[rows], np.float32)
    broken = np.flatnonzero(~np.isfinite(chosen).all(axis=1))
    if len(broken):
        raise InvalidInput(
            f"The vector of {catalog.ids[broken[0]]!r} holds NaN or infinity. Mend it, or make it zeros."
        )
    return normalise(chosen)


def _load(source: Any) -> Array:
    is_file = isinstance(source, str | Path)
    try:
        if is_file:
            return np.asarray(np.load(Path(source).expanduser(), mmap_mode="r"))
        return np.asarray(source)
    except (OSError, ValueError, EOFError) as problem:
        reason = getattr(problem, "strerror", None) or "it is not an array of numbers"
        if is_file:
            message = f"{source} cannot be read: {reason}. Save them with numpy.save."
        else:
            message = f"The vectors cannot be read: {reason}. Give rows of one length."
        raise InvalidInput(message) from None
