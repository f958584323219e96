"""The inner loops of content scoring."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.vector_index import dot


class Vectors(NamedTuple):
    """Item i is the unit vector [scale[i] × dense[i], sparse[i]]. Without a meaning block the scale is 0."""

    dense: Floats
    scale: Floats
    norms: Floats
    sparse: Csr


class Table(NamedTuple):
    """A sparse vector as an open-addressed hash table. An empty slot has column -1 and weight 0."""

    columns: Array
    weights: Floats


@kernel
def new_table(entries: int) -> Table:
    size = 16
    while size < 4 * entries:
        size *= 2
    return Table(np.full(size, -1, np.int32), np.zeros(size, np.float32))


@kernel
def slot_of(columns: Array, column: int) -> int:
    last = np.uint64(len(columns) - 1)
    slot = (np.uint64(column) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) & last
    while columns[slot] != column and columns[slot] != -1:
        slot = (slot + np.uint64(1)) & last
    return slot  # type: ignore[return-value]


@kernel
def add_row(table: Table, sparse: Csr, row: int, weight: float) -> None:
    for entry in range(sparse.starts[row], sparse.starts[row + 1]):
        slot = slot_of(table.columns, sparse.columns[entry])
        table.columns[slot] = sparse.columns[entry]
        table.weights[slot] += weight * sparse.values[entry]


@kernel
def sparse_dot(table: Table, sparse: Csr, row: int) -> float:
    total = 0.0
    for entry in range(np.uint64(sparse.starts[row]), np.uint64(sparse.starts[row + 1])):
        total += table.weights[slot_of(table.columns, sparse.columns[entry])] * sparse.values[entry]
    return total


@kernel
def locate(built: Vectors, live: Vectors, row: int) -> tuple[Vectors, int]:
    return (built, row) if row < len(built.scale) else (live, row - len(built.scale))


@kernel
def weighted_sum(
    built: Vectors, live: Vectors, rows: Rows, weights: Floats
) -> tuple[Floats, Floats, Table]:
    """The sum's meaning part, the direction to look in FAISS, and its sparse part."""
    entries = 0
    for row in rows:
        vectors, own = locate(built, live, row)
        entries += vectors.sparse.starts[own + 1] - vectors.sparse.starts[own]
    table = new_table(entries)
    dense, probe = (
        np.zeros(built.dense.shape[1], np.float32),
        np.zeros(built.dense.shape[1], np.float32),
    )
    for at, row in enumerate(rows):
        vectors, own = locate(built, live, row)
        weight = weights[at] * vectors.norms[own]
        add_row(table, vectors.sparse, own, weight)
        for place in range(len(dense)):
            dense[place] += weight * vectors.scale[own] * vectors.dense[own, place]
            probe[place] += weight * vectors.dense[own, place]
    return dense, probe, table


@kernel
def cosines(
    built: Vectors, live: Vectors, rows: Rows, dense: Floats, table: Table, mixed: bool
) -> Floats:
    """With `mixed` off, only the unit dense vectors are compared."""
    out = np.empty(len(rows), np.float32)
    _score(built, 0, rows, dense, table, mixed, out)
    _score(live, len(built.scale), rows, dense, table, mixed, out)
    return out


@kernel
def _score(
    vectors: Vectors, first: int, rows: Rows, dense: Floats, table: Table, mixed: bool, out: Floats
) -> None:
    for at in range(len(rows)):
        row = rows[at] - first
        if 0 <= row < len(vectors.scale):
            scale = vectors.scale[row] if mixed else np.float32(1)
            meaning = scale * dot(vectors.dense[row], dense) if scale else 0.0
            out[at] = meaning + (sparse_dot(table, vectors.sparse, row) if mixed else 0.0)
