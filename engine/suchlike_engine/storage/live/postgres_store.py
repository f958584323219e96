"""The live store in PostgreSQL, shared by replicas.

Writes go to PostgreSQL. Each machine follows it into a SQLite mirror, which answers every read, so
reads cost no round trip and go on while PostgreSQL is down.
"""

import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from suchlike_engine.storage import disk
from suchlike_engine.storage.disk import writing_to
from suchlike_engine.storage.live import migrations, postgres_mirror
from suchlike_engine.storage.live import postgres_tables as tables
from suchlike_engine.storage.live.postgres_connection import (
    PATIENCE,
    READING,
    WRITING,
    Database,
    PostgresConnection,
)
from suchlike_engine.storage.live.sqlite_store import SqliteStore
from suchlike_engine.storage.live.store import FORMAT, common_offsets, covers, digest, positions
from suchlike_engine.storage.live.streams import CHANGES, EVENT_KEY, EVENTS, STREAMS, event_row
from suchlike_engine.storage.live.tables import Tables
from suchlike_engine.storage.poller import Poller
from suchlike_schemas.errors import NOT_UNICODE, InvalidInput, InvalidRequest, StoreUnavailable
from suchlike_schemas.manifest import Offsets
from suchlike_schemas.writes import ItemChange, ListCount, StoredEvent

# Seconds between a process's looks for other replicas' writes.
POLL_SECONDS = 0.2
# Seconds to wait, on opening, for another process that is filling the mirror.
FILL_PATIENCE = 3600.0
# A copy of fewer rows a second than this has stalled.
SLOWEST_COPY = 2_000
# The time for a copy allows for this many counts of lists.
_MOST_LIST_COUNTS = 10_000_000


class PostgresStore(SqliteStore):
    """A `Store` that writes to PostgreSQL. The SQLite store that it extends is the mirror."""

    def __init__(self, url: str, index: str = "DIR") -> None:
        """Connect, and make or migrate the tables. `index` names the index in a message."""
        self._database = PostgresConnection(url)
        folder = disk.cache_folder() / "stores" / digest(self._database.name).hex()
        with writing_to(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(folder / "mirror.sqlite")
        self.is_local = False
        self._index = index
        self._has_tables = False
        self._poller = Poller(self.catch_up, POLL_SECONDS, f"The live store {self._database.name}")
        try:
            self._catch_up(FILL_PATIENCE)
            (folder / "filled").touch()
        except StoreUnavailable as problem:
            if isinstance(problem, migrations.MigrationRefused) or not (folder / "filled").exists():
                raise
            self._poller.note(problem)

    def offsets(self) -> Offsets:
        """Return the mirror's offsets, and keep following the database."""
        self._poller.ensure_running()
        return super().offsets()

    def catch_up(self) -> None:
        """Copy into the mirror what other replicas have written."""
        self._catch_up(PATIENCE)

    def add_events(self, events: Sequence[StoredEvent]) -> int:
        """Append the events that are new, and return how many they are."""
        with self._appending() as database:
            new = list(_unseen(database, [event_row(event) for event in events]))
            tables.append(database, EVENTS, new)
        return len(new)

    def add_changes(self, changes: Sequence[ItemChange]) -> None:
        """Append item changes."""
        with self._appending() as database:
            tables.append(database, CHANGES, changes)

    def forget(self, *users: str) -> None:
        """Erase users. Every mirror does the same when it next catches up."""
        with self._tables() as shared:
            shared.forget([digest(user) for user in users], time.time())
        # Another thread or worker may have erased them from the mirror, and not yet emptied its log.
        self._scrubber.scrub()

    def expire(self, before: float, upto: int, carried: Sequence[ListCount] = ()) -> int:
        """Remove old events, and record that for the mirrors to repeat."""
        with self._appending(_time_to_copy(Offsets(), self.offsets())) as database:
            head = tables.head(database)
            upto = min(upto, head.offsets.events)  # or a mirror would apply it to later events too
            shared = tables.PostgresTables(database)
            shared.add_list_counts(carried)
            events, counts = shared.expire(before, upto)
            if events or counts:
                # A past expiry that this one covers need not be repeated.
                expiries = [
                    [past_before, past_upto]
                    for past_before, past_upto in json.loads(head.expiries)
                    if past_before > before or past_upto > upto
                ]
                expiries.append([before, upto])
                database.execute("UPDATE suchlike_store SET expiries = %s", [json.dumps(expiries)])
        return events

    def take_over(self, source: SqliteStore) -> Offsets:
        """Copy in a whole SQLite store, identity and positions too, and close it to writes.

        It is safe to repeat. It returns the offsets of what was copied.
        """
        self._prepare_tables()
        with source.file.exclusive() as file:
            offsets = source.offsets()
            moved_here = source.moved_to() == self._database.name
            if not moved_here:
                source.check_not_moved()
            with self._database.transaction(WRITING, _time_to_copy(Offsets(), offsets)) as database:
                held = tables.lock(database).offsets
                if not (moved_here and common_offsets(held, offsets) and covers(held, offsets)):
                    self._copy_in(database, file, held, offsets)
                    database.execute("UPDATE suchlike_store SET secret = %s", [source.secret()])
                    # Before the commit: a crash between the two must not leave both stores taking
                    # writes.
                    file.execute("UPDATE store SET moved_to = ?", [self._database.name])
        return offsets

    def close(self) -> None:
        """Stop following the database, and close both connections."""
        self._poller.stop()
        super().close()  # first, as it writes the counts of lists
        self._database.close()

    def _prepare_tables(self) -> None:
        """Make or migrate the tables, the first time that the server answers."""
        if self._has_tables:
            return
        with self._database.transaction(READING) as database:
            found = migrations.postgres_format(database)
        if found < FORMAT:
            with self._database.transaction(WRITING, migrations.PATIENCE) as database:
                migrations.migrate_postgres(database, self._database.name, self._index)
        self._has_tables = True

    def _copy_in(
        self, database: Database, file: sqlite3.Connection, held: Offsets, offsets: Offsets
    ) -> None:
        """Copy every row of a SQLite store at `offsets` into an empty database."""
        if any(positions(held)):
            raise InvalidInput(
                f"{self._database.name} already holds live writes. Move the store to an empty database."
            )
        for stream in STREAMS:
            with closing(file.execute(f"SELECT * FROM {stream.table} ORDER BY position")) as rows:
                tables.insert(database, stream, rows)
        database.execute("UPDATE suchlike_store SET identity = %s", [offsets.store])

    @contextmanager
    def _tables(self) -> Iterator[Tables]:
        with self._appending() as database:
            yield tables.PostgresTables(database)

    @contextmanager
    def _appending(self, patience: float = PATIENCE) -> Iterator[Database]:
        """Yield the database under its write lock.

        It ends by catching up, so that every worker on this machine sees the write before it is
        acknowledged.
        """
        self._poller.ensure_running()
        if self._database.stalled:
            # To wait for it would tie up threads that could be answering reads.
            raise self._database.unavailable()
        self._prepare_tables()
        try:
            with self._database.transaction(WRITING, patience) as database:
                tables.lock(database)
                yield database
        except UnicodeError:
            raise InvalidRequest(NOT_UNICODE) from None
        self._catch_up(patience)

    def _catch_up(self, patience: float) -> None:
        self._prepare_tables()
        # The mirror is read first, so the head lacks one of its writes only if that is lost.
        had = super().offsets()
        with self._database.transaction(READING) as database:
            head = tables.head(database)
        if head.is_writable and not (head.is_sealed and covers(head.offsets, had)):
            self._recover()
        elif head.offsets == had and self.file.read("SELECT expiries, secret FROM store") == [
            (head.expiries, head.secret)
        ]:
            return
        # The database is read under the mirror's lock, so what it shows is never the older.
        with (
            self.file.transaction(patience) as mirror,
            self._database.transaction(READING, _time_to_copy(had, head.offsets)) as database,
        ):
            update = postgres_mirror.update(database, mirror)
            if update.erased:
                self._scrubber.require()
        if update.removed:
            self._scrubber.compact()
        elif update.erased:
            self._scrubber.scrub()

    def _recover(self) -> None:
        """Record a fail-over or a restore, and repeat the forgets that only the mirror has."""
        had = super().offsets()
        with self._database.transaction(WRITING) as database:
            common = common_offsets(tables.lock(database).offsets, had)
            if common is None:
                return
            sql = "SELECT user_key, time FROM suchlike_forgotten WHERE position > %s"
            repeated = set(database.execute(sql, [common.forgotten], binary=True))
            for key, when in self.forgotten(common.forgotten).items():
                if (bytes.fromhex(key), when) not in repeated:
                    tables.PostgresTables(database).forget([bytes.fromhex(key)], when)


def _unseen(database: Database, rows: list[tuple[object, ...]]) -> Iterator[tuple[object, ...]]:
    """Yield the events' rows, but for those whose key the database or an earlier row has."""
    keys = [row[EVENT_KEY] for row in rows if row[EVENT_KEY]]
    sql = "SELECT event_key FROM suchlike_events WHERE event_key = ANY(%s)"
    seen = {key for (key,) in database.execute(sql, [keys])}
    for row in rows:
        key = row[EVENT_KEY]
        if key not in seen:
            yield row
        if key:
            seen.add(key)


def _time_to_copy(had: Offsets, latest: Offsets) -> float:
    """Return the seconds to allow for copying the writes that a store at `had` lacks."""
    common = common_offsets(latest, had) or Offsets()
    rows = sum(positions(latest)) - sum(positions(common))
    # A count of lists takes a new position whenever it grows, so most of those have no row.
    rows -= max(0, latest.lists - common.lists - _MOST_LIST_COUNTS)
    return PATIENCE + rows / SLOWEST_COPY
