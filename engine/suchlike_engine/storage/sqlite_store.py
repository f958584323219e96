"""The live store as a SQLite file."""

import secrets
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from suchlike_engine.storage.generation import check_format
from suchlike_engine.storage.sqlite_file import SqliteFile
from suchlike_engine.storage.store import FORMAT, Weigh, digest
from suchlike_schemas import limits
from suchlike_schemas.errors import StoreUnavailable
from suchlike_schemas.manifest import Marks
from suchlike_schemas.writes import ItemChange, StoredEvent

CHUNK = 20_000  # positions per statement, so that a long scan holds up no other read

# No row is ever deleted, so positions never repeat. SQLite leaves stale copies behind when it moves index entries
# or deletes rows, so indexes hold hashes of what is personal, and an event is erased by blanking it where it lies.
TABLES = (
    "CREATE TABLE store (identity TEXT NOT NULL, moved_to TEXT)",
    """CREATE TABLE events (position INTEGER PRIMARY KEY, user_id TEXT, item_id TEXT, type TEXT, rating REAL,
        time REAL, event_id TEXT, user_key BLOB, event_key BLOB)""",
    "CREATE INDEX events_by_user ON events (user_key) WHERE user_key IS NOT NULL",
    "CREATE INDEX events_by_item ON events (item_id) WHERE item_id IS NOT NULL",
    "CREATE UNIQUE INDEX events_once ON events (event_key) WHERE event_key IS NOT NULL",
    "CREATE TABLE changes (position INTEGER PRIMARY KEY, item_id TEXT, fields BLOB, vector BLOB, vector_key TEXT)",
    "CREATE TABLE forgotten (position INTEGER PRIMARY KEY, user_key BLOB, time REAL)",
)
MARKS = """SELECT coalesce((SELECT max(position) FROM events), 0), coalesce((SELECT max(position) FROM changes), 0),
    coalesce((SELECT max(position) FROM forgotten), 0), identity FROM store"""
ERASE = """UPDATE {table} SET user_id = NULL, item_id = NULL, type = NULL, rating = NULL, time = NULL, event_id = NULL,
    user_key = NULL, event_key = NULL WHERE user_key = {key}"""
EVENTS = "SELECT user_id, item_id, type, rating, time, event_id FROM events"


class SqliteStore:
    def __init__(self, path: Path, refusal: str | None = None) -> None:
        """With a `refusal`, every write fails with that message."""
        self._refusal = refusal
        self.file = SqliteFile(path)
        if not path.exists() or self._format() == 0:
            self._create()
        check_format(f"The live store {path}", self._format(), FORMAT)

    def marks(self) -> Marks:
        return Marks(*self.file.read(MARKS)[0])

    def catch_up(self) -> None:
        """The file is the store itself, so it is never behind."""

    def add_events(self, events: Sequence[StoredEvent]) -> int:
        with self._writing() as connection:
            sql = "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
            return connection.executemany(sql, map(event_row, events)).rowcount

    def add_changes(self, changes: Sequence[ItemChange]) -> None:
        with self._writing() as connection:
            connection.executemany("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?)", (c[:4] for c in changes))

    def forget(self, user: str) -> None:
        with self._writing() as connection:
            connection.execute(ERASE.format(table="events", key="?"), [digest(user)])
            connection.execute("INSERT INTO forgotten VALUES (NULL, ?, ?)", [digest(user), time.time()])
        self.file.empty_log()

    def changes(self, after: int, upto: int) -> list[ItemChange]:
        sql = """SELECT item_id, fields, vector, vector_key FROM changes WHERE position > ? AND position <= ?
            ORDER BY position"""
        return [ItemChange(*row) for span in spans(after, upto) for row in self.file.read(sql, span)]

    def user_events(self, user: str, after: int) -> list[StoredEvent]:
        return self._latest("user_key", digest(user), after, limits.HISTORY)[::-1]

    def item_events(self, item: str, after: int, limit: int) -> list[StoredEvent]:
        return self._latest("item_id", item, after, limit)

    def events(self, upto: int) -> Iterator[list[StoredEvent]]:
        sql = f"{EVENTS} WHERE position > ? AND position <= ? AND +user_key IS NOT NULL ORDER BY position"
        for span in spans(0, upto):
            if rows := self.file.read(sql, span):
                yield [StoredEvent(*row) for row in rows]

    def item_counts(self, after: int, upto: int, weigh: Weigh) -> dict[str, int]:
        sql = "SELECT item_id, type, rating FROM events WHERE position > ? AND position <= ? AND +item_id IS NOT NULL"
        rows, weight = (row for span in spans(after, upto) for row in self.file.read(sql, span)), cache(weigh)
        return Counter(item for item, kind, rating in rows if weight(kind, rating) > 0)

    def forgotten(self) -> dict[str, float]:
        rows = self.file.read("SELECT user_key, time FROM forgotten ORDER BY position")
        return {key.hex(): when for key, when in rows}

    def copy_to(self, target: Path) -> None:
        self.file.copy_to(target)

    def close(self) -> None:
        self.file.close()

    def moved_to(self) -> str | None:
        return self.file.read("SELECT moved_to FROM store")[0][0] or None

    def check_not_moved(self) -> None:
        if moved_to := self.moved_to():
            raise StoreUnavailable(f"The live store has moved to {moved_to}. Pass that database as --store.")

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        if self._refusal:
            raise StoreUnavailable(self._refusal)
        with self.file.transaction() as connection:
            self.check_not_moved()
            yield connection

    def _latest(self, column: str, value: object, after: int, limit: int) -> list[StoredEvent]:
        sql = f"{EVENTS} WHERE {column} = ? AND position > ? ORDER BY position DESC LIMIT ?"
        return [StoredEvent(*row) for row in self.file.read(sql, [value, after, limit])]

    def _format(self) -> int:
        return int(self.file.read("PRAGMA user_version")[0][0])

    def _create(self) -> None:
        with self.file.transaction() as connection:
            if not _has_tables(connection):  # another process may have been quicker
                for statement in TABLES:
                    connection.execute(statement)
                connection.execute("INSERT INTO store VALUES (?, NULL)", [secrets.token_hex(8)])
                connection.execute(f"PRAGMA user_version = {FORMAT}")


def event_row(event: StoredEvent) -> tuple[object, ...]:
    return *event[:6], digest(event.user), None if event.event_id is None else digest(event.event_id)


def _has_tables(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA user_version").fetchone()[0])


def spans(after: int, upto: int) -> Iterator[tuple[int, int]]:
    return ((start, min(start + CHUNK, upto)) for start in range(after, upto, CHUNK))
