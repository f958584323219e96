"""Rate limits in a table of fixed size, which the workers of one server share.

The algorithm is GCRA, a token bucket that needs one number: the time at which it is full again.
The libraries that have it share it only through Redis, and grow with the number of callers.
"""

import math
import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from suchlike_engine.storage import disk
from suchlike_service.problems import RateLimited

# For each limit. Callers who hash to one slot share an allowance, which errs on the safe side and
# matters only while one of them is flooding.
_SLOTS = 65_536
_LOCK_SECONDS = 5
# Allows for rounding, so that exactly `size` at once is within a limit.
_TOLERANCE_SECONDS = 1e-6


class Limit(NamedTuple):
    """An allowance of some size, which refills evenly over `seconds`."""

    size: int
    seconds: float
    description: str  # the limit in words, for the refusal


class Charge(NamedTuple):
    """An amount to take from one caller's allowance."""

    limit: Limit
    caller: str
    amount: int


class RateLimiter:
    """Keeps each caller's allowance under each of some limits."""

    def __init__(self, limits: Sequence[Limit], file: Path | None = None) -> None:
        """Share the allowances with the processes that have the same `file`, if there is one."""
        self._rows = {limit: row for row, limit in enumerate(limits)}
        self._file = file
        self._thread_lock = threading.Lock()

    @cached_property
    def _full_at(self) -> NDArray[np.float64]:
        """When each allowance is full again, by the machine's monotonic clock: (limits, slots).

        It is first used under the lock, and most servers never use it.
        """
        table = np.zeros((len(self._rows), _SLOTS))
        if self._file is None:
            return table
        if not self._file.exists():
            # It is written out whole, as a sparse file would crash a worker on a full disk.
            disk.write_whole(self._file, table.tobytes())
        return np.memmap(self._file, table.dtype, "r+", shape=table.shape)

    def spend(self, charges: Sequence[Charge]) -> None:
        """Take all of the charges, or take none and raise RateLimited.

        So a caller who is over a limit of its own uses up nothing that it shares with others.
        """
        with self._locked():
            now = time.monotonic()
            changed: dict[tuple[int, int], float] = {}
            waits: dict[Limit, float] = {}
            for limit, caller, amount in charges:
                slot = (self._rows[limit], crc32(caller.encode()) % _SLOTS)
                full_at = changed.get(slot, max(now, float(self._full_at[slot])))
                changed[slot] = full_at + amount * limit.seconds / limit.size
                wait = changed[slot] - now - limit.seconds
                if wait > _TOLERANCE_SECONDS:
                    waits[limit] = max(wait, waits.get(limit, 0))
            if waits:
                longest = max(waits, key=waits.__getitem__)
                raise RateLimited(longest.description, math.ceil(waits[longest]))
            for slot, full_at in changed.items():
                self._full_at[slot] = full_at

    def _locked(self) -> AbstractContextManager[object]:
        if self._file is None:
            return self._thread_lock
        return disk.locked(self._file.with_suffix(".lock"), _LOCK_SECONDS)
