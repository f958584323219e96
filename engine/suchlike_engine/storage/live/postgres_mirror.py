"""Bring a machine's SQLite mirror up to date with the live store in PostgreSQL."""

import json
import logging
import sqlite3
from typing import NamedTuple

from suchlike_engine.storage.live import postgres_tables as tables
from suchlike_engine.storage.live.postgres_connection import Database
from suchlike_engine.storage.live.sqlite_store import SELECT_OFFSETS
from suchlike_engine.storage.live.store import common_offsets, covers, positions
from suchlike_engine.storage.live.streams import (
    FORGOTTEN,
    STREAMS,
    erase_sql,
    expire_events,
    hold_position,
    spans,
)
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
    if has_lost:
        _drop_after(mirror, common, had)

    # Erasing comes first: the rows that the mirror lacks are blank already, unless they came after
    # the forgetting.
    forgets = tables.rows(database, FORGOTTEN, spans(common.forgotten, latest.forgotten))
    keys = [[key] for _, key, _ in forgets]
    mirror.executemany(erase_sql("events", "user_key = ?"), keys)
    expired = 0
    (expiries,) = mirror.execute("SELECT expiries FROM store").fetchone()
    if head.expiries != expiries:
        for before, upto in json.loads(head.expiries):
            expired += expire_events(mirror, "events", "?", before, upto)
        mirror.execute("UPDATE store SET expiries = ?", [head.expiries])

    for stream, start, end in zip(STREAMS, positions(common), positions(latest), strict=True):
        # An event that has expired can be sent again, and a mirror that had erased it still holds
        # its key.
        sql = f"INSERT OR REPLACE INTO {stream.table} VALUES (?, {stream.placeholders})"
        mirror.executemany(sql, tables.rows(database, stream, spans(start, end)))
    if had.store != latest.store:
        mirror.execute("UPDATE store SET identity = ?", [latest.store])
    return Update(erased=bool(keys), removed=has_lost or expired > 0)


def _drop_after(mirror: sqlite3.Connection, common: Offsets, had: Offsets) -> None:
    """Delete the writes that the database has lost: those after the `common` offsets."""
    log.error(
        "The live store has lost its last %d events and %d item changes, as after a fail-over or a restore. "
        "Send them again.",
        had.events - common.events,
        had.items - common.items,
    )
    for stream, last in zip(STREAMS, positions(common), strict=True):
        mirror.execute(f"DELETE FROM {stream.table} WHERE position > ?", [last])
    hold_position(mirror, "events", common.events)
