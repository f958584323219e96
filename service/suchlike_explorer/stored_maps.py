"""Bring a stored map up to date. A worker does this without importing the projections."""

from itertools import compress
from typing import Any

import msgspec
import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.snapshot import Snapshot
from suchlike_schemas.maps import Map


def still_served(snapshot: Snapshot, stored: bytes) -> Map:
    """Decode a stored map, and take out the items that have been deleted or hidden since."""
    drawn = msgspec.json.decode(stored, type=Map)
    catalog = snapshot.catalog
    served = served_rows(catalog)
    built_rows = np.array([catalog.built.ids.find(item_id) for item_id in drawn.ids], np.int64)
    is_kept = np.isin(built_rows, served)

    per_item: list[list[Any]] = [drawn.ids, drawn.estimated]
    per_item += [colouring.bits for colouring in drawn.tags]
    for space in (drawn.content, drawn.behaviour):
        if space is not None:
            per_item += [space.x, space.y]
    for values in per_item:
        values[:] = compress(values, is_kept)
    drawn.titles = [catalog.name(row) for row in catalog.current[built_rows[is_kept]].tolist()]
    drawn.items = len(served)
    return drawn


def served_rows(catalog: Catalog) -> Rows:
    """Return the built rows of the items that may be results."""
    return np.flatnonzero((catalog.current >= 0) & catalog.allowed().mask[catalog.current])
