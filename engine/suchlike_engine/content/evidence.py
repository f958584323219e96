"""What an item has in common with a profile, and with the history item that adds most to its cosine."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.kernels import (
    Table,
    Vectors,
    add_row,
    locate,
    new_table,
    slot_of,
    sparse_dot,
)
from suchlike_engine.content.space import Content, QueryVector
from suchlike_engine.content.vector_index import dot

_BECAUSE = 3
_SHARED = 12


class Evidence(NamedTuple):
    """One row for each hit. Lists are best first, and padded with -1."""

    by_block: Floats  # what each block adds to the cosine
    because: Rows  # rows of the history
    shared: Rows  # sparse columns in common with the first of them
    meaning: Floats  # the dense cosine with it


def gather(
    content: Content,
    query_vector: QueryVector,
    history: Rows,
    weights: Floats,
    rows: Rows,
    blocks: Mask,
) -> Evidence:
    """`blocks` marks the blocks whose columns may be named."""
    found = Evidence(
        np.zeros((len(rows), len(blocks)), np.float32),
        np.full((len(rows), _BECAUSE), -1),
        np.full((len(rows), _SHARED), -1),
        np.zeros(len(rows), np.float32),
    )
    vectors = content.built.vectors, content.live.vectors
    _gather(
        *vectors,
        content.block_of,
        blocks,
        query_vector.dense,
        query_vector.table,
        history,
        weights,
        rows,
        found,
    )
    return found


@kernel
def _gather(
    built: Vectors,
    live: Vectors,
    block_of: Array,
    blocks: Mask,
    dense: Floats,
    profile: Table,
    history: Rows,
    weights: Floats,
    rows: Rows,
    found: Evidence,
) -> None:
    for hit, row in enumerate(rows):
        vectors, own = locate(built, live, row)
        item = new_table(vectors.sparse.starts[own + 1] - vectors.sparse.starts[own])
        add_row(item, vectors.sparse, own, np.float32(1))  # type: ignore[arg-type]
        scale = vectors.scale[own]
        found.by_block[hit, 0] = scale * dot(vectors.dense[own], dense)
        for slot, column in enumerate(item.columns):
            if column >= 0:
                added = item.weights[slot] * profile.weights[slot_of(profile.columns, column)]
                found.by_block[hit, block_of[column]] += added
        _rank_history(
            built, live, item, vectors.dense[own], scale, history, weights, found.because[hit]
        )
        if found.because[hit, 0] >= 0:
            others, other = locate(built, live, found.because[hit, 0])
            found.meaning[hit] = (
                dot(vectors.dense[own], others.dense[other]) if scale * others.scale[other] else 0
            )
            _rank_shared(item, others.sparse, other, block_of, blocks, found.shared[hit])


@kernel
def _rank_history(
    built: Vectors,
    live: Vectors,
    item: Table,
    dense: Floats,
    scale: float,
    history: Rows,
    weights: Floats,
    out: Rows,
) -> None:
    amounts = np.zeros(len(out))
    for place, row in enumerate(history):
        if weights[place] > 0:
            vectors, own = locate(built, live, row)
            cosine = scale * vectors.scale[own] * dot(vectors.dense[own], dense) + sparse_dot(
                item, vectors.sparse, own
            )
            _insert(out, amounts, row, weights[place] * vectors.norms[own] * cosine)


@kernel
def _rank_shared(
    item: Table, sparse: Csr, row: int, block_of: Array, blocks: Mask, out: Rows
) -> None:
    amounts = np.zeros(len(out), np.float32)
    for entry in range(sparse.starts[row], sparse.starts[row + 1]):
        column = sparse.columns[entry]
        amount = item.weights[slot_of(item.columns, column)] * sparse.values[entry]
        if amount > 0 and blocks[block_of[column]]:
            _insert(out, amounts, column, amount)


@kernel
def _insert(names: Rows, amounts: Array, name: int, amount: float) -> None:
    """Into a short list that is kept largest first. Only an amount above 0 gets in."""
    at = len(names)
    while at > 0 and amount > amounts[at - 1] + 1e-7:
        if at < len(names):
            names[at], amounts[at] = names[at - 1], amounts[at - 1]
        at -= 1
    if at < len(names):
        names[at], amounts[at] = name, amount
