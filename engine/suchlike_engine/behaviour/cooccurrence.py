"""Count co-occurrence over histories. The build and the folding in of items both do it here."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import CountedChannel
from suchlike_engine.behaviour.config import GraphConfig
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import top_allowed

# Pairs are counted up to this many decays apart, where they count for a twentieth.
_DECAYS_COUNTED = 3


class Sequences(NamedTuple):
    """Liked events, by user and then oldest first. Every array is (events,)."""

    users: Array  # int32
    rows: Array  # int32
    weights: Floats
    times: Array  # epoch seconds, or NaN

    def take(self, places: Array | slice) -> "Sequences":
        """Return the events at these places, or under this mask."""
        return Sequences._make(array[places] for array in self)

    def user_bounds(self) -> tuple[Rows, Rows]:
        """Return where the events of each event's user start, and where they end."""
        sizes = np.bincount(self.users)
        ends = np.cumsum(sizes)
        starts = ends - sizes
        return starts[self.users], ends[self.users]


class Neighbours(NamedTuple):
    """Each item's links in one channel, in no order. Both are (items, width), padded with 0."""

    rows: Array  # int32
    values: Floats

    @classmethod
    def empty(cls, items: int, width: int) -> "Neighbours":
        """Return lists that hold only padding."""
        return cls(np.zeros((items, width), np.int32), np.zeros((items, width), np.float32))

    def strongest(self, width: int) -> "Neighbours":
        """Return each item's `width` strongest links."""
        if width >= self.rows.shape[1]:
            return self
        places = np.argpartition(-self.values, width, axis=1)[:, :width]
        return Neighbours(
            np.take_along_axis(self.rows, places, 1), np.take_along_axis(self.values, places, 1)
        )


def damped_weights(weights: Floats, counts: Array, config: GraphConfig) -> Floats:
    """Return what each event adds to a link, given its item's count. All are (events,).

    A pair counts the product of two of these, which normalises it as a cosine does. Without that,
    every item would lead to the most popular ones.
    """
    damped: Floats = np.sqrt(weights / (counts + config.count_smoothing)).astype(np.float32)
    return damped


def count_links(
    channel: CountedChannel,
    events: Sequences,
    starts: Rows,
    places: Rows,
    session_seconds: float,
    width: int,
) -> Neighbours:
    """Return the `width` strongest links of each source item in one channel.

    The events' weights are damped already. Source i has the events at
    places[starts[i]:starts[i + 1]]. A timed pair counts half at `session_seconds` apart, which is 0
    for a log with no times.
    """
    distances = np.arange(int(_DECAYS_COUNTED * channel.decay) + 1) + 1
    directions = []
    if channel.forward:
        directions.append(distances)
    if channel.backward:
        directions.append(-distances)
    offsets = np.concatenate(directions)
    fading = np.exp(-(np.abs(offsets) - 1) / channel.decay).astype(np.float32)
    timed_share = channel.timed_share if session_seconds else 0.0
    links = Neighbours.empty(len(starts) - 1, width)
    _count(
        events,
        starts,
        places,
        offsets,
        fading,
        timed_share,
        session_seconds,
        channel.counts_people,
        links,
    )
    return links


@kernel
def _count(
    events: Sequences,
    starts: Rows,
    places: Rows,
    offsets: Rows,
    fading: Floats,
    timed_share: float,
    session_seconds: float,
    counts_people: bool,
    out: Neighbours,
) -> None:
    """Pair each event of each source with those at `offsets` from it, weighted by `fading`."""
    users, rows, weights, times = events
    items = rows.max() + 1 if len(rows) else 0
    totals = np.zeros(items, np.float32)
    touched = np.empty(items + 1, np.int32)
    last_user = np.empty(items, np.int32)  # by row, who was last counted
    for source in range(len(starts) - 1):
        size = 0
        for event in places[starts[source] : starts[source + 1]]:
            for step in range(len(offsets)):
                other = event + offsets[step]
                if other < 0 or other >= len(rows) or users[other] != users[event]:
                    continue
                row = rows[other]
                seconds = abs(times[other] - times[event])
                is_first = totals[row] == 0
                amount = fading[step] * weights[event] * weights[other]
                if counts_people:
                    is_new_person = is_first or last_user[row] != users[event]
                    amount = np.float32(1) if is_new_person else np.float32(0)
                    last_user[row] = users[event]
                elif timed_share and seconds > 0:
                    amount *= np.float32(1 - timed_share * seconds / (seconds + session_seconds))
                touched[size] = row
                if is_first and amount > 0:
                    size += 1
                totals[row] += amount
        keep_strongest(totals, touched[:size], out.rows[source], out.values[source])


@kernel
def keep_strongest(totals: Floats, touched: Array, rows: Array, values: Floats) -> None:
    """Move the largest totals of the touched rows into one list, and set them all back to 0.

    `totals` is a sparse accumulator, (items,), and `touched` lists its rows that are not 0. Kernels
    fill that list by always writing a row after its end, and growing it only if the row is new.
    The write then needs no branch.
    """
    found = np.empty(len(touched), np.float32)
    for at, row in enumerate(touched):
        found[at] = totals[row]
        totals[row] = 0
    strongest = top_allowed(found, np.ones(len(found), np.bool_), len(rows), 0.0)
    for at, place in enumerate(strongest):
        rows[at] = touched[place]
        values[at] = found[place]
