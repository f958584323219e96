"""Count co-occurrence over histories. The build and the folding in of items both do it here."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import CountedChannel
from suchlike_engine.behaviour.config import GraphConfig
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.users.event_table import NO_ID

# Pairs are counted up to this many decays apart, where they count for a twentieth.
_DECAYS_COUNTED = 3
# An event is paired with no more than this many on each side, so that a huge order costs no square.
_MAX_PARTNERS = 40


class Sequences(NamedTuple):
    """Liked events, by user and then oldest first. Every array is (events,)."""

    users: Array  # int32
    rows: Array  # int32
    weights: Floats
    times: Array  # epoch seconds, or NaN
    orders: Array  # int32, equal for the lines of one order, which are adjacent; or else NO_ID
    sessions: Array  # int32, equal for a user's events of one session; or else NO_ID
    repeats: Array  # uint8, how many events its user had on its item before

    @classmethod
    def of(cls, users: Array, rows: Array, weights: Floats, times: Array) -> "Sequences":
        """Return events with no orders and no sessions, each counted as its user's first."""
        no_ids = np.full(len(rows), NO_ID, np.int32)
        return cls(users, rows, weights, times, no_ids, no_ids, np.zeros(len(rows), np.uint8))

    def take(self, places: Array | slice) -> "Sequences":
        """Return the events at these places, or under this mask."""
        return Sequences._make(array[places] for array in self)

    def steps(self) -> Rows:
        """Number the steps from 0, through all users. A step is an order, or any other one event."""
        is_new_step = np.ones(len(self.rows), bool)
        is_new_step[1:] = (self.orders[1:] == NO_ID) | (self.orders[1:] != self.orders[:-1])
        is_new_step[1:] |= self.users[1:] != self.users[:-1]
        steps: Rows = np.cumsum(is_new_step) - 1
        return steps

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


def damped(events: Sequences, counts: Array, mean_weight: float, config: GraphConfig) -> Sequences:
    """Return the events, weighted by what each adds to a link. `counts` is (items,), of people.

    A pair counts the product of its two weights. Each is divided by its item's count, as in a
    cosine, or every item would lead to the most popular ones. It is also divided by the size of its
    order, and by how often its user has had the item, so that no one order or person floods a link.
    """
    weights = events.weights / np.float32(mean_weight)
    weights /= counts[events.rows] + config.count_smoothing
    weights /= 1 + events.repeats.astype(np.float32)
    if events.orders.any():
        steps = events.steps()
        weights /= np.bincount(steps)[steps]
    return events._replace(weights=np.sqrt(weights))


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
    reach = 0 if channel.within_order else int(_DECAYS_COUNTED * channel.decay) + 1
    fading = np.exp((1 - np.arange(reach + 1)) / channel.decay).astype(np.float32)
    fading[0] = 1 if channel.forward and channel.backward and channel.links_one_order else 0
    directions = np.array([1, -1])[[channel.forward, channel.backward]]
    links = Neighbours.empty(len(starts) - 1, width)
    _count(
        events,
        starts,
        places,
        directions,
        fading,
        channel.timed_share,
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
    directions: Rows,
    fading: Floats,
    timed_share: float,
    session_seconds: float,
    counts_people: bool,
    out: Neighbours,
) -> None:
    """Pair each event of each source with those around it. `fading` goes by steps apart."""
    users = events.users
    rows = events.rows
    weights = events.weights
    orders = events.orders
    items = rows.max() + 1 if len(rows) else 0
    totals = np.zeros(items, np.float32)
    touched = np.empty(items + 1, np.int32)
    last_user = np.empty(items, np.int32)  # by row, who was last counted
    for source in range(len(starts) - 1):
        size = 0
        for event in places[starts[source] : starts[source + 1]]:
            for direction in directions:
                distance = 0
                for partner in range(1, _MAX_PARTNERS + 1):
                    other = event + direction * partner
                    if other < 0 or other >= len(rows) or users[other] != users[event]:
                        break
                    if orders[other] == NO_ID or orders[other] != orders[other - direction]:
                        distance += 1
                    if distance == len(fading):
                        break
                    row = rows[other]
                    if row == rows[event] or fading[distance] == 0:
                        continue
                    # To say that people went on to an item takes more than the order of a file.
                    is_one_way = len(directions) == 1
                    if counts_people and is_one_way and events.times[other] == events.times[event]:
                        continue
                    is_first = totals[row] == 0
                    amount = fading[distance] * weights[event] * weights[other]
                    if counts_people:
                        is_new_person = is_first or last_user[row] != users[event]
                        amount = np.float32(1) if is_new_person else np.float32(0)
                        last_user[row] = users[event]
                    elif timed_share:
                        apart = _apartness(
                            events.sessions[event],
                            events.sessions[other],
                            abs(events.times[other] - events.times[event]),
                            session_seconds,
                        )
                        amount *= np.float32(1 - timed_share * apart)
                    touched[size] = row
                    if is_first and amount > 0:
                        size += 1
                    totals[row] += amount
        keep_strongest(totals, touched[:size], out.rows[source], out.values[source])


@kernel
def _apartness(session: int, other_session: int, seconds: float, session_seconds: float) -> float:
    """Return 0 for two events of one session and 1 for two that are not, or guess by the time."""
    if session != NO_ID and other_session != NO_ID:
        return 0.0 if session == other_session else 1.0
    if session_seconds and seconds > 0:
        return seconds / (seconds + session_seconds)
    return 0.0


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
