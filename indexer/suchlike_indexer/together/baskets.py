"""Cut histories into baskets: orders, sessions, or what a person had at about one time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.together.model import SESSION_GAP_SECONDS, BasketKind
from suchlike_engine.users.event_table import NO_ID, sortable
from suchlike_engine.users.histories import Histories
from suchlike_engine.values.event_types import Action
from suchlike_indexer.behaviour.crowds import has_crowd, minted_users
from suchlike_indexer.behaviour.draws import combine, text_keys

# What messages call the baskets of each kind.
BASKET_NAMES = {"orders": "orders", "sessions": "sessions", "histories": "visits"}
# A log has sessions if at least this share of its events name one, purchases aside.
_MIN_SESSION_SHARE = 0.5


class Baskets(NamedTuple):
    """Sets of items, by user. Basket b has the lines from starts[b] up to starts[b + 1]."""

    starts: Rows  # (baskets + 1,)
    rows: Array  # (lines,) int32, in the order of their events
    users: Array  # (baskets,) int32, rising
    times: Array  # (baskets,), of the first line, in epoch seconds; -inf where it is not known
    keys: Array  # (baskets,) uint64, for random draws that other people's baskets do not change
    is_minted: Mask  # (baskets,), it is a browser's visitor's

    @property
    def sizes(self) -> Rows:
        """How many items each basket has: (baskets,)."""
        return np.diff(self.starts)

    def of_lines(self) -> Rows:
        """Return the basket of each line: (lines,)."""
        return np.repeat(np.arange(len(self.users)), self.sizes)

    def fading(self, half_life: float) -> Floats:
        """Return weights (baskets,) that halve with each `half_life` of later baskets."""
        later = len(self.times) - np.searchsorted(np.sort(self.times), self.times, "right")
        weights: Floats = np.exp2(-later / half_life).astype(np.float32)
        return weights

    def items(self, basket: int) -> Rows:
        """Return the rows of one basket."""
        return self.rows[self.starts[basket] : self.starts[basket + 1]].astype(np.int64)

    def take(self, is_kept: Mask) -> "Baskets":
        """Return the baskets under this mask (baskets,)."""
        sizes = self.sizes
        starts = np.append(0, np.cumsum(sizes[is_kept]))
        rows = self.rows[np.repeat(is_kept, sizes)]
        return Baskets(starts, rows, *(column[is_kept] for column in self[2:]))


def baskets_by_kind(histories: Histories, items: int) -> Iterator[tuple[BasketKind, Baskets]]:
    """Yield the log's orders, and then its sessions or else its stretches of history.

    A kind in which no basket has two items is left out. So are crawlers, and what was undone.
    """
    events = histories.events
    is_liked = (events.weights > 0) & histories.by_people(items)
    has_order = events.orders != NO_ID
    has_session = events.sessions != NO_ID
    is_bought = (events.actions == Action.PURCHASE) | (
        has_order & (events.actions == Action.UNKNOWN)
    )
    # Purchases with no order, session or time may be years apart.
    is_ordered = is_liked & is_bought & (has_order | has_session | ~np.isnan(events.times))
    is_minted = minted_users(histories)
    is_ordered = _without_exposed(histories, is_ordered, is_minted, items)
    if is_ordered.any():
        names = np.where(has_order, events.orders, events.sessions)
        orders = _cut(histories, is_ordered, names, SESSION_GAP_SECONDS, is_minted)
        if orders.sizes.max() > 1:
            yield "orders", orders

    is_liked = _without_exposed(histories, is_liked, is_minted, items)
    if not is_liked.any():
        return
    kind: BasketKind = "sessions"
    gap = float(SESSION_GAP_SECONDS)
    # Orders often come from another export, which names no sessions.
    is_telling = is_liked & (has_session | ~is_bought)
    if not is_telling.any() or has_session[is_telling].mean() < _MIN_SESSION_SHARE:
        kind = "histories"
        gap = max(gap, _usual_gap(histories, is_liked))
    baskets = _cut(histories, is_liked, events.sessions, gap, is_minted)
    if baskets.sizes.max() > 1:
        yield kind, baskets


def _without_exposed(histories: Histories, is_used: Mask, is_minted: Mask, items: int) -> Mask:
    """Leave out known people's events on the items that only visitors make a crowd for.

    A public key may use such an item's links, and those few people would have nobody to hide among.
    """
    if not is_minted.any():
        return is_used
    users = histories.owners()
    rows = histories.events.rows
    by_visitors = is_used & is_minted[users]
    by_known = is_used & ~by_visitors
    is_exposed = has_crowd(users[by_visitors], rows[by_visitors], items)
    is_exposed &= ~has_crowd(users[by_known], rows[by_known], items)
    kept: Mask = is_used & ~(by_known & is_exposed[rows])
    return kept


def _usual_gap(histories: Histories, is_used: Mask) -> float:
    """Return the median time from one of a person's events to their next, or 0 with no times."""
    is_same_user = np.diff(histories.owners()[is_used]) == 0
    gaps = np.diff(histories.events.times[is_used])[is_same_user]
    gaps = gaps[~np.isnan(gaps)]
    return float(np.median(gaps)) if len(gaps) else 0.0


def _cut(histories: Histories, is_used: Mask, names: Rows, gap: float, is_minted: Mask) -> Baskets:
    """Group each user's events by `names` (events,), and those with none by pauses over `gap`."""
    places = np.flatnonzero(is_used)
    users = histories.owners()[places].astype(np.int32)
    names = names[places]
    if names.any():
        # The sort is stable, so each group stays oldest first.
        order = np.lexsort((names, users))
        places = places[order]
        names = names[order]
    times = histories.events.times[places]
    is_untimed = np.isnan(times)
    is_pause = (np.diff(times) > gap) | (is_untimed[1:] != is_untimed[:-1])
    is_first = np.ones(len(places), bool)
    is_first[1:] = (users[1:] != users[:-1]) | (names[1:] != names[:-1])
    is_first[1:] |= is_pause & (names[1:] == NO_ID)

    baskets = np.cumsum(is_first) - 1
    rows = histories.events.rows[places].astype(np.int32)
    _, lines = np.unique(baskets << 32 | rows, return_index=True)
    lines.sort()
    starts = np.append(0, np.cumsum(np.bincount(baskets[lines])))
    owners = users[is_first]
    ordinals = np.arange(len(owners)) - np.searchsorted(owners, owners)
    keys = combine(text_keys(histories.users)[owners], ordinals.astype(np.uint64))
    return Baskets(starts, rows[lines], owners, sortable(times[is_first]), keys, is_minted[owners])
