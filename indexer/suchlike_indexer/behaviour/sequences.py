"""Histories into the sequences that are learned from, and the part of them that is held out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.users.histories import Histories, merge_repeats

SEED = 0x5EED_10C5  # not a small one, which a made-up log may share, so that its draws and these go together
_HELD_SHARE = 0.2  # of a history, from its end
_SORTED = 0.98
_TIES_SEEN = 2_000
_FEWEST_TIES = 50
_MOST_REPEATS = 50  # of one person's events on one item, the latest that are learned from, so that nobody can flood it


def liked_sequences(histories: Histories, items: int, repeat: bool) -> Sequences:
    """Each item once, as a request sees a history; or with `repeat`, every time. Crawlers are left out."""
    events = histories.events
    users = histories.owners().astype(np.int32)
    keys = users.astype(np.int64) * items + events.rows
    order = np.argsort(keys, kind="stable")
    weights, last = events.weights.copy(), np.ones(len(keys), bool)
    merge_repeats(keys, weights, events.stated.copy(), order, last)
    kept = last & (weights > 0) & histories.by_people(items)
    if repeat:
        kept, weights = np.isin(keys, keys[kept]) & (events.weights > 0), events.weights
        sorted_keys = keys[order]
        kept[
            order[:-_MOST_REPEATS][sorted_keys[:-_MOST_REPEATS] == sorted_keys[_MOST_REPEATS:]]
        ] = False
    return Sequences(users, events.rows.astype(np.int32), weights, events.times).take(kept)


def without_false_order(events: Sequences, id_of: Callable[[int], str]) -> Sequences:
    """An export that is sorted by item says nothing of what came next, so its simultaneous events are shuffled."""
    times = np.nan_to_num(events.times, nan=-np.inf)
    tied = (events.users[1:] == events.users[:-1]) & (times[1:] == times[:-1])
    rng = np.random.default_rng(SEED)
    sample = rng.permutation(np.flatnonzero(tied & (events.rows[1:] != events.rows[:-1])))[
        :_TIES_SEEN
    ]
    pairs = list(zip(events.rows[sample].tolist(), events.rows[sample + 1].tolist(), strict=True))
    orders: list[Callable[[int], tuple[int, str]]] = [
        lambda row: (row, ""),
        lambda row: (0, id_of(row)),
        lambda row: (len(id_of(row)), id_of(row)),
    ]
    if len(pairs) < _FEWEST_TIES:
        return events
    rising = [np.mean([key(left) < key(right) for left, right in pairs]) for key in orders]
    if min(rising) > 1 - _SORTED and max(rising) < _SORTED:
        return events
    return events.take(np.lexsort((rng.random(len(times)), times, events.users)))


def usual_gap(events: Sequences) -> float:
    gaps = np.diff(events.times)[np.diff(events.users) == 0]
    return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 0.0


def bounds(users: Array) -> tuple[Rows, Rows]:
    """For each event, where its user's events start and end."""
    sizes = np.bincount(users)
    ends = np.cumsum(sizes)
    return (ends - sizes)[users], ends[users]


class HeldOut(NamedTuple):
    """Event i of `targets` is to be found from the events that its user had before it."""

    targets: Rows
    starts: Rows
    ends: Rows

    def take(self, places: Array | slice) -> "HeldOut":
        return HeldOut(*(array[places] for array in self))

    def kept(self, events: Sequences) -> Mask:
        kept = np.ones(len(events.rows), bool)
        kept[self.targets] = False
        return kept


def hold_out(events: Sequences, most: int) -> HeldOut:
    """The ends of histories: everyone's last event first, then the one before, and so on. Users are in random order."""
    starts, ends = bounds(events.users)
    places = np.arange(len(starts))
    back = ends - 1 - places
    targets = np.flatnonzero(
        (places > starts) & (back < np.maximum(1, (_HELD_SHARE * (ends - starts)).astype(int)))
    )
    lots = np.random.default_rng(SEED).random(int(events.users.max(initial=0)) + 1)
    targets = targets[np.argsort(back[targets] + lots[events.users[targets]], kind="stable")[:most]]
    targets = targets[np.argsort(lots[events.users[targets]], kind="stable")]
    return HeldOut(targets, starts[targets], ends[targets])
