"""Some items, with all that the signals need to know of them gathered in one place."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.item_graph import ItemGraph
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.kernels import Vectors, new_table, slot_of
from suchlike_engine.content.space import Content

MOST_BLOCKS = 10  # content blocks past this share the last channel


class Fields(NamedTuple):
    """Content vectors, in their two parts."""

    meaning: Floats
    sparse: Csr


class ItemBatch(NamedTuple):
    rows: Rows
    origins: Array  # built rows; -1 for an item that is new since the build
    fields: Fields
    vectors: Floats
    traits: Floats
    own_links: Sequence[
        tuple[int, ItemGraph]
    ] = ()  # by place in `rows`, the links made since the build


def fields_of(content: Content, rows: Rows) -> Fields:
    return Fields(*_gather(content.built.vectors, content.live.vectors, rows))


def block_count(content: Content) -> int:
    return min(len(content.config.blocks), MOST_BLOCKS)


def block_cosines(content: Content, left: Fields, right: Fields, out: Floats) -> None:
    """Write what each block adds to the content cosine into the zeros out[block, left, right]."""
    if content.config.has_meaning:
        out[0] = (
            right.meaning @ np.ascontiguousarray(left.meaning.T)
        ).T  # BLAS is quickest this way round
    _add_shared(left.sparse, right.sparse, content.block_of, out)


@kernel
def _gather(built: Vectors, live: Vectors, rows: Rows) -> tuple[Floats, Csr]:
    first, starts = len(built.scale), np.zeros(len(rows) + 1, np.int64)
    for at, row in enumerate(rows):
        if row < first:
            starts[at + 1] = starts[at] + built.sparse.starts[row + 1] - built.sparse.starts[row]
        else:
            starts[at + 1] = (
                starts[at] + live.sparse.starts[row - first + 1] - live.sparse.starts[row - first]
            )
    meaning = np.empty((len(rows), built.dense.shape[1]), np.float32)
    sparse = Csr(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32))
    _copy(built, rows, meaning, sparse)
    _copy(live, rows - first, meaning, sparse)
    return meaning, sparse


@kernel
def _copy(vectors: Vectors, rows: Rows, meaning: Floats, out: Csr) -> None:
    dense, scales, _, (starts, columns, values) = vectors
    for at, row in enumerate(rows):
        if 0 <= row < len(scales):
            scale, source, target = scales[row], np.uint64(starts[row]), np.uint64(out.starts[at])
            for place in range(dense.shape[1]):
                meaning[at, place] = scale * dense[row, place]
            for entry in range(np.uint64(starts[row + 1] - starts[row])):
                out.columns[target + entry], out.values[target + entry] = (
                    columns[source + entry],
                    values[source + entry],
                )


@kernel
def _add_shared(left: Csr, right: Csr, block_of: Array, out: Floats) -> None:
    """The left's entries are chained by column in a hash table, which the right's entries look up."""
    columns = new_table(2 * len(left.columns)).columns
    heads, earlier = np.full(len(columns), -1, np.int32), np.empty(len(left.columns), np.int32)
    owners = np.empty(len(left.columns), np.int32)
    for item in range(len(left.starts) - 1):
        for entry in range(left.starts[item], left.starts[item + 1]):
            slot = slot_of(columns, left.columns[entry])
            columns[slot], owners[entry] = left.columns[entry], item
            earlier[entry], heads[slot] = heads[slot], entry
    for item in range(len(right.starts) - 1):
        for entry in range(np.uint64(right.starts[item]), np.uint64(right.starts[item + 1])):
            other = heads[slot_of(columns, right.columns[entry])]
            while other >= 0:
                block = min(block_of[right.columns[entry]], len(out) - 1)
                out[block, owners[other], item] += left.values[other] * right.values[entry]
                other = earlier[other]
