"""Hold baskets out, and make carts of them that have more items to find."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Mask, Rows
from suchlike_engine.together.features import LARGEST_CART
from suchlike_engine.together.model import SESSION_GAP_SECONDS
from suchlike_engine.users.histories import Histories, History
from suchlike_indexer.together.baskets import Baskets

# How many of a basket's items are shown, each as often. The first is a product's page.
_CART_SIZES = (1, 2, 3, 5, 8, LARGEST_CART)


class Cart(NamedTuple):
    """A held-out basket, in two parts that each have an item."""

    basket: int
    shown: Rows  # rising
    hidden: Rows  # in random order
    rng: np.random.Generator  # the basket's own, for any further draws


def oldest_first(baskets: Baskets) -> Rows:
    """Return the baskets in order of time, and at random where that does not tell."""
    # The validation set is picked by the keys' high bits, so this goes by their low ones.
    return np.lexsort((baskets.keys.astype(np.uint16), baskets.times))


def mask_of(baskets: Baskets, chosen: Rows) -> Mask:
    """Return which baskets (baskets,) are among these."""
    mask = np.zeros(len(baskets.users), bool)
    mask[chosen] = True
    return mask


def draw_carts(
    baskets: Baskets, chosen: Rows, each: int, sizes: Sequence[int] = _CART_SIZES
) -> Iterator[Cart]:
    """Yield `each` carts of every one of these baskets, which have two items or more."""
    for basket in chosen.tolist():
        items = baskets.items(basket)
        rng = np.random.default_rng(baskets.keys[basket])
        for draw in rng.integers(len(sizes), size=each).tolist():
            shown = min(sizes[draw], len(items) - 1)
            shuffled = rng.permutation(items)
            yield Cart(basket, np.sort(shuffled[:shown]), shuffled[shown:], rng)


def history_before(histories: Histories, baskets: Baskets, basket: int) -> History:
    """Return what a basket's owner had done before the visit in which they filled it."""
    user = baskets.users[basket]
    start = histories.starts[user]
    times = histories.events.times[start : histories.starts[user + 1]]
    earlier = start + np.flatnonzero(times < baskets.times[basket] - SESSION_GAP_SECONDS)
    return History.from_events(histories.events.take(earlier))
