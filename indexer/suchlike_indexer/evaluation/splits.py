"""Ways to hide events from training.

`evaluate` splits a whole log, by `hide_last` and `hide_future`, and builds again on the training
part.
"""

from typing import Literal, NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.together.model import SESSION_GAP_SECONDS
from suchlike_engine.users.event_table import NO_ID, EventTable
from suchlike_engine.users.histories import Histories
from suchlike_engine.values.event_types import Action

# A user's last item is hidden if they have this many. The descriptions below say it in words.
_MIN_ITEMS = 3
# A cut in time hides this share of the log.
_FUTURE_SHARE = 0.1
# A log in which more than this share of the events have no time is not cut.
_MAX_UNTIMED_SHARE = 0.5


class LogSplit(NamedTuple):
    """A log's training part, and one hidden item to be found for each of some users."""

    name: Literal["last_item", "time_cut"]
    description: str
    training: Mask  # (events,)
    users: Rows  # (test users,), places in the histories
    hidden: Rows  # (test users,), the row of the item to find


def hide_last(histories: Histories, repeat: bool) -> LogSplit:
    """Leave one out: hide each user's last order or new item, and whatever follows it."""
    events = histories.events
    users = histories.owners()
    steps = step_starts(histories)
    is_findable = _is_findable(histories, users, repeat)
    is_liked = events.weights > 0
    can_be_last = is_findable | (is_liked & is_ordered(events))

    cuts = np.full(len(histories.users), -1)
    np.maximum.at(cuts, users[can_be_last], steps[can_be_last])
    is_hidden = steps >= cuts[users]
    has_enough = np.bincount(users[can_be_last], minlength=len(cuts)) >= _MIN_ITEMS
    is_tested = has_enough & _has_any(histories, users, is_liked & ~is_hidden)
    is_hidden &= is_tested[users]

    description = "The last item of each user with three or more is hidden"
    if is_ordered(events)[is_hidden].any():
        description = "The last order or item of each returning user with three items is hidden"
    targets = _first_of_each_user(users, steps, is_findable & is_hidden)
    hidden = events.rows[targets].astype(np.int64)
    return LogSplit("last_item", description, ~is_hidden, users[targets], hidden)


def hide_future(histories: Histories, repeat: bool) -> LogSplit | None:
    """Cut the log at one time for everyone. Return None for a log with no times."""
    events = histories.events
    if np.isnan(events.times).mean() > _MAX_UNTIMED_SHARE:
        return None
    users = histories.owners()
    steps = step_starts(histories)
    is_future = events.times[steps] > np.nanquantile(events.times, 1 - _FUTURE_SHARE)
    is_known = _has_any(histories, users, ~is_future & (events.weights > 0))
    is_findable = _is_findable(histories, users, repeat) & is_future & is_known[users]
    targets = _first_of_each_user(users, steps, is_findable)
    description = "The newest tenth of the log is hidden"
    hidden = events.rows[targets].astype(np.int64)
    return LogSplit("time_cut", description, ~is_future, users[targets], hidden)


def is_ordered(events: EventTable) -> Mask:
    """Return which events are lines of an order, whether or not it has an id."""
    ordered: Mask = (events.orders != NO_ID) | (events.actions == Action.PURCHASE)
    return ordered


def step_starts(histories: Histories) -> Rows:
    """Return where the step of each event starts (events,). No split cuts through a step.

    An event is a step of its own, but an order starts with the visit that led to it. Otherwise its
    lines would be found from each other, or from the cart that was filled a minute before.
    """
    events = histories.events
    steps = np.arange(len(events.rows))
    lines = np.flatnonzero(is_ordered(events))
    if not len(lines):
        return steps
    users = histories.owners()
    is_same_session = (events.sessions[1:] == events.sessions[:-1]) & (events.sessions[1:] != NO_ID)
    is_soon = np.diff(events.times) <= SESSION_GAP_SECONDS
    goes_on = np.append(False, (users[1:] == users[:-1]) & (is_same_session | is_soon))
    steps[lines] = np.maximum.accumulate(np.where(goes_on, 0, steps))[lines]

    # An order's lines may have been logged far apart. The sort is stable, so its first leads.
    named = np.flatnonzero(events.orders != NO_ID)
    named = named[np.lexsort((events.orders[named], users[named]))]
    is_first = np.ones(len(named), bool)
    is_first[1:] = (np.diff(events.orders[named]) != 0) | (np.diff(users[named]) != 0)
    steps[named] = steps[named[is_first]][np.cumsum(is_first) - 1]
    # All that lies between the start of an order's step and its last line belongs to that step.
    return np.minimum.accumulate(steps[::-1])[::-1]


def _has_any(histories: Histories, users: Rows, events: Mask) -> Mask:
    """Return which users (users,) have one of these events."""
    return np.bincount(users[events], minlength=len(histories.users)) > 0


def _first_of_each_user(users: Rows, steps: Rows, events: Mask) -> Rows:
    """Return one of these events for each user who has any, drawn from their earliest step."""
    places = np.random.default_rng(0).permutation(np.flatnonzero(events))
    places = places[np.argsort(steps[places], kind="stable")]
    _, firsts = np.unique(users[places], return_index=True)
    targets: Rows = places[firsts]
    return targets


def _is_findable(histories: Histories, users: Rows, repeat: bool) -> Mask:
    """Return which events are likes of an item that, unless items repeat, the user had not met."""
    is_liked: Mask = histories.events.weights > 0
    if repeat:
        return is_liked
    is_first = np.zeros(len(users), bool)
    is_first[first_meetings(users, histories.events.rows)] = True
    return is_liked & is_first


def first_meetings(users: Rows, rows: Array) -> Rows:
    """Return the place of each user's first event on each of their items."""
    _, firsts = np.unique(users << 32 | rows, return_index=True)
    return firsts


def training_histories(histories: Histories, training: Mask) -> Histories:
    """Return the histories with only these events, and only users who have some."""
    sizes = np.bincount(histories.owners()[training], minlength=len(histories.users))
    users = np.flatnonzero(sizes)
    names = [histories.users[user] for user in users.tolist()]
    starts = np.append(0, sizes[users].cumsum())
    return Histories.of(names, histories.anonymous[users], starts, histories.events.take(training))
