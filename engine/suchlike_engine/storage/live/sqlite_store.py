"""The live store as a SQLite file."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from suchlike_engine.storage.formats import check_format
from suchlike_engine.storage.live import migrations
from suchlike_engine.storage.live.scrubber import Scrubber
from suchlike_engine.storage.live.sqlite_file import SqliteFile
from suchlike_engine.storage.live.store import FORMAT, digest
from suchlike_engine.storage.live.streams import (
    CHANGES,
    EVENT_FIELDS,
    EVENTS,
    erase_sql,
    event_row,
    expire_events,
    spans,
)
from suchlike_schemas import limits
from suchlike_schemas.errors import StoreUnavailable
from suchlike_schemas.manifest import Offsets
from suchlike_schemas.writes import ItemChange, StoredEvent

LAST_POSITION = 2**63 - 1  # SQLite's largest integer

SELECT_OFFSETS = """SELECT
    coalesce((SELECT max(position) FROM events), 0),
    coalesce((SELECT max(position) FROM changes), 0),
    coalesce((SELECT max(position) FROM forgotten), 0),
    identity FROM store"""
SELECT_EVENTS = f"SELECT {', '.join(EVENT_FIELDS)} FROM events"


class SqliteStore:
    """A `Store` in one SQLite file. That protocol says what each of its methods promises."""

    def __init__(self, path: Path, refusal: str | None = None) -> None:
        """Open, make or migrate the file. With a `refusal`, writes fail with that message."""
        self.is_local = refusal is None
        self._refusal = refusal
        self.file = SqliteFile(path)
        self._scrubber = Scrubber(self.file)
        self._forgets_seen = 0
        if not path.exists() or self._format() < FORMAT:
            self._migrate()
        check_format(f"The live store {path}", self._format(), FORMAT)
        self._opened = self._fingerprint()
        self._scrubber.resume()

    def offsets(self) -> Offsets:
        offsets = Offsets(*self.file.read(SELECT_OFFSETS)[0])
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

    def forget(self, user: str) -> None:
        with self._writing() as connection:
            connection.execute(erase_sql("events", "user_key = ?"), [digest(user)])
            connection.execute(
                "INSERT INTO forgotten VALUES (NULL, ?, ?)", [digest(user), time.time()]
            )
            self._scrubber.require()
        self._scrubber.scrub()

    def expire(self, before: float, upto: int) -> int:
        with self._writing() as connection:
            removed = expire_events(connection, "events", "?", before, upto)
        # Free pages show that the last expiry was interrupted before it compacted the file.
        if removed or self.file.value("PRAGMA freelist_count"):
            self._scrubber.compact()
        return removed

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
        # The + keeps SQLite from using the index by user, so that it reads by position.
        sql = f"{SELECT_EVENTS} WHERE position > ? AND position <= ? AND +user_key IS NOT NULL ORDER BY position"
        for span in spans(after, upto):
            rows = self.file.read(sql, span)
            if rows:
                yield _stored_events(rows)

    def forgotten(self, after: int = 0) -> dict[str, float]:
        rows = self.file.read(
            "SELECT user_key, time FROM forgotten WHERE position > ? ORDER BY position", [after]
        )
        return {key.hex(): when for key, when in rows}

    def copy_to(self, target: Path) -> None:
        self.file.copy_to(target)

    def close(self) -> None:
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
