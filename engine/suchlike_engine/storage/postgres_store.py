"""The live store in PostgreSQL, shared by replicas.

Writes go to PostgreSQL. Each machine follows it into a SQLite mirror, which answers every read, so reads cost no
round trip and go on while PostgreSQL is down.
"""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from suchlike_engine.storage import disk
from suchlike_engine.storage import postgres_tables as tables
from suchlike_engine.storage.layout import writing_to
from suchlike_engine.storage.poller import Poller
from suchlike_engine.storage.postgres_connection import PATIENCE, SNAPSHOT, WRITING, PostgresConnection
from suchlike_engine.storage.sqlite_store import ERASE, MARKS, SqliteStore, event_row, spans
from suchlike_engine.storage.store import covers, digest, positions
from suchlike_schemas.errors import NOT_UNICODE, InvalidInput, InvalidRequest, StoreUnavailable
from suchlike_schemas.manifest import Marks
from suchlike_schemas.writes import ItemChange, StoredEvent

POLL_SECONDS = 0.2
FILL_PATIENCE = 3600.0  # seconds to wait, on opening, for another process that is filling the mirror
SLOWEST_COPY = 2_000  # rows a second; a copy that is slower than this has stalled


class PostgresStore(SqliteStore):
    def __init__(self, url: str) -> None:
        self._database = PostgresConnection(url)
        folder = disk.cache_folder() / "stores" / digest(self._database.name).hex()
        with writing_to(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(folder / "mirror.sqlite")
        self._poller = Poller(self.catch_up, POLL_SECONDS, f"The live store {self._database.name}")
        try:
            with self._database.transaction(WRITING) as database:
                tables.create(database)
            self._catch_up(FILL_PATIENCE)
            (folder / "filled").touch()
        except StoreUnavailable as problem:
            if not (folder / "filled").exists():
                raise
            self._poller.note(problem)

    def marks(self) -> Marks:
        self._poller.ensure_running()
        return super().marks()

    def catch_up(self) -> None:
        self._catch_up(PATIENCE)

    def add_events(self, events: Sequence[StoredEvent]) -> int:
        with self._appending() as database:
            new = list(_unseen(database, [event_row(event) for event in events]))
            tables.append(database, tables.EVENTS, new)
        return len(new)

    def add_changes(self, changes: Sequence[ItemChange]) -> None:
        with self._appending() as database:
            tables.append(database, tables.CHANGES, [change[:4] for change in changes])

    def forget(self, user: str) -> None:
        with self._appending() as database:
            database.execute(ERASE.format(table="suchlike_events", key="%s"), [digest(user)])
            tables.append(database, tables.FORGOTTEN, [(digest(user), time.time())])

    def take_over(self, source: SqliteStore) -> Marks:
        """Copy in a whole SQLite store, identity and positions too, and close it to writes. Safe to repeat."""
        with source.file.exclusive() as file:
            marks = source.marks()
            moved_here = source.moved_to() == self._database.name
            if not moved_here:
                source.check_not_moved()
            with self._database.transaction(WRITING, _time_to_copy(Marks(), marks)) as database:
                held = tables.marks(database, lock=True)
                if not (moved_here and held.store == marks.store and covers(held, marks)):
                    self._copy_in(database, file, held, marks)
                    # Before the commit: a crash between the two must not leave both stores taking writes.
                    file.execute("UPDATE store SET moved_to = ?", [self._database.name])
        return marks

    def close(self) -> None:
        self._poller.stop()
        self._database.close()
        super().close()

    def _copy_in(self, database: Any, file: sqlite3.Connection, held: Marks, marks: Marks) -> None:
        if any(positions(held)):
            raise InvalidInput(f"{self._database.name} already holds live writes. Move the store to an empty database.")
        for stream in tables.STREAMS:
            with closing(file.execute(f"SELECT * FROM {stream.table} ORDER BY position")) as rows:
                tables.append(database, stream, (row[1:] for row in rows))
        database.execute("UPDATE suchlike_store SET identity = %s", [marks.store])

    @contextmanager
    def _appending(self) -> Iterator[Any]:
        """Ends by catching up, so that every worker on this machine sees the write before it is acknowledged."""
        self._poller.ensure_running()
        if self._database.stalled:  # waiting for it would tie up threads that could be answering reads
            raise self._database.unavailable()
        try:
            with self._database.transaction(WRITING) as database:
                tables.marks(database, lock=True)
                yield database
        except UnicodeError:
            raise InvalidRequest(NOT_UNICODE) from None
        self.catch_up()

    def _catch_up(self, patience: float) -> None:
        with self._database.transaction(SNAPSHOT) as database:
            latest = tables.marks(database)
        if latest == (had := super().marks()):
            return
        # The snapshot is taken under the mirror's lock, so it is never older than the mirror.
        with (
            self.file.transaction(patience) as mirror,
            self._database.transaction(SNAPSHOT, _time_to_copy(had, latest)) as database,
        ):
            erased = _mirror(database, mirror)
        if erased:
            self.file.empty_log()


def _unseen(database: Any, rows: list[tuple[object, ...]]) -> Iterator[tuple[object, ...]]:
    keys = [row[-1] for row in rows if row[-1]]
    seen = {
        key for (key,) in database.execute("SELECT event_key FROM suchlike_events WHERE event_key = ANY(%s)", [keys])
    }
    for row in rows:
        if row[-1] not in seen:
            yield row
        if row[-1]:
            seen.add(row[-1])


def _mirror(database: Any, mirror: sqlite3.Connection) -> bool:
    """Bring the mirror up to the snapshot. Returns whether anything was erased."""
    had, latest = Marks(*mirror.execute(MARKS).fetchone()), tables.marks(database)
    # Erasing comes first: the rows that the mirror lacks are blank already, unless they came after the forgetting.
    keys = [[key] for _, key, _ in tables.rows(database, tables.FORGOTTEN, spans(had.forgotten, latest.forgotten))]
    mirror.executemany(ERASE.format(table="events", key="?"), keys)
    replaced = not (covers(latest, had) and _agrees(database, mirror, had))
    for stream, start, end in zip(tables.STREAMS, positions(had), positions(latest), strict=True):
        if replaced:
            mirror.execute(f"DELETE FROM {stream.table}")
        values = ", ".join(f"CAST(? AS {kind})" for kind in stream.types)
        rows = tables.rows(database, stream, spans(0 if replaced else start, end))
        mirror.executemany(f"INSERT INTO {stream.table} VALUES ({values})", rows)
    if had.store != latest.store:
        mirror.execute("UPDATE store SET identity = ?", [latest.store])
    return replaced or bool(keys)


def _agrees(database: Any, mirror: sqlite3.Connection, had: Marks) -> bool:
    """A database that was restored from a backup gives old positions to new writes."""
    for stream, last in zip(tables.STREAMS, positions(had), strict=True):
        ours = mirror.execute(f"SELECT * FROM {stream.table} WHERE position = ?", [last]).fetchall()
        if list(map(tables.encoded, ours)) != list(tables.rows(database, stream, [(last - 1, last)])):
            return False
    return True


def _time_to_copy(had: Marks, latest: Marks) -> float:
    rows = sum(positions(latest)) - (sum(positions(had)) if covers(latest, had) else 0)
    return PATIENCE + rows / SLOWEST_COPY
