"""Copy some items' content vectors out of the built and the live ones, to compare them in bulk."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.kernels import ItemVectors, new_table, slot_of
from suchlike_engine.content.space import Content


class GatheredVectors(NamedTuple):
    """Some items' unit vectors, in their two parts."""

    meaning: Floats  # (items, dimensions), already scaled
    sparse: Csr  # one row for each item


def gather_vectors(content: Content, rows: Rows) -> GatheredVectors:
    """Return the vectors of these rows, in their order."""
    return GatheredVectors(*_gather(content.built.vectors, content.live.vectors, rows))


def block_cosines(
    content: Content, left: GatheredVectors, right: GatheredVectors, out: Floats
) -> None:
    """Write what each block adds to each cosine into the zeros `out`, (blocks, left, right).

    If `out` has room for fewer blocks than there are, the rest are added to its last.
    """
    if content.config.has_meaning:
        # The meaning block is the first. BLAS is quickest this way round.
        out[0] = (right.meaning @ np.ascontiguousarray(left.meaning.T)).T
    _add_sparse_products(left.sparse, right.sparse, content.block_of, out)


@kernel
def _gather(built: ItemVectors, live: ItemVectors, rows: Rows) -> tuple[Floats, Csr]:
    first_live = len(built.scale)
    starts = np.zeros(len(rows) + 1, np.int64)
    for at, row in enumerate(rows):
        if row < first_live:
            entries = built.sparse.starts[row + 1] - built.sparse.starts[row]
        else:
            live_row = row - first_live
            entries = live.sparse.starts[live_row + 1] - live.sparse.starts[live_row]
        starts[at + 1] = starts[at] + entries
    meaning = np.empty((len(rows), built.dense.shape[1]), np.float32)
    sparse = Csr(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32))
    _copy(built, rows, meaning, sparse)
    _copy(live, rows - first_live, meaning, sparse)
    return meaning, sparse


@kernel
def _copy(vectors: ItemVectors, rows: Rows, meaning: Floats, out: Csr) -> None:
    """Copy those of the rows that `vectors` has, and leave the places of the others alone."""
    dense = vectors.dense
    starts, columns, values = vectors.sparse
    for at, row in enumerate(rows):
        if 0 <= row < len(vectors.scale):
            scale = vectors.scale[row]
            for dimension in range(dense.shape[1]):
                meaning[at, dimension] = scale * dense[row, dimension]
            source = np.uint64(starts[row])
            target = np.uint64(out.starts[at])
            for entry in range(np.uint64(starts[row + 1] - starts[row])):
                out.columns[target + entry] = columns[source + entry]
                out.values[target + entry] = values[source + entry]


@kernel
def _add_sparse_products(left: Csr, right: Csr, block_of: Array, out: Floats) -> None:
    """Do a hash join: the left's entries are chained by column, and the right's look them up."""
    columns = new_table(2 * len(left.columns)).columns
    heads = np.full(len(columns), -1, np.int32)  # by slot, the last entry of its chain
    previous = np.empty(len(left.columns), np.int32)  # by entry, the one before it in its chain
    owners = np.empty(len(left.columns), np.int32)  # by entry, its item
    for item in range(len(left.starts) - 1):
        for entry in range(left.starts[item], left.starts[item + 1]):
            slot = slot_of(columns, left.columns[entry])
            columns[slot] = left.columns[entry]
            owners[entry] = item
            previous[entry] = heads[slot]
            heads[slot] = entry
    for item in range(len(right.starts) - 1):
        for entry in range(np.uint64(right.starts[item]), np.uint64(right.starts[item + 1])):
            other = heads[slot_of(columns, right.columns[entry])]
            while other >= 0:
                block = min(block_of[right.columns[entry]], len(out) - 1)
                out[block, owners[other], item] += left.values[other] * right.values[entry]
                other = previous[other]
