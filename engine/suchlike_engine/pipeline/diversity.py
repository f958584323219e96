"""Maximal marginal relevance: pick results that are good and unlike those picked before."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr, add_rows
from suchlike_engine.content.gathering import gather
from suchlike_engine.content.space import Content
from suchlike_engine.content.vector_index import dot
from suchlike_engine.pipeline.candidates import Candidates

_TWINS = 0.98  # items this close add no variety
_RECALLED = 50  # of the earlier pages, the results that a diverse page still differs from
_TIE_BREAK = 1e-6  # at a diversity of 1, relevance still decides between equals


class Diverse(NamedTuple):
    page: Candidates
    has_duplicates: bool  # it had to take an item that is all but the same as an earlier one


def diversify(
    content: Content, pool: Candidates, served: Rows, count: int, diversity: float
) -> Diverse:
    """Pick `count` items from the pool. They keep their scores, which are then out of order."""
    relevance = pool.scores / (np.abs(pool.scores).max(initial=0) or 1)
    gains = (1 - diversity + _TIE_BREAK) * relevance
    vectors = gather(content.segments, np.concatenate([pool.rows, served[-_RECALLED:]]))
    # Without embeddings, the dense vectors are only sketches, and add nothing to a cosine.
    dense = vectors.dense if content.has_meaning else vectors.dense[:, :0]
    meaning = dense * vectors.scale[:, None]
    sparse, postings = _inverted(vectors.sparse)
    picks, closest = _pick(meaning, sparse, postings, gains, min(count, len(pool.rows)), diversity)
    return Diverse(pool.take(picks), closest >= _TWINS)


def _inverted(sparse: Csr) -> tuple[Csr, Csr]:
    """Return the rows with their columns numbered afresh, and the transpose of that."""
    order = np.argsort(sparse.columns)
    is_first = np.diff(sparse.columns[order], prepend=-1) != 0
    columns = np.empty(len(order), np.int32)
    columns[order] = np.cumsum(is_first) - 1
    owners = np.repeat(np.arange(len(sparse.starts) - 1, dtype=np.int32), np.diff(sparse.starts))
    starts = np.append(np.flatnonzero(is_first), len(order))
    return sparse._replace(columns=columns), Csr(starts, owners[order], sparse.values[order])


@kernel
def _pick(
    meaning: Floats, sparse: Csr, postings: Csr, gains: Array, count: int, diversity: float
) -> tuple[Rows, float]:
    """Return the places picked, and the highest cosine of a pick with anything before it.

    `gains` is (pool,). The vectors are those of the pool, and then of the items on earlier pages.
    """
    nearest = np.zeros(len(gains), np.float32)  # each item's highest cosine with the results so far
    is_open = np.ones(len(gains), np.bool_)
    for earlier in range(len(gains), len(meaning)):
        _approach(meaning, sparse, postings, earlier, is_open, nearest)
    picks = np.empty(count, np.int64)
    closest = 0.0
    for at in range(count):
        pick = 0
        highest = -np.inf
        for place in range(len(gains)):
            value = gains[place] - diversity * nearest[place]
            if is_open[place] and value > highest:
                pick = place
                highest = value
        picks[at] = pick
        is_open[pick] = False
        closest = max(closest, nearest[pick])
        _approach(meaning, sparse, postings, pick, is_open, nearest)
    return picks, closest


@kernel
def _approach(
    meaning: Floats, sparse: Csr, postings: Csr, result: int, is_open: Array, nearest: Floats
) -> None:
    """Raise each open item's `nearest` to its cosine with one more result."""
    start, end = sparse.starts[result], sparse.starts[result + 1]
    shared = np.zeros(len(meaning), np.float32)
    add_rows(postings, sparse.columns[start:end], sparse.values[start:end], shared)
    for place in range(len(nearest)):
        if is_open[place]:
            nearest[place] = max(
                nearest[place], shared[place] + dot(meaning[place], meaning[result])
            )
