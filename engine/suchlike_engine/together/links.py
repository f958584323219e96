"""The links between items that go together."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_FLOATS, Array, Floats, Mask, Rows


class Links(NamedTuple):
    """Each built item's links. Those of item i are from starts[i] up to starts[i + 1]."""

    starts: Rows  # (items + 1,)
    targets: Array  # (links,) int32
    strengths: Floats  # (links,), from 0 to about 1
    people: Array  # (links,) uint8, who had both in one basket, counted up to MIN_PEOPLE
    is_common: Mask  # (items,), enough people had it for a public key to use its links

    @classmethod
    def empty(cls) -> "Links":
        """Return the links of no items."""
        starts = np.zeros(1, np.int64)
        targets = np.zeros(0, np.int32)
        return cls(starts, targets, NO_FLOATS, np.zeros(0, np.uint8), np.zeros(0, bool))
