"""Find the past baskets that are most like a cart.

Links know only pairs. A basket that holds several of the cart's items says what goes with them all.
This is session-based kNN (Jannach and Ludewig 2017).
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.together.hashing import ABSENT, new_slots, slot_of

# So many of the nearest baskets vote.
_VOTERS = 100
# A vote grows with this power of the share of the cart that the basket holds.
_OVERLAP_POWER = 3


class BasketIndex(NamedTuple):
    """Baskets without their owners, and the latest few that hold each item."""

    starts: Rows  # (baskets + 1,), into `rows`
    rows: Array  # (lines,) int32
    weights: Floats  # (baskets,), less for a large or an old one
    posting_starts: Rows  # (items + 1,), into `postings`
    postings: Array  # int32, baskets
    idf: Floats  # (items,), above 0


@kernel
def nearest_baskets(index: BasketIndex, cart: Rows) -> tuple[Rows, Floats]:
    """Return the baskets that are nearest to these built rows, and the vote of each."""
    most = 0
    cart_idf = 0.0
    for row in cart:
        most += index.posting_starts[row + 1] - index.posting_starts[row]
        cart_idf += index.idf[row]
    most = min(most, len(index.weights))
    slots = new_slots(most)
    baskets = np.empty(most, np.int64)
    votes = np.zeros(most, np.float32)
    size = 0
    for row in cart:
        share = index.idf[row] / cart_idf
        for basket in index.postings[index.posting_starts[row] : index.posting_starts[row + 1]]:
            slot = slot_of(slots, baskets, basket)
            if slots[slot] == ABSENT:
                slots[slot] = size
                baskets[size] = basket
                size += 1
            votes[slots[slot]] += share
    for place in range(size):
        votes[place] = votes[place] ** _OVERLAP_POWER * index.weights[baskets[place]]
    nearest = top_allowed(votes[:size], np.ones(size, np.bool_), _VOTERS, 0.0)
    return baskets[nearest], votes[nearest]
