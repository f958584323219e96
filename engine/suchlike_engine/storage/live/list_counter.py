"""Write the counts of served lists to the store, in the background and within a bound."""

import logging
import os
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager

from suchlike_engine.storage.live.list_buffer import NOBODY, ListBuffer, for_nobody
from suchlike_engine.storage.live.sqlite_file import SqliteFile
from suchlike_engine.storage.live.store import digest
from suchlike_engine.storage.live.tables import Tables
from suchlike_schemas import limits
from suchlike_schemas.errors import StoreUnavailable
from suchlike_schemas.writes import ListCount

# Seconds between writes, and so about the most that a kill can lose.
FLUSH_SECONDS = 1.0

# A round is full at this share of its limit. Any nearer, and it would be counted at every write.
_FULL_SHARE = 0.99

log = logging.getLogger("suchlike")


class ListCounter:
    """Counts the lists that a store's process serves. `file` is that store, or its mirror."""

    def __init__(self, file: SqliteFile) -> None:
        self._file = file
        # By process id, as a child must not write what its parent has counted.
        self._buffers: dict[int, ListBuffer] = {}
        # By round, the position in the stream up to which it cannot pass its limit.
        self._safe_upto: dict[str, int] = {}
        self._full: set[str] = set()
        self._failure: str | None = None

    @property
    def buffer(self) -> ListBuffer:
        """This process's counts."""
        process = os.getpid()
        if process not in self._buffers:
            self._buffers.setdefault(process, ListBuffer())
        return self._buffers[process]

    def flush(self, writing: Callable[[], AbstractContextManager[Tables]]) -> None:
        """Write the buffer in one transaction. If that fails, keep it for the next time."""
        buffer = self.buffer
        with buffer.flushing:
            if not buffer:
                return
            try:
                forgotten = self._file.value("SELECT coalesce(max(position), 0) FROM forgotten")
                pending = buffer.pending()
                counts = self._within_limit(pending)
                with writing() as tables:
                    # Another process may have forgotten someone whose lists were waiting here.
                    since = tables.forgotten(buffer.forgotten)
                    tables.add_list_counts(
                        [
                            count
                            for count in counts
                            if since.get(count.user_key, 0) < count.first_time
                        ]
                    )
            except StoreUnavailable as problem:
                if str(problem) != self._failure:
                    log.warning("%s Served lists are counted in memory until then.", problem)
                self._failure = str(problem)
                return
            self._failure = None
            buffer.discard(pending)
            buffer.forgotten = forgotten

    def first_variant(
        self, round_id: str, variants: Collection[str], users: Collection[str]
    ) -> str | None:
        """Return the variant of these users' first list in a round, written or not."""
        keys = [digest(user) for user in users]
        # The buffer comes first, as a count leaves it only once the file has it.
        found = self.buffer.first_lists(round_id, variants, keys)
        sql = "SELECT first_time, variant FROM lists WHERE round_id = ? AND user_key IN ({})"
        found += self._file.read_each(sql, keys, round_id)
        return min(found)[1] if found else None

    def _within_limit(self, counts: list[ListCount]) -> list[ListCount]:
        """Return the counts, without their users in the rounds that hold all the people they may."""
        position = self._file.value("SELECT coalesce(max(position), 0) FROM lists")
        for round_id in {count.round_id for count in counts} - self._full:
            # Each new row takes a position, so the rows need counting only once in a long while.
            if position >= self._safe_upto.get(round_id, limits.ROUND_PEOPLE):
                sql = "SELECT count(*) FROM lists WHERE round_id = ?"
                [(people,)] = self._file.read(sql, [round_id])
                self._safe_upto[round_id] = position + limits.ROUND_PEOPLE - people
                if people >= _FULL_SHARE * limits.ROUND_PEOPLE:
                    self._full.add(round_id)
        return [
            for_nobody(count) if count.user_key == NOBODY or count.round_id in self._full else count
            for count in counts
        ]
