"""Work out what the network's features are made from."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.cooccurrence import Neighbours, keep_strongest
from suchlike_engine.compute.jit import kernel
from suchlike_engine.together.links import Links
from suchlike_engine.together.model import CHANNELS, ITEM_FEATURES, Evidence
from suchlike_engine.together.nearest_baskets import BasketIndex
from suchlike_indexer.together.baskets import Baskets
from suchlike_indexer.together.pairs import Pairs, half_life, link_widths

# The half-life of each of an item's shares, as a share of all baskets.
_SHARE_HALF_LIVES = {
    "share of the last few baskets": 0.005,
    "share of recent baskets": 0.02,
    "share of the season's baskets": 0.08,
    "share of all baskets": np.inf,
}
# Added to a share, as a part of the mean share, so that it has a logarithm.
_SHARE_SMOOTHING = 0.04
# So many of the items with the highest share of the season's baskets are candidates for any cart.
_BEST_SELLERS = 20

# An item is found in so many of its latest baskets, which bounds the work of a request.
_MAX_POSTINGS = 500
# A larger basket would hardly ever be among the nearest, so it is not indexed.
_MAX_INDEXED_SIZE = 100
# The index has the latest baskets, up to this many lines.
_MAX_INDEXED_LINES = 3_000_000

# An item borrows the links of so many of its content neighbours.
_LENDERS = 10
# What a content link and a lent one count for in a link's strength, beside the counted pairs.
_ALIKE_WEIGHT = 0.15
_LENT_WEIGHT = 0.3

_COSINE = CHANNELS.index("cosine")
_RECENT_COSINE = CHANNELS.index("recent cosine")
_FORWARD = CHANNELS.index("forward")
_BACKWARD = CHANNELS.index("backward")
_ALIKE = CHANNELS.index("alike")
_LENT = CHANNELS.index("lent")
_CHANNEL_COUNT = len(CHANNELS)


def gather_evidence(baskets: Baskets, pairs: Pairs, alike: Neighbours) -> tuple[Links, Evidence]:
    """Return the links that the network ranks, which content adds to, and their evidence."""
    items = len(pairs.masses)
    lenders = alike.strongest(_LENDERS)
    links, channels = _with_content(pairs, alike, lenders, link_widths(baskets, items))
    features = _item_features(baskets, items)
    season = features[:, ITEM_FEATURES.index("share of the season's baskets")]
    best_sellers = np.argsort(-season, kind="stable")[:_BEST_SELLERS]
    best_sellers = best_sellers[links.is_common[best_sellers]]
    return links, Evidence(channels, features, _basket_index(baskets, items), best_sellers)


def _item_features(baskets: Baskets, items: int) -> Floats:
    """Return (items, ITEM_FEATURES)."""
    sizes = baskets.sizes
    basket_of = baskets.of_lines()
    # Each basket with something to add to weighs the same, however many lines it has.
    line_weights = np.where(sizes > 1, 1 / sizes, 0)
    by_name = {}
    for name, share in _SHARE_HALF_LIVES.items():
        weights = line_weights * baskets.fading(share * len(sizes))
        totals = np.bincount(baskets.rows, weights[basket_of], items)
        by_name[name] = np.log(totals / (totals.mean() or 1) + _SHARE_SMOOTHING)
    counts = np.bincount(baskets.rows, minlength=items)
    log_sizes = np.log(sizes)
    by_name["baskets"] = np.log1p(counts)
    total_sizes = np.bincount(baskets.rows, log_sizes[basket_of], items)
    by_name["usual basket size"] = (total_sizes + log_sizes.mean()) / (counts + 1)
    return np.stack([by_name[name] for name in ITEM_FEATURES], axis=1, dtype=np.float32)


def _basket_index(baskets: Baskets, items: int) -> BasketIndex:
    """Index the latest baskets that have something to add to a cart."""
    sizes = baskets.sizes
    weights = (baskets.fading(half_life(baskets)) / sizes).astype(np.float32)
    is_indexed = (sizes > 1) & (sizes <= _MAX_INDEXED_SIZE)
    newest_first = np.argsort(-baskets.times, kind="stable")
    lines_so_far = np.cumsum(np.where(is_indexed, sizes, 0)[newest_first])
    is_indexed[newest_first[lines_so_far > _MAX_INDEXED_LINES]] = False
    indexed = baskets.take(is_indexed)

    basket_of = indexed.of_lines()
    lines = np.lexsort((-indexed.times[basket_of], indexed.rows))
    counts = np.bincount(indexed.rows, minlength=items)
    ages = np.arange(len(lines)) - np.repeat(np.cumsum(counts) - counts, counts)
    return BasketIndex(
        starts=indexed.starts,
        rows=indexed.rows,
        weights=weights[is_indexed],
        posting_starts=np.append(0, np.cumsum(np.minimum(counts, _MAX_POSTINGS))),
        postings=basket_of[lines[ages < _MAX_POSTINGS]].astype(np.int32),
        idf=np.log((len(indexed.users) + 2) / (counts + 1)).astype(np.float32),
    )


@kernel
def _with_content(
    pairs: Pairs, alike: Neighbours, lenders: Neighbours, widths: Rows
) -> tuple[Links, Floats]:
    """Add content links and lent ones, and keep the strongest. Return them with their channels.

    Only a common item lends, so that no link tells a public key of a rare item's baskets.
    """
    counted = pairs.links
    items = len(widths)
    starts = np.zeros(items + 1, np.int64)
    targets = np.zeros(widths.sum(), np.int32)
    strengths = np.zeros(len(targets), np.float32)
    people = np.zeros(len(targets), np.uint8)
    channels = np.zeros((len(targets), _CHANNEL_COUNT), np.float32)

    # These are by target, for the source in hand.
    values = np.zeros((items, _CHANNEL_COUNT), np.float32)
    crowds = np.zeros(items, np.uint8)
    found = np.zeros(items, np.float32)
    touched = np.empty(items, np.int32)
    for source in range(items):
        size = 0
        for link in range(counted.starts[source], counted.starts[source + 1]):
            row = counted.targets[link]
            size = _add(found, touched, size, row, counted.strengths[link])
            crowds[row] = counted.people[link]
            values[row, _COSINE] = pairs.cosines[link]
            values[row, _RECENT_COSINE] = pairs.recent_cosines[link]
            values[row, _FORWARD] = pairs.forward[link]
            values[row, _BACKWARD] = pairs.backward[link]
        for at, row in enumerate(alike.rows[source]):
            if alike.values[source, at] > 0:
                size = _add(found, touched, size, row, _ALIKE_WEIGHT * alike.values[source, at])
                values[row, _ALIKE] = alike.values[source, at]
        all_lenders = lenders.values[source].sum()
        for at, lender in enumerate(lenders.rows[source]):
            if lenders.values[source, at] == 0 or not counted.is_common[lender]:
                continue
            share = lenders.values[source, at] / all_lenders
            for link in range(counted.starts[lender], counted.starts[lender + 1]):
                row = counted.targets[link]
                amount = share * pairs.cosines[link]
                if row != source and amount > 0:
                    size = _add(found, touched, size, row, _LENT_WEIGHT * amount)
                    values[row, _LENT] += amount

        first = starts[source]
        last = first + min(size, widths[source])
        if size:
            keep_strongest(found, touched[:size], targets[first:last], strengths[first:last])
        for link in range(first, last):
            # Squared, one strong link from a cart outweighs several weak ones.
            strengths[link] = min(strengths[link] ** 2, 1)
            people[link] = crowds[targets[link]]
            for channel in range(_CHANNEL_COUNT):
                channels[link, channel] = np.sqrt(values[targets[link], channel])
        starts[source + 1] = last

        for row in touched[:size]:
            crowds[row] = 0
            for channel in range(_CHANNEL_COUNT):
                values[row, channel] = 0
    size = starts[-1]
    links = Links(starts, targets[:size], strengths[:size], people[:size], counted.is_common)
    return links, channels[:size]


@kernel
def _add(totals: Floats, touched: Array, size: int, row: int, amount: float) -> int:
    """Add to a row's total, and return how many rows have one."""
    is_new = totals[row] == 0
    totals[row] += amount
    if is_new and totals[row] > 0:
        touched[size] = row
        size += 1
    return size
