"""Turn histories into the sequences of liked events that are learned from."""

from collections.abc import Callable

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.behaviour.config import BehaviourConfig, SequenceConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.model import LogScales
from suchlike_engine.compute.jit import kernel
from suchlike_engine.users.event_table import NO_ID
from suchlike_engine.users.histories import Histories, History, merge_repeats, order_ids
from suchlike_engine.values.event_types import LIKE
from suchlike_indexer.behaviour.draws import Keys, combine, uniform

# No more simultaneous pairs than this are looked at, to tell whether a log is sorted by item.
_TIES_SAMPLED = 2_000
_DEFAULT_CONFIG = SequenceConfig()


def liked_sequences(
    histories: Histories, items: int, repeat: bool, config: SequenceConfig = _DEFAULT_CONFIG
) -> Sequences:
    """Return each user's liked items: each once, as a request sees them, unless they `repeat`.

    Crawlers are left out.
    """
    events = histories.events
    users = histories.owners().astype(np.int32)
    pairs = users.astype(np.int64) * items + events.rows  # a number for each user and item
    order = np.argsort(pairs, kind="stable")
    weights = events.weights.copy()
    is_last = np.ones(len(pairs), bool)
    merge_repeats(pairs, weights, events.stated.copy(), order, is_last)
    is_kept = is_last & (weights > 0) & histories.by_people(items)
    orders = _numbered_orders(users, order_ids(events))
    repeats = np.zeros(len(pairs), np.uint8)
    if repeat:
        weights = events.weights
        _keep_repeats(pairs, order, weights > 0, orders, config.max_repeats, is_kept, repeats)
    rows = events.rows.astype(np.int32)
    sessions = events.sessions.astype(np.int32)
    return Sequences(users, rows, weights, events.times, orders, sessions, repeats).take(is_kept)


def _numbered_orders(users: Array, orders: Rows) -> Array:
    """Return 1 + the place of the first line of each event's order, or NO_ID: (events,) int32."""
    numbers = np.full(len(orders), NO_ID, np.int32)
    lines = np.flatnonzero(orders != NO_ID)
    keys = combine(orders[lines].astype(np.uint64), users[lines].astype(np.uint64))
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    numbers[lines] = 1 + lines[firsts][places]
    return numbers


@kernel
def _keep_repeats(
    pairs: Rows,
    order: Rows,
    is_liked: Mask,
    orders: Array,
    most: int,
    is_kept: Mask,
    repeats: Array,
) -> None:
    """Where a pair's last event is kept, keep its latest liked ones, and number them in `repeats`.

    Every array is (events,), and `order` sorts `pairs` stably. An item counts once in an order.
    """
    kept = np.empty(most, np.int64)  # of one pair, newest first
    end = len(order) - 1
    while end >= 0:
        last = order[end]
        is_wanted = is_kept[last]
        is_kept[last] = False
        size = 0
        while end >= 0 and pairs[order[end]] == pairs[last]:
            event = order[end]
            is_same_order = size > 0 and NO_ID != orders[event] == orders[kept[size - 1]]
            if is_wanted and is_liked[event] and size < most and not is_same_order:
                kept[size] = event
                size += 1
            end -= 1
        for age in range(size):
            is_kept[kept[age]] = True
            repeats[kept[age]] = size - 1 - age


def with_orders_as_sets(events: Sequences, keys: Keys) -> Sequences:
    """Bring each order's lines together, in a shuffle that does not depend on the file's."""
    if not events.orders.any():
        return events
    _, firsts, places = np.unique(events.orders, return_index=True, return_inverse=True)
    starts = np.where(events.orders == NO_ID, np.arange(len(places)), firsts[places])
    return events.take(np.lexsort((event_keys(events, keys), starts)))


def without_false_order(
    events: Sequences, id_of: Callable[[int], str], keys: Keys, config: BehaviourConfig
) -> Sequences:
    """Shuffle simultaneous events if they are sorted by item, as that order teaches nothing."""
    times = np.nan_to_num(events.times, nan=-np.inf)
    is_tie = (events.users[1:] == events.users[:-1]) & (times[1:] == times[:-1])
    is_tie &= (events.rows[1:] != events.rows[:-1]) & (events.orders[1:] == NO_ID)
    sample = np.random.default_rng(config.seed).permutation(np.flatnonzero(is_tie))[:_TIES_SAMPLED]
    if len(sample) < config.sequences.min_ties:
        return events
    pairs = list(zip(events.rows[sample].tolist(), events.rows[sample + 1].tolist(), strict=True))
    sort_keys: list[Callable[[int], tuple[int, str]]] = [
        lambda row: (row, ""),  # as in the catalog
        lambda row: (0, id_of(row)),  # by id as text
        lambda row: (len(id_of(row)), id_of(row)),  # by id as a number
    ]
    threshold = config.sequences.sorted_share
    for key in sort_keys:
        rising = np.mean([key(left) < key(right) for left, right in pairs])
        if rising >= threshold or rising <= 1 - threshold:
            # Keyed by user and item alone, so that the repeats of an item stay in their order.
            draws = uniform(combine(keys.users[events.users], keys.items[events.rows]), config.seed)
            return events.take(np.lexsort((draws, events.orders, times, events.users)))
    return events


def event_keys(events: Sequences, keys: Keys) -> Array:
    """Return a key for each event, from its user, its item and which repeat it is: (events,)."""
    pairs = combine(keys.users[events.users], keys.items[events.rows])
    return combine(pairs, events.repeats.astype(np.uint64))


def history_between(events: Sequences, start: int, end: int) -> History:
    """Return a span of one user's events, as a request would have them."""
    span = slice(start, end)
    return History(
        events.rows[span].astype(np.int64),
        events.weights[span],
        events.times[span],
        np.zeros(end - start, bool),
        events.orders[span].astype(np.int64),
        events.sessions[span].astype(np.int64),
    )


def as_likes(history: History) -> History:
    """Return a history as a stranger would send it: the items alone, in their order."""
    return History.of(history.rows.tolist(), LIKE)


def elapsed_shares(times: Array) -> Array:
    """Return the share of the log that is no later than each event.

    By that clock, a log of days and a log of years look alike.
    """
    known = np.nan_to_num(times, nan=-np.inf)
    _, places, sizes = np.unique(known, return_inverse=True, return_counts=True)
    shares: Array = (np.cumsum(sizes) / max(1, len(times)))[places]
    return shares


def log_scales(events: Sequences, config: BehaviourConfig) -> LogScales:
    """Measure the usual gap between a user's events, their mean weight, and how many repeat."""
    gaps = np.diff(events.times)[np.diff(events.users) == 0]
    gaps = gaps[gaps > 0]
    repeats = int(np.count_nonzero(events.repeats))
    return LogScales(
        usual_gap=float(np.median(gaps)) if len(gaps) else 0.0,
        mean_weight=float(events.weights.mean()) if len(events.rows) else 1.0,
        repeat_odds=max(config.repeats.min_odds, repeats / max(1, len(events.rows) - repeats)),
    )
