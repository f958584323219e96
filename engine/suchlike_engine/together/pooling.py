"""Pool the links of a cart's items, by the item that they lead to."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.together.model import STRENGTH, Links

# The place of an item that no link leads to, and the content of a free slot.
NOT_LINKED = -1
# Knuth's multiplier, which spreads neighbouring rows over a hash table.
_SPREAD = 2_654_435_761


class Pooled(NamedTuple):
    """The items that some sources link to."""

    targets: Rows  # (linked,), built rows
    sums: Floats  # (linked, CHANNELS), weighted by source
    sources: Rows  # (linked,), the place among the sources of the one that adds most
    people: Array  # (linked,) uint8, of that source's link
    slots: Array  # a hash table of places in `targets`, with linear probing


@kernel
def pool_links(
    links: Links, sources: Rows, weights: Floats, is_common: Mask, is_public: bool
) -> Pooled:
    """Sum the links of these built rows. For a public key, both ends of a link must be common."""
    most = 0
    for source in sources:
        most += links.starts[source + 1] - links.starts[source]
    most = min(most, len(is_common))
    capacity = 2
    while capacity < 2 * most:
        capacity *= 2
    slots = np.full(capacity, NOT_LINKED, np.int32)
    targets = np.empty(most, np.int64)
    sums = np.zeros((most, links.values.shape[1]), np.float32)
    largest = np.zeros(most, np.float32)
    best_sources = np.zeros(most, np.int64)
    people = np.zeros(most, np.uint8)

    size = 0
    for at, source in enumerate(sources):
        if is_public and not is_common[source]:
            continue
        for link in range(links.starts[source], links.starts[source + 1]):
            target = links.targets[link]
            if is_public and not is_common[target]:
                continue
            slot = _slot_of(slots, targets, target)
            if slots[slot] == NOT_LINKED:
                slots[slot] = size
                targets[size] = target
                size += 1
            place = slots[slot]
            for channel in range(sums.shape[1]):
                sums[place, channel] += weights[at] * links.values[link, channel]
            strength = weights[at] * links.values[link, STRENGTH]
            if strength > largest[place]:
                largest[place] = strength
                best_sources[place] = at
                people[place] = links.people[link]
    return Pooled(targets[:size], sums[:size], best_sources[:size], people[:size], slots)


@kernel
def places_of(pooled: Pooled, rows: Array) -> Rows:
    """Return where each built row is among the pooled items, or NOT_LINKED."""
    places = np.empty(len(rows), np.int64)
    for at, row in enumerate(rows):
        places[at] = pooled.slots[_slot_of(pooled.slots, pooled.targets, row)]
    return places


@kernel
def _slot_of(slots: Array, targets: Rows, row: int) -> int:
    """Return the slot that holds this row, or else the free one where it belongs."""
    last = len(slots) - 1
    slot = (row * _SPREAD >> 8) & last
    while slots[slot] != NOT_LINKED and targets[slots[slot]] != row:
        slot = (slot + 1) & last
    return slot
