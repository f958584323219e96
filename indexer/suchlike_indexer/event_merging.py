"""One table of events, from the log files and the live store."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from suchlike_engine.storage.store import Store, user_key
from suchlike_indexer.event_matching import match_events
from suchlike_indexer.reading import Dataset
from suchlike_schemas.writes import StoredEvent

_CATEGORIES = ("user", "item", "type", "session", "order")
_NUMBERS = ("rating", "time", "quantity", "value")
_DAY = 86_400


class Merged(NamedTuple):
    events: Any  # with the columns of `Dataset.log`
    visitors: dict[str, str]  # `Dataset.visitors`, without forgotten people


def merge_events(dataset: Dataset, store: Store, upto: int, since: float) -> Merged:
    """The log without forgotten people, then the live events from the time `since` on that the log lacks."""
    forgotten = _forgotten_people(store, dataset.visitors)
    visitors = {visitor: user for visitor, user in dataset.visitors.items() if user_key(user) not in forgotten}
    live = _concatenated([_frame(chunk) for chunk in store.events(upto)] or [_frame([])])
    live["user"] = _relabelled(live["user"], dataset.visitors)
    live["item"] = _relabelled(live["item"], dataset.catalog.aliases)
    # A forget erased the events under the ids that were known then. Those under a visitor id joined since go here.
    live = live[(live["time"] >= since) & ~_is_before_forget(live, forgotten, dataset.visitors)]
    log = dataset.log
    if log is None:
        return Merged(live, visitors)
    if forgotten:
        log = log[~log["user"].isin([user for user in log["user"].cat.categories if user_key(user) in forgotten])]
    if log["event_id"].notna().any():
        log = log[log["event_id"].isna() | ~log.duplicated(["event_id", "item"])]
    return Merged(_without_twins(log, live) if len(live) else log, visitors)


def _forgotten_people(store: Store, visitors: Mapping[str, str]) -> dict[str, float]:
    """When each was forgotten, by `user_key`. To forget a visitor is to forget the user whom they turn out to be."""
    forgotten = store.forgotten()
    if forgotten:
        for visitor, user in visitors.items():
            if when := forgotten.get(user_key(visitor)):
                forgotten[user_key(user)] = max(when, forgotten.get(user_key(user), when))
    return forgotten


def _is_before_forget(live: Any, forgotten: Mapping[str, float], visitors: Mapping[str, str]) -> Any:
    joined = set(visitors.values()) if forgotten else set()
    users = live["user"].cat.categories
    times = np.array([forgotten.get(user_key(user), -np.inf) if user in joined else -np.inf for user in users])
    return live["time"] <= times[live["user"].cat.codes]


def _frame(events: list[StoredEvent]) -> Any:
    frame = pd.DataFrame(events, columns=StoredEvent._fields).assign(anonymous=False)
    frame = frame.astype(dict.fromkeys((*_CATEGORIES, "event_id"), "str") | dict.fromkeys(_NUMBERS, float))
    return frame.astype(dict.fromkeys(_CATEGORIES, "category"))


def _concatenated(frames: list[Any]) -> Any:
    joined = pd.concat([frame[[*_NUMBERS, "event_id", "anonymous"]] for frame in frames], ignore_index=True)
    for name in _CATEGORIES:
        columns = [frame[name].cat.rename_categories(frame[name].cat.categories.astype("str")) for frame in frames]
        joined[name] = union_categoricals(columns)
    return joined


def _relabelled(column: Any, labels: Mapping[str, str]) -> Any:
    if not labels:
        return column
    codes, categories = pd.factorize(pd.array([labels.get(label, label) for label in column.cat.categories], "str"))
    return pd.Categorical.from_codes(codes[column.cat.codes], categories)


def _without_twins(log: Any, live: Any) -> Any:
    """Both, where a logged event that was also sent live stands for the two, with what only the live one knew."""
    partners = match_events(log, live)
    events = _concatenated([log, live])
    sent = np.flatnonzero(partners >= 0)
    logged = partners[sent]
    sent += len(log)
    for name in ("type", "session", "order", *_NUMBERS):
        column = events[name].array.copy()
        lacking = pd.isna(column[logged])
        if name == "time":
            lacking |= column[logged] % _DAY == 0  # only a date
        column[logged[lacking]] = column[sent[lacking]]
        events[name] = column
    return events.drop(index=sent)
