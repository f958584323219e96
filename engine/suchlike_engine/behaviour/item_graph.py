"""The item graph: every item's links, in all channels. They propose candidates, then score them."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.bits import count_bits, lowest_bit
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


class Links(NamedTuple):
    """What a walk follows. Item i has the links from starts[i] up to starts[i + 1], best first."""

    starts: Rows  # (items + 1,)
    targets: Array  # (links,) int32, built rows
    strengths: Array  # (links,) quantised


class ItemGraph(NamedTuple):
    """`Links` with their values. A link has one in only a few channels, so no zero is stored."""

    starts: Rows
    targets: Array
    strengths: Array  # of all channels together
    channels: Array  # (links,), with a bit for each channel in which the link has a value
    value_starts: Rows  # (items + 1,), where the values of each item's links start
    values: Array  # quantised, link by link and then channel by channel

    @property
    def links(self) -> Links:
        """The graph without its values."""
        return Links(self.starts, self.targets, self.strengths)

    @classmethod
    def of(cls, starts: Rows, targets: Array, strengths: Array, values: Array) -> "ItemGraph":
        """Pack a graph whose quantised `values` are (links, graph channels)."""
        has_value = values > 0
        kind = np.min_scalar_type(2 ** values.shape[1] - 1)
        bits = (2 ** np.arange(values.shape[1])).astype(kind)
        value_starts = np.append(0, has_value.sum(axis=1).cumsum())[starts]
        return cls(starts, targets, strengths, has_value @ bits, value_starts, values[has_value])

    @classmethod
    def joined(cls, parts: Sequence["ItemGraph"]) -> "ItemGraph":
        """Return the graph that has the items of each part in turn."""
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        value_sizes = np.concatenate([np.diff(part.value_starts) for part in parts])
        return cls(
            starts=np.append(0, np.cumsum(sizes)),
            targets=np.concatenate([part.targets for part in parts]),
            strengths=np.concatenate([part.strengths for part in parts]),
            channels=np.concatenate([part.channels for part in parts]),
            value_starts=np.append(0, np.cumsum(value_sizes)),
            values=np.concatenate([part.values for part in parts]),
        )


@kernel
def channel_values(graph: ItemGraph, channel: int, first: int, end: int) -> Array:
    """Return one channel's quantised value for each link of the items from `first` up to `end`."""
    channels = graph.channels[graph.starts[first] : graph.starts[end]]
    bit = np.uint64(1) << np.uint64(channel)
    found = np.zeros(len(channels), np.uint8)
    start = graph.value_starts[first]
    for link in range(len(channels)):
        bits = np.uint64(channels[link])
        if bits & bit:
            found[link] = graph.values[start + count_bits(bits & (bit - np.uint64(1)))]
        start += count_bits(bits)
    return found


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
    links: Links,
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
    touched = _walk(links, sources, source_weights, totals)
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
def _walk(links: Links, sources: Array, source_weights: Floats, totals: Floats) -> Array:
    """Add the sources' links into `totals`, and return the rows that were 0 before."""
    starts, targets, strengths = links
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
    starts, targets, _, channels, value_starts, values = graph
    longest = 0
    for source in sources:
        if source >= 0:
            longest = max(longest, starts[source + 1] - starts[source])
            prefetch(targets, starts[source], starts[source + 1])
            prefetch(channels, starts[source], starts[source + 1])
            prefetch(values, value_starts[source], value_starts[source + 1])
    for at, row in enumerate(rows):
        if row >= 0:
            places[row] = at + 1  # counted from 1, since 0 marks a row that is not wanted

    wanted = np.empty(longest, np.uint64)
    wanted_starts = np.empty(longest, np.uint64)
    for age, source in enumerate(sources):
        if source < 0:
            continue
        # The wanted links are listed first, with no branch to mispredict.
        size = 0
        start = value_starts[source]
        for link in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
            wanted[np.uint64(size)] = link
            wanted_starts[np.uint64(size)] = start
            size += places[np.uint32(targets[link])] != 0
            start += count_bits(np.uint64(channels[link]))
        for at in range(size):
            column = np.uint32(places[np.uint32(targets[wanted[at]])] - 1)
            bits = np.uint64(channels[wanted[at]])
            value = wanted_starts[at]
            while bits:
                out[np.uint64(lowest_bit(bits)), age, column] = DEQUANTISED[values[value]]
                bits &= bits - np.uint64(1)
                value += np.uint64(1)
    for row in rows:
        places[max(row, 0)] = 0
