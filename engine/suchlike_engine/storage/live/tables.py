"""The writes that are the same in SQLite, in PostgreSQL and in a mirror."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from suchlike_engine.storage.live.store import digest
from suchlike_engine.storage.live.streams import EVENTS, FORGOTTEN, LISTS, MERGES, STREAMS, Stream
from suchlike_schemas.writes import ListCount

Row = Sequence[Any]

_ADD_LIST_COUNT = """INSERT INTO {lists} AS held VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (user_key, round_id, variant) DO UPDATE SET
        position = excluded.position,
        first_time = CASE WHEN excluded.first_time < held.first_time THEN excluded.first_time ELSE held.first_time END,
        last_time = CASE WHEN excluded.last_time > held.last_time THEN excluded.last_time ELSE held.last_time END,
        lists = held.lists + excluded.lists,
        clicks = held.clicks + excluded.clicks,
        orders = held.orders + excluded.orders,
        value = held.value + excluded.value"""


class Tables(ABC):
    """The store's tables, in a transaction that holds the write lock.

    A statement names a table as `{events}`, and a value as `?`.
    """

    @abstractmethod
    def execute(self, sql: str, values: Row = ()) -> Any:
        """Run a statement, and return its cursor."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Row]) -> None:
        """Run a statement for each row of values."""

    @abstractmethod
    def take_positions(self, stream: Stream, count: int) -> range:
        """Return a stream's next positions. The caller writes a row at each."""

    def append(self, stream: Stream, rows: Sequence[Row]) -> None:
        """Write a few rows at the next positions."""
        marks = ", ".join("?" for _ in stream.columns)
        sql = f"INSERT INTO {{{stream.table}}} VALUES (?, {marks})"
        self.execute_many(sql, self._placed(stream, rows))

    def add_merge(self, source: str, target: str) -> None:
        """Append a merge, unless the source has one. So of two that race, the first holds."""
        sql = "SELECT 1 FROM {merges} WHERE source_key = ?"
        if not self.execute(sql, [digest(source)]).fetchone():
            self.append(MERGES, [(source, target, digest(source), digest(target))])

    def add_list_counts(self, counts: Sequence[ListCount]) -> None:
        """Add to the counts of lists, and move each that changes to the end of its stream."""
        self.execute_many(_ADD_LIST_COUNT, self._placed(LISTS, counts))

    def forgotten(self, after: int) -> dict[bytes, float]:
        """Return when each user was last forgotten after that position, by key."""
        sql = "SELECT user_key, time FROM {forgotten} WHERE position > ? ORDER BY position"
        return dict(self.execute(sql, [after]).fetchall())

    def forget(self, keys: Sequence[bytes], when: float) -> None:
        """Erase these users, and record that."""
        self.erase(keys)
        self.append(FORGOTTEN, [(key, when) for key in keys])

    def erase(self, keys: Sequence[bytes]) -> None:
        """Blank these users' rows in place, all but the key that tells the retry of an event."""
        owners = [
            (EVENTS, "user_key"),
            (MERGES, "source_key"),
            (MERGES, "target_key"),
            (LISTS, "user_key"),
        ]
        for stream, owner in owners:
            blanks = ", ".join(f"{name} = NULL" for name in stream.columns if name != "event_key")
            sql = f"UPDATE {{{stream.table}}} SET {blanks} WHERE {owner} = ?"
            self.execute_many(sql, [[key] for key in keys])

    def expire(self, before: float, upto: int) -> tuple[int, int]:
        """Delete old events and old counts of lists, and return how many of each.

        Erased events have no time, and stay to keep retries out.
        """
        events = self.delete(EVENTS, "position <= ? AND time < ?", [upto, before])
        counts = self.delete(LISTS, "last_time < ?", [before])
        return events, counts

    def delete(self, stream: Stream, condition: str, values: Row) -> int:
        """Delete some rows without giving up their positions, and return how many."""
        last = self.last_row(stream)
        sql = f"DELETE FROM {{{stream.table}}} WHERE {condition}"
        removed: int = self.execute(sql, values).rowcount
        self.hold_position(stream, last)
        return removed

    def hold_position(self, stream: Stream, last: int) -> None:
        """Put a blank row at the last position if its own is gone, so that no position repeats."""
        if last:
            sql = f"INSERT INTO {{{stream.table}}} (position) VALUES (?) ON CONFLICT DO NOTHING"
            self.execute(sql, [last])

    def last_row(self, stream: Stream) -> int:
        """Return the position of a stream's last row, or 0."""
        sql = f"SELECT coalesce(max(position), 0) FROM {{{stream.table}}}"
        return int(self.execute(sql).fetchone()[0])

    def _placed(self, stream: Stream, rows: Sequence[Row]) -> list[Row]:
        """Return the rows, each after the position that it takes."""
        taken = self.take_positions(stream, len(rows))
        return [(position, *row) for position, row in zip(taken, rows, strict=True)]


def table_names(prefix: str) -> dict[str, str]:
    """Return what each `{table}` of a statement stands for."""
    return {stream.table: prefix + stream.table for stream in STREAMS}


class SqliteTables(Tables):
    """The tables of a SQLite store or of a mirror."""

    _NAMES = table_names("")

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def execute(self, sql: str, values: Row = ()) -> Any:
        return self._connection.execute(sql.format_map(self._NAMES), values)

    def execute_many(self, sql: str, rows: Iterable[Row]) -> None:
        self._connection.executemany(sql.format_map(self._NAMES), rows)

    def take_positions(self, stream: Stream, count: int) -> range:
        first = self.last_row(stream) + 1
        return range(first, first + count)
