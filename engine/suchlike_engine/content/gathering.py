"""Copy some items' content vectors out of the built and the live ones, to compare them in bulk."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.bundles import Bundle
from suchlike_engine.compute.fixed_point import step_of
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.kernels import ItemVectors, Segments


@kernel
def gather(segments: Bundle[Segments], rows: Rows) -> ItemVectors:
    """Return a segment of just these rows, in their order, with its dense part as float32."""
    built, live, _ = segments.contents
    live_rows = rows - len(built.scale)
    starts = np.zeros(len(rows) + 1, np.int64)
    _write_sizes(built.sparse.starts, rows, starts[1:])
    _write_sizes(live.sparse.starts, live_rows, starts[1:])
    for at in range(len(rows)):
        starts[at + 1] += starts[at]
    gathered = ItemVectors(
        np.empty((len(rows), built.dense.shape[1]), np.float32),
        np.empty(len(rows), np.float32),
        np.empty(len(rows), np.float32),
        Csr(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)),
    )
    _copy(built, rows, gathered)
    _copy(live, live_rows, gathered)
    return gathered


@kernel
def _write_sizes(starts: Array, local_rows: Rows, out: Rows) -> None:
    """Write the number of sparse entries of each of the rows that a segment has."""
    for at, row in enumerate(local_rows):
        if 0 <= row < len(starts) - 1:
            out[at] = starts[row + 1] - starts[row]


@kernel
def _copy(vectors: ItemVectors, local_rows: Rows, out: ItemVectors) -> None:
    """Copy those of the rows that `vectors` has, and leave the places of the others alone."""
    dense = vectors.dense
    out_dense: Floats = out.dense
    step = step_of(dense)
    starts, columns, values = vectors.sparse
    out_starts, out_columns, out_values = out.sparse
    for at, row in enumerate(local_rows):
        if 0 <= row < len(vectors.scale):
            out.scale[at] = vectors.scale[row]
            out.norms[at] = vectors.norms[row]
            for dimension in range(dense.shape[1]):
                out_dense[at, dimension] = step * np.float32(dense[row, dimension])
            source = np.uint64(starts[row])
            target = np.uint64(out_starts[at])
            for entry in range(np.uint64(starts[row + 1] - starts[row])):
                out_columns[target + entry] = columns[source + entry]
                out_values[target + entry] = values[source + entry]
