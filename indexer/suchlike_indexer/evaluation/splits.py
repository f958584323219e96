"""Ways to hide events from training.

`evaluate` splits a whole log, by `hide_last` and `hide_future`, and builds again on the training
part. Every build, those included, splits the events that it learns from by `hold_out`.
"""

from typing import Literal, NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.users.histories import Histories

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


class HeldOutEvents(NamedTuple):
    """Events that are each to be found from its user's earlier ones. All are places in a log."""

    targets: Rows  # (held-out events,)
    starts: Rows  # where the events of each one's user start
    ends: Rows  # and where they end

    def take(self, places: Array | slice) -> "HeldOutEvents":
        """Return some of the held-out events."""
        return HeldOutEvents._make(array[places] for array in self)

    def training_mask(self, events: Sequences) -> Mask:
        """Return which of the events are not among these."""
        is_training = np.ones(len(events.rows), bool)
        is_training[self.targets] = False
        return is_training


def hide_last(histories: Histories, repeat: bool) -> LogSplit:
    """Leave one out: hide each user's last findable event, and whatever follows it."""
    users = histories.owners()
    newest_first = np.flatnonzero(_is_findable(histories, users, repeat))[::-1]
    _, places, counts = np.unique(users[newest_first], return_index=True, return_counts=True)
    targets = newest_first[places[counts >= _MIN_ITEMS]]
    training_ends = histories.starts[1:].copy()
    training_ends[users[targets]] = targets
    return LogSplit(
        name="last_item",
        description="The last item of each user with three or more is hidden",
        training=np.arange(len(users)) < training_ends[users],
        users=users[targets],
        hidden=histories.events.rows[targets].astype(np.int64),
    )


def hide_future(histories: Histories, repeat: bool) -> LogSplit | None:
    """Cut the log at one time for everyone. Return None for a log with no times."""
    events = histories.events
    if np.isnan(events.times).mean() > _MAX_UNTIMED_SHARE:
        return None
    users = histories.owners()
    is_future = events.times > np.nanquantile(events.times, 1 - _FUTURE_SHARE)
    is_known = np.zeros(len(histories.users), bool)
    is_known[users[~is_future & (events.weights > 0)]] = True
    findable = np.flatnonzero(_is_findable(histories, users, repeat) & is_future & is_known[users])
    _, firsts = np.unique(users[findable], return_index=True)
    targets = findable[firsts]
    return LogSplit(
        name="time_cut",
        description="The newest tenth of the log is hidden; each known user's first item in it is to be found",
        training=~is_future,
        users=users[targets],
        hidden=events.rows[targets].astype(np.int64),
    )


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


def hold_out(events: Sequences, most: int, share: float, seed: int) -> HeldOutEvents:
    """Hold out a share of each history from its end: at least one event, but never its first.

    Where that is more than `most`, everyone's last event is taken first, then the one before, and
    so on. The result is grouped by user, with the users in random order.
    """
    starts, ends = events.user_bounds()
    places = np.arange(len(starts))
    from_end = ends - 1 - places
    quotas = np.maximum(1, (share * (ends - starts)).astype(int))
    targets = np.flatnonzero((places > starts) & (from_end < quotas))
    draws = np.random.default_rng(seed).random(int(events.users.max(initial=0)) + 1)  # by user
    priorities = from_end[targets] + draws[events.users[targets]]
    targets = targets[np.argsort(priorities, kind="stable")[:most]]
    targets = targets[np.argsort(draws[events.users[targets]], kind="stable")]
    return HeldOutEvents(targets, starts[targets], ends[targets])
