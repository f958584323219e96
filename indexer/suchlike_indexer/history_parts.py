"""Events into each user's history and each item's popularity."""

from typing import Any

import numpy as np
import pandas as pd

from suchlike_engine.history import Histories, Taste, weigh_events, weigh_type
from suchlike_engine.parts import Array, Floats, Rows, prefixed
from suchlike_engine.strings import pack_strings
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.settings import Settings

_SHORTEST_HALF_LIFE = 5_000  # events; a small log is counted almost evenly


def history_parts(events: Any, ids: list[str], settings: Settings, scale: RatingScale) -> dict[str, Array]:
    """Events on items that the catalog lacks are kept apart, as "strays", in case an upsert brings the item."""
    named = events["item"].cat.categories
    rows = pd.Index(ids).get_indexer(named).astype(np.int32)
    stray_rows = np.where(rows < 0, np.cumsum(rows < 0) - 1, -1).astype(np.int32)
    taste = _weighed(events, settings, scale)
    order = np.lexsort((np.nan_to_num(taste.times, nan=-np.inf), events["user"].cat.codes.to_numpy()))
    return {
        **prefixed("histories", _packed(events["user"], taste, order, rows)),
        **prefixed("strays", _packed(events["user"], taste, order, stray_rows)),
        **prefixed("strays.ids", pack_strings(named[rows < 0])),
    }


def _weighed(events: Any, settings: Settings, scale: RatingScale) -> Taste:
    """Its rows are the codes of the log's own item ids."""
    by_type = np.array([weigh_type(name, settings.event_weights) for name in (*events["type"].cat.categories, None)])
    types, ratings = events["type"].cat.codes.to_numpy(), events["rating"].to_numpy(np.float64)
    weights, stated = weigh_events(by_type.astype(np.float32)[types], ratings, scale)
    return Taste(events["item"].cat.codes.to_numpy(), weights, events["time"].to_numpy(np.float64), stated)


def _packed(user_column: Any, taste: Taste, order: Rows, rows: Array) -> dict[str, Array]:
    """Only the events that weigh something, and whose item has a place in `rows`."""
    placed: Array = np.append(rows, np.int32(-1))[taste.rows]
    taste, users = taste._replace(rows=placed), user_column.cat.codes.to_numpy()
    order = order[((taste.rows >= 0) & (taste.weights != 0) & (users >= 0))[order]]
    present, starts = np.unique(users[order], return_index=True)
    names = user_column.cat.categories[present].tolist()
    return Histories.pack(names, np.append(starts, len(order)), taste.take(order))


def popularity(histories: Histories, items: int) -> Floats:
    """People who took to each item. An event counts half once a tenth of the log has come after it."""
    events = histories.events
    users = histories.owners()
    liked = np.flatnonzero(events.weights > 0)[::-1]
    latest = liked[np.unique(users[liked] * items + events.rows[liked], return_index=True)[1]]
    times = np.nan_to_num(events.times[latest], nan=-np.inf)
    later = len(times) - np.searchsorted(np.sort(times), times, "right")
    weights = np.exp2(-later / max(len(times) / 10, _SHORTEST_HALF_LIFE))
    return np.bincount(events.rows[latest], weights, minlength=items).astype(np.float32)
