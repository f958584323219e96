"""Copy some items' content vectors out of the built and the live ones, to compare them in bulk."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.kernels import ItemVectors
from suchlike_engine.content.space import Content


class GatheredVectors(NamedTuple):
    """Some items' unit vectors, in their two parts."""

    meaning: Floats  # (items, dimensions), already scaled
    sparse: Csr  # one row for each item


def gather_vectors(content: Content, rows: Rows) -> GatheredVectors:
    """Return the vectors of these rows, in their order."""
    return GatheredVectors(*gather(content.built.vectors, content.live.vectors, rows))


@kernel
def gather(built: ItemVectors, live: ItemVectors, rows: Rows) -> tuple[Floats, Csr]:
    """Return the two parts of `GatheredVectors`, to another kernel."""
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
