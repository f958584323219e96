"""Bring a live store from any earlier format to the current one.

A new store starts from format 0, with no tables. To add a format, raise `store.FORMAT` and add a
step to `STEPS`. A step that has been released never changes. All steps run in the caller's one
transaction, so a kill leaves the store as it was.
"""

import secrets
import sqlite3
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from suchlike_engine.storage.live.postgres_connection import Database
from suchlike_engine.storage.live.postgres_tables import NEW_SEAL, one_row
from suchlike_engine.storage.live.sqlite_file import SqliteFile
from suchlike_engine.storage.live.store import FORMAT, event_key
from suchlike_engine.storage.live.streams import spans
from suchlike_engine.values.event_types import Action, event_type
from suchlike_schemas.errors import StoreUnavailable

PATIENCE = 3600.0  # seconds for a migration, or to wait for another process's

_SECRET_BYTES = 32  # as many as the hashes that it is the key of

# The advisory lock under which tables are made and altered.
POSTGRES_LOCK = int.from_bytes(b"suchlike")


class MigrationRefused(StoreUnavailable):
    """The store needs a migration, which this process has no right to make."""

    def __init__(self, store: str, arguments: str) -> None:
        super().__init__(
            f"The live store {store} is from an earlier version of suchlike, and cannot be changed from here. "
            f"Run `suchlike migrate {arguments}` as a user who can write to it."
        )


def migrate_sqlite(connection: sqlite3.Connection) -> int:
    """Run the steps that the file lacks, and return the format that it had."""
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    for old in range(found, FORMAT):
        STEPS[old].sqlite(connection)
        connection.execute(f"PRAGMA user_version = {old + 1}")
    return found


def adopt_backup(file: SqliteFile, identity: str) -> None:
    """Give the store of a format-1 backup the identity that its generation names.

    Otherwise it would look swapped. The two differ if the generation was built in a bucket, or
    before --store was used. SQLite's backup leaves the schema version at 1, which no store that was
    made in place has.
    """
    versions = "SELECT user_version, schema_version FROM pragma_user_version, pragma_schema_version"
    if file.writable and file.path.exists() and file.read(versions) == [(1, 1)]:
        with file.transaction(PATIENCE) as connection:
            connection.execute("UPDATE store SET identity = ?", [identity])


def migrate_postgres(database: Database, name: str, index: str) -> None:
    """Run the steps that the database lacks. `name` and `index` are for a message."""
    from psycopg.errors import InsufficientPrivilege, ReadOnlySqlTransaction

    database.execute("SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0")
    database.execute("SELECT pg_advisory_xact_lock(%s)", [POSTGRES_LOCK])
    found = postgres_format(database)
    try:
        for old in range(found, FORMAT):
            STEPS[old].postgres(database)
            database.execute(f"UPDATE suchlike_store SET format = {old + 1}")
    except (InsufficientPrivilege, ReadOnlySqlTransaction):
        if found == 0:
            raise
        raise MigrationRefused(name, f"{index} --store URL") from None
    if found == 0:
        database.execute(f"UPDATE suchlike_store SET seal = {NEW_SEAL}")


def postgres_format(database: Database) -> int:
    """Return the format of the store in a database, or 0 if it has none."""
    sql = "SELECT 1 FROM pg_tables WHERE tablename = 'suchlike_store' AND schemaname = ANY(current_schemas(false))"
    if not database.execute(sql).fetchone():
        return 0
    (found,) = one_row(database, "SELECT format FROM suchlike_store")
    return int(found)


def _sqlite_to_1(connection: sqlite3.Connection) -> None:
    _run_each(
        connection,
        """CREATE TABLE store (identity TEXT NOT NULL, moved_to TEXT);
        CREATE TABLE events (position INTEGER PRIMARY KEY, user_id TEXT, item_id TEXT, type TEXT, rating REAL,
            time REAL, event_id TEXT, user_key BLOB, event_key BLOB);
        CREATE TABLE changes (position INTEGER PRIMARY KEY, item_id TEXT, fields BLOB, vector BLOB, vector_key TEXT);
        CREATE TABLE forgotten (position INTEGER PRIMARY KEY, user_key BLOB, time REAL)""",
    )
    connection.execute("INSERT INTO store VALUES (?, NULL)", [secrets.token_hex(8)])


def _postgres_to_1(database: Database) -> None:
    database.execute(
        """CREATE TABLE suchlike_store (events bigint, changes bigint, forgotten bigint, identity text, format integer);
        CREATE TABLE suchlike_events (position bigint PRIMARY KEY, user_id bytea, item_id bytea, type bytea,
            rating float8, time float8, event_id bytea, user_key bytea, event_key bytea);
        CREATE INDEX ON suchlike_events (user_key);
        CREATE UNIQUE INDEX ON suchlike_events (event_key) WHERE event_key IS NOT NULL;
        CREATE TABLE suchlike_changes (position bigint PRIMARY KEY, item_id bytea, fields bytea, vector bytea,
            vector_key bytea);
        CREATE TABLE suchlike_forgotten (position bigint PRIMARY KEY, user_key bytea, time float8)"""
    )
    database.execute("INSERT INTO suchlike_store VALUES (0, 0, 0, %s, 1)", [secrets.token_hex(8)])


def _sqlite_to_2(connection: sqlite3.Connection) -> None:
    """Add the events' new fields, key events by id and item, and flag impressions.

    SQLite leaves stale copies behind when it moves rows or index entries. So indexes hold hashes of
    what is personal, and the events are copied to a new table rather than widened where they lie.
    The CHECK fails the forget of a process of format 1 that is still running, which would leave the
    new fields.
    """
    connection.create_function("event_key", 2, event_key)
    connection.create_function("is_impression", 1, _is_impression)
    _run_each(
        connection,
        """ALTER TABLE events RENAME TO old_events;
        CREATE TABLE events (position INTEGER PRIMARY KEY, user_id TEXT, item_id TEXT, type TEXT, rating REAL,
            time REAL, event_id TEXT, user_key BLOB, event_key BLOB, session_id TEXT, order_id TEXT, quantity REAL,
            value REAL, list_id TEXT, variant TEXT, impression INTEGER,
            CHECK (user_key IS NOT NULL OR impression IS NULL));
        INSERT INTO events (position, user_id, item_id, type, rating, time, event_id, user_key, event_key, impression)
            SELECT position, user_id, item_id, type, rating, time, event_id, user_key, event_key(event_id, item_id),
                CASE WHEN user_key IS NOT NULL THEN is_impression(type) END
            FROM old_events ORDER BY position;
        DROP TABLE old_events;
        CREATE INDEX events_by_user ON events (user_key, impression) WHERE user_key IS NOT NULL;
        CREATE UNIQUE INDEX events_once ON events (event_key) WHERE event_key IS NOT NULL;
        ALTER TABLE changes ADD COLUMN variant TEXT;
        ALTER TABLE store ADD COLUMN expiries TEXT NOT NULL DEFAULT '[]'""",
    )
    _add_sqlite_tables(connection)


def _postgres_to_2(database: Database) -> None:
    """Do the same in PostgreSQL.

    Tables are altered rather than made anew, so that what was granted on them still holds.
    """
    database.execute(
        """ALTER TABLE suchlike_store ADD expiries text NOT NULL DEFAULT '[]', ADD seal text NOT NULL DEFAULT '';
        ALTER TABLE suchlike_events ADD session_id bytea, ADD order_id bytea, ADD quantity float8, ADD value float8,
            ADD list_id bytea, ADD variant bytea, ADD impression boolean;
        ALTER TABLE suchlike_changes ADD variant bytea"""
    )
    (last,) = one_row(database, "SELECT events FROM suchlike_store")
    select = """SELECT position, item_id, type, event_id FROM suchlike_events
        WHERE position > %s AND position <= %s AND user_key IS NOT NULL"""
    update = """UPDATE suchlike_events AS events SET event_key = new.key, impression = new.impression
        FROM unnest(%b::bigint[], %b::bytea[], %b::boolean[]) AS new (position, key, impression)
        WHERE events.position = new.position AND events.position > %s AND events.position <= %s"""
    for span in spans(0, last):
        rows = database.execute(select, span, binary=True).fetchall()
        if rows:
            positions = [position for position, _, _, _ in rows]
            keys = [event_key(_text(event_id), item.decode()) for _, item, _, event_id in rows]
            impressions = [_is_impression(_text(kind)) for _, _, kind, _ in rows]
            database.execute(update, [positions, keys, impressions, *span])
    _add_postgres_tables(database)


def _add_sqlite_tables(connection: sqlite3.Connection) -> None:
    """Add merges, settings, the counts of lists and the secret."""
    _run_each(
        connection,
        """CREATE TABLE merges (position INTEGER PRIMARY KEY, source TEXT, target TEXT, source_key BLOB,
            target_key BLOB);
        CREATE UNIQUE INDEX merges_by_source ON merges (source_key);
        CREATE INDEX merges_by_target ON merges (target_key);
        CREATE TABLE settings (position INTEGER PRIMARY KEY, name TEXT, value BLOB);
        CREATE TABLE lists (position INTEGER PRIMARY KEY, user_key BLOB, round_id TEXT, variant TEXT,
            first_time REAL, last_time REAL, lists INTEGER, clicks INTEGER, orders INTEGER, value REAL);
        CREATE UNIQUE INDEX lists_by_user ON lists (user_key, round_id, variant);
        CREATE INDEX forgotten_by_user ON forgotten (user_key);
        ALTER TABLE store ADD COLUMN secret BLOB""",
    )
    connection.execute("UPDATE store SET secret = ?", [secrets.token_bytes(_SECRET_BYTES)])


def _add_postgres_tables(database: Database) -> None:
    """Do the same in PostgreSQL. Whoever may use the events may use the new tables."""
    database.execute(
        """ALTER TABLE suchlike_store ADD merges bigint NOT NULL DEFAULT 0, ADD settings bigint NOT NULL DEFAULT 0,
            ADD lists bigint NOT NULL DEFAULT 0, ADD secret bytea;
        CREATE TABLE suchlike_merges (position bigint PRIMARY KEY, source bytea, target bytea,
            source_key bytea UNIQUE, target_key bytea);
        CREATE INDEX ON suchlike_merges (target_key);
        CREATE TABLE suchlike_settings (position bigint PRIMARY KEY, name bytea, value bytea);
        CREATE TABLE suchlike_lists (position bigint PRIMARY KEY, user_key bytea, round_id bytea, variant bytea,
            first_time float8, last_time float8, lists bigint, clicks bigint, orders bigint, value float8,
            UNIQUE (user_key, round_id, variant))"""
    )
    database.execute("UPDATE suchlike_store SET secret = %s", [secrets.token_bytes(_SECRET_BYTES)])
    # The server quotes each role's name. The role 0 is everyone.
    grants = database.execute(
        """SELECT concat('GRANT ', privilege_type, ' ON suchlike_merges, suchlike_settings, suchlike_lists TO ',
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
        WHERE oid = 'suchlike_events'::regclass"""
    )
    for (grant,) in grants.fetchall():
        database.execute(grant)


class Step(NamedTuple):
    """What takes a store from one format to the next, in each kind of database."""

    sqlite: Callable[[sqlite3.Connection], None]
    postgres: Callable[[Database], None]


# From each format to the next.
STEPS = {
    0: Step(_sqlite_to_1, _postgres_to_1),
    1: Step(_sqlite_to_2, _postgres_to_2),
}


def _run_each(connection: sqlite3.Connection, script: str) -> None:
    """Run a script's statements one by one, because `executescript` would commit first."""
    for statement in script.split(";"):
        connection.execute(statement)


@lru_cache(4_096)
def _is_impression(name: str | None) -> bool:
    return event_type(name, {}).action is Action.IMPRESSION


def _text(value: bytes | None) -> str | None:
    return None if value is None else value.decode()
