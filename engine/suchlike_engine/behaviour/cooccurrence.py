"""Count links over histories. The build and live events both come through here."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import Counted
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import top_allowed

_SITTING = 0.25  # of the log's usual gap, the time at which a pair counts half


class Sequences(NamedTuple):
    """Liked events, by user and then oldest first. An unknown time is NaN."""

    users: Array  # int32
    rows: Array  # int32
    weights: Floats
    times: Array

    def take(self, places: Array | slice) -> "Sequences":
        return Sequences(*(array[places] for array in self))


class Lists(NamedTuple):
    """A row of links for each item, in no order, padded with values of 0."""

    rows: Array  # int32
    values: Floats

    @classmethod
    def empty(cls, items: int, width: int) -> "Lists":
        return cls(np.zeros((items, width), np.int32), np.zeros((items, width), np.float32))

    def strongest(self, width: int) -> "Lists":
        if width >= self.rows.shape[1]:
            return self
        places = np.argpartition(-self.values, width, axis=1)[:, :width]
        return Lists(
            np.take_along_axis(self.rows, places, 1), np.take_along_axis(self.values, places, 1)
        )


def damped(weights: Floats, counts: Array) -> Floats:
    """What each event lends to a link. Without this, every item would lead to the most popular ones."""
    shares: Floats = np.sqrt(weights / (counts + 3)).astype(np.float32)
    return shares


def count_links(
    link: Counted,
    events: Sequences,
    shares: Floats,
    starts: Rows,
    places: Rows,
    gap: float,
    width: int,
) -> Lists:
    """Source i has the events at places[starts[i]:starts[i + 1]]. `gap` is the usual time between two events."""
    steps = np.arange(int(3 * link.reach) + 1)
    after, before = steps[: len(steps) * link.after] + 1, -steps[: len(steps) * link.before] - 1
    offsets = np.concatenate([after, before])
    fading = np.exp(-(np.abs(offsets) - 1) / link.reach).astype(np.float32)
    lists = Lists.empty(len(starts) - 1, width)
    timed = link.timed if gap else 0.0
    _count(
        events, shares, starts, places, offsets, fading, timed, _SITTING * gap, link.people, lists
    )
    return lists


@kernel
def _count(
    events: Sequences,
    shares: Floats,
    starts: Rows,
    places: Rows,
    offsets: Rows,
    fading: Floats,
    timed: float,
    sitting: float,
    people: bool,
    out: Lists,
) -> None:
    users, rows, _, times = events
    items = rows.max() + 1 if len(rows) else 0
    totals, touched, last_user = (
        np.zeros(items, np.float32),
        np.empty(items + 1, np.int32),
        np.empty(items, np.int32),
    )
    for source in range(len(starts) - 1):
        size = 0
        for event in places[starts[source] : starts[source + 1]]:
            for step in range(len(offsets)):
                other = event + offsets[step]
                if other < 0 or other >= len(rows) or users[other] != users[event]:
                    continue
                row, apart = rows[other], abs(times[other] - times[event])
                is_first = totals[row] == 0
                amount = fading[step] * shares[event] * shares[other]
                if people:
                    is_new = is_first or last_user[row] != users[event]
                    amount, last_user[row] = np.float32(1) * is_new, users[event]
                elif timed and apart > 0:
                    amount *= np.float32(1 - timed * apart / (apart + sitting))
                touched[size] = row
                size += is_first and amount > 0
                totals[row] += amount
        keep_strongest(totals, touched[:size], out.rows[source], out.values[source])


@kernel
def keep_strongest(totals: Floats, touched: Array, rows: Array, values: Floats) -> None:
    """Move the largest totals of the touched rows into a list, and set all of them back to 0."""
    found = np.empty(len(touched), np.float32)
    for at, row in enumerate(touched):
        found[at], totals[row] = totals[row], 0
    for at, place in enumerate(top_allowed(found, np.ones(len(found), np.bool_), len(rows), 0.0)):
        rows[at], values[at] = touched[place], found[place]
