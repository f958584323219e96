"""Bring a machine's SQLite mirror up to date with the live store in PostgreSQL."""

import json
import logging
import sqlite3
from typing import NamedTuple

from msgspec.structs import replace

from suchlike_engine.storage.live import postgres_tables as tables
from suchlike_engine.storage.live.postgres_connection import Database
from suchlike_engine.storage.live.sqlite_store import SELECT_OFFSETS
from suchlike_engine.storage.live.store import common_offsets, covers, positions
from suchlike_engine.storage.live.streams import EVENTS, FORGOTTEN, STREAMS
from suchlike_engine.storage.live.tables import SqliteTables
from suchlike_schemas.manifest import Offsets

log = logging.getLogger("suchlike")


class Update(NamedTuple):
    """What an update took out of the mirror, whose bytes then have to be scrubbed."""

    erased: bool = False  # a user was forgotten
    removed: bool = False  # rows were deleted


def update(database: Database, mirror: sqlite3.Connection) -> Update:
    """Copy what the mirror lacks, and drop what the database has erased, expired or lost."""
    had = Offsets(*mirror.execute(SELECT_OFFSETS).fetchone())
    head = tables.head(database)
    latest = head.offsets
    common = common_offsets(latest, had) or Offsets()
    has_lost = not covers(latest, had)
    if has_lost and common.store == latest.store and not head.is_writable:
        return Update()  # a standby that lags has lost nothing
    copy = SqliteTables(mirror)
    if has_lost:
        _drop_after(copy, common, had)
        # A lost count of lists had replaced an earlier one, which only the database still has.
        mirror.execute("DELETE FROM lists")
        common = replace(common, lists=0)

    # Erasing comes first: the rows that the mirror lacks are blank already, unless they came after
    # the forgetting.
    keys = [key for _, key, _ in tables.rows(database, FORGOTTEN, common.forgotten)]
    copy.erase(keys)
    expired = 0
    (expiries,) = mirror.execute("SELECT expiries FROM store").fetchone()
    if head.expiries != expiries:
        for before, upto in json.loads(head.expiries):
            expired += sum(copy.expire(before, upto))
        mirror.execute("UPDATE store SET expiries = ?", [head.expiries])

    for stream, start, end in zip(STREAMS, positions(common), positions(latest), strict=True):
        if start < end:
            # A count of lists replaces its earlier row. So may an event that is sent again after it
            # has expired, as a mirror that had erased it still holds its key.
            sql = f"INSERT OR REPLACE INTO {stream.table} VALUES (?, {stream.placeholders})"
            mirror.executemany(sql, tables.rows(database, stream, start))
    mirror.execute(
        "UPDATE store SET identity = :name, secret = :secret WHERE identity != :name OR secret != :secret",
        {"name": latest.store, "secret": head.secret},
    )
    return Update(erased=bool(keys), removed=has_lost or expired > 0)


def _drop_after(copy: SqliteTables, common: Offsets, had: Offsets) -> None:
    """Delete the writes that the database has lost: those after the `common` offsets."""
    log.error(
        "The live store has lost its last %d events and %d item changes, as after a fail-over or a restore, "
        "with %d merges and %d changes to scenarios or synonyms. Send them again.",
        had.events - common.events,
        had.items - common.items,
        had.merges - common.merges,
        had.settings - common.settings,
    )
    for stream, last in zip(STREAMS, positions(common), strict=True):
        copy.execute(f"DELETE FROM {stream.table} WHERE position > ?", [last])
    copy.hold_position(EVENTS, common.events)
