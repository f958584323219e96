"""The item features, and a batch of items with all that the signals need to know of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.item_graph import ItemGraph
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.prefetch import prefetch

# The item features that the blend network sees. A count is stored as log(1 + count).
INPUT_ITEM_FEATURES = (
    "count",  # of its events
    "recent",  # the same, with older events fading slowly
    "trending",  # fading faster
    "hot",  # fading fastest
    "unseen",  # 1 if it has no events
    "arrival",  # the share of the log that had passed at its first event
    "position",  # the mean of log(1 + the events that came before it in a history)
    "relative position",  # the mean share of a history that came before it
    "history length",  # the mean log of the length of the histories that have it
    "neighbour count",  # the mean count of its nearest items by content
)
ITEM_FEATURES = (
    *INPUT_ITEM_FEATURES,
    "lift",  # what is added to the network's logit
    "live",  # 1 if it was folded in from live events
)

# Columns of the item features.
COUNT = ITEM_FEATURES.index("count")
RECENT = ITEM_FEATURES.index("recent")
TRENDING = ITEM_FEATURES.index("trending")
HOT = ITEM_FEATURES.index("hot")
UNSEEN = ITEM_FEATURES.index("unseen")
ARRIVAL = ITEM_FEATURES.index("arrival")
NEIGHBOUR_COUNT = ITEM_FEATURES.index("neighbour count")
LIFT = ITEM_FEATURES.index("lift")
LIVE = ITEM_FEATURES.index("live")
POPULARITY_COLUMNS = np.array([COUNT, RECENT, TRENDING, HOT])


class ItemBatch(NamedTuple):
    """The items of a history, or some candidates."""

    rows: Rows  # (items,), in the catalog as it is now
    origins: Array  # (items,), the built rows; -1 for an item that is new since the build
    vectors: Floats  # (items, rank), the behaviour vectors
    features: Floats  # (items, ITEM_FEATURES)
    # For each item that was folded in, its place in `rows` and a graph of its own links.
    live_links: Sequence[tuple[int, ItemGraph]] = ()


@kernel
def gather_items(
    rows: Rows, origin: Array, vectors: Floats, features: Floats
) -> tuple[Array, Floats, Floats]:
    """Return the origins, vectors and features of an `ItemBatch`, from those of all rows."""
    origins = origin[rows]
    for built_row in origins:
        prefetch(vectors, built_row, built_row + 1)
        prefetch(features, built_row, built_row + 1)
    return origins, _take(vectors, origins), _take(features, origins)


@kernel
def _take(matrix: Floats, rows: Array) -> Floats:
    """Return matrix[rows], several times as quickly as Numba's own indexing does."""
    taken = np.empty((len(rows), matrix.shape[1]), np.float32)
    for at, row in enumerate(rows):
        for column in range(matrix.shape[1]):
            taken[at, column] = matrix[row, column]
    return taken
