"""Count the pairs of items that share a basket."""

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.behaviour.cooccurrence import keep_strongest
from suchlike_engine.compute.jit import kernel
from suchlike_engine.together.model import Links
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_indexer.together.baskets import Baskets

# An item is paired with this many lines to each side of it, so a huge basket takes linear time.
_REACH = 32
_MAX_WIDTH = 200
_MIN_WIDTH = 4
_TOTAL_LINKS = 6_000_000


def count_people(baskets: Baskets, items: int) -> Array:
    """Count the different people who had each item: (items,)."""
    users = np.repeat(baskets.users.astype(np.int64), baskets.sizes)
    return np.bincount(np.unique(users * items + baskets.rows) % items, minlength=items)


def count_pairs(baskets: Baskets, items: int) -> Links:
    """Return each item's strongest links."""
    counts = np.bincount(baskets.rows, minlength=items)
    lines = np.argsort(baskets.rows, kind="stable")
    basket_of = np.repeat(np.arange(len(baskets.users)), baskets.sizes)
    widths = np.clip(counts * _TOTAL_LINKS // len(lines), _MIN_WIDTH, _MAX_WIDTH)
    return _count(baskets, basket_of, lines, np.append(0, np.cumsum(counts)), widths)


@kernel
def _count(baskets: Baskets, basket_of: Rows, lines: Rows, firsts: Rows, widths: Rows) -> Links:
    items = len(widths)
    starts = np.zeros(items + 1, np.int64)
    targets = np.zeros(widths.sum(), np.int32)
    values = np.zeros(len(targets), np.float32)
    people = np.zeros(len(targets), np.uint8)
    totals = np.zeros(items, np.float32)
    crowds = np.zeros(items, np.int32)
    last_user = np.zeros(items, np.int32)
    touched = np.empty(items, np.int32)
    for source in range(items):
        size = 0
        count = firsts[source + 1] - firsts[source]
        for line in lines[firsts[source] : firsts[source + 1]]:
            basket = basket_of[line]
            start = baskets.starts[basket]
            end = baskets.starts[basket + 1]
            for other in range(max(start, line - _REACH), min(end, line + _REACH + 1)):
                if other == line:
                    continue
                row = baskets.rows[other]
                if totals[row] == 0:
                    touched[size] = row
                    size += 1
                    crowds[row] = 1
                elif last_user[row] != baskets.users[basket]:
                    crowds[row] += 1
                last_user[row] = baskets.users[basket]
                totals[row] += 1 / (end - start - 1) / (count + 1)
        first = starts[source]
        last = first + min(size, widths[source])
        if size:
            keep_strongest(totals, touched[:size], targets[first:last], values[first:last])
        for link in range(first, last):
            people[link] = min(crowds[targets[link]], MIN_PEOPLE)
        starts[source + 1] = last
    size = starts[-1]
    return Links(starts, targets[:size], values[:size].reshape(size, 1), people[:size])
