"""Random draws that go by who and what they are about, and not by a place in an array.

A generator hands out its numbers in turn, so one more event in a log would change every later
draw, and with them the model. Here a draw is a hash of ids, so nearly the same log gives nearly the
same model.
"""

from typing import Any, NamedTuple

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.strings import StringTable

# The constants of SplitMix64 (Steele, Lea and Flood 2014).
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))
_SHIFTS = (np.uint64(30), np.uint64(27), np.uint64(31))

# A float64 holds 53 bits, so the others are dropped.
_DROPPED_BITS = np.uint64(11)
_LAST_BIT = 2.0**-53


class Keys(NamedTuple):
    """The hashes of the ids, as uint64."""

    users: Array  # (users,)
    items: Array  # (built items,)


def text_keys(table: StringTable) -> Array:
    """Return the key of each string of a table, in its order: (strings,) uint64."""
    keys = np.empty(len(table), np.uint64)
    keys[table.order] = table.hashes
    return keys


@kernel
def combine(keys: Any, others: Any) -> Array:
    """Return a key for each pair of keys. Both are uint64, and either may be a single one."""
    mixed = keys + (others + _INCREMENT) * _INCREMENT
    mixed = (mixed ^ (mixed >> _SHIFTS[0])) * _MULTIPLIERS[0]
    mixed = (mixed ^ (mixed >> _SHIFTS[1])) * _MULTIPLIERS[1]
    combined: Array = mixed ^ (mixed >> _SHIFTS[2])
    return combined


@kernel
def uniform(keys: Array | np.uint64, salt: int | np.uint64) -> Array:
    """Return a draw from 0 to 1 for each key. Each salt gives other draws."""
    draws: Array = (combine(keys, np.uint64(salt)) >> _DROPPED_BITS) * _LAST_BIT
    return draws
