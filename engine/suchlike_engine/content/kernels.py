"""The inner loops of content scoring.

A row is a position in the whole catalog, where the built items come before the live ones. A local
row is a position in one of those two segments.
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.bundles import Bundle
from suchlike_engine.compute.dots import row_dot
from suchlike_engine.compute.fixed_point import step_of
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.prefetch import prefetch
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.vector_index import dot

EMPTY_SLOT = -1
_MIN_SLOTS = 16
# A table is at most a quarter full, which keeps its probes short.
_SLOTS_PER_ENTRY = 4
# Fibonacci hashing: a column is multiplied by 2^64 over the golden ratio, and its high bits kept.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HASH_SHIFT = np.uint64(40)
# While one row is scored, the one this far on is loaded.
_ROWS_AHEAD = 8


class ItemVectors(NamedTuple):
    """The items of a segment. Item i is the unit vector [scale[i] × dense[i], sparse[i]]."""

    # (items, dimensions): the embedding, or else a sketch of `sparse` for FAISS. The built items of
    # a large catalog have it in fixed point, and all others as float32.
    dense: Array
    scale: Floats  # (items,), 0 for an item with no embedding
    norms: Floats  # (items,), what an item weighs in a sum of items
    sparse: Csr  # (items, sparse columns)


class Segments(NamedTuple):
    """The vectors of every item. Kernels are given them in a `Bundle`."""

    built: ItemVectors
    live: ItemVectors
    block_of: Array  # (vocabulary + 1,), each sparse column's block


class SparseTable(NamedTuple):
    """One sparse vector as a hash table with linear probing. Its size is a power of two."""

    columns: Array  # (slots,) int32, or EMPTY_SLOT
    weights: Floats  # (slots,), 0 in an empty slot


@kernel
def new_table(entries: int) -> SparseTable:
    """Return an empty table with room for this many entries."""
    slots = _MIN_SLOTS
    while slots < _SLOTS_PER_ENTRY * entries:
        slots *= 2
    return SparseTable(np.full(slots, EMPTY_SLOT, np.int32), np.zeros(slots, np.float32))


@kernel
def hashed(column: int, slots: int) -> int:
    """Return the slot that a column hashes to. `slots` is a power of two."""
    mixed = np.uint64(column) * _HASH_MULTIPLIER >> _HASH_SHIFT
    return mixed & np.uint64(slots - 1)  # type: ignore[return-value]


@kernel
def slot_of(columns: Array, column: int) -> int:
    """Return the slot that holds a column, or else the empty slot where it would go."""
    mask = np.uint64(len(columns) - 1)
    slot = np.uint64(hashed(column, len(columns)))
    while columns[slot] != column and columns[slot] != EMPTY_SLOT:
        slot = (slot + np.uint64(1)) & mask
    return slot  # type: ignore[return-value]


@kernel
def add_row(table: SparseTable, sparse: Csr, row: int, weight: np.float32) -> None:
    """Add a weighted row of the matrix to the table."""
    for entry in range(sparse.starts[row], sparse.starts[row + 1]):
        slot = slot_of(table.columns, sparse.columns[entry])
        table.columns[slot] = sparse.columns[entry]
        table.weights[slot] += weight * sparse.values[entry]


@kernel
def sparse_dot(table: SparseTable, sparse: Csr, row: int) -> float:
    """Return the inner product of the table with a row of the matrix."""
    total = 0.0
    for entry in range(np.uint64(sparse.starts[row]), np.uint64(sparse.starts[row + 1])):
        total += table.weights[slot_of(table.columns, sparse.columns[entry])] * sparse.values[entry]
    return total


@kernel
def unit_sum(
    segments: Bundle[Segments], rows: Rows, weights: Floats, min_length: float
) -> tuple[Floats, Floats, Array, Floats, float]:
    """Add up items, and `normalise` the sum.

    Return its dense part, its FAISS probe, its table's two arrays, and the length that it had. The
    probe sums the dense vectors without their scales, which are 0 where they are sketches.
    """
    built, live, _ = segments.contents
    live_rows = rows - len(built.scale)
    table = new_table(count_entries(built, rows) + count_entries(live, live_rows))
    dense = np.zeros(built.dense.shape[1], np.float32)
    probe = np.zeros(built.dense.shape[1], np.float32)
    _add_items(built, rows, weights, dense, probe, table)
    _add_items(live, live_rows, weights, dense, probe, table)
    length = normalise(dense, table.weights, min_length)
    return dense, probe, table.columns, table.weights, length


@kernel
def count_entries(vectors: ItemVectors, local_rows: Rows) -> int:
    """Return how many sparse entries the segment has in these rows, and start to load the rows."""
    starts, columns, values = vectors.sparse
    width = vectors.dense.shape[1]
    # The second loop has to read `starts`, so this one asks for it first.
    for row in local_rows:
        if 0 <= row < len(vectors.scale):
            prefetch(starts, row, row + 1)
            prefetch(vectors.scale, row, row + 1)
            # A dense vector may lie across two pages of memory, so both its ends are asked for.
            prefetch(vectors.dense[row], 0, 1)
            prefetch(vectors.dense[row], width - 1, width)
    entries = 0
    for row in local_rows:
        if 0 <= row < len(vectors.scale):
            entries += starts[row + 1] - starts[row]
            prefetch(columns, starts[row], starts[row + 1])
            prefetch(values, starts[row], starts[row + 1])
    return entries


@kernel
def _add_items(
    vectors: ItemVectors,
    local_rows: Rows,
    weights: Floats,
    dense: Floats,
    probe: Floats,
    table: SparseTable,
) -> None:
    """Add those of the rows that this segment has to the three parts of a sum."""
    matrix = vectors.dense
    for at, row in enumerate(local_rows):
        if 0 <= row < len(vectors.scale):
            ahead = local_rows[min(at + 1, len(local_rows) - 1)]
            prefetch(matrix, ahead, ahead + 1)
            weight = weights[at] * vectors.norms[row]
            add_row(table, vectors.sparse, row, weight)
            probe_weight = weight * step_of(matrix)
            dense_weight = probe_weight * vectors.scale[row]
            for dimension in range(len(dense)):
                value = np.float32(matrix[row, dimension])
                dense[dimension] += dense_weight * value
                probe[dimension] += probe_weight * value


@kernel
def normalise(dense: Floats, sparse: Floats, min_length: float) -> float:
    """Return the length of [dense, sparse], and scale both to 1 unless it is under `min_length`."""
    length = float(np.sqrt(dot(dense, dense) + dot(sparse, sparse)))
    if length >= min_length:
        for part in (dense, sparse):
            for at in range(len(part)):
                part[at] /= length
    return length


@kernel
def cosines(
    segments: Bundle[Segments], rows: Rows, dense: Floats, table: SparseTable, mixed: bool
) -> Floats:
    """Return each row's cosine with the unit vector [dense, table]: (rows,).

    Unless `mixed` is set, `dense` is compared with the items' unit dense vectors alone.
    """
    built, live, _ = segments.contents
    out = np.empty(len(rows), np.float32)
    _score_segment(built, 0, rows, dense, table, mixed, out)
    _score_segment(live, len(built.scale), rows, dense, table, mixed, out)
    return out


@kernel
def _score_segment(
    vectors: ItemVectors,
    first_row: int,
    rows: Rows,
    dense: Floats,
    table: SparseTable,
    mixed: bool,
    out: Floats,
) -> None:
    """Write the cosines of those rows that are in this segment."""
    for at in range(len(rows)):
        ahead = rows[min(at + _ROWS_AHEAD, len(rows) - 1)] - first_row
        if 0 <= ahead < len(vectors.scale):
            prefetch(vectors.dense, ahead, ahead + 1)
        local = rows[at] - first_row
        if 0 <= local < len(vectors.scale):
            scale = vectors.scale[local] if mixed else np.float32(1)
            dense_part = scale * row_dot(vectors.dense, local, dense) if scale else 0.0
            sparse_part = sparse_dot(table, vectors.sparse, local) if mixed else 0.0
            out[at] = dense_part + sparse_part
