"""Find the live events that a log also has, so that each counts once."""

from typing import Any

import numpy as np
import pandas as pd

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.users.event_types import Action, event_type

_HOUR = 3_600.0
_DAY = 24 * _HOUR

# How far two clocks may differ. It also covers a log that leaves out the seconds.
_SKEW = 90.0

# What local time may add to UTC, the nearest first: every half hour, and the three zones at a quarter to.
_ZONE_OFFSETS = [
    hours * _HOUR for hours in sorted([*np.arange(-12, 14.5, 0.5), 5.75, 12.75, 13.75], key=abs)
]

# A log may have a second offset, from summer time or a second file. It must explain this many events, and this
# share of what the first explains, or it is chance.
_FEWEST_AT_AN_OFFSET = 3
_LEAST_SHARE_AT_AN_OFFSET = 0.05


def match_events(log: Any, live: Any) -> Rows:
    """For each live event (live events,), the position of the same event in the log, or -1.

    Where both have an event id, that and the item decide. Otherwise they are the same if they have the same user,
    item and action at about the same time. No event has two partners, so a real repeat still counts twice.
    """
    partners = np.full(len(live), -1, np.int64)
    is_near = log["item"].isin(live["item"].cat.categories)
    is_near &= log["user"].isin(live["user"].cat.categories) | log["event_id"].isin(
        live["event_id"].dropna()
    )
    near = np.flatnonzero(is_near)
    if len(near):
        matching = _Matching(log.iloc[near], live)
        matching.by_id()
        matching.by_time()
        found = matching.partners >= 0
        partners[found] = near[matching.partners[found]]
    return partners


class _Matching:
    def __init__(self, log: Any, live: Any) -> None:
        self._log = log
        self._live = live
        self.partners = np.full(len(live), -1, np.int64)
        self._offsets = {0.0}  # those that the log is known to have
        self._needed = 1.0  # events that another must explain
        self._taken = np.zeros(len(log), bool)
        self._log_times = log["time"].to_numpy(np.float64)
        self._live_times = live["time"].to_numpy(np.float64)

    def by_id(self) -> None:
        log_keys, live_keys = self._keys(["event_id", "item"])
        logged = np.flatnonzero(self._log["event_id"].notna())
        places = _numbered(log_keys[logged]).get_indexer(_numbered(live_keys))
        sent = np.flatnonzero(places >= 0)
        self._pair(logged[places[sent]], sent)

    def by_time(self) -> None:
        log_pairs, live_pairs = self._keys(["user", "item"])
        log_actions = _actions(self._log)
        live_actions = _actions(self._live)
        log_has_id = self._log["event_id"].notna().to_numpy()
        live_has_id = self._live["event_id"].notna().to_numpy()
        log_is_untyped = self._log["type"].isna().to_numpy()
        live_is_untyped = self._live["type"].isna().to_numpy()
        # An event with no type may be the record of any that shows interest, but not of an impression or an undoing.
        log_shows_interest = np.isin(log_actions, _INTEREST)
        live_shows_interest = np.isin(live_actions, _INTEREST)
        same_action = log_pairs * len(Action) + log_actions, live_pairs * len(Action) + live_actions
        comparisons = [
            (same_action, np.ones(len(self._log), bool), np.ones(len(self._live), bool)),
            ((log_pairs, live_pairs), log_is_untyped & log_shows_interest, live_shows_interest),
            ((log_pairs, live_pairs), log_shows_interest, live_is_untyped & live_shows_interest),
        ]
        for keys, logged, sent in comparisons:
            self._match_times(keys, logged & ~log_has_id, sent)
            self._match_times(keys, logged & log_has_id, sent & ~live_has_id)

    def _match_times(self, keys: tuple[Rows, Rows], logged: Mask, sent: Mask) -> None:
        """Pair those of the logged and the sent events that have equal keys and agree in time."""
        if not logged.any() or not sent.any():
            return
        timeless = np.isnan(self._log_times)
        dated = self._log_times % _DAY == 0
        self._match_clocks(keys, logged & ~timeless & ~dated, sent, 0.0)
        self._match_clocks(keys, logged & dated, sent, _DAY)
        self._pair(*self._window(keys, logged & timeless, sent)(-np.inf, np.inf))

    def _match_clocks(self, keys: tuple[Rows, Rows], logged: Mask, sent: Mask, span: float) -> None:
        """Pair at the offset from UTC that explains the most events, then at any other that explains many.

        A logged time stands for `span` seconds from then on.
        """
        while True:
            within = self._window(keys, logged, sent)
            found = {
                offset: within(-offset - _SKEW, -offset + span + _SKEW) for offset in _ZONE_OFFSETS
            }
            credible = [
                offset
                for offset, (places, _) in found.items()
                if len(places) >= (1 if offset in self._offsets else self._needed)
            ]
            if not credible:
                return
            offset = max(credible, key=lambda offset: len(found[offset][0]))
            log_places, live_places = found[offset]
            self._pair(log_places, live_places)
            self._offsets.add(offset)
            self._needed = max(
                self._needed, _FEWEST_AT_AN_OFFSET, _LEAST_SHARE_AT_AN_OFFSET * len(log_places)
            )

    def _window(self, keys: tuple[Rows, Rows], logged: Mask, sent: Mask) -> "_Window":
        """Over those that have no partner yet."""
        log_places = np.flatnonzero(logged & ~self._taken)
        live_places = np.flatnonzero(sent & (self.partners < 0))
        log_places = log_places[np.isin(keys[0][log_places], keys[1][live_places])]
        live_places = live_places[np.isin(keys[1][live_places], keys[0][log_places])]
        log_times = np.nan_to_num(self._log_times)
        return _Window(
            _in_order(log_places, keys[0], log_times),
            _in_order(live_places, keys[1], self._live_times),
        )

    def _keys(self, columns: list[str]) -> tuple[Rows, Rows]:
        """A number for each event of the log, and of the live ones, that is equal where these columns are."""
        both = pd.concat([self._log[columns].astype("str"), self._live[columns].astype("str")])
        keys = both.groupby(columns, sort=False, dropna=False).ngroup().to_numpy(np.int64)
        return keys[: len(self._log)], keys[len(self._log) :]

    def _pair(self, log_places: Rows, live_places: Rows) -> None:
        self.partners[live_places] = log_places
        self._taken[log_places] = True


def _numbered(keys: Rows) -> Any:
    """Each key with the count of its earlier uses. One event may name two sizes of one product."""
    return pd.MultiIndex.from_arrays([keys, pd.Series(keys).groupby(keys).cumcount()])


_Sorted = tuple[Rows, Rows, Array]  # positions, with their keys and times, by key and then time


def _in_order(places: Rows, keys: Rows, times: Array) -> _Sorted:
    places = places[np.lexsort((times[places], keys[places]))]
    return places, keys[places], times[places]


class _Window:
    def __init__(self, logged: _Sorted, sent: _Sorted) -> None:
        self._logged = logged
        self._sent = sent

    def __call__(self, earliest: float, latest: float) -> tuple[Rows, Rows]:
        """Pairs of a logged and a sent event in which the second is between these many seconds after the first."""
        log_places, log_keys, log_times = self._logged
        live_places, live_keys, live_times = self._sent
        partners = _merge(
            log_keys, log_times, live_keys, live_times, float(earliest), float(latest)
        )
        return log_places[partners[partners >= 0]], live_places[partners >= 0]


@kernel
def _merge(
    log_keys: Rows,
    log_times: Array,
    live_keys: Rows,
    live_times: Array,
    earliest: float,
    latest: float,
) -> Rows:
    """Walk both sorted lists at once. Taking the first partner that fits finds the most pairs."""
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


def _actions(events: Any) -> Rows:
    """By the type's name, so that "Order Completed" and "purchase" meet. A negative quantity is a return."""
    names = [*events["type"].cat.categories, None]
    actions = np.array([event_type(name, {}).action for name in names], np.int64)[
        events["type"].cat.codes
    ]
    return np.where(events["quantity"] < 0, Action.RETURN, actions)
