"""The live store as a SQLite file."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from suchlike_engine.storage.formats import check_format
from suchlike_engine.storage.live import migrations
from suchlike_engine.storage.live.list_counter import FLUSH_SECONDS, ListCounter
from suchlike_engine.storage.live.scrubber import Scrubber
from suchlike_engine.storage.live.sqlite_file import SqliteFile
from suchlike_engine.storage.live.store import FORMAT, digest
from suchlike_engine.storage.live.streams import (
    CHANGES,
    CHUNK,
    EVENT_FIELDS,
    EVENTS,
    LISTS,
    SETTINGS,
    STREAMS,
    event_row,
    spans,
)
from suchlike_engine.storage.live.tables import SqliteTables, Tables
from suchlike_engine.storage.poller import Poller
from suchlike_schemas import limits
from suchlike_schemas.errors import StoreUnavailable
from suchlike_schemas.manifest import Offsets
from suchlike_schemas.writes import ItemChange, ListCount, Merge, StoredEvent

LAST_POSITION = 2**63 - 1  # SQLite's largest integer

_LAST_POSITIONS = [f"coalesce((SELECT max(position) FROM {stream.table}), 0)" for stream in STREAMS]
SELECT_OFFSETS = f"SELECT {', '.join(_LAST_POSITIONS)}, identity FROM store"
SELECT_MERGES = "SELECT position, source, target FROM merges"
SELECT_EVENTS = f"SELECT {', '.join(EVENT_FIELDS)} FROM events"

# The offsets are read again after this long even if no bell has rung, as after a writer's crash.
_TRUSTED_SECONDS = 0.1


class _Heard(NamedTuple):
    """The offsets as they were last read."""

    offsets: Offsets
    token: bytes | None  # the doorbell's, from before they were read
    until: float  # on the monotonic clock


class SqliteStore:
    """A `Store` in one SQLite file. That protocol says what each of its methods promises."""

    def __init__(self, path: Path, refusal: str | None = None) -> None:
        """Open, make or migrate the file. With a `refusal`, writes fail with that message."""
        self.is_local = refusal is None
        self._refusal = refusal
        self.file = SqliteFile(path)
        self._scrubber = Scrubber(self.file)
        self._forgets_seen = 0
        self._heard = _Heard(Offsets(), None, 0.0)
        self._list_counter = ListCounter(self.file)
        self._flusher = Poller(self.flush_lists, FLUSH_SECONDS, f"The live store {path}")
        if not path.exists() or self._format() < FORMAT:
            self._migrate()
        check_format(f"The live store {path}", self._format(), FORMAT)
        self._opened = self._fingerprint()
        self._scrubber.resume()

    def offsets(self) -> Offsets:
        heard = self._heard
        doorbell = self.file.doorbell
        now = time.monotonic()
        until = heard.until
        if now >= until:
            doorbell.listen()
            until = now + _TRUSTED_SECONDS
        token = doorbell.token()
        if token is not None and token == heard.token and now < heard.until:
            return heard.offsets

        offsets = Offsets(*self.file.read(SELECT_OFFSETS)[0])
        self._heard = _Heard(offsets, token, until)
        if offsets.forgotten != self._forgets_seen:
            # The process that forgot may end before the log can be emptied.
            self._forgets_seen = offsets.forgotten
            self._scrubber.resume()
        return offsets

    def catch_up(self) -> None:
        """Do nothing: the file is the store itself, so it is never behind."""

    def add_events(self, events: Sequence[StoredEvent]) -> int:
        with self._writing() as connection:
            sql = f"INSERT INTO events VALUES (NULL, {EVENTS.placeholders}) ON CONFLICT DO NOTHING"
            return connection.executemany(sql, map(event_row, events)).rowcount

    def add_changes(self, changes: Sequence[ItemChange]) -> None:
        with self._writing() as connection:
            connection.executemany(
                f"INSERT INTO changes VALUES (NULL, {CHANGES.placeholders})", changes
            )

    def add_merge(self, source: str, target: str) -> None:
        with self._tables() as tables:
            tables.add_merge(source, target)

    def add_setting(self, name: str, value: bytes | None) -> None:
        with self._tables() as tables:
            tables.append(SETTINGS, [(name, value)])

    def count_list(self, round_id: str, variant: str, user: str | None) -> None:
        self._list_counter.buffer.add(round_id, variant, user)
        self._flusher.ensure_running()

    def flush_lists(self) -> None:
        self._list_counter.flush(self._tables)

    def forget(self, *users: str) -> None:
        with self._tables() as tables:
            tables.forget([digest(user) for user in users], time.time())
            self._scrubber.require()
        self._scrubber.scrub()

    def expire(self, before: float, upto: int, carried: Sequence[ListCount] = ()) -> int:
        with self._tables() as tables:
            tables.add_list_counts(carried)
            events, counts = tables.expire(before, upto)
        # Free pages show that the last expiry was interrupted before it compacted the file.
        if events or counts or self.file.value("PRAGMA freelist_count"):
            self._scrubber.compact()
        return events

    def changes(self, after: int, upto: int) -> list[ItemChange]:
        sql = "SELECT * FROM changes WHERE position > ? AND position <= ? ORDER BY position"
        changes = []
        for span in spans(after, upto):
            changes += [ItemChange(*fields) for _, *fields in self.file.read(sql, span)]
        return changes

    def user_events(
        self, user: str, after: int, upto: int | None = None, limit: int = limits.HISTORY
    ) -> list[StoredEvent]:
        sql = f"""{SELECT_EVENTS} WHERE user_key = ? AND impression = 0 AND position > ? AND position <= ?
            ORDER BY position DESC LIMIT ?"""
        last = LAST_POSITION if upto is None else upto
        return _stored_events(self.file.read(sql, [digest(user), after, last, limit]))[::-1]

    def events(self, upto: int, after: int = 0) -> Iterator[list[StoredEvent]]:
        return self._events_where("TRUE", [], after, upto)

    def event_types(self, upto: int) -> set[str]:
        sql = "SELECT DISTINCT type FROM events WHERE position > ? AND position <= ?"
        return {name for span in spans(0, upto) for (name,) in self.file.read(sql, span) if name}

    def events_to_credit(self, upto: int, types: Collection[str]) -> Iterator[list[StoredEvent]]:
        condition = """(coalesce(list_id, order_id, quantity) IS NOT NULL
            OR type IN (SELECT value FROM json_each(?)))"""
        return self._events_where(condition, [json.dumps(list(types))], 0, upto)

    def _events_where(
        self, condition: str, values: Sequence[object], after: int, upto: int
    ) -> Iterator[list[StoredEvent]]:
        # The + keeps SQLite from using the index by user, so that it reads by position.
        sql = f"""{SELECT_EVENTS} WHERE position > ? AND position <= ? AND +user_key IS NOT NULL
            AND {condition} ORDER BY position"""
        for span in spans(after, upto):
            rows = self.file.read(sql, [*span, *values])
            if rows:
                yield _stored_events(rows)

    def forgotten(self, after: int = 0) -> dict[str, float]:
        rows = self.file.read(
            "SELECT user_key, time FROM forgotten WHERE position > ? ORDER BY position", [after]
        )
        return {key.hex(): when for key, when in rows}

    def forgotten_at(self, user: str) -> float | None:
        sql = "SELECT max(time) FROM forgotten WHERE user_key = ?"
        when: float | None = self.file.read(sql, [digest(user)])[0][0]
        return when

    def merges(self, after: int = 0) -> list[Merge]:
        rows = self._scan(f"{SELECT_MERGES} WHERE +source_key IS NOT NULL", [], after)
        return [Merge(*row) for row in rows]

    def merges_of(self, users: Collection[str]) -> list[Merge]:
        keys = [digest(user) for user in users]
        rows = self.file.read_each(SELECT_MERGES + " WHERE source_key IN ({})", keys)
        rows += self.file.read_each(SELECT_MERGES + " WHERE target_key IN ({})", keys)
        return [Merge(*row) for row in rows]

    def settings(self, after: int, upto: int) -> dict[str, bytes | None]:
        # Beside max(), SQLite takes the other columns from the row that has it.
        sql = "SELECT name, value, max(position) FROM settings WHERE position > ? AND position <= ? GROUP BY name"
        return {name: value for name, value, _ in self.file.read(sql, [after, upto])}

    def list_counts(self, round_id: str) -> list[ListCount]:
        sql = f"SELECT position, {', '.join(LISTS.columns)} FROM lists WHERE round_id = ?"
        counts = (ListCount(*row[1:]) for row in self._scan(sql, [round_id]))
        # A count that grows during the scan is met again at its new position.
        return list({(count.user_key, count.variant): count for count in counts}.values())

    def first_variant(
        self, round_id: str, variants: Collection[str], users: Collection[str]
    ) -> str | None:
        return self._list_counter.first_variant(round_id, variants, users)

    def secret(self) -> bytes:
        return bytes(self.file.value("SELECT secret FROM store"))

    def _scan(self, sql: str, values: Sequence[object], after: int = 0) -> Iterator[Any]:
        """Yield the rows of a query, which start with their positions, reading a chunk at a time."""
        sql += f" AND position > ? ORDER BY position LIMIT {CHUNK}"
        while rows := self.file.read(sql, [*values, after]):
            yield from rows
            after = rows[-1][0]

    def copy_to(self, target: Path) -> None:
        self.file.copy_to(target)

    def close(self) -> None:
        self._flusher.stop()
        self.flush_lists()
        self._scrubber.stop()
        self.file.close()

    def moved_to(self) -> str | None:
        """Return the address of the database that has taken this store over, if one has."""
        return self.file.value("SELECT moved_to FROM store") or None

    def check_not_moved(self) -> None:
        """Raise StoreUnavailable if a database has taken this store over."""
        if moved_to := self.moved_to():
            raise StoreUnavailable(
                f"The live store has moved to {moved_to}. Pass that database as --store."
            )

    @contextmanager
    def _tables(self) -> Iterator[Tables]:
        """Yield the tables that take writes, in a transaction."""
        with self._writing() as connection:
            yield SqliteTables(connection)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """Yield a transaction, unless this store must take no writes."""
        if self._refusal:
            raise StoreUnavailable(self._refusal)
        self._check_not_replaced()
        with self.file.transaction() as connection:
            self.check_not_moved()
            yield connection

    def _check_not_replaced(self) -> None:
        """Refuse a file that is no longer the one that was opened.

        SQLite goes on writing to a file that was deleted, and those writes would end with the
        process.
        """
        with suppress(FileNotFoundError):
            if self.file.path.stat().st_size and self._fingerprint() == self._opened:
                return
        raise StoreUnavailable(
            f"The live store {self.file.path} was deleted, emptied or replaced while it was open. "
            "Stop the server, restore the file from a backup, and start it again."
        )

    def _fingerprint(self) -> tuple[int, str]:
        """Return the file's inode and the store's identity."""
        return self.file.path.stat().st_ino, self.file.value("SELECT identity FROM store")

    def _format(self) -> int:
        return int(self.file.value("PRAGMA user_version"))

    def _migrate(self) -> None:
        path = self.file.path
        if not self.file.writable:
            if path.exists() and self._format() > 0:
                raise migrations.MigrationRefused(str(path), str(path.parent))
            raise StoreUnavailable(
                f"The live store {path} is missing or empty, and its folder is read-only. "
                "Restore it from a backup, or pass the --store that the build had."
            )
        with self.file.transaction(migrations.PATIENCE) as connection:
            found = migrations.migrate_sqlite(connection)
        if 0 < found < FORMAT:
            # Without room for this, later writes fill the old tables' pages.
            with suppress(StoreUnavailable):
                self._scrubber.compact()


def _stored_events(rows: list[tuple[Any, ...]]) -> list[StoredEvent]:
    """Return rows as events. SQLite gives the last field, `impression`, as a number."""
    return [StoredEvent._make((*row[:-1], bool(row[-1]))) for row in rows]
