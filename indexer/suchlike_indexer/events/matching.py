"""Find the live events that a log also has, so that each counts once."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.values.event_types import Action, event_type

_HOUR = 3_600.0
_DAY = 24 * _HOUR

# How far two clocks may differ. It also covers a log that leaves out the seconds.
_SKEW = 90.0

# What local time may add to UTC, the nearest first: every half hour, and the three zones at a
# quarter to.
_ZONE_OFFSETS = [
    hours * _HOUR for hours in sorted([*np.arange(-12, 14.5, 0.5), 5.75, 12.75, 13.75], key=abs)
]

# A log may have a second offset, from summer time or a second file. It must explain this many
# events, and this share of what the first explains, or it is chance.
_MIN_EVENTS_AT_AN_OFFSET = 3
_MIN_SHARE_AT_AN_OFFSET = 0.05

# The actions that show interest in an item.
_INTEREST = [
    Action.UNKNOWN,
    Action.VIEW,
    Action.PLAY,
    Action.SHARE,
    Action.WISHLIST,
    Action.CART,
    Action.CHECKOUT,
    Action.PURCHASE,
    Action.LIKE,
]


class _Keys(NamedTuple):
    """A number for each event. Only a logged and a live event with equal numbers can be paired."""

    log: Rows
    live: Rows


class _Pairs(NamedTuple):
    """The positions (pairs,) of the events that are the same."""

    log: Rows
    live: Rows


class _Sorted(NamedTuple):
    """Some events, by key and then by time. Every array has the shape (events,)."""

    positions: Rows
    keys: Rows
    times: Array


def match_events(log: Any, live: Any) -> Rows:
    """Return the position in the log of each live event (live events,), or -1.

    Both are frames with the columns of `Dataset.log`. Where both events have an event id, that and
    the item decide. Otherwise they are the same if they have the same user, item and action at
    about the same time. No event has two partners, so a real repeat still counts twice.
    """
    partners = np.full(len(live), -1, np.int64)
    # Most of a log has nothing in common with the live events, and is set aside first.
    has_item = log["item"].isin(live["item"].cat.categories)
    has_user = log["user"].isin(live["user"].cat.categories)
    has_id = log["event_id"].isin(live["event_id"].dropna())
    near = np.flatnonzero(has_item & (has_user | has_id))
    if len(near):
        matching = _Matching(log.iloc[near], live)
        matching.by_id()
        matching.by_time()
        found = matching.partners >= 0
        partners[found] = near[matching.partners[found]]
    return partners


class _Matching:
    """Pairs logged and live events in rounds, each among those that have no partner yet."""

    def __init__(self, log: Any, live: Any) -> None:
        self._log = log
        self._live = live
        self.partners = np.full(len(live), -1, np.int64)
        self._zone_offsets = {0.0}  # those that the log is known to have
        self._needed = 1.0  # events that another offset must explain
        self._taken = np.zeros(len(log), bool)
        self._log_times = log["time"].to_numpy(np.float64)
        self._live_times = live["time"].to_numpy(np.float64)

    def by_id(self) -> None:
        """Pair the events that have the same event id and item."""
        keys = self._keys(["event_id", "item"])
        logged = np.flatnonzero(self._log["event_id"].notna())
        positions = _numbered(keys.log[logged]).get_indexer(_numbered(keys.live))
        sent = np.flatnonzero(positions >= 0)
        self._pair(_Pairs(logged[positions[sent]], sent))

    def by_time(self) -> None:
        """Pair the events that have the same user, item and action at about the same time."""
        same_item = self._keys(["user", "item"])
        log_actions = _actions(self._log)
        live_actions = _actions(self._live)
        log_has_id = self._log["event_id"].notna().to_numpy()
        live_has_id = self._live["event_id"].notna().to_numpy()
        log_is_untyped = self._log["type"].isna().to_numpy()
        live_is_untyped = self._live["type"].isna().to_numpy()
        # An event with no type may be the record of any that shows interest, but not of an
        # impression or an undoing.
        log_shows_interest = np.isin(log_actions, _INTEREST)
        live_shows_interest = np.isin(live_actions, _INTEREST)
        same_action = _Keys(
            log=same_item.log * len(Action) + log_actions,
            live=same_item.live * len(Action) + live_actions,
        )
        comparisons = [
            (same_action, np.ones(len(self._log), bool), np.ones(len(self._live), bool)),
            (same_item, log_is_untyped & log_shows_interest, live_shows_interest),
            (same_item, log_shows_interest, live_is_untyped & live_shows_interest),
        ]
        for keys, logged, sent in comparisons:
            self._match_times(keys, logged & ~log_has_id, sent)
            self._match_times(keys, logged & log_has_id, sent & ~live_has_id)

    def _match_times(self, keys: _Keys, logged: Mask, sent: Mask) -> None:
        """Pair those of the logged and the sent events that have equal keys and agree in time."""
        if not logged.any() or not sent.any():
            return
        is_timeless = np.isnan(self._log_times)
        is_bare_date = self._log_times % _DAY == 0
        self._match_clocks(keys, logged & ~is_timeless & ~is_bare_date, sent, span=0.0)
        self._match_clocks(keys, logged & is_bare_date, sent, span=_DAY)
        log, live = self._unpaired(keys, logged & is_timeless, sent)
        self._pair(_pairs_within(log, live, -np.inf, np.inf))

    def _match_clocks(self, keys: _Keys, logged: Mask, sent: Mask, span: float) -> None:
        """Pair at the offset from UTC that explains the most events, then at others with many.

        A logged time stands for `span` seconds from then on.
        """
        while True:
            log, live = self._unpaired(keys, logged, sent)
            credible: dict[float, _Pairs] = {}
            for offset in _ZONE_OFFSETS:
                pairs = _pairs_within(log, live, -offset - _SKEW, -offset + span + _SKEW)
                needed = 1 if offset in self._zone_offsets else self._needed
                if len(pairs.log) >= needed:
                    credible[offset] = pairs
            if not credible:
                return
            best = max(credible, key=lambda offset: len(credible[offset].log))
            self._pair(credible[best])
            self._zone_offsets.add(best)
            share = _MIN_SHARE_AT_AN_OFFSET * len(credible[best].log)
            self._needed = max(self._needed, _MIN_EVENTS_AT_AN_OFFSET, share)

    def _unpaired(self, keys: _Keys, logged: Mask, sent: Mask) -> tuple[_Sorted, _Sorted]:
        """Return the logged and the sent events that have no partner yet, and may find one."""
        log = np.flatnonzero(logged & ~self._taken)
        live = np.flatnonzero(sent & (self.partners < 0))
        log = log[np.isin(keys.log[log], keys.live[live])]
        live = live[np.isin(keys.live[live], keys.log[log])]
        log_times = np.nan_to_num(self._log_times)
        return _in_order(log, keys.log, log_times), _in_order(live, keys.live, self._live_times)

    def _keys(self, columns: list[str]) -> _Keys:
        """Return keys that are equal where these columns are."""
        both = pd.concat([self._log[columns].astype("str"), self._live[columns].astype("str")])
        keys = both.groupby(columns, sort=False, dropna=False).ngroup().to_numpy(np.int64)
        return _Keys(keys[: len(self._log)], keys[len(self._log) :])

    def _pair(self, pairs: _Pairs) -> None:
        self.partners[pairs.live] = pairs.log
        self._taken[pairs.log] = True


def _numbered(keys: Rows) -> Any:
    """Return each key with the count of its earlier uses, as one event may name two sizes."""
    return pd.MultiIndex.from_arrays([keys, pd.Series(keys).groupby(keys).cumcount()])


def _in_order(positions: Rows, keys: Rows, times: Array) -> _Sorted:
    positions = positions[np.lexsort((times[positions], keys[positions]))]
    return _Sorted(positions, keys[positions], times[positions])


def _pairs_within(log: _Sorted, live: _Sorted, earliest: float, latest: float) -> _Pairs:
    """Pair events of equal keys, where the live one is between so many seconds after the other."""
    partners = _merge(log.keys, log.times, live.keys, live.times, float(earliest), float(latest))
    is_paired = partners >= 0
    return _Pairs(log.positions[partners[is_paired]], live.positions[is_paired])


@kernel
def _merge(
    log_keys: Rows,
    log_times: Array,
    live_keys: Rows,
    live_times: Array,
    earliest: float,
    latest: float,
) -> Rows:
    """Return each live event's partner (live events,) or -1, by a merge join of sorted lists.

    To take the first partner that fits finds the most pairs.
    """
    partners = np.full(len(live_keys), -1, np.int64)
    logged = 0
    sent = 0
    while logged < len(log_keys) and sent < len(live_keys):
        same_key = log_keys[logged] == live_keys[sent]
        gap = live_times[sent] - log_times[logged]
        if log_keys[logged] < live_keys[sent] or (same_key and gap > latest):
            logged += 1
        elif not same_key or gap < earliest:
            sent += 1
        else:
            partners[sent] = logged
            logged += 1
            sent += 1
    return partners


def _actions(events: Any) -> Rows:
    """Return each event's action, so that "Order Completed" and "purchase" meet."""
    names = [*events["type"].cat.categories, None]  # a missing type has the code -1
    by_type = np.array([event_type(name, {}).action for name in names], np.int64)
    return np.where(events["quantity"] < 0, Action.RETURN, by_type[events["type"].cat.codes])
