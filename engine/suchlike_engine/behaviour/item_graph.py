"""The item graph: every item's links, in all channels. They propose candidates, then score them."""

import threading
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.prefetch import prefetch
from suchlike_engine.compute.sparse import top_positive

# A walk follows _BASE_LINKS + _EXTRA_LINKS // (1 + age) links from a history item. Older items
# weigh less, so only their strongest links can matter.
_BASE_LINKS = 40
_EXTRA_LINKS = 1_000

_MAX_CODE = 255
# By code, the value that `quantise` made it of.
DEQUANTISED = (np.arange(_MAX_CODE + 1, dtype=np.float32) / _MAX_CODE) ** 2

# The sources for a graph of one item, such as a folded-in item has.
ONLY_SOURCE = np.zeros(1, np.int32)

_per_thread = threading.local()


class ItemGraph(NamedTuple):
    """Item i has the links from starts[i] up to starts[i + 1], strongest first."""

    starts: Rows  # (items + 1,)
    targets: Array  # (links,) int32, built rows
    strengths: Array  # (links,) quantised, of all channels together
    values: Array  # (links, graph channels) quantised


def quantise(values: Array) -> Array:
    """Return a byte for each value from 0 to 1, with finer steps near 0."""
    codes: Array = np.rint(_MAX_CODE * np.sqrt(np.clip(values, 0, 1))).astype(np.uint8)
    return codes


def scratch(items: int) -> Floats:
    """Return this thread's zeros, one for each item. The caller must leave them zero.

    They are kept so that no request pays for the size of the catalog.
    """
    zeros: Floats | None = getattr(_per_thread, "zeros", None)
    if zeros is None or len(zeros) < items:
        zeros = np.zeros(items, np.float32)
        _per_thread.zeros = zeros
    return zeros


@kernel
def most_linked(
    graph: ItemGraph,
    sources: Array,
    source_weights: Floats,
    priors: Floats,
    current: Array,
    allowed: Mask,
    skipped: Array,
    count: int,
    totals: Floats,
) -> tuple[Rows, Floats]:
    """Return the `count` allowed rows that the sources lead to most, and their scores, in no order.

    `sources`, newest first, and `skipped` are built rows, or -1. `priors` multiplies the score of
    each built row, and `current` gives its row now, by which `allowed` goes. `totals` is `scratch`.
    """
    for row in skipped:
        if row >= 0:
            totals[row] = -np.inf
    touched = _walk(graph, sources, source_weights, totals)
    rows = np.empty(len(touched), np.int64)
    scores = np.empty(len(touched), np.float32)
    for at in range(len(touched)):
        row = touched[at]
        now = current[row]
        rows[at] = now
        is_allowed = (now >= 0) & allowed[now]
        scores[at] = totals[row] * priors[row] * is_allowed
        totals[row] = 0
    for row in skipped:
        totals[max(row, 0)] = 0
    kept = top_positive(scores, count)
    return rows[kept], scores[kept]


@kernel
def _walk(graph: ItemGraph, sources: Array, source_weights: Floats, totals: Floats) -> Array:
    """Add the sources' links into `totals`, and return the rows that were 0 before."""
    starts, targets, strengths, _ = graph
    # The sum of 1 / (1 + age) is below 1 + the log of the number of sources.
    extra = int(_EXTRA_LINKS * (2 + np.log(len(sources) + 1)))
    touched = np.empty(_BASE_LINKS * len(sources) + extra, np.uint32)
    size = 0
    for source in sources:
        if source >= 0:
            prefetch(targets, starts[source], starts[source + 1])
            prefetch(strengths, starts[source], starts[source + 1])
    for age, source in enumerate(sources):
        if source < 0:
            continue
        weight = source_weights[age]
        end = min(starts[source + 1], starts[source] + _BASE_LINKS + _EXTRA_LINKS // (1 + age))
        # An unsigned index spares Numba its check for a negative one.
        for link in range(np.uint64(starts[source]), np.uint64(end)):
            row = np.uint32(targets[link])
            strength = np.float32(strengths[link])
            touched[size] = row
            size += totals[row] == 0
            totals[row] += weight * strength * strength
    return touched[:size]


@kernel
def link_values(graph: ItemGraph, sources: Array, rows: Array, places: Floats, out: Floats) -> None:
    """Fill the zeros `out`, (graph channels, sources, rows), with the links between them.

    `sources` and `rows` are built rows, or -1. `places` is `scratch`.
    """
    starts, targets, _, values = graph
    for at, row in enumerate(rows):
        if row >= 0:
            places[row] = at + 1  # counted from 1, since 0 marks a row that is not wanted

    # The wanted links are listed first, with no branch to mispredict. Their values then load
    # while the rest are listed.
    total = 0
    for source in sources:
        total += starts[source + 1] - starts[source] if source >= 0 else 0
    links = np.empty(total, np.uint64)
    ends = np.zeros(len(sources) + 1, np.int64)  # where each source's end in `links`, after a 0
    size = 0
    for age, source in enumerate(sources):
        if source >= 0:
            for link in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
                links[size] = link
                size += places[np.uint32(targets[link])] != 0
            for wanted in links[ends[age] : size].view(np.int64):
                prefetch(values, wanted, wanted + 1)
        ends[age + 1] = size

    for age in range(len(sources)):
        for link in links[ends[age] : ends[age + 1]]:
            column = np.uint32(places[np.uint32(targets[link])] - 1)
            for channel in range(values.shape[1]):
                out[channel, age, column] = DEQUANTISED[values[link, channel]]
    for row in rows:
        places[max(row, 0)] = 0
