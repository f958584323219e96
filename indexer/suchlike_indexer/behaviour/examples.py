"""Training examples. Each is a choice among some items, of which one or more were chosen."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows


class Examples(NamedTuple):
    """Example i has the items from starts[i] up to starts[i + 1]."""

    keys: Array  # (examples,) uint64, which decide the batches
    starts: Rows  # (examples + 1,)
    features: Floats  # (items, features)
    offsets: Floats  # (items,), -log Q: the log of how many items a sampled one stands for
    labels: Floats  # (items,), each one's share of what was chosen


class ExampleWriter:
    """Gathers examples into arrays that are made once, since a copy would double their memory."""

    def __init__(self, max_items: int, features: int) -> None:
        """Reserve room for `max_items`. Memory that is never written to costs nothing."""
        self._keys: list[np.uint64] = []
        self._starts = [0]
        self._features = np.empty((max_items, features), np.float32)
        self._offsets = np.empty(max_items, np.float32)
        self._labels = np.empty(max_items, np.float32)

    def has_room(self, items: int) -> bool:
        """Return whether an example with so many items can be added."""
        return self._starts[-1] + items <= len(self._offsets)

    def add(self, key: np.uint64, features: Floats, offsets: Array, labels: Array) -> None:
        """Add one example. `features` is (items, features), and the others are (items,)."""
        span = slice(self._starts[-1], self._starts[-1] + len(offsets))
        self._features[span] = features
        self._offsets[span] = offsets
        self._labels[span] = labels
        self._keys.append(key)
        self._starts.append(span.stop)

    def finish(self) -> Examples:
        """Return all that was added."""
        used = slice(self._starts[-1])
        return Examples(
            keys=np.array(self._keys, np.uint64),
            starts=np.array(self._starts),
            features=self._features[used],
            offsets=self._offsets[used],
            labels=self._labels[used],
        )
