"""A small hash table for kernels, so that a request's work does not grow with the catalog.

`slots` holds places in an array of keys, which the caller fills. Collisions go to the next slot.
"""

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.compute.jit import kernel

# The content of a free slot, and so the place of a key that is not there.
ABSENT = -1
# Knuth's multiplier, which spreads neighbouring keys over the table.
_SPREAD = 2_654_435_761


@kernel
def new_slots(most_keys: int) -> Array:
    """Return free slots for so many keys. Their number is a power of two, and at least double."""
    size = 2
    while size < 2 * most_keys:
        size *= 2
    return np.full(size, ABSENT, np.int32)


@kernel
def slot_of(slots: Array, keys: Rows, key: int) -> int:
    """Return the slot that holds this key's place, or else the free one where it belongs."""
    last = len(slots) - 1
    slot = (key * _SPREAD >> 12) & last
    while slots[slot] != ABSENT and keys[slots[slot]] != key:
        slot = (slot + 1) & last
    return slot
