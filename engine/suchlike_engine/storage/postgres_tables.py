"""The live store's tables in PostgreSQL. They match SQLite's column for column, so rows copy either way.

Positions come from the one row of suchlike_store, which a writer locks until it commits. A sequence would commit out
of order, and a replica that asks for what is after its mark would skip rows for good. Text is kept as UTF-8 bytes,
because an id may hold a character that PostgreSQL's text cannot.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from suchlike_engine.storage.generation import check_format
from suchlike_engine.storage.store import FORMAT
from suchlike_schemas.manifest import Marks

Row = Sequence[Any]

TABLES = """
CREATE TABLE suchlike_store (events bigint, changes bigint, forgotten bigint, identity text, format integer);
CREATE TABLE suchlike_events (position bigint PRIMARY KEY, user_id bytea, item_id bytea, type bytea, rating float8,
    time float8, event_id bytea, user_key bytea, event_key bytea);
CREATE INDEX ON suchlike_events (user_key);
CREATE UNIQUE INDEX ON suchlike_events (event_key) WHERE event_key IS NOT NULL;
CREATE TABLE suchlike_changes (position bigint PRIMARY KEY, item_id bytea, fields bytea, vector bytea,
    vector_key bytea);
CREATE TABLE suchlike_forgotten (position bigint PRIMARY KEY, user_key bytea, time float8);
"""
CREATION_LOCK = int.from_bytes(b"suchlike")


class Stream(NamedTuple):
    table: str
    types: tuple[str, ...]  # of its columns in SQLite


EVENTS = Stream("events", ("INTEGER", "TEXT", "TEXT", "TEXT", "REAL", "REAL", "TEXT", "BLOB", "BLOB"))
CHANGES = Stream("changes", ("INTEGER", "TEXT", "BLOB", "BLOB", "TEXT"))
FORGOTTEN = Stream("forgotten", ("INTEGER", "BLOB", "REAL"))
STREAMS = (EVENTS, CHANGES, FORGOTTEN)  # in the order of `positions`


def create(database: Any) -> None:
    database.execute("SELECT pg_advisory_xact_lock(%s)", [CREATION_LOCK])
    sql = "SELECT 1 FROM pg_tables WHERE tablename = 'suchlike_store' AND schemaname = ANY(current_schemas(false))"
    if not database.execute(sql).fetchone():
        database.execute(TABLES)
        database.execute("INSERT INTO suchlike_store VALUES (0, 0, 0, %s, %s)", [secrets.token_hex(8), FORMAT])


def marks(database: Any, lock: bool = False) -> Marks:
    sql = "SELECT format, events, changes, forgotten, identity::bytea FROM suchlike_store"
    found, events, changes, forgotten, identity = database.execute(sql + " FOR UPDATE" * lock).fetchone()
    check_format("The live store in PostgreSQL", found, FORMAT)
    return Marks(events, changes, forgotten, identity.decode())


def append(database: Any, stream: Stream, rows: Iterable[Row]) -> None:
    """Rows come without their positions. The caller holds the lock."""
    (position,) = database.execute(f"SELECT {stream.table} FROM suchlike_store").fetchone()
    with database.cursor().copy(f"COPY suchlike_{stream.table} FROM STDIN") as copy:
        for row in rows:
            position += 1
            copy.write_row((position, *encoded(row)))
    database.execute(f"UPDATE suchlike_store SET {stream.table} = %s", [position])


def rows(database: Any, stream: Stream, spans: Iterable[tuple[int, int]]) -> Iterator[Row]:
    sql = f"SELECT * FROM suchlike_{stream.table} WHERE position > %s AND position <= %s ORDER BY position"
    for span in spans:
        yield from database.execute(sql, span, binary=True).fetchall()


def encoded(row: Row) -> tuple[Any, ...]:
    return tuple(value.encode() if isinstance(value, str) else value for value in row)
