"""Ways to hide events from training."""

from typing import Literal, NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.users.histories import Histories

_FUTURE = 0.1


class Holdout(NamedTuple):
    name: Literal["last_item", "time_cut"]
    description: str
    training: Mask  # of the events
    users: Rows
    hidden: Rows  # the item to find, for each of `users`


def hide_last(histories: Histories, repeat: bool) -> Holdout:
    users = histories.owners()
    targets = np.flatnonzero(_findable(histories, users, repeat))[::-1]
    chosen, places, counts = np.unique(users[targets], return_index=True, return_counts=True)
    last = targets[places[counts >= 3]]
    ends = histories.starts[1:].copy()
    ends[chosen[counts >= 3]] = last
    description = "The last item of each user with three or more is hidden"
    training = np.arange(len(users)) < ends[users]
    return Holdout(
        "last_item",
        description,
        training,
        users[last],
        histories.events.rows[last].astype(np.int64),
    )


def hide_future(histories: Histories, repeat: bool) -> Holdout | None:
    """None for a log with no times."""
    times, users = histories.events.times, histories.owners()
    if np.isnan(times).mean() > 0.5:
        return None
    training = ~(times > np.nanquantile(times, 1 - _FUTURE))
    known = (
        np.bincount(
            users[training & (histories.events.weights > 0)], minlength=len(histories.users)
        )
        > 0
    )
    targets = np.flatnonzero(_findable(histories, users, repeat) & ~training & known[users])
    first = targets[np.unique(users[targets], return_index=True)[1]]
    description = (
        "The newest tenth of the log is hidden; each known user's first item in it is to be found"
    )
    return Holdout(
        "time_cut",
        description,
        training,
        users[first],
        histories.events.rows[first].astype(np.int64),
    )


def _findable(histories: Histories, users: Rows, repeat: bool) -> Mask:
    """An item that the user took to and, unless items repeat, had not met before."""
    liked: Mask = histories.events.weights > 0
    if repeat:
        return liked
    first = np.zeros(len(users), bool)
    first[np.unique(users << 32 | histories.events.rows, return_index=True)[1]] = True
    return liked & first


def training_histories(histories: Histories, training: Mask) -> dict[str, Array]:
    sizes = np.bincount(histories.owners()[training], minlength=len(histories.users))
    users = np.flatnonzero(sizes)
    names = [histories.users[user] for user in users.tolist()]
    starts = np.append(0, sizes[users].cumsum())
    return Histories.pack(
        names, histories.anonymous[users], starts, histories.events.take(training)
    )
