"""Pool the links of a cart's items by the item that they lead to, and shortlist the strongest."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.filtering.scope import holds
from suchlike_engine.together.hashing import ABSENT, new_slots, slot_of
from suchlike_engine.together.links import Links


class Pooled(NamedTuple):
    """The items that some sources link to. The first five arrays are (pooled items,)."""

    targets: Rows  # built rows
    totals: Floats  # of the weighted strengths of the links to each
    largest: Floats  # the strongest of those
    sources: Rows  # which of the sources that one is from, or ABSENT if there is no link
    people: Array  # uint8, who had that source and the item in one basket
    link_places: Array  # where each link of each source in turn leads to, or ABSENT
    slots: Array  # the hash table of `targets`
    direct_links: int  # how many of the links come from a shared basket


@kernel
def pool_links(
    links: Links, sources: Rows, weights: Floats, others: Rows, min_people: int, is_public: bool
) -> Pooled:
    """Sum the links of these built rows that have `min_people`, and add `others` without a link.

    For a public key, both ends of a link must be common.
    """
    link_count = 0
    for source in sources:
        link_count += links.starts[source + 1] - links.starts[source]
    most = min(link_count + len(others), len(links.is_common))
    slots = new_slots(most)
    targets = np.empty(most, np.int64)
    totals = np.zeros(most, np.float32)
    largest = np.zeros(most, np.float32)
    best_sources = np.full(most, ABSENT, np.int64)
    people = np.zeros(most, np.uint8)
    link_places = np.full(link_count, ABSENT, np.int32)

    size = 0
    direct_links = 0
    step = -1
    for at, source in enumerate(sources):
        for link in range(links.starts[source], links.starts[source + 1]):
            step += 1
            target = links.targets[link]
            is_private = is_public and not (links.is_common[source] and links.is_common[target])
            if is_private or links.people[link] < min_people:
                continue
            slot = slot_of(slots, targets, target)
            if slots[slot] == ABSENT:
                slots[slot] = size
                targets[size] = target
                size += 1
            place = slots[slot]
            link_places[step] = place
            strength = weights[at] * links.strengths[link]
            totals[place] += strength
            if strength > largest[place]:
                largest[place] = strength
                best_sources[place] = at
                people[place] = links.people[link]
            if links.people[link] > 0:
                direct_links += 1

    for target in others:
        slot = slot_of(slots, targets, target)
        if slots[slot] == ABSENT and (links.is_common[target] or not is_public):
            slots[slot] = size
            targets[size] = target
            size += 1
    return Pooled(
        targets[:size],
        totals[:size],
        largest[:size],
        best_sources[:size],
        people[:size],
        link_places,
        slots,
        direct_links,
    )


@kernel
def place_of(pooled: Pooled, row: int) -> int:
    """Return where a built row is among the pooled items, or ABSENT."""
    return int(pooled.slots[slot_of(pooled.slots, pooled.targets, row)])


@kernel
def find_pooled(pooled: Pooled, rows: Rows, origin: Array) -> tuple[Rows, Rows]:
    """Return those of the rows whose built rows, in `origin`, are pooled; and their places."""
    found = np.empty(len(rows), np.int64)
    places = np.empty(len(rows), np.int64)
    size = 0
    for row in rows:
        found[size] = row
        places[size] = place_of(pooled, origin[row])
        if places[size] != ABSENT:
            size += 1
    return found[:size], places[:size]


@kernel
def shortlist(
    pooled: Pooled, favoured: Rows, current: Array, mask: Mask, skip: Rows, count: int
) -> Rows:
    """Return the `count` most strongly linked rows in scope, and the pooled ones of `favoured`.

    `favoured` are built rows, and `current` has each built row's row now.
    """
    is_allowed = np.zeros(len(pooled.targets), np.bool_)
    for place, target in enumerate(pooled.targets):
        row = current[target]
        is_allowed[place] = row >= 0 and mask[row] and not holds(skip, row)
    rows = np.empty(count + len(favoured), np.int64)
    size = 0
    for place in top_allowed(pooled.totals, is_allowed, count, 0.0):
        rows[size] = current[pooled.targets[place]]
        is_allowed[place] = False
        size += 1
    for target in favoured:
        place = place_of(pooled, target)
        if place != ABSENT and is_allowed[place]:
            rows[size] = current[target]
            is_allowed[place] = False
            size += 1
    return rows[:size]
