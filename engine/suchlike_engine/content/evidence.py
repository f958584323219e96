"""Work out why items are near a profile: which blocks, history items and tokens add the most."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.bundles import Bundle
from suchlike_engine.compute.dots import row_dot
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.gathering import gather
from suchlike_engine.content.kernels import (
    ItemVectors,
    Segments,
    SparseTable,
    add_row,
    new_table,
    slot_of,
    sparse_dot,
)
from suchlike_engine.content.space import Content, QueryVector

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
    blocks = len(content.config.blocks)
    return _by_block(content.segments, blocks, query_vector.dense, query_vector.table, rows)


@kernel
def _by_block(
    segments: Bundle[Segments], blocks: int, dense: Floats, table: SparseTable, rows: Rows
) -> Floats:
    block_of = segments.contents.block_of
    hits = gather(segments, rows)
    starts, columns, values = hits.sparse
    out = np.zeros((len(rows), blocks), np.float32)
    for hit in range(len(rows)):
        if hits.scale[hit]:  # then the meaning block is first
            out[hit, 0] = hits.scale[hit] * row_dot(hits.dense, hit, dense)
        for entry in range(starts[hit], starts[hit + 1]):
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
            content.segments,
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
    segments: Bundle[Segments],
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
    block_of = segments.contents.block_of
    hits = gather(segments, rows)
    # The histories' items are gathered end to end, without the padding.
    is_liked = (histories >= 0) & (weights > 0)
    liked_rows = histories.ravel()[is_liked.ravel()]
    liked = gather(segments, liked_rows)
    end = 0
    for hit in range(len(rows)):
        history = hit % len(histories)
        start = end if history else 0
        own_weights = weights[is_liked[history]]
        end = start + len(own_weights)

        table = new_table(hits.sparse.starts[hit + 1] - hits.sparse.starts[hit])
        add_row(table, hits.sparse, hit, np.float32(1))
        dense = hits.dense[hit]
        places = _rank_sources(liked, start, own_weights, table, dense, hits.scale[hit])
        for rank, place in enumerate(places):
            if place >= 0:
                sources[hit, rank] = liked_rows[place]
        source = places[0]
        if source < 0:
            continue
        if hits.scale[hit] * liked.scale[source]:
            closeness[hit] = row_dot(liked.dense, source, dense)
        else:
            closeness[hit] = sparse_dot(table, liked.sparse, source)
        _rank_shared(table, liked.sparse, source, block_of, word_blocks, is_telling, words[hit])
        _rank_shared(table, liked.sparse, source, block_of, other_blocks, is_telling, shared[hit])
    return sources, words, shared, closeness


@kernel
def _rank_sources(
    liked: ItemVectors, start: int, weights: Floats, table: SparseTable, dense: Floats, scale: float
) -> Rows:
    """Return the places in `liked` that add most to the cosine of the item [scale × dense, table].

    Its history is the items from `start` on, one for each weight.
    """
    places = np.full(_MAX_SOURCES, -1)
    amounts = np.zeros(_MAX_SOURCES)
    for place, weight in enumerate(weights, start):
        dense_part = scale * liked.scale[place] * row_dot(liked.dense, place, dense)
        cosine = dense_part + sparse_dot(table, liked.sparse, place)
        _insert(places, amounts, place, weight * liked.norms[place] * cosine)
    return places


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
