"""Count every channel of the item graph over a log, and merge them into one table."""

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.channels import (
    ALIKE,
    COUNTED,
    GRAPH_CHANNELS,
    GRAPH_WEIGHTS,
    MAX_PEOPLE,
    PATHS,
    CountedChannel,
)
from suchlike_engine.behaviour.config import GraphConfig
from suchlike_engine.behaviour.cooccurrence import (
    Neighbours,
    Sequences,
    count_links,
    damped,
    keep_strongest,
)
from suchlike_engine.behaviour.item_graph import ItemGraph, quantise
from suchlike_engine.behaviour.model import LogScales
from suchlike_engine.compute.jit import kernel

# The items that are merged at once, which bounds the memory that it takes.
_CHUNK = 4_000
# The highest strength is this many times that of a link which, in every channel, is as strong as
# the mean of the items' best.
_STRENGTH_RANGE = 2


def graph_width(items: int, config: GraphConfig) -> int:
    """Return how many links an item keeps in the merged graph."""
    affordable = min(config.max_links, config.total_links // items)
    return min(items, max(config.min_links, affordable))


def channel_width(items: int, config: GraphConfig) -> int:
    """Return how many links an item keeps in one channel: a third as many, as channels overlap."""
    return min(items, max(config.min_links // 2, graph_width(items, config) // 3))


def count_channels(
    events: Sequences,
    counts: Array,
    content_neighbours: Neighbours,
    scales: LogScales,
    config: GraphConfig,
) -> dict[str, Neighbours]:
    """Return every item's links in each channel, by its name. `counts` is (items,), of people."""
    starts = np.append(0, np.cumsum(np.bincount(events.rows, minlength=len(counts))))
    places = np.argsort(events.rows, kind="stable")
    events = damped(events, counts, scales.mean_weight, config)
    session_seconds = config.session_gap * scales.usual_gap
    width = channel_width(len(counts), config)

    links = {ALIKE: content_neighbours}
    for channel in COUNTED:
        links[channel.name] = count_links(channel, events, starts, places, session_seconds, width)
    for path in PATHS:
        first = links[path.first].strongest(config.path_width)
        second = links[path.second].strongest(config.path_width)
        links[path.name] = Neighbours.empty(len(counts), width)
        _multiply(first, second, links[path.name])
    return links


@kernel
def _multiply(first: Neighbours, second: Neighbours, out: Neighbours) -> None:
    """Keep the strongest of each row of the two matrices' product, but for its diagonal."""
    items = len(out.rows)
    totals = np.zeros(items, np.float32)
    touched = np.empty(items + 1, np.int32)
    for source in range(items):
        size = 0
        for step, middle in enumerate(first.rows[source]):
            value = first.values[source, step]
            if value == 0:
                continue
            for at in range(second.rows.shape[1]):
                row = second.rows[middle, at]
                amount = value * second.values[middle, at]
                if amount > 0 and row != source:
                    touched[size] = row
                    if totals[row] == 0:
                        size += 1
                    totals[row] += amount
        keep_strongest(totals, touched[:size], out.rows[source], out.values[source])


def merge_channels(links: dict[str, Neighbours], config: GraphConfig) -> tuple[ItemGraph, Array]:
    """Return the item graph, and the value that each channel's highest code stands for."""
    scales = []
    weights = []
    for channel in GRAPH_CHANNELS:
        best = _best_values(links[channel.name])
        if isinstance(channel, CountedChannel) and channel.counts_people:
            scales.append(float(MAX_PEOPLE))
        else:
            scales.append(float(np.quantile(best, config.top_quantile)))
        weights.append(channel.weight / np.sqrt(best.mean()))

    in_order = [links[channel.name] for channel in GRAPH_CHANNELS]
    items = len(links[ALIKE].rows)
    chunks = [
        _merge_chunk(
            in_order,
            slice(start, start + _CHUNK),
            np.array(weights, np.float32),
            np.array(scales, np.float32),
            graph_width(items, config),
        )
        for start in range(0, items, _CHUNK)
    ]
    return ItemGraph.joined(chunks), np.array(scales)


def _best_values(links: Neighbours) -> Array:
    """Return the value of the strongest link of each item that has one, or else a lone 1."""
    best: Array = links.values.max(axis=1)
    if not best.any():
        return np.ones(1)
    return best[best > 0]


def _merge_chunk(
    links: list[Neighbours], span: slice, weights: Floats, scales: Floats, width: int
) -> ItemGraph:
    """Return the graph of a span of source items. `links`, `weights` and `scales` go by channel."""
    items = len(links[0].rows)
    # Every channel's lists side by side, and the channel that each of those columns is from.
    rows = np.hstack([found.rows[span] for found in links])
    values = np.hstack([found.values[span] for found in links])
    channel_of = np.repeat(np.arange(len(links)), [found.rows.shape[1] for found in links])

    # Summing roots favours a pair that many channels agree on.
    kept = Neighbours.empty(len(rows), width)
    _sum_by_target(Neighbours(rows, np.sqrt(values) * weights[channel_of]), items, kept)
    strengths = quantise(kept.values / (_STRENGTH_RANGE * sum(GRAPH_WEIGHTS)))
    strengths[(strengths == 0) & (kept.values > 0)] = 1  # only padding has a strength of 0
    order = np.argsort(~strengths, axis=1, kind="stable")  # inverting a byte reverses its order
    targets = np.take_along_axis(kept.rows, order, 1)
    strengths = np.take_along_axis(strengths, order, 1)

    sizes = np.count_nonzero(strengths, axis=1)
    table = np.zeros((sizes.sum(), len(links)), np.uint8)
    codes = quantise(values / scales[channel_of])
    _scatter(rows, codes, channel_of, targets, sizes, items, table)
    is_link = strengths > 0
    return ItemGraph.of(np.append(0, np.cumsum(sizes)), targets[is_link], strengths[is_link], table)


@kernel
def _sum_by_target(links: Neighbours, items: int, out: Neighbours) -> None:
    """Add up each source's links to the same target, and keep the strongest."""
    totals = np.zeros(items, np.float32)
    touched = np.empty(links.rows.shape[1], np.int32)
    for source in range(len(links.rows)):
        size = 0
        for at, row in enumerate(links.rows[source]):
            touched[size] = row
            if totals[row] == 0 and links.values[source, at] > 0:
                size += 1
            totals[row] += links.values[source, at]
        keep_strongest(totals, touched[:size], out.rows[source], out.values[source])


@kernel
def _scatter(
    rows: Array,
    codes: Array,
    channel_of: Array,
    targets: Array,
    sizes: Array,
    items: int,
    out: Array,
) -> None:
    """Write each channel's code into `out`, (links, channels), for the links that were kept."""
    link_to = np.full(items, -1, np.int32)  # by target; one below `first` is an earlier source's
    first = 0
    for source, size in enumerate(sizes):
        for at in range(size):
            link_to[targets[source, at]] = first + at
        for at, row in enumerate(rows[source]):
            if link_to[row] >= first and codes[source, at]:
                out[link_to[row], channel_of[at]] = codes[source, at]
        first += size
