"""Events as a table of arrays, with one entry for each event."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows

NO_ID = 0  # the hash of a session, an order or a variant that is not known


class EventTable(NamedTuple):
    """Events, column by column. Every array has the shape (events,)."""

    rows: Array  # the item, as an integer whose meaning the holder of the table knows
    weights: Floats  # below 0 pushes away, and 0 has no effect on a history
    times: Array  # epoch seconds, or NaN
    stated: Mask  # it is an opinion: a rating, a like, a dislike or a return
    actions: Array  # uint8 values of `Action`
    quantities: Floats  # or NaN
    values: Floats  # money, or NaN
    sessions: Rows  # hashes of the ids, or NO_ID
    orders: Rows  # the same
    variants: Rows  # the same, of the code under which the item was named

    def take(self, positions: Array | slice) -> "EventTable":
        """Return the events that an index array, a mask or a slice selects."""
        return EventTable._make([array[positions] for array in self])

    def then(self, later: "EventTable") -> "EventTable":
        """Return these events followed by those."""
        pairs: Iterable[tuple[Any, Any]] = zip(self, later, strict=True)
        return EventTable._make(map(np.concatenate, pairs))

    def on_rows(self, rows: Array) -> "EventTable":
        """Return the events with these rows (events,) for their items, without those at -1."""
        moved = self._replace(rows=rows)
        if rows.min(initial=0) >= 0:
            return moved
        return moved.take(rows >= 0)

    def by_time(self) -> "EventTable":
        """Sort oldest first. Events with no time come first, and equals keep their order."""
        return self.take(np.argsort(sortable(self.times), kind="stable"))


def sortable(times: Array) -> Array:
    """Return times in which an unknown one is before all others."""
    return np.where(np.isnan(times), -np.inf, times)
