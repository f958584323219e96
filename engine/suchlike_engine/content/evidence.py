"""Work out why items are near a profile: which blocks, history items and tokens add the most."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.kernels import (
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

# How many history items, how many shared words and how many other shared columns are kept for each hit.
_MAX_SOURCES = 3
_MAX_SHARED = 12
_MAX_WORDS = 8
# Amounts closer than this are equal, and the earlier stays ahead.
_TIE = 1e-7


class Comparison(NamedTuple):
    """One row for each hit. Lists are best first, and padded with -1.

    A hit's sources are the history items that add most to its cosine.
    """

    sources: Rows  # (hits, _MAX_SOURCES)
    words: Rows  # (hits, _MAX_WORDS), the words' columns that it shares with the first source
    shared: Rows  # (hits, _MAX_SHARED), the other sparse columns that it shares with that
    # (hits,), the cosine of its embedding with the first source's, or else of its words and tags
    closeness: Floats


def cosines_by_block(content: Content, query_vector: QueryVector, rows: Rows) -> Floats:
    """Return what each block adds to each row's cosine: (rows, blocks)."""
    return _by_block(
        content.built.vectors,
        content.live.vectors,
        content.block_of,
        len(content.config.blocks),
        query_vector.dense,
        query_vector.table,
        rows,
    )


@kernel
def _by_block(
    built: ItemVectors,
    live: ItemVectors,
    block_of: Array,
    blocks: int,
    dense: Floats,
    table: SparseTable,
    rows: Rows,
) -> Floats:
    out = np.zeros((len(rows), blocks), np.float32)
    for hit, row in enumerate(rows):
        vectors, local = locate(built, live, row)
        if vectors.scale[local]:  # then the meaning block is first
            out[hit, 0] = vectors.scale[local] * dot(vectors.dense[local], dense)
        starts, columns, values = vectors.sparse
        for entry in range(starts[local], starts[local + 1]):
            in_query = table.weights[slot_of(table.columns, columns[entry])]
            out[hit, block_of[columns[entry]]] += values[entry] * in_query
    return out


def compare(
    content: Content, histories: Rows, weights: Floats, rows: Rows, is_nameable: Mask
) -> Comparison:
    """Compare each of `rows` with the items of a history.

    `histories` is (1, items), or (hits, items) if each hit has its own, padded with -1. `weights` is
    (items,). `is_nameable` is (blocks,), and marks those whose columns may be listed as shared.
    """
    return Comparison(
        *_compare(
            content.built.vectors,
            content.live.vectors,
            content.block_of,
            is_nameable,
            content.holds_words,
            content.is_telling,
            histories,
            weights,
            rows,
        )
    )


@kernel
def _compare(
    built: ItemVectors,
    live: ItemVectors,
    block_of: Array,
    is_nameable: Mask,
    holds_words: Mask,
    is_telling: Mask,
    histories: Rows,
    weights: Floats,
    rows: Rows,
) -> tuple[Rows, Rows, Rows, Floats]:
    sources = np.full((len(rows), _MAX_SOURCES), -1)
    words = np.full((len(rows), _MAX_WORDS), -1)
    shared = np.full((len(rows), _MAX_SHARED), -1)
    closeness = np.zeros(len(rows), np.float32)
    word_blocks = is_nameable & holds_words
    other_blocks = is_nameable & ~holds_words
    for hit, row in enumerate(rows):
        vectors, local = locate(built, live, row)
        dense = vectors.dense[local]
        scale = vectors.scale[local]
        table = new_table(vectors.sparse.starts[local + 1] - vectors.sparse.starts[local])
        add_row(table, vectors.sparse, local, np.float32(1))

        history = histories[hit % len(histories)]
        _rank_sources(built, live, table, dense, scale, history, weights, sources[hit])
        if sources[hit, 0] < 0:
            continue
        others, source = locate(built, live, sources[hit, 0])
        if scale * others.scale[source]:
            closeness[hit] = dot(dense, others.dense[source])
        else:
            closeness[hit] = sparse_dot(table, others.sparse, source)
        _rank_shared(table, others.sparse, source, block_of, word_blocks, is_telling, words[hit])
        _rank_shared(table, others.sparse, source, block_of, other_blocks, is_telling, shared[hit])
    return sources, words, shared, closeness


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
        if row >= 0 and weights[at] > 0:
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
    blocks: Mask,
    is_telling: Mask,
    out: Rows,
) -> None:
    """List the columns of some blocks that add most to the inner product of the table with a row."""
    amounts = np.zeros(len(out), np.float32)
    for entry in range(sparse.starts[row], sparse.starts[row + 1]):
        column = sparse.columns[entry]
        if not blocks[block_of[column]]:
            continue
        amount = table.weights[slot_of(table.columns, column)] * sparse.values[entry]
        is_new = column >= len(is_telling)  # nothing is known against a live item's new word
        if amount > 0 and (is_new or is_telling[column]):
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
