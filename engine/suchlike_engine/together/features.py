"""The network's inputs for a cart and its candidates. Training and serving both make them here."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_FLOATS, NO_ROWS, Array, Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.together.hashing import ABSENT, slot_of
from suchlike_engine.together.links import Links
from suchlike_engine.together.model import CHANNELS, ITEM_FEATURES, Evidence
from suchlike_engine.together.nearest_baskets import nearest_baskets
from suchlike_engine.together.pooling import Pooled, place_of
from suchlike_engine.users.histories import History

# How a channel is pooled over the cart. A source's coherence is how strongly the rest of the cart
# links to it: someone who has two of a set is likely to want a third.
_POOLINGS = ("root mean square", "largest", "mean", "mean by coherence")

FEATURES = (
    *(f"{pooling} {channel}" for pooling in _POOLINGS for channel in CHANNELS),
    *(f"candidate's {name}" for name in ITEM_FEATURES),
    *(f"main source's {name}" for name in ITEM_FEATURES),
    *(f"cart's {name}" for name in ITEM_FEATURES),
    "cart size",
    "cart coherence",
    "votes for it",
    "all votes",
    "history length",
    "times had",
    "how lately had",
    "linked to history",
)

# Where each feature is, or the first of each group.
_ROOT_MEAN_SQUARE = FEATURES.index(f"root mean square {CHANNELS[0]}")
_LARGEST = FEATURES.index(f"largest {CHANNELS[0]}")
_MEAN = FEATURES.index(f"mean {CHANNELS[0]}")
_BY_COHERENCE = FEATURES.index(f"mean by coherence {CHANNELS[0]}")
_CANDIDATE = FEATURES.index(f"candidate's {ITEM_FEATURES[0]}")
_MAIN_SOURCE = FEATURES.index(f"main source's {ITEM_FEATURES[0]}")
_CART = FEATURES.index(f"cart's {ITEM_FEATURES[0]}")
_CART_SIZE = FEATURES.index("cart size")
_CART_COHERENCE = FEATURES.index("cart coherence")
_VOTES = FEATURES.index("votes for it")
_ALL_VOTES = FEATURES.index("all votes")
_HISTORY_LENGTH = FEATURES.index("history length")
_TIMES_HAD = FEATURES.index("times had")
_LATELY_HAD = FEATURES.index("how lately had")
_LINKED_TO_HISTORY = FEATURES.index("linked to history")
_WIDTH = len(FEATURES)

# Training draws no larger cart, so a larger one is called this size.
LARGEST_CART = 12
# Only so many of a user's latest events are read.
_MAX_EVENTS = 500
# The links of so many of the latest are followed.
_MAX_FOLLOWED = 20
# Added to the sum of the votes, so that it has a logarithm.
_MIN_VOTES = 1e-4


class Past(NamedTuple):
    """What a user has had, oldest first. Both arrays are (events,)."""

    rows: Rows = NO_ROWS  # built rows
    weights: Floats = NO_FLOATS  # above 0

    @classmethod
    def of(cls, history: History, origin: Array) -> "Past":
        """Return a history's latest likes. `origin` has each row's built row, or -1."""
        if not len(history.rows):
            return cls()
        rows = origin[history.rows[-_MAX_EVENTS:]].astype(np.int64)
        weights = history.weights[-_MAX_EVENTS:]
        is_kept = (rows >= 0) & (weights > 0)
        return cls(rows[is_kept], weights[is_kept])


def without_cart(history: History, cart: Rows) -> History:
    """Return a history without the cart's items, which its user will have just looked at."""
    if not len(history.rows):
        return history
    return history.take(~np.isin(history.rows, cart))


@kernel
def cart_features(
    links: Links,
    evidence: Evidence,
    cart: Rows,
    past: Past,
    pooled: Pooled,
    places: Rows,
    is_public: bool,
) -> Floats:
    """Return (candidates, FEATURES), for the candidates at these places among the pooled items.

    `cart` has the built rows that were pooled, each with a weight of 1.
    """
    # An item that is no candidate gets the last row, which is dropped. That spares many branches.
    out = np.zeros((len(places) + 1, _WIDTH), np.float32)
    candidate_at = np.full(len(pooled.targets) + 1, len(places), np.int64)
    for candidate, place in enumerate(places):
        candidate_at[place] = candidate
    _set_links(links, evidence, cart, pooled, candidate_at, out)
    _set_items(evidence, cart, pooled, places, out)
    _set_votes(evidence, cart, pooled, candidate_at, out)
    if len(past.rows):
        _set_history(links, past, pooled, candidate_at, is_public, out)
    return out[:-1]


@kernel
def _set_links(
    links: Links, evidence: Evidence, cart: Rows, pooled: Pooled, candidate_at: Rows, out: Floats
) -> None:
    channels = evidence.channels.shape[1]
    share = np.float32(1 / len(cart))
    cart_coherence = np.float32(0)
    step = 0
    for source in cart:
        place = place_of(pooled, source)
        coherence = np.float32(0)
        if place != ABSENT:
            coherence = np.sqrt(np.sqrt(pooled.largest[place]))
        cart_coherence += share * coherence
        for link in range(links.starts[source], links.starts[source + 1]):
            candidate = candidate_at[pooled.link_places[step]]
            step += 1
            if candidate == len(out) - 1:
                continue
            for channel in range(channels):
                value = evidence.channels[link, channel]
                out[candidate, _ROOT_MEAN_SQUARE + channel] += share * value * value
                out[candidate, _LARGEST + channel] = max(out[candidate, _LARGEST + channel], value)
                out[candidate, _MEAN + channel] += share * value
                out[candidate, _BY_COHERENCE + channel] += share * coherence * value
    for candidate in range(len(out)):
        out[candidate, _CART_COHERENCE] = cart_coherence
        for feature in range(_ROOT_MEAN_SQUARE, _ROOT_MEAN_SQUARE + channels):
            out[candidate, feature] = np.sqrt(out[candidate, feature])


@kernel
def _set_items(evidence: Evidence, cart: Rows, pooled: Pooled, places: Rows, out: Floats) -> None:
    items = evidence.items
    cart_means = np.zeros(items.shape[1], np.float32)
    for source in cart:
        for feature in range(len(cart_means)):
            cart_means[feature] += items[source, feature] / len(cart)
    cart_size = np.log(min(len(cart), LARGEST_CART))
    for candidate, place in enumerate(places):
        out[candidate, _CART_SIZE] = cart_size
        main_source = pooled.sources[place]
        for feature in range(len(cart_means)):
            out[candidate, _CANDIDATE + feature] = items[pooled.targets[place], feature]
            out[candidate, _CART + feature] = cart_means[feature]
            out[candidate, _MAIN_SOURCE + feature] = cart_means[feature]
            if main_source != ABSENT:
                out[candidate, _MAIN_SOURCE + feature] = items[cart[main_source], feature]


@kernel
def _set_votes(
    evidence: Evidence, cart: Rows, pooled: Pooled, candidate_at: Rows, out: Floats
) -> None:
    baskets, votes = nearest_baskets(evidence.baskets, cart)
    starts = evidence.baskets.starts
    rows = evidence.baskets.rows
    slots = pooled.slots
    targets = pooled.targets
    total = _MIN_VOTES
    for at, basket in enumerate(baskets):
        total += votes[at]
        for line in range(starts[basket], starts[basket + 1]):
            out[candidate_at[slots[slot_of(slots, targets, rows[line])]], _VOTES] += votes[at]
    log_total = np.log(total)
    for candidate in range(len(out)):
        out[candidate, _VOTES] = np.sqrt(out[candidate, _VOTES] / total)
        out[candidate, _ALL_VOTES] = log_total


@kernel
def _set_history(
    links: Links, past: Past, pooled: Pooled, candidate_at: Rows, is_public: bool, out: Floats
) -> None:
    events = len(past.rows)
    for event, row in enumerate(past.rows):
        candidate = candidate_at[place_of(pooled, row)]
        out[candidate, _TIMES_HAD] += past.weights[event]
        out[candidate, _LATELY_HAD] = (event + 1) / events
    followed = past.rows[-_MAX_FOLLOWED:]
    for row in followed:
        if is_public and not links.is_common[row]:
            continue
        for link in range(links.starts[row], links.starts[row + 1]):
            candidate = candidate_at[place_of(pooled, links.targets[link])]
            out[candidate, _LINKED_TO_HISTORY] += links.strengths[link] / len(followed)
    length = np.log1p(events)
    for candidate in range(len(out)):
        out[candidate, _HISTORY_LENGTH] = length
        out[candidate, _TIMES_HAD] = np.log1p(out[candidate, _TIMES_HAD])
        out[candidate, _LINKED_TO_HISTORY] = np.sqrt(np.sqrt(out[candidate, _LINKED_TO_HISTORY]))
