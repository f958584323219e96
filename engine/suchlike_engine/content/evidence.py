"""Work out why items are near a profile: which blocks, history items and tokens add the most."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.kernels import (
    EMPTY_SLOT,
    ItemVectors,
    SparseTable,
    add_row,
    locate,
    new_table,
    slot_of,
    sparse_dot,
)
from suchlike_engine.content.space import Content, QueryVector
from suchlike_engine.content.vector_index import dot

# How many history items, and how many shared columns, are kept for each hit.
_MAX_SOURCES = 3
_MAX_SHARED = 12
# Amounts closer than this are equal, and the earlier stays ahead.
_TIE = 1e-7


class ContentEvidence(NamedTuple):
    """One row for each hit. Lists are best first, and padded with -1.

    A hit's sources are the history items that add most to its cosine.
    """

    by_block: Floats  # (hits, blocks), what each block adds to the cosine
    sources: Rows  # (hits, _MAX_SOURCES)
    shared: Rows  # (hits, _MAX_SHARED), the sparse columns in common with the first source
    # (hits,), the cosine of its embedding with the first source's, or else of its words and tags
    closeness: Floats


def gather_evidence(
    content: Content,
    query_vector: QueryVector,
    history: Rows,
    weights: Floats,
    rows: Rows,
    is_nameable: Mask,
) -> ContentEvidence:
    """Return the evidence for `rows`, where `query_vector` is the weighted sum of `history`.

    `is_nameable` is (blocks,), and marks those whose columns may be listed as shared.
    """
    evidence = ContentEvidence(
        by_block=np.zeros((len(rows), len(is_nameable)), np.float32),
        sources=np.full((len(rows), _MAX_SOURCES), -1),
        shared=np.full((len(rows), _MAX_SHARED), -1),
        closeness=np.zeros(len(rows), np.float32),
    )
    _gather(
        content.built.vectors,
        content.live.vectors,
        content.block_of,
        is_nameable,
        content.is_telling,
        query_vector.dense,
        query_vector.table,
        history,
        weights,
        rows,
        evidence,
    )
    return evidence


@kernel
def _gather(
    built: ItemVectors,
    live: ItemVectors,
    block_of: Array,
    is_nameable: Mask,
    is_telling: Mask,
    query_dense: Floats,
    query_table: SparseTable,
    history: Rows,
    weights: Floats,
    rows: Rows,
    out: ContentEvidence,
) -> None:
    for hit, row in enumerate(rows):
        vectors, local = locate(built, live, row)
        dense = vectors.dense[local]
        scale = vectors.scale[local]
        table = new_table(vectors.sparse.starts[local + 1] - vectors.sparse.starts[local])
        add_row(table, vectors.sparse, local, np.float32(1))

        # The meaning block is first. Without one the scale is 0, so this adds nothing.
        out.by_block[hit, 0] = scale * dot(dense, query_dense)
        for slot, column in enumerate(table.columns):
            if column != EMPTY_SLOT:
                in_query = query_table.weights[slot_of(query_table.columns, column)]
                out.by_block[hit, block_of[column]] += table.weights[slot] * in_query

        _rank_sources(built, live, table, dense, scale, history, weights, out.sources[hit])
        if out.sources[hit, 0] < 0:
            continue
        others, source = locate(built, live, out.sources[hit, 0])
        if scale * others.scale[source]:
            out.closeness[hit] = dot(dense, others.dense[source])
        else:
            out.closeness[hit] = sparse_dot(table, others.sparse, source)
        _rank_shared(
            table, others.sparse, source, block_of, is_nameable, is_telling, out.shared[hit]
        )


@kernel
def _rank_sources(
    built: ItemVectors,
    live: ItemVectors,
    table: SparseTable,
    dense: Floats,
    scale: float,
    history: Rows,
    weights: Floats,
    out: Rows,
) -> None:
    """List the liked items that add most to the cosine of the item [scale × dense, table]."""
    amounts = np.zeros(len(out))
    for at, row in enumerate(history):
        if weights[at] > 0:
            vectors, local = locate(built, live, row)
            dense_part = scale * vectors.scale[local] * dot(vectors.dense[local], dense)
            cosine = dense_part + sparse_dot(table, vectors.sparse, local)
            _insert(out, amounts, row, weights[at] * vectors.norms[local] * cosine)


@kernel
def _rank_shared(
    table: SparseTable,
    sparse: Csr,
    row: int,
    block_of: Array,
    is_nameable: Mask,
    is_telling: Mask,
    out: Rows,
) -> None:
    """List the nameable columns that add most to the inner product of the table with a row."""
    amounts = np.zeros(len(out), np.float32)
    for entry in range(sparse.starts[row], sparse.starts[row + 1]):
        column = sparse.columns[entry]
        amount = table.weights[slot_of(table.columns, column)] * sparse.values[entry]
        is_new = column >= len(is_telling)  # nothing is known against a live item's new word
        if amount > 0 and is_nameable[block_of[column]] and (is_new or is_telling[column]):
            _insert(out, amounts, column, amount)


@kernel
def _insert(keys: Rows, amounts: Array, key: int, amount: float) -> None:
    """Insert a key into a short list that is kept largest first, if its amount earns a place."""
    at = len(keys)
    while at > 0 and amount > amounts[at - 1] + _TIE:
        if at < len(keys):
            keys[at] = keys[at - 1]
            amounts[at] = amounts[at - 1]
        at -= 1
    if at < len(keys):
        keys[at] = key
        amounts[at] = amount
