"""Count every kind of link, and merge them into one table."""

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.channels import (
    ALIKE,
    COUNTED,
    MOST_PEOPLE,
    NAMES,
    PATH_WIDTH,
    PATHS,
    PULLS,
)
from suchlike_engine.behaviour.cooccurrence import (
    Lists,
    Sequences,
    count_links,
    damped,
    keep_strongest,
)
from suchlike_engine.behaviour.item_graph import ItemGraph, coded
from suchlike_engine.compute.jit import kernel

_ALL_LINKS = (
    25_000_000  # a large catalog gets shorter lists, so that the table stays near this size
)
_FEWEST, _MOST = 28, 450
_CHUNK = 4_000
_TOP = 0.995  # of the items' strongest links, the quantile that gets the highest code


def table_width(items: int) -> int:
    return min(items, max(_FEWEST, min(_MOST, _ALL_LINKS // items)))


def list_width(items: int) -> int:
    """Of each kind of link, before merging."""
    return min(items, max(_FEWEST // 2, table_width(items) // 3))


def count_lists(
    events: Sequences, counts: Array, alike: Lists, gap: float, weight: float
) -> dict[str, Lists]:
    starts, places = np.append(0, np.cumsum(counts)), np.argsort(events.rows, kind="stable")
    shares, width = damped(events.weights / weight, counts[events.rows]), list_width(len(counts))
    lists = {
        link.name: count_links(link, events, shares, starts, places, gap, width) for link in COUNTED
    }
    lists[ALIKE] = alike
    for path in PATHS:
        lists[path.name] = Lists.empty(len(counts), width)
        _follow(
            lists[path.first].strongest(PATH_WIDTH),
            lists[path.then].strongest(PATH_WIDTH),
            lists[path.name],
        )
    return lists


@kernel
def _follow(first: Lists, then: Lists, out: Lists) -> None:
    totals, touched = np.zeros(len(out.rows), np.float32), np.empty(len(out.rows) + 1, np.int32)
    for source in range(len(out.rows)):
        size = 0
        for step, middle in enumerate(first.rows[source]):
            for at in range(then.rows.shape[1] if first.values[source, step] else 0):
                row, amount = (
                    then.rows[middle, at],
                    first.values[source, step] * then.values[middle, at],
                )
                if amount > 0 and row != source:
                    touched[size] = row
                    size += totals[row] == 0
                    totals[row] += amount
        keep_strongest(totals, touched[:size], out.rows[source], out.values[source])


def merge(lists: dict[str, Lists]) -> tuple[ItemGraph, list[float]]:
    """The table, and each channel's scale."""
    peaks = [_peaks(lists[name]) for name in NAMES]
    by_people = [link.name for link in COUNTED if link.people]
    scales = [
        MOST_PEOPLE if name in by_people else float(np.quantile(peak, _TOP))
        for name, peak in zip(NAMES, peaks, strict=True)
    ]
    pulls = np.array(
        [pull / np.sqrt(peak.mean()) for pull, peak in zip(PULLS, peaks, strict=True)], np.float32
    )
    items = len(lists[ALIKE].rows)
    chunks = [
        _merged([lists[name] for name in NAMES], slice(start, start + _CHUNK), pulls, scales)
        for start in range(0, items, _CHUNK)
    ]
    sizes, targets, strengths, values = map(np.concatenate, zip(*chunks, strict=True))
    return ItemGraph(np.append(0, np.cumsum(sizes)), targets, strengths, values), scales


def _peaks(lists: Lists) -> Array:
    peaks = lists.values.max(axis=1)
    return peaks[peaks > 0] if peaks.any() else np.ones(1)


def _merged(
    lists: list[Lists], span: slice, pulls: Floats, scales: list[float]
) -> tuple[Array, ...]:
    items = len(lists[0].rows)
    rows = np.hstack([found.rows[span] for found in lists])
    values = np.hstack([found.values[span] for found in lists])
    channels = np.repeat(np.arange(len(lists)), [found.rows.shape[1] for found in lists])
    kept = Lists.empty(len(rows), table_width(items))
    # Summing roots favours a pair that many kinds of link agree on.
    _sum(Lists(rows, np.sqrt(values) * pulls[channels]), items, kept)
    strengths = np.maximum(coded(kept.values / (2 * sum(PULLS))), kept.values > 0)
    order = np.argsort(~strengths, axis=1, kind="stable")
    targets, strengths = (
        np.take_along_axis(kept.rows, order, 1),
        np.take_along_axis(strengths, order, 1),
    )
    sizes = np.count_nonzero(strengths, axis=1)
    table = np.zeros((sizes.sum(), len(lists)), np.uint8)
    _scatter(
        rows,
        coded(values / np.array(scales, np.float32)[channels]),
        channels,
        targets,
        sizes,
        items,
        table,
    )
    return sizes, targets[strengths > 0], strengths[strengths > 0], table


@kernel
def _sum(lists: Lists, items: int, out: Lists) -> None:
    totals, touched = np.zeros(items, np.float32), np.empty(lists.rows.shape[1], np.int32)
    for source in range(len(lists.rows)):
        size = 0
        for at, row in enumerate(lists.rows[source]):
            touched[size] = row
            size += totals[row] == 0 and lists.values[source, at] > 0
            totals[row] += lists.values[source, at]
        keep_strongest(totals, touched[:size], out.rows[source], out.values[source])


@kernel
def _scatter(
    rows: Array, codes: Array, channels: Array, targets: Array, sizes: Array, items: int, out: Array
) -> None:
    links, first = np.full(items, -1, np.int32), 0
    for source, size in enumerate(sizes):
        for at in range(size):
            links[targets[source, at]] = first + at
        for at, row in enumerate(rows[source]):
            if links[row] >= first and codes[source, at]:
                out[links[row], channels[at]] = codes[source, at]
        first += size
