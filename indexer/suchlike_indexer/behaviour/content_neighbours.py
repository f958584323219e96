"""Each item's nearest others by content."""

from itertools import repeat

import faiss
import numpy as np

from suchlike_engine.arrays import Array, Arrays, Floats, Rows, from_json_array
from suchlike_engine.behaviour.channels import ALIKE_COUNT, ALIKE_POWER
from suchlike_engine.behaviour.cooccurrence import Lists, keep_strongest
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.content.kernels import Vectors
from suchlike_engine.content.space import Content
from suchlike_engine.content.vector_index import dot, padded
from suchlike_indexer.content.vector_indexes import FINE_UP_TO, coded, fill
from suchlike_indexer.progress import bar
from suchlike_indexer.workers.pool import executor

_CHUNK = 4_000
_SPARE, _PROBES = 30, 6
_COMMON = 1_000  # a word or tag on more items than this proposes none of them


def find_alike(content: Arrays, items: int, width: int, cluster: str | None) -> Lists:
    width, starts = min(width, ALIKE_COUNT), range(0, items, _CHUNK)
    lists = Lists.empty(items, width)
    if not from_json_array(content["recipe.json"], EncoderConfig).has_content:
        return lists
    if items > FINE_UP_TO:
        content = {**content, "index.index.faiss": _in_lists(content["index.vectors"])}
    with executor(cluster) as pool, bar("Finding alike items", items) as progress:
        chunks = pool.map(
            _alike, repeat(pool.share(content), len(starts)), starts, repeat(width, len(starts))
        )
        for start, (rows, cosines) in zip(starts, chunks, strict=True):
            lists.rows[start : start + _CHUNK], lists.values[start : start + _CHUNK] = (
                rows,
                cosines**ALIKE_POWER,
            )
            progress.update(len(rows))
    return lists


def _in_lists(vectors: Floats) -> Array:
    """Scanning every code for every item would be quadratic. These neighbours only propose, so a few lists will do."""
    index = coded(vectors, lists=round(len(vectors) ** 0.5))
    fill(index, vectors)
    index.nprobe = _PROBES
    serialised: Array = faiss.serialize_index(index)
    return serialised


def _alike(arrays: Arrays, start: int, width: int) -> Lists:
    content = Content(arrays)
    index, spare = content.index.faiss, 0 if content.index.tuning.exact else _SPARE
    queries = padded(content.index.vectors[start : start + _CHUNK], index.d)
    near, lists = index.search(queries, width + 1 + spare)[1], Lists.empty(len(queries), width)
    _rescore(
        content.built.vectors, content.built.postings, len(content.block_of), start, near, lists
    )
    return lists


@kernel
def _rescore(
    vectors: Vectors, postings: Csr, columns: int, first: int, near: Rows, out: Lists
) -> None:
    """Add to the dense neighbours the items that share most rare words and tags, and keep the best by exact cosine."""
    dense, scale, _, sparse = vectors
    totals, touched = np.zeros(len(scale), np.float32), np.empty(len(scale) + 1, np.int32)
    own, width = np.zeros(columns, np.float32), out.rows.shape[1]
    for at in range(len(near)):
        row, size = first + at, 0
        sharing, amounts = np.zeros(width + 1, np.int32), np.zeros(width + 1, np.float32)
        keep_strongest(
            totals, touched[: _share(sparse, postings, row, totals, touched)], sharing, amounts
        )
        for entry in range(sparse.starts[row], sparse.starts[row + 1]):
            own[sparse.columns[entry]] = sparse.values[entry]
        for place in range(len(sharing) + near.shape[1]):
            other = sharing[place] if place < len(sharing) else near[at, place - len(sharing)]
            if other >= 0 and other != row and totals[other] == 0:
                cosine = scale[row] * scale[other] * dot(dense[row], dense[other])
                for entry in range(sparse.starts[other], sparse.starts[other + 1]):
                    cosine += own[sparse.columns[entry]] * sparse.values[entry]
                if cosine > 1e-3:
                    totals[other], touched[size] = cosine, other
                    size += 1
        keep_strongest(totals, touched[:size], out.rows[at], out.values[at])
        for entry in range(sparse.starts[row], sparse.starts[row + 1]):
            own[sparse.columns[entry]] = 0


@kernel
def _share(sparse: Csr, postings: Csr, row: int, totals: Floats, touched: Array) -> int:
    size = 0
    for entry in range(sparse.starts[row], sparse.starts[row + 1]):
        start, end = (
            postings.starts[sparse.columns[entry]],
            postings.starts[sparse.columns[entry] + 1],
        )
        for holder in range(start, end if end - start <= _COMMON else start):
            other, amount = postings.columns[holder], sparse.values[entry] * postings.values[holder]
            if amount > 0:
                touched[size] = other
                size += totals[other] == 0
                totals[other] += amount
    return size
