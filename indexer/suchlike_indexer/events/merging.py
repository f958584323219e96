"""Merge the events of the log files and of the live store into one table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.storage.live.store import Store, user_key
from suchlike_engine.users.visitors import joined_users
from suchlike_indexer.events.matching import match_events
from suchlike_indexer.reading import Dataset
from suchlike_schemas.writes import StoredEvent

# The columns of a frame of events that are categorical, and those that are floats.
_CATEGORIES = ("user", "item", "type", "session", "order", "variant")
_NUMBERS = ("rating", "time", "quantity", "value")

_DAY = 86_400
_ZONE_STEP = 900  # every time zone is a whole number of these seconds from UTC


class Merged(NamedTuple):
    """Every event that a build takes in."""

    events: Any  # with the columns of `Dataset.log`
    visitors: dict[str, str]  # `Dataset.visitors`, without forgotten people


def merge_events(dataset: Dataset, store: Store, upto: int, since: float) -> Merged:
    """Return the log without forgotten people, then the live events that the log lacks.

    Live events are those up to the position `upto`, from the time `since` on. Each event is under
    the user whom its id has been joined to.
    """
    forgotten = _forgotten_people(store, dataset.visitors)
    visitors = {
        visitor: user
        for visitor, user in dataset.visitors.items()
        if user_key(user) not in forgotten
    }
    live = _concatenated([_frame(chunk) for chunk in store.events(upto)] or [_frame([])])
    merges = store.merges()
    joined = joined_users(dataset.visitors, merges)
    live["item"] = _relabelled(live["item"], dataset.catalog.aliases)
    # A forget erased the events under the ids that were known then. Those under a visitor id joined
    # since go here.
    live = live[(live["time"] >= since) & ~_is_before_forget(live, forgotten, dataset.visitors)]
    live = live.assign(user=_relabelled(live["user"], joined))
    log = dataset.log
    if log is None:
        return Merged(live, visitors)
    if forgotten:
        users = [user for user in log["user"].cat.categories if user_key(user) in forgotten]
        log = log[~log["user"].isin(users)]
    if merges:
        log = _with_merged_users(log, joined)
    if log["event_id"].notna().any():
        log = log[log["event_id"].isna() | ~log.duplicated(["event_id", "item", "variant"])]
    if not len(live):
        return Merged(log, visitors)
    return Merged(_deduplicated(log, live), visitors)


def _forgotten_people(store: Store, visitors: Mapping[str, str]) -> dict[str, float]:
    """Return when each person was forgotten, by `user_key`.

    To forget a visitor is to forget the user whom they turn out to be.
    """
    forgotten = store.forgotten()
    if forgotten:
        for visitor, user in visitors.items():
            if when := forgotten.get(user_key(visitor)):
                forgotten[user_key(user)] = max(when, forgotten.get(user_key(user), when))
    return forgotten


def _is_before_forget(
    live: Any, forgotten: Mapping[str, float], visitors: Mapping[str, str]
) -> Any:
    """Return which live events came before a forget of a user who has visitor ids."""
    joined = set(visitors.values()) if forgotten else set()
    users = [visitors.get(named, named) for named in live["user"].cat.categories]
    times = np.array(
        [forgotten.get(user_key(user), -np.inf) if user in joined else -np.inf for user in users]
    )
    return live["time"] <= times[live["user"].cat.codes]


def _with_merged_users(log: Any, joined: Mapping[str, str]) -> Any:
    """Return the log under the users whom its ids have been merged into.

    Whoever a visitor is merged into is no longer anonymous.
    """
    is_merged = log["user"].isin(list(joined))
    return log.assign(
        user=_relabelled(log["user"], joined), anonymous=log["anonymous"] & ~is_merged
    )


def _frame(events: list[StoredEvent]) -> Any:
    """Return live events as a frame with the columns of a log."""
    frame = pd.DataFrame(events, columns=StoredEvent._fields).assign(anonymous=False)
    texts = dict.fromkeys((*_CATEGORIES, "event_id"), "str")
    numbers = dict.fromkeys(_NUMBERS, float)
    return frame.astype(texts | numbers).astype(dict.fromkeys(_CATEGORIES, "category"))


def _concatenated(frames: list[Any]) -> Any:
    """Join frames of events end to end, and keep their categorical columns categorical."""
    joined = pd.concat(
        [frame[[*_NUMBERS, "event_id", "anonymous"]] for frame in frames], ignore_index=True
    )
    for name in _CATEGORIES:
        columns = [
            frame[name].cat.rename_categories(frame[name].cat.categories.astype("str"))
            for frame in frames
        ]
        joined[name] = union_categoricals(columns)
    return joined


def _relabelled(column: Any, labels: Mapping[str, str]) -> Any:
    """Rename the values of a categorical column. Several may get the same new name."""
    if not labels:
        return column
    renamed = [labels.get(label, label) for label in column.cat.categories]
    codes, categories = pd.factorize(pd.array(renamed, "str"))
    return pd.Categorical.from_codes(codes[column.cat.codes], categories)


def _deduplicated(log: Any, live: Any) -> Any:
    """Return the log and the live events, with each event that is in both kept once.

    The logged one stands for the two, with what only the live one knew.
    """
    partners = match_events(log, live)
    events = _concatenated([log, live])
    sent = np.flatnonzero(partners >= 0)
    logged = partners[sent]
    sent += len(log)
    for name in ("type", "session", "order", "variant", "rating", "quantity", "value"):
        column = events[name].array.copy()
        lacking = pd.isna(column[logged])
        column[logged[lacking]] = column[sent[lacking]]
        events[name] = column
    events["time"] = _on_one_clock(events, len(log), logged, sent)
    return events.drop(index=sent)


def _on_one_clock(events: Any, log_size: int, logged: Rows, sent: Rows) -> Array:
    """Return times (events,) that put logged and live events in their true order.

    That matters where one undoes the other. The first `log_size` events are the log's. `logged` and
    `sent` (pairs,) are the positions of the events that are in both.
    """
    times: Array = events["time"].to_numpy(np.float64, copy=True)
    users = events["user"].cat.codes.to_numpy(np.int64)
    has_clock = times[:log_size] % _DAY > 0  # false for a bare date, and for no time

    # A log in local time moves to UTC, by the offset that each user's pairs show.
    timed = has_clock[logged]
    gaps = pd.Series(times[sent[timed]] - times[logged[timed]])
    gaps = gaps.groupby(users[logged[timed]]).median()
    gaps = gaps[gaps.abs() < _DAY]
    offsets = np.zeros(len(events["user"].cat.categories))
    offsets[gaps.index.to_numpy()] = (gaps.to_numpy() / _ZONE_STEP).round() * _ZONE_STEP
    times[:log_size] += np.where(has_clock, offsets[users[:log_size]], 0)

    # A row with no clock takes its live copy's time, unless that would move it past another row on
    # the same item.
    items = events["item"].cat.codes.to_numpy()
    user_items = users[:log_size] * len(events["item"].cat.categories) + items[:log_size]
    moves = ~timed
    if moves.any():
        moves &= ~np.isin(user_items[logged], np.delete(user_items, logged))
    times[logged[moves]] = times[sent[moves]]
    return times
