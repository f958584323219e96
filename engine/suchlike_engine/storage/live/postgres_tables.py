"""The live store's tables in PostgreSQL. They match SQLite's, so rows copy either way.

Positions come from the one row of suchlike_store, which a writer locks until it commits. A sequence
would commit out of order, and a replica that asks for what is after its offset would skip rows for
good. Text is kept as UTF-8 bytes, because an id may hold a character that PostgreSQL's text cannot.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from suchlike_engine.storage.formats import check_format
from suchlike_engine.storage.live.postgres_connection import Database
from suchlike_engine.storage.live.store import FORMAT, forked_identity, offsets_at
from suchlike_engine.storage.live.streams import CHUNK, STREAMS, Stream
from suchlike_engine.storage.live.tables import Row, Tables, table_names
from suchlike_schemas.manifest import Offsets

# Each writer seals the row with the server's start, the database and its own transaction. A
# fail-over, a restart or a restore changes one of the three, and so breaks the seal.
SEAL = """concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),
    (SELECT oid FROM pg_database WHERE datname = current_database()), {transaction})"""
NEW_SEAL = SEAL.format(transaction="mod(txid_current(), 4294967296)")  # xmin has the low 32 bits
HEAD = f"""SELECT format, {", ".join(stream.table for stream in STREAMS)},
    identity::bytea, expiries::bytea, secret,
    seal = {SEAL.format(transaction="xmin")},
    NOT pg_is_in_recovery() AND has_table_privilege('suchlike_store', 'UPDATE')
        AND current_setting('default_transaction_read_only') = 'off'
    FROM suchlike_store"""


class Head(NamedTuple):
    """The one row of suchlike_store."""

    offsets: Offsets
    expiries: str  # JSON: the [before, upto] of past expiries, for mirrors to repeat
    secret: bytes
    is_sealed: bool  # no write can have been lost since the last one
    is_writable: bool


def one_row(database: Database, sql: str) -> Row:
    """Return the result of a query on suchlike_store, which always has its one row."""
    found: list[tuple[Any, ...]] = database.execute(sql).fetchall()
    return found[0]


def head(database: Database, lock: bool = False) -> Head:
    """Read the row of suchlike_store. With `lock`, hold it until the transaction ends."""
    row = one_row(database, f"{HEAD} FOR UPDATE" if lock else HEAD)
    found, *last, identity, expiries, secret, is_sealed, is_writable = row
    check_format("The live store in PostgreSQL", found, FORMAT)
    return Head(
        offsets_at(last, identity.decode()),
        expiries.decode(),
        secret,
        is_sealed,
        is_writable,
    )


def lock(database: Database) -> Head:
    """Take the write lock and seal the row, recording a fork if its seal was broken."""
    found = head(database, lock=True)
    identity = found.offsets.store if found.is_sealed else forked_identity(found.offsets)
    database.execute(f"UPDATE suchlike_store SET identity = %s, seal = {NEW_SEAL}", [identity])
    return found


def append(database: Database, stream: Stream, rows: Iterable[Row]) -> None:
    """Write rows at the next positions. The caller holds the lock."""
    (last,) = one_row(database, f"SELECT {stream.table} FROM suchlike_store")
    insert(database, stream, ((position, *row) for position, row in enumerate(rows, last + 1)))


def insert(database: Database, stream: Stream, rows: Iterable[Row]) -> None:
    """Write rows that start with their positions, in order. The caller holds the lock."""
    last = None
    with database.cursor().copy(f"COPY suchlike_{stream.table} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(encoded(row))
            last = row[0]
    if last is not None:
        database.execute(f"UPDATE suchlike_store SET {stream.table} = %s", [last])


def rows(database: Database, stream: Stream, after: int) -> Iterator[Row]:
    """Yield a stream's rows after that position, in order."""
    sql = (
        f"SELECT * FROM suchlike_{stream.table} WHERE position > %s ORDER BY position LIMIT {CHUNK}"
    )
    while chunk := database.execute(sql, [after], binary=True).fetchall():
        yield from chunk
        after = chunk[-1][0]


class PostgresTables(Tables):
    """The tables in PostgreSQL."""

    _NAMES = table_names("suchlike_")

    def __init__(self, database: Database) -> None:
        self._database = database

    def execute(self, sql: str, values: Row = ()) -> Any:
        return self._database.execute(self._translated(sql), encoded(values), binary=True)

    def execute_many(self, sql: str, rows: Iterable[Row]) -> None:
        self._database.cursor().executemany(self._translated(sql), map(encoded, rows))

    def take_positions(self, stream: Stream, count: int) -> range:
        sql = f"UPDATE suchlike_store SET {stream.table} = {stream.table} + {count:d} RETURNING {stream.table}"
        (last,) = one_row(self._database, sql)
        return range(last - count + 1, last + 1)

    def _translated(self, sql: str) -> str:
        return sql.format_map(self._NAMES).replace("?", "%s")


def encoded(row: Row) -> tuple[Any, ...]:
    """Return a row with its text as UTF-8 bytes."""
    return tuple(value.encode() if isinstance(value, str) else value for value in row)
