"""The content cosine of each of a few items with each of many, block by block."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.bundles import Bundle
from suchlike_engine.compute.dots import row_dots
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.gathering import gather
from suchlike_engine.content.kernels import ItemVectors, Segments, count_entries, hashed
from suchlike_engine.content.space import Content

# With this many buckets for each entry, a column that is not there seldom falls into a full one.
_BUCKETS_PER_ENTRY = 32
_MAX_BUCKETS = 2**16


class _Chains(NamedTuple):
    """A hash table of a matrix's entries by their columns. Those of one bucket form a chain."""

    heads: Array  # (buckets,), the last entry of each, or -1; their number is a power of two
    previous: Array  # (entries,), the entry before it in its chain, or -1
    owners: Array  # (entries,), its row


def block_cosines(content: Content, few: Rows, many: Rows, out: Floats) -> None:
    """Write what each block adds to each cosine into the zeros `out`, (blocks, few, many).

    If `out` has room for fewer blocks than there are, the rest are added to its last.
    """
    _block_cosines(content.segments, content.has_meaning, few, many, out)


@kernel
def _block_cosines(
    segments: Bundle[Segments], has_meaning: bool, few: Rows, many: Rows, out: Floats
) -> None:
    built, live, block_of = segments.contents
    gathered = gather(segments, few)
    chains = _chained(gathered.sparse)
    _add_segment(built, many, gathered, chains, block_of, has_meaning, out)
    if len(live.scale):
        _add_segment(live, many - len(built.scale), gathered, chains, block_of, has_meaning, out)


@kernel
def _chained(sparse: Csr) -> _Chains:
    entries = len(sparse.columns)
    buckets = 1
    while buckets < min(_BUCKETS_PER_ENTRY * entries, _MAX_BUCKETS):
        buckets *= 2
    heads = np.full(buckets, -1, np.int32)
    previous = np.empty(entries, np.int32)
    owners = np.empty(entries, np.int32)
    for item in range(len(sparse.starts) - 1):
        for entry in range(sparse.starts[item], sparse.starts[item + 1]):
            bucket = hashed(sparse.columns[entry], buckets)
            owners[entry] = item
            previous[entry] = heads[bucket]
            heads[bucket] = entry
    return _Chains(heads, previous, owners)


@kernel
def _add_segment(
    vectors: ItemVectors,
    local_rows: Rows,
    few: ItemVectors,
    chains: _Chains,
    block_of: Array,
    has_meaning: bool,
    out: Floats,
) -> None:
    """Fill `out` for those of the rows that this segment has."""
    starts, columns, values = vectors.sparse
    entries = count_entries(vectors, local_rows)
    places = np.empty(len(local_rows), np.int64)
    rows = np.empty(len(local_rows), np.int64)
    size = 0
    for at, row in enumerate(local_rows):
        if 0 <= row < len(vectors.scale):
            places[size] = at
            rows[size] = row
            size += 1

    if has_meaning:
        dots = row_dots(few.dense, vectors.dense, rows[:size])
        for at in range(size):
            scale = vectors.scale[rows[at]]
            for item in range(len(dots)):
                # The meaning block is the first.
                out[0, item, np.uint64(places[at])] = scale * few.scale[item] * dots[item, at]

    # A hash join. The entries that may match are listed first, with no branch to mispredict.
    heads, previous, owners = chains
    sparse = few.sparse
    found = np.empty(entries + 1, np.uint64)
    found_places = np.empty(entries + 1, np.uint64)
    count = 0
    for at in range(size):
        for entry in range(np.uint64(starts[rows[at]]), np.uint64(starts[rows[at] + 1])):
            found[count] = entry
            found_places[count] = places[at]
            count += heads[hashed(columns[entry], len(heads))] >= 0
    for match in range(count):
        column = columns[found[match]]
        value = values[found[match]]
        block = np.uint64(min(block_of[column], len(out) - 1))
        other = heads[hashed(column, len(heads))]
        while other >= 0:
            at_other = np.uint32(other)
            product = value * sparse.values[at_other] * (sparse.columns[at_other] == column)
            out[block, np.uint32(owners[at_other]), found_places[match]] += product
            other = previous[at_other]
