"""Events as a table of arrays, one entry for each event."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Arrays, Floats, Mask, Rows

NO_ID = 0  # the hash of a session, an order or a variant that is not known

# What an event has where its source does not say. A generation leaves out a column that holds nothing else.
_MISSING: dict[str, np.generic] = {
    "quantities": np.float32("nan"),
    "values": np.float32("nan"),
    "sessions": np.int64(NO_ID),
    "orders": np.int64(NO_ID),
    "variants": np.int64(NO_ID),
}


class EventTable(NamedTuple):
    """Every array has the shape (events,)."""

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

    @classmethod
    def load(cls, arrays: Arrays) -> "EventTable":
        size = len(arrays["rows"])
        absent = {name: np.broadcast_to(value, size) for name, value in _MISSING.items()}
        columns = absent | dict(arrays)
        return cls(*(columns[name] for name in cls._fields))

    def arrays(self) -> dict[str, Array]:
        return {
            name: array
            for name, array in self._asdict().items()
            if not _is_all_missing(name, array)
        }

    def take(self, places: Array | slice) -> "EventTable":
        return EventTable._make([array[places] for array in self])

    def then(self, later: "EventTable") -> "EventTable":
        pairs: Iterable[tuple[Any, Any]] = zip(self, later, strict=True)
        return EventTable._make(map(np.concatenate, pairs))

    def on_rows(self, rows: Array) -> "EventTable":
        """The same events with these rows (events,) for their items. An event whose row is -1 is dropped."""
        moved = self._replace(rows=rows)
        return moved if rows.min(initial=0) >= 0 else moved.take(rows >= 0)

    def by_time(self) -> "EventTable":
        """Oldest first. Events with no time come first, and equals keep their order."""
        return self.take(np.argsort(sortable(self.times), kind="stable"))


def sortable(times: Array) -> Array:
    """Times in which an unknown one is before all others."""
    return np.where(np.isnan(times), -np.inf, times)


def _is_all_missing(name: str, array: Array) -> bool:
    if name not in _MISSING:
        return False
    return np.array_equal(array, np.broadcast_to(_MISSING[name], len(array)), equal_nan=True)
