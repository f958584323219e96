"""Events into each user's history and each item's popularity."""

from typing import Any

import numpy as np
import pandas as pd

from suchlike_engine.history import Histories, Taste, weigh_ratings, weigh_type
from suchlike_engine.parts import Array, Floats
from suchlike_schemas.errors import InvalidInput
from suchlike_schemas.settings import Settings

_SHORTEST_HALF_LIFE = 5_000  # events; a small log is counted almost evenly


def rating_scale(log: Any, settings: Settings) -> tuple[float, float]:
    """1 to 5, unless the settings or the log show otherwise."""
    if settings.rating_scale:
        if settings.rating_scale[0] >= settings.rating_scale[1]:
            raise InvalidInput(f"The rating scale is {settings.rating_scale}. Give the lowest first, as in 1,10.")
        return settings.rating_scale
    ratings = np.zeros(0) if log is None else log["rating"].dropna().to_numpy()
    low, high = float(ratings.min(initial=1)), float(ratings.max(initial=-np.inf))
    if low < 0:
        return -max(-low, high), max(-low, high)
    if high <= 1 and (low < 1 or len(ratings) >= 20):  # thumbs, or a column of ones that only marks an event
        return 0.0, 1.0
    return low, next((top for top in (5.0, 10.0, 20.0, 100.0) if high <= top), high)


def history_parts(events: Any, ids: list[str], settings: Settings, scale: tuple[float, float]) -> dict[str, Array]:
    """Events on unknown items, and those that weigh nothing, are left out."""
    rows = np.append(pd.Index(ids).get_indexer(events["item"].cat.categories), -1).astype(np.int32)
    by_type = np.array([weigh_type(name, settings.event_weights) for name in (*events["type"].cat.categories, None)])
    types, ratings = events["type"].cat.codes.to_numpy(), events["rating"].to_numpy(np.float64)
    rated = ~np.isnan(ratings)
    weights = np.where(rated, weigh_ratings(ratings, scale), by_type[types, 0]).astype(np.float32)
    stated = rated | (by_type[types, 1] > 0)
    taste = Taste(rows[events["item"].cat.codes.to_numpy()], weights, events["time"].to_numpy(np.float64), stated)
    users = events["user"].cat.codes.to_numpy()
    order = np.lexsort((np.nan_to_num(taste.times, nan=-np.inf), users))
    order = order[(taste.rows[order] >= 0) & (weights[order] != 0) & (users[order] >= 0)]
    present, starts = np.unique(users[order], return_index=True)
    names = events["user"].cat.categories[present].tolist()
    return Histories.pack(names, np.append(starts, len(order)), taste.take(order))


def popularity(histories: Histories, items: int) -> Floats:
    """People who took to each item. An event counts half once a tenth of the log has come after it."""
    events = histories.events
    users = np.repeat(np.arange(len(histories.users)), np.diff(histories.starts))
    liked = np.flatnonzero(events.weights > 0)[::-1]
    latest = liked[np.unique(users[liked] * items + events.rows[liked], return_index=True)[1]]
    times = np.nan_to_num(events.times[latest], nan=-np.inf)
    later = len(times) - np.searchsorted(np.sort(times), times, "right")
    weights = np.exp2(-later / max(len(times) / 10, _SHORTEST_HALF_LIFE))
    return np.bincount(events.rows[latest], weights, minlength=items).astype(np.float32)
