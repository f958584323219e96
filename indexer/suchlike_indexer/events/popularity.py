"""Count each item's popularity at build time."""

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.users.event_table import sortable
from suchlike_engine.users.histories import Histories
from suchlike_indexer.behaviour.sequences import liked_sequences

# In popularity, an event counts half once one in this many of the log's events have come after it.
_HALF_LIVES_IN_LOG = 10
# The half-life is at least this many events, so a small log is counted almost evenly.
_MIN_HALF_LIFE = 5_000


def popularity(histories: Histories, items: int) -> Floats:
    """Count the people who liked each item (items,), with older events counting for less."""
    liked = liked_sequences(histories, items, repeat=False)
    times = sortable(liked.times)
    later = len(times) - np.searchsorted(np.sort(times), times, "right")
    half_life = max(len(times) / _HALF_LIVES_IN_LOG, _MIN_HALF_LIFE)
    weights = np.exp2(-later / half_life)
    return np.bincount(liked.rows, weights, minlength=items).astype(np.float32)
