"""One table of events, from the log file and the live store."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from suchlike_engine.storage.store import Store, user_key
from suchlike_schemas.writes import StoredEvent

_CATEGORIES = ("user", "item", "type")


def merged_events(log: Any, store: Store, upto: int) -> Any:
    """The log without forgotten users, then the live events that the log does not already have."""
    live = _joined([_frame(chunk) for chunk in store.events(upto)] or [_frame([])])
    if log is None:
        return live
    if forgotten := store.forgotten():
        log = log[~log["user"].isin([user for user in log["user"].cat.categories if user_key(user) in forgotten])]
    if log["event_id"].notna().any():
        log = log[log["event_id"].isna() | ~log.duplicated(["event_id", "item"])]
    return _joined([log, live[~_also_in(log, live)]]) if len(live) else log


def _frame(events: list[StoredEvent]) -> Any:
    frame = pd.DataFrame(events, columns=StoredEvent._fields)
    frame = frame.astype(dict.fromkeys((*_CATEGORIES, "event_id"), "str") | {"rating": float, "time": float})
    return frame.astype(dict.fromkeys(_CATEGORIES, "category"))


def _joined(frames: list[Any]) -> Any:
    joined = pd.concat([frame[["rating", "time", "event_id"]] for frame in frames], ignore_index=True)
    for name in _CATEGORIES:
        columns = [frame[name].cat.rename_categories(frame[name].cat.categories.astype("str")) for frame in frames]
        joined[name] = union_categoricals(columns)
    return joined


def _also_in(log: Any, live: Any) -> Any:
    """By event id where both have one, and else by user, item, type and second."""
    log = log[log["user"].isin(live["user"].cat.categories)]
    typed = bool(log["type"].notna().any())
    logged, sent = _keys(log, typed), _keys(live, typed)
    alike = np.where(live["event_id"].isna(), sent.isin(logged), sent.isin(logged[log["event_id"].isna()]))
    return alike | live["event_id"].isin(log["event_id"].dropna()).to_numpy()


def _keys(events: Any, typed: bool) -> Any:
    keys = events[["user", "item"]].assign(time=np.floor(events["time"]))
    if typed:
        keys["type"] = events["type"].astype("str").fillna("view")
    return pd.util.hash_pandas_object(keys, index=False)
