"""Find the items that their words, tags and numbers lift among the nearest.

FAISS knows only the dense part. The bound on what it did not propose is that of the threshold
algorithm (Fagin, Lotem and Naor, 2001): by its dense part, no other item is nearer than the last
one proposed.
"""

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.compute.dots import row_dot
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr, add_rows, top_allowed
from suchlike_engine.content.kernels import ItemVectors, SparseTable, sparse_dot
from suchlike_engine.filtering.scope import holds

# How far two float32 computations of one cosine may differ.
TOLERANCE = 1e-5


@kernel
def nearest_with_contenders(
    vectors: ItemVectors,
    postings: Csr,
    dense: Floats,
    table: SparseTable,
    min_weight: float,
    proposed: Rows,
    mask: Mask,
    skip: Rows,
    count: int,
    limit: int,
    slack: float,
) -> Rows:
    """Return the `count` rows in scope that are nearest to [dense, table], and any that tie.

    `proposed` is what FAISS gave, with at least `count` in scope. At most `limit` others are
    scored. A column with no more than `min_weight` in the table is left out of their bounds.
    `slack` is how far a cosine is expected to pass its bound, which is 0 for an exact index.
    """
    rows = np.empty(len(proposed) + limit, np.int64)
    cosines = np.empty(len(rows), np.float32)
    size = _append(vectors, dense, table, proposed, mask, skip, rows, cosines, 0)
    floor = _floor(cosines[:size], count)

    bounds = _bounds(vectors, postings, dense, table, min_weight, proposed)
    contenders = top_allowed(bounds, mask, limit, floor)
    # Those with the highest bounds go first. They raise the floor, and most others then fall short.
    bounds = bounds[contenders]
    is_waiting = np.ones(len(contenders), np.bool_)
    for batch in (count, limit):
        places = top_allowed(bounds, is_waiting, batch, floor - slack)
        for place in places:
            is_waiting[place] = False
        size = _append(vectors, dense, table, contenders[places], mask, skip, rows, cosines, size)
        floor = _floor(cosines[:size], count)
    return rows[top_allowed(cosines[:size], np.ones(size, np.bool_), size, floor)]


@kernel
def _append(
    vectors: ItemVectors,
    dense: Floats,
    table: SparseTable,
    more: Rows,
    mask: Mask,
    skip: Rows,
    rows: Rows,
    cosines: Floats,
    size: int,
) -> int:
    """Write those of `more` that are in scope, and their cosines, from `size` on. Return the end."""
    for row in more:
        if mask[row] and not holds(skip, row):
            scale = vectors.scale[row]
            dense_part = scale * row_dot(vectors.dense, row, dense) if scale else 0.0
            rows[size] = row
            cosines[size] = dense_part + sparse_dot(table, vectors.sparse, row)
            size += 1
    return size


@kernel
def _floor(cosines: Floats, count: int) -> float:
    """Return a value just below the `count`th best cosine."""
    lowest = np.inf
    for place in top_allowed(cosines, np.ones(len(cosines), np.bool_), count, -np.inf):
        lowest = min(lowest, cosines[place])
    return lowest - TOLERANCE


@kernel
def _bounds(
    vectors: ItemVectors,
    postings: Csr,
    dense: Floats,
    table: SparseTable,
    min_weight: float,
    proposed: Rows,
) -> Floats:
    """Return the highest cosine that each item can have, or minus infinity if it was proposed."""
    dense_bound = row_dot(vectors.dense, proposed[-1], dense)
    scale = vectors.scale
    bounds = np.empty(len(scale), np.float32)
    for row in range(len(scale)):
        bounds[row] = dense_bound * scale[row]
    for slot, weight in enumerate(table.weights):
        if abs(weight) > min_weight:
            add_rows(
                postings, table.columns[slot : slot + 1], table.weights[slot : slot + 1], bounds
            )
    for row in proposed:
        bounds[row] = -np.inf
    return bounds
