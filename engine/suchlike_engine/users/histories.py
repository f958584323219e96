"""Who did what: the built histories, and one request's taste."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import (
    NO_FLOATS,
    NO_ROWS,
    Array,
    Arrays,
    Floats,
    Mask,
    Rows,
    load,
    prefixed,
    save,
    under,
)
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.strings import StringTable, pack_table
from suchlike_engine.users.event_table import EventTable
from suchlike_engine.users.event_types import DISLIKE as DISLIKE
from suchlike_engine.users.event_types import LIKE as LIKE

# A crawler has had more items than this many times the events of a busy user, who is at this quantile of all users.
_CRAWLER_MULTIPLE = 20
_BUSY_QUANTILE = 0.9
# It has also had nearly the whole catalog or, in a large one, more items than anybody looks at.
_CRAWLED_SHARE = 0.9
_FEWEST_CRAWLED = 100
_ENOUGH_CRAWLED = 500


class History(NamedTuple):
    """Events, oldest first. A weight below 0 pushes away. An unknown time is NaN."""

    rows: Rows = NO_ROWS
    weights: Floats = NO_FLOATS
    times: Array = np.zeros(0)
    stated: Mask = np.zeros(0, bool)  # a rating, a like or a dislike

    @classmethod
    def of(cls, rows: list[int], weight: float) -> "History":
        size = len(rows)
        return cls(
            np.array(rows, np.int64),
            np.full(size, weight, np.float32),
            np.full(size, np.nan),
            np.ones(size, bool),
        )

    @classmethod
    def from_events(cls, events: EventTable) -> "History":
        """Of those that weigh something."""
        history = cls(events.rows.astype(np.int64), events.weights, events.times, events.stated)
        return history if history.weights.all() else history.take(history.weights != 0)

    def then(self, later: "History") -> "History":
        if not len(self.rows) or not len(later.rows):
            return self if len(self.rows) else later
        pairs: Iterable[tuple[Array, Array]] = zip(
            self._asdict().values(), later._asdict().values(), strict=True
        )
        return History(*map(np.concatenate, pairs))

    def take(self, places: Array | slice) -> "History":
        return History(
            self.rows[places], self.weights[places], self.times[places], self.stated[places]
        )

    def merged(self) -> "History":
        """Each item once, where it last appears: with the latest stated opinion, or else its strongest event."""
        if len(set(self.rows.tolist())) == len(self.rows):
            return self
        weights, stated, last = (
            self.weights.copy(),
            self.stated.copy(),
            np.ones(len(self.rows), bool),
        )
        merge_repeats(self.rows, weights, stated, np.argsort(self.rows, kind="stable"), last)
        return History(self.rows[last], weights[last], self.times[last], stated[last])


@kernel
def merge_repeats(keys: Rows, weights: Floats, stated: Mask, order: Rows, last: Mask) -> None:
    """`order` sorts `keys` stably. Each key's last event takes the merged weight; the others are unmarked in `last`."""
    for at in range(1, len(order)):
        earlier, later = order[at - 1], order[at]
        if keys[earlier] == keys[later]:
            last[earlier] = False
            if stated[earlier] and not stated[later]:
                weights[later], stated[later] = weights[earlier], True
            elif not stated[later]:
                weights[later] = max(weights[earlier], weights[later])


class Histories(NamedTuple):
    """Every user's settled events, oldest first: those of user u are events[starts[u]:starts[u + 1]]."""

    users: StringTable
    anonymous: Mask  # (users,), known only as a visitor, a session or an order
    starts: Rows  # (users + 1,)
    events: EventTable

    @classmethod
    def load(cls, arrays: Arrays) -> "Histories":
        return cls(
            load(StringTable, under("users", arrays)),
            arrays["anonymous"],
            arrays["starts"],
            EventTable.load(arrays),
        )

    @staticmethod
    def pack(
        users: Sequence[str], anonymous: Mask, starts: Rows, events: EventTable
    ) -> dict[str, Array]:
        return (
            prefixed("users", save(pack_table(users)))
            | {"anonymous": anonymous, "starts": starts}
            | events.arrays()
        )

    def owners(self) -> Rows:
        """The user of each event."""
        return np.repeat(np.arange(len(self.users)), np.diff(self.starts))

    def span(self, user: str) -> slice:
        """Where this user's events are."""
        at = self.users.find(user)
        return slice(self.starts[at], self.starts[at + 1]) if at >= 0 else slice(0)

    def crawler_limit(self, items: int) -> int:
        """The most items that a person has. Whoever has more is a crawler, and affects nobody else's results."""
        busy = (
            np.quantile(np.diff(self.starts), _BUSY_QUANTILE, method="lower")
            if len(self.users)
            else 0
        )
        crawled = np.clip(_CRAWLED_SHARE * items, _FEWEST_CRAWLED, _ENOUGH_CRAWLED)
        return int(max(_CRAWLER_MULTIPLE * busy, crawled))

    def by_people(self, items: int) -> Mask:
        """Which events (events,) are not a crawler's."""
        limit = self.crawler_limit(items)
        kept = np.ones(len(self.events.rows), bool)
        for user in np.flatnonzero(np.diff(self.starts) > limit).tolist():
            span = slice(self.starts[user], self.starts[user + 1])
            kept[span] = len(np.unique(self.events.rows[span])) <= limit
        return kept
