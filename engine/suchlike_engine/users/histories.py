"""Who did what: every user's history at build time, and the history that one request uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from suchlike_engine.arrays import NO_FLOATS, NO_ROWS, Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.strings import StringTable, pack_table
from suchlike_engine.users.event_table import NO_ID, EventTable
from suchlike_engine.values.event_types import Action

# A crawler has had more items than this many times the events of a busy user.
_CRAWLER_MULTIPLE = 20
# A busy user is at this quantile of all users, by their number of events.
_BUSY_QUANTILE = 0.9
# A crawler has also had more than this share of the catalog.
_CRAWLED_SHARE = 0.9
# That share is taken to be at least this many items, since a person may see all of a small catalog.
_MIN_CRAWLED = 100
# It is taken to be at most this many, which is more than anybody looks at.
_MAX_CRAWLED = 500

_CACHED_SIZES = 64
_MILLISECONDS = 1_000  # in a second

# What an event has where its source does not say.
_NO_NUMBER = np.float32("nan")
_NO_HASH = np.int64(NO_ID)


class History(NamedTuple):
    """One user's events, oldest first. Every array has the shape (events,), and none is changed."""

    rows: Rows = NO_ROWS
    weights: Floats = NO_FLOATS  # below 0 pushes away
    times: Array = np.zeros(0)  # epoch seconds, or NaN
    stated: Mask = np.zeros(0, bool)  # a rating, a like or a dislike
    orders: Rows = NO_ROWS  # from `order_ids`; NO_ID for an event that is no purchase
    sessions: Rows = NO_ROWS  # hashes of the ids, or NO_ID

    @classmethod
    def of(cls, rows: list[int], weight: float) -> "History":
        """Return stated opinions of one weight on these rows, with no times."""
        return cls(np.array(rows, np.int64), *_stated_columns(len(rows), weight))

    @classmethod
    def from_events(cls, events: EventTable) -> "History":
        """Return the history of those events that weigh something."""
        history = cls(
            events.rows.astype(np.int64),
            events.weights,
            events.times,
            events.stated,
            order_ids(events),
            events.sessions.copy(),  # the stored column may be a broadcast, which kernels dislike
        )
        return history if history.weights.all() else history.take(history.weights != 0)

    @property
    def has_likes(self) -> bool:
        """Whether any weight is above 0. On so few, `argmax` takes a fraction of the time of `max`."""
        return len(self.weights) > 0 and self.weights.item(self.weights.argmax()) > 0

    @property
    def has_only_likes(self) -> bool:
        """Whether every weight is above 0."""
        return not len(self.weights) or self.weights.item(self.weights.argmin()) > 0

    def then(self, later: "History") -> "History":
        """Return these events followed by those."""
        if not len(self.rows):
            return later
        if not len(later.rows):
            return self
        pairs: Iterable[tuple[Array, Array]] = zip(self, later, strict=True)
        return History(*map(np.concatenate, pairs))

    def take(self, positions: Array | slice) -> "History":
        """Return the events that an index array, a mask or a slice selects."""
        return History(
            self.rows[positions],
            self.weights[positions],
            self.times[positions],
            self.stated[positions],
            self.orders[positions],
            self.sessions[positions],
        )

    def merged(self) -> "History":
        """Return each item once, where it last appears.

        Its weight is that of the latest stated opinion, or else of its strongest event.
        """
        if len(set(self.rows.tolist())) == len(self.rows):
            return self
        weights = self.weights.copy()
        stated = self.stated.copy()
        last = np.ones(len(self.rows), bool)
        merge_repeats(self.rows, weights, stated, np.argsort(self.rows, kind="stable"), last)
        return self._replace(weights=weights, stated=stated).take(last)


@lru_cache(_CACHED_SIZES)
def _stated_columns(size: int, weight: float) -> tuple[Floats, Array, Mask, Rows, Rows]:
    """Return all columns but `rows` of some stated opinions. Requests share them."""
    no_ids = np.full(size, NO_ID, np.int64)
    return (
        np.full(size, weight, np.float32),
        np.full(size, np.nan),
        np.ones(size, bool),
        no_ids,
        no_ids,
    )


def order_ids(events: EventTable) -> Rows:
    """Return a number for the order of each purchase, and NO_ID for other events: (events,).

    Where a log names no orders, a user's purchases at one moment are one order. With no time
    either, each is an order of its own.
    """
    is_purchase = events.actions == Action.PURCHASE
    if not is_purchase.any():
        return np.zeros(len(is_purchase), np.int64)
    # Hashes are above 0, so the numbers that are made up here are below it.
    moments = np.where(np.isnan(events.times), np.arange(len(is_purchase)), events.times)
    made_up = -1 - np.abs(moments * _MILLISECONDS).astype(np.int64)
    orders = np.where(events.orders == NO_ID, made_up, events.orders)
    return np.where(is_purchase, orders, NO_ID)


@kernel
def step_numbers(orders: Array) -> Rows:
    """Number one user's steps from 0: (events,). A step is a whole order, or any other one event."""
    steps = np.zeros(len(orders), np.int64)
    for at in range(1, len(orders)):
        steps[at] = steps[at - 1]
        if orders[at] == NO_ID or orders[at] != orders[at - 1]:
            steps[at] += 1
    return steps


@kernel
def merge_repeats(keys: Rows, weights: Floats, stated: Mask, order: Rows, last: Mask) -> None:
    """Merge the events of each key into its last one, in place.

    Every array has the shape (events,), and `order` sorts `keys` stably. Each key's last event
    takes the merged weight, and `last` becomes false for the others.
    """
    for at in range(1, len(order)):
        earlier = order[at - 1]
        later = order[at]
        if keys[earlier] == keys[later]:
            last[earlier] = False
            if stated[earlier] and not stated[later]:
                weights[later] = weights[earlier]
                stated[later] = True
            elif not stated[later]:
                weights[later] = max(weights[earlier], weights[later])


@dataclass(eq=False, repr=False)
class Histories:
    """Every user's settled events, oldest first. User u has those in starts[u]:starts[u + 1].

    Read them through `events`. The fields after `starts` are its columns as they are stored: one
    that is missing for every event is None, and is left out of the generation.
    """

    users: StringTable
    anonymous: Mask  # (users,), known only as a visitor, a session or an order
    starts: Rows  # (users + 1,)
    rows: Array
    weights: Floats
    times: Array
    stated: Mask
    actions: Array
    quantities: Floats | None
    values: Floats | None
    sessions: Rows | None
    orders: Rows | None
    variants: Rows | None

    def __post_init__(self) -> None:
        self.events = EventTable(
            rows=self.rows,
            weights=self.weights,
            times=self.times,
            stated=self.stated,
            actions=self.actions,
            quantities=self._filled(self.quantities, _NO_NUMBER),
            values=self._filled(self.values, _NO_NUMBER),
            sessions=self._filled(self.sessions, _NO_HASH),
            orders=self._filled(self.orders, _NO_HASH),
            variants=self._filled(self.variants, _NO_HASH),
        )

    def _filled(self, column: Array | None, missing: np.generic) -> Array:
        """Return a stored column, or else one of missing values that takes no memory."""
        if column is None:
            return np.broadcast_to(missing, len(self.rows))
        return column

    @classmethod
    def of(cls, users: Sequence[str], anonymous: Mask, starts: Rows, events: EventTable) -> Self:
        """Return the histories of these users, from events that are sorted by user and time."""
        return cls(
            users=pack_table(users),
            anonymous=anonymous,
            starts=starts,
            rows=events.rows,
            weights=events.weights,
            times=events.times,
            stated=events.stated,
            actions=events.actions,
            quantities=_unless_all(events.quantities, _NO_NUMBER),
            values=_unless_all(events.values, _NO_NUMBER),
            sessions=_unless_all(events.sessions, _NO_HASH),
            orders=_unless_all(events.orders, _NO_HASH),
            variants=_unless_all(events.variants, _NO_HASH),
        )

    def owners(self) -> Rows:
        """Return the user of each event (events,), as a position in `users`."""
        return np.repeat(np.arange(len(self.users)), np.diff(self.starts))

    def span(self, user: str) -> slice:
        """Return the slice of `events` that is this user's."""
        position = self.users.find(user)
        if position < 0:
            return slice(0)
        return slice(self.starts[position], self.starts[position + 1])

    def crawler_limit(self, items: int) -> int:
        """Return the most items that a person has, in a catalog of so many.

        Whoever has more is a crawler, and affects nobody else's results.
        """
        busy = 0
        if len(self.users):
            busy = np.quantile(np.diff(self.starts), _BUSY_QUANTILE, method="lower")
        crawled = np.clip(_CRAWLED_SHARE * items, _MIN_CRAWLED, _MAX_CRAWLED)
        return int(max(_CRAWLER_MULTIPLE * busy, crawled))

    def by_people(self, items: int) -> Mask:
        """Return which events (events,) are not a crawler's, in a catalog of so many items."""
        limit = self.crawler_limit(items)
        kept = np.ones(len(self.events.rows), bool)
        for user in np.flatnonzero(np.diff(self.starts) > limit).tolist():
            span = slice(self.starts[user], self.starts[user + 1])
            kept[span] = len(np.unique(self.events.rows[span])) <= limit
        return kept


def _unless_all(column: Array, missing: np.generic) -> Array | None:
    """Return a column, or None if it holds nothing but the missing value."""
    if np.array_equal(column, np.broadcast_to(missing, len(column)), equal_nan=True):
        return None
    return column
