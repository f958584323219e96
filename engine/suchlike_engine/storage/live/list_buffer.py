"""Count served lists in memory, so that serving one waits for no disk."""

import math
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass

from suchlike_engine.storage.live.store import digest
from suchlike_schemas.writes import ListCount

# The key of the lists that are counted for nobody in particular.
NOBODY = b""

# The buffer tells apart this many users, in about 30 MB. It fills only while the store is down.
_MAX_USERS = 100_000

_Key = tuple[str, str, bytes]  # the round, the variant and the user's key


@dataclass(slots=True)
class _Tally:
    first_time: float
    last_time: float
    lists: int


class ListBuffer:
    """The counts that one process has not written yet."""

    def __init__(self) -> None:
        self.flushing = threading.Lock()  # held from `pending` until `discard`
        self.forgotten = 0  # no forget up to this position came after a list that is in here
        self._lock = threading.Lock()
        self._tallies: dict[_Key, _Tally] = {}

    def __bool__(self) -> bool:
        return bool(self._tallies)

    def add(self, round_id: str, variant: str, user: str | None) -> None:
        """Count one list."""
        now = time.time()
        key = (round_id, variant, NOBODY if user is None else digest(user))
        with self._lock:
            if len(self._tallies) >= _MAX_USERS and key not in self._tallies:
                key = (round_id, variant, NOBODY)
            tally = self._tallies.setdefault(key, _Tally(now, now, 0))
            tally.last_time = now
            tally.lists += 1

    def pending(self) -> list[ListCount]:
        """Return the counts. They stay until they are discarded, so a failed write loses none."""
        with self._lock:
            return [
                ListCount(
                    user_key, round_id, variant, tally.first_time, tally.last_time, tally.lists
                )
                for (round_id, variant, user_key), tally in self._tallies.items()
            ]

    def discard(self, written: Iterable[ListCount]) -> None:
        """Take off the counts that have been written, and keep what has been added since."""
        with self._lock:
            for count in written:
                key = (count.round_id, count.variant, count.user_key)
                tally = self._tallies[key]
                tally.lists -= count.lists
                if tally.lists:
                    tally.first_time = tally.last_time
                else:
                    del self._tallies[key]

    def first_lists(
        self, round_id: str, variants: Iterable[str], keys: list[bytes]
    ) -> list[tuple[float, str]]:
        """Return the time and the variant of each count that these users have in a round."""
        found = []
        for variant in variants:
            for key in keys:
                if tally := self._tallies.get((round_id, variant, key)):
                    found.append((tally.first_time, variant))
        return found


def for_nobody(count: ListCount) -> ListCount:
    """Return the same count with no user. It holds nothing personal, so it never expires."""
    return count._replace(user_key=NOBODY, last_time=math.inf)
