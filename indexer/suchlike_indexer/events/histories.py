"""Weigh and settle the events of a build, and group them into histories."""

import time
from typing import Any

import numpy as np
import pandas as pd

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.compute.strings import pack_strings
from suchlike_engine.users.event_table import NO_ID, EventTable, sortable
from suchlike_engine.users.histories import Histories
from suchlike_engine.users.stored import Strays, UserArrays
from suchlike_engine.users.undoing import settle
from suchlike_engine.users.visitors import VisitorArrays
from suchlike_engine.users.weighing import RawEvents, hash_ids, weigh
from suchlike_indexer.events.merging import Merged
from suchlike_schemas.manifest import Manifest


def user_arrays(merged: Merged, ids: list[str], manifest: Manifest) -> UserArrays:
    """Weigh and settle the events, and group them by user. `ids` are the catalog's, by row."""
    frame = merged.events
    item_ids = frame["item"].cat.categories
    user_ids = frame["user"].cat.categories
    users = frame["user"].cat.codes.to_numpy()
    anonymous = np.zeros(len(user_ids), bool)
    anonymous[users[frame["anonymous"].to_numpy()]] = True

    order = np.lexsort((sortable(frame["time"].to_numpy(np.float64)), users))
    users = users[order]
    events = weigh(_raw_events(frame, order), manifest)  # its rows are positions in `item_ids`
    events = settle(events, users.astype(np.int64) * len(item_ids) + events.rows)
    np.minimum(events.times, time.time(), out=events.times)

    rows = pd.Index(ids).get_indexer(item_ids).astype(np.int32)
    stray_rows = np.where(rows < 0, np.cumsum(rows < 0) - 1, -1).astype(np.int32)
    histories = _by_user(user_ids, anonymous, users, events._replace(rows=rows[events.rows]))
    strays = _by_user(user_ids, anonymous, users, events._replace(rows=stray_rows[events.rows]))
    return UserArrays(
        histories=histories,
        strays=Strays.on_items(strays, pack_strings(item_ids[rows < 0])),
        visitors=VisitorArrays.of(merged.visitors),
    )


def _raw_events(frame: Any, order: Rows) -> RawEvents:
    """Return the frame's columns as arrays, in that order of events."""

    def numbers(name: str, kind: type[np.floating[Any]]) -> Array:
        return np.asarray(frame[name].to_numpy(kind)[order])

    def codes(name: str) -> Array:
        """Return positions in a list of the column's categories, followed by None."""
        found = frame[name].cat.codes.to_numpy()[order]
        return np.where(found < 0, np.int32(len(frame[name].cat.categories)), found)

    def hashes(name: str) -> Rows:
        if frame[name].cat.categories.empty:
            return np.broadcast_to(np.int64(NO_ID), len(order))  # it takes no memory
        return hash_ids([*frame[name].cat.categories.tolist(), None])[codes(name)]

    return RawEvents(
        rows=codes("item"),
        type_names=[*frame["type"].cat.categories, None],
        types=codes("type"),
        ratings=numbers("rating", np.float64),
        times=numbers("time", np.float64),
        quantities=numbers("quantity", np.float32),
        values=numbers("value", np.float32),
        sessions=hashes("session"),
        orders=hashes("order"),
        variants=hashes("variant"),
    )


def _by_user(user_ids: Any, anonymous: Mask, users: Array, events: EventTable) -> Histories:
    """Return the histories of the events that weigh something, and whose row is not -1.

    The events are sorted by `users` (events,), which are positions in `user_ids` and `anonymous`.
    """
    kept = (events.rows >= 0) & (events.weights != 0)
    present, starts = np.unique(users[kept], return_index=True)
    starts = np.append(starts, np.count_nonzero(kept))
    if not kept.all():
        events = events.take(kept)
    return Histories.of(user_ids[present].tolist(), anonymous[present], starts, events)
