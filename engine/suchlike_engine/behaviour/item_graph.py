"""Every item's links, in one table: they propose candidates, and then describe them."""

import threading
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Arrays, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import top_allowed

_threads = threading.local()


class ItemGraph(NamedTuple):
    """Item i leads to targets[starts[i]:starts[i + 1]], strongest first. Strengths and values are `coded`."""

    starts: Rows
    targets: Array  # int32, built rows
    strengths: Array
    values: Array  # one column for each channel

    @classmethod
    def load(cls, arrays: Arrays) -> "ItemGraph":
        return cls(*(arrays[name] for name in cls._fields))


def coded(shares: Array) -> Array:
    """From 0-1 to a byte, with finer steps near 0."""
    codes: Array = np.rint(255 * np.sqrt(np.clip(shares, 0, 1))).astype(np.uint8)
    return codes


DECODED = (np.arange(256, dtype=np.float32) / 255) ** 2


def scratch(items: int) -> Floats:
    """This thread's zeros, one for each item, so that no request pays for the catalog's size. Leave them zero."""
    zeros: Floats | None = getattr(_threads, "zeros", None)
    if zeros is None or len(zeros) < items:
        zeros = _threads.zeros = np.zeros(items, np.float32)
    return zeros


@kernel
def propose(
    links: ItemGraph,
    sources: Array,
    pulls: Floats,
    priors: Floats,
    current: Array,
    mask: Mask,
    banned: Array,
    count: int,
    totals: Floats,
) -> tuple[Rows, Floats]:
    """The allowed rows that the sources lead to most, in no order. Sources and `banned` are built rows, or -1."""
    for row in banned:
        if row >= 0:
            totals[row] = -np.inf
    touched = _walk(links, sources, pulls, totals)
    rows, scores = np.empty(len(touched), np.int64), np.empty(len(touched), np.float32)
    allowed = np.empty(len(touched), np.bool_)
    for at, row in enumerate(touched):
        rows[at], scores[at], totals[row] = current[row], totals[row] * priors[row], 0
        allowed[at] = current[row] >= 0 and mask[current[row]]
    for row in banned:
        totals[max(row, 0)] = 0
    kept = top_allowed(scores, allowed, count, 0.0)
    return rows[kept], scores[kept]


@kernel
def _walk(links: ItemGraph, sources: Array, pulls: Floats, totals: Floats) -> Array:
    """Older sources pull less, so only their strongest links can matter."""
    starts, targets, strengths, _ = links
    touched, size = (
        np.empty(40 * len(sources) + int(1_000 * (2 + np.log(len(sources) + 1))), np.uint32),
        0,
    )
    for age, source in enumerate(sources):
        if source >= 0:
            pull, end = (
                pulls[age],
                min(starts[source + 1], starts[source] + 40 + 1_000 // (1 + age)),
            )
            for link in range(np.uint64(starts[source]), np.uint64(end)):
                row, strength = np.uint32(targets[link]), np.float32(strengths[link])
                touched[size] = row
                size += totals[row] == 0
                totals[row] += pull * strength * strength
    return touched[:size]


@kernel
def describe(links: ItemGraph, sources: Array, rows: Array, places: Floats, out: Floats) -> None:
    """Raise out[channel, source, row] to the link's value. Both sides are built rows, or -1."""
    starts, targets, _, values = links
    for at, row in enumerate(rows):
        if row >= 0:
            places[row] = at + 1
    for age, source in enumerate(sources):
        if source >= 0:
            for link in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
                place = places[np.uint32(targets[link])]
                if place:
                    column = np.uint32(place - 1)
                    for channel in range(values.shape[1]):
                        out[channel, age, column] = max(
                            out[channel, age, column], DECODED[values[link, channel]]
                        )
    for row in rows:
        places[max(row, 0)] = 0
