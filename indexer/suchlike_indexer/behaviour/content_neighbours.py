"""Find each item's nearest others by content. They are the item graph's content channel."""

from dataclasses import replace
from itertools import repeat

import faiss
import numpy as np

from suchlike_engine.arrays import Array, Arrays, Floats, Rows, load, save
from suchlike_engine.behaviour.config import GraphConfig
from suchlike_engine.behaviour.cooccurrence import Neighbours, keep_strongest
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.kernels import ItemVectors
from suchlike_engine.content.space import Content
from suchlike_engine.content.stored import ContentArrays
from suchlike_engine.content.vector_index import dot, padded
from suchlike_indexer.content.vector_indexes import FULL_WIDTH_UP_TO, add_vectors, fast_scan_index
from suchlike_indexer.progress import bar
from suchlike_indexer.workers.opening import open_pool

# The items in one worker's task.
_CHUNK = 4_000
# A compressed index is asked for this many more neighbours than are kept.
_SPARE = 30
# The inverted lists that are searched for each item of a large catalog.
_PROBES = 6
# A word or tag that is on more items than this proposes none of them.
_MAX_DOCUMENT_FREQUENCY = 1_000
# Where every item is scanned anyway, one that is on up to this share of them still does.
_MAX_DOCUMENT_SHARE = 0.05
# Items with a cosine up to this are not neighbours.
_MIN_COSINE = 1e-3


def find_content_neighbours(
    content: ContentArrays, width: int, config: GraphConfig, cluster: str | None
) -> Neighbours:
    """Return up to `width` neighbours of each item, with their cosines raised to a power."""
    items = len(content.index.vectors)
    width = min(width, config.content_neighbours)
    neighbours = Neighbours.empty(items, width)
    if not content.recipe.has_content:
        return neighbours
    if items > FULL_WIDTH_UP_TO:
        index = replace(content.index, index=_inverted_file_index(content.index.vectors))
        content = replace(content, index=index)
    starts = range(0, items, _CHUNK)
    with open_pool(cluster) as pool, bar("Finding alike items", items) as progress:
        shared = repeat(pool.share(save(content)), len(starts))
        chunks = pool.map(_chunk_neighbours, shared, starts, repeat(width, len(starts)))
        for start, (rows, cosines) in zip(starts, chunks, strict=True):
            neighbours.rows[start : start + _CHUNK] = rows
            neighbours.values[start : start + _CHUNK] = cosines**config.content_power
            progress.update(len(rows))
    return neighbours


def _inverted_file_index(vectors: Floats) -> Array:
    """Return a serialised IVF index, since a full scan for every item would be quadratic."""
    index = fast_scan_index(vectors, lists=round(len(vectors) ** 0.5))
    add_vectors(index, vectors)
    index.nprobe = _PROBES
    serialised: Array = faiss.serialize_index(index)
    return serialised


def _chunk_neighbours(arrays: Arrays, start: int, width: int) -> Neighbours:
    """Return the neighbours and plain cosines of the chunk of items that begins at `start`."""
    content = Content(load(ContentArrays, arrays))
    index = content.index.faiss
    wanted = width + 1  # an item finds itself too
    if not content.index.tuning.exact:
        wanted += _SPARE
    queries = padded(content.index.vectors[start : start + _CHUNK], index.d)
    _, nearest = index.search(queries, wanted)
    neighbours = Neighbours.empty(len(queries), width)
    built = content.built
    max_frequency = _MAX_DOCUMENT_FREQUENCY
    if built.size <= FULL_WIDTH_UP_TO:
        max_frequency = max(max_frequency, int(_MAX_DOCUMENT_SHARE * built.size))
    columns = len(content.block_of)
    _rescore(built.vectors, built.postings, columns, max_frequency, start, nearest, neighbours)
    return neighbours


@kernel
def _rescore(
    vectors: ItemVectors,
    postings: Csr,
    columns: int,
    max_frequency: int,
    first: int,
    nearest: Rows,
    out: Neighbours,
) -> None:
    """Keep the best by exact cosine of the dense neighbours and those that share most rare terms.

    `nearest` has the dense neighbours of the items from row `first` on, padded with -1.
    """
    dense = vectors.dense
    scale = vectors.scale
    sparse = vectors.sparse
    width = out.rows.shape[1]
    totals = np.zeros(len(scale), np.float32)
    touched = np.empty(len(scale) + 1, np.int32)
    own = np.zeros(columns, np.float32)  # the item's sparse part, spread out
    for at in range(len(nearest)):
        row = first + at
        sharing = np.zeros(width + 1, np.int32)
        size = _add_shared_terms(sparse, postings, max_frequency, row, totals, touched)
        keep_strongest(totals, touched[:size], sharing, np.zeros(width + 1, np.float32))

        for entry in range(sparse.starts[row], sparse.starts[row + 1]):
            own[sparse.columns[entry]] = sparse.values[entry]
        size = 0
        for place in range(len(sharing) + nearest.shape[1]):
            other = sharing[place] if place < len(sharing) else nearest[at, place - len(sharing)]
            if other >= 0 and other != row and totals[other] == 0:
                cosine = scale[row] * scale[other] * dot(dense[row], dense[other])
                for entry in range(sparse.starts[other], sparse.starts[other + 1]):
                    cosine += own[sparse.columns[entry]] * sparse.values[entry]
                if cosine > _MIN_COSINE:
                    totals[other] = cosine
                    touched[size] = other
                    size += 1
        keep_strongest(totals, touched[:size], out.rows[at], out.values[at])
        for entry in range(sparse.starts[row], sparse.starts[row + 1]):
            own[sparse.columns[entry]] = 0


@kernel
def _add_shared_terms(
    sparse: Csr, postings: Csr, max_frequency: int, row: int, totals: Floats, touched: Array
) -> int:
    """Add up what an item's rare terms share with each other item. Return how many were touched."""
    size = 0
    for entry in range(sparse.starts[row], sparse.starts[row + 1]):
        column = sparse.columns[entry]
        start = postings.starts[column]
        end = postings.starts[column + 1]
        if end - start > max_frequency:
            continue
        for posting in range(start, end):
            other = postings.columns[posting]
            amount = sparse.values[entry] * postings.values[posting]
            if amount > 0:
                touched[size] = other
                if totals[other] == 0:
                    size += 1
                totals[other] += amount
    return size
