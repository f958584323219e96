"""Embeddings that the user brings."""

from pathlib import Path
from typing import Any

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.content.sketch import normalise
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput


def read_vectors(source: Any, catalog: ParsedCatalog) -> Floats:
    """A .npy file or an array, with a row for each row of the catalog file or for each item, as unit rows."""
    vectors = _load(source)
    if (
        vectors.ndim != 2
        or vectors.dtype.kind not in "fiub"
        or not 0 < vectors.shape[1] <= limits.VECTOR_WIDTH
    ):
        raise InvalidInput(
            f"The vectors have shape {vectors.shape} and type {vectors.dtype}. Give a table of numbers with one row "
            f"for each item and at most {limits.VECTOR_WIDTH:,} columns."
        )
    if len(vectors) not in (catalog.rows_read, len(catalog.ids)):
        raise InvalidInput(
            f"There are {len(vectors):,} vectors for {len(catalog.ids):,} items. Give one for each, in the same order."
        )
    rows = np.arange(len(vectors)) if len(vectors) == len(catalog.ids) else catalog.source_rows
    with np.errstate(over="ignore"):
        chosen: Floats = np.ascontiguousarray(vectors[rows], np.float32)
    if len(broken := np.flatnonzero(~np.isfinite(chosen).all(axis=1))):
        raise InvalidInput(
            f"The vector of {catalog.ids[broken[0]]!r} holds NaN or infinity. Mend it, or make it zeros."
        )
    return normalise(chosen)


def _load(source: Any) -> Any:
    is_file = isinstance(source, str | Path)
    try:
        return np.asarray(np.load(Path(source).expanduser(), mmap_mode="r") if is_file else source)
    except (OSError, ValueError, EOFError) as problem:
        name, fix = (
            (source, "Save them with numpy.save.")
            if is_file
            else ("The vectors", "Give rows of one length.")
        )
        reason = getattr(problem, "strerror", None) or "it is not an array of numbers"
        raise InvalidInput(f"{name} cannot be read: {reason}. {fix}") from None
