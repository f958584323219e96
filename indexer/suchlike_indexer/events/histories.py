"""Events into each user's history and each item's popularity."""

import time
from typing import Any

import numpy as np
import pandas as pd

from suchlike_engine.arrays import Array, Floats, Mask, Rows, prefixed, save
from suchlike_engine.compute.strings import pack_strings
from suchlike_engine.users.event_table import NO_ID, EventTable, sortable
from suchlike_engine.users.histories import Histories
from suchlike_engine.users.undoing import settle
from suchlike_engine.users.visitors import pack_visitors
from suchlike_engine.users.weighing import RawEvents, hash_ids, weigh
from suchlike_indexer.behaviour.sequences import liked_sequences
from suchlike_indexer.events.merging import Merged
from suchlike_schemas.manifest import Manifest

_SHORTEST_HALF_LIFE = 5_000  # events; a small log is counted almost evenly


def history_arrays(merged: Merged, ids: list[str], manifest: Manifest) -> dict[str, Array]:
    """Events on items that the catalog lacks are kept apart, as "strays", in case an upsert brings the item."""
    frame = merged.events
    named = frame["item"].cat.categories
    names = frame["user"].cat.categories
    users = frame["user"].cat.codes.to_numpy()
    anonymous = np.zeros(len(names), bool)
    anonymous[users[frame["anonymous"].to_numpy()]] = True

    order = np.lexsort((sortable(frame["time"].to_numpy(np.float64)), users))
    users = users[order]
    events = weigh(_raw_events(frame, order), manifest)  # its rows are positions in `named`
    events = settle(events, users.astype(np.int64) * len(named) + events.rows)
    np.minimum(events.times, time.time(), out=events.times)

    rows = pd.Index(ids).get_indexer(named).astype(np.int32)
    stray_rows = np.where(rows < 0, np.cumsum(rows < 0) - 1, -1).astype(np.int32)
    return {
        **prefixed(
            "histories", _packed(names, anonymous, users, events._replace(rows=rows[events.rows]))
        ),
        **prefixed(
            "strays",
            _packed(names, anonymous, users, events._replace(rows=stray_rows[events.rows])),
        ),
        **prefixed("strays.ids", save(pack_strings(named[rows < 0]))),
        **prefixed("visitors", pack_visitors(merged.visitors)),
    }


def _raw_events(frame: Any, order: Rows) -> RawEvents:
    def numbers(name: str, kind: type[np.floating[Any]]) -> Array:
        return np.asarray(frame[name].to_numpy(kind)[order])

    def codes(name: str) -> Array:
        """Positions in a list of the categories, followed by None."""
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


def _packed(names: Any, anonymous: Mask, users: Array, events: EventTable) -> dict[str, Array]:
    """Only the events that weigh something, and whose row is not -1. They are sorted by `users` (events,)."""
    kept = (events.rows >= 0) & (events.weights != 0)
    present, starts = np.unique(users[kept], return_index=True)
    starts = np.append(starts, np.count_nonzero(kept))
    return Histories.pack(
        names[present].tolist(),
        anonymous[present],
        starts,
        events if kept.all() else events.take(kept),
    )


def popularity(histories: Histories, items: int) -> Floats:
    """People who took to each item (items,). An event counts half once a tenth of the log has come after it."""
    liked = liked_sequences(histories, items, repeat=False)
    times = sortable(liked.times)
    later = len(times) - np.searchsorted(np.sort(times), times, "right")
    weights = np.exp2(-later / max(len(times) / 10, _SHORTEST_HALF_LIFE))
    return np.bincount(liked.rows, weights, minlength=items).astype(np.float32)
