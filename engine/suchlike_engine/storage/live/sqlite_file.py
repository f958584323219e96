"""Connections to one SQLite file that many threads and processes share."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from suchlike_engine.storage import disk
from suchlike_engine.storage.live.doorbell import Doorbell
from suchlike_schemas.errors import NOT_UNICODE, Error, InvalidRequest, StoreUnavailable

PATIENCE = 30.0  # seconds to wait for other writers
READER_PATIENCE_MS = 20  # enough for a request's read to end; a backup tool's may never
_KEYS_PER_QUERY = 500  # well under SQLite's limit on the values of one statement
_LOG_LIMIT_BYTES = 64 * 1024**2  # the write-ahead log is cut back to this after a checkpoint

_WRITER_PRAGMAS = (
    "journal_mode=WAL",  # so that reads do not wait for writes
    "synchronous=FULL",  # so that an acknowledged write survives a power cut
    "secure_delete=ON",  # so that erased rows are overwritten
    f"journal_size_limit={_LOG_LIMIT_BYTES}",
)

FAILURES = (sqlite3.Error, OSError, UnicodeError)

# What a message tells the user to do, by the name of SQLite's error.
ADVICE = {
    "SQLITE_FULL": "Free some space on its disk.",
    "SQLITE_CORRUPT": "Restore it from a backup.",
    "SQLITE_NOTADB": "Restore it from a backup.",
}


class _State(NamedTuple):
    """What shows that a file has changed."""

    modified: int
    has_log: bool


class SqliteFile:
    """A SQLite file. One connection reads and one writes, so no read waits for a sync."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        is_protected = path.exists() and not os.access(path, os.W_OK)
        self.writable = os.access(self.path.parent, os.W_OK) and not is_protected
        self._reader: sqlite3.Connection | None = None
        self._writer: sqlite3.Connection | None = None
        self._reading = threading.RLock()
        self._writing = threading.RLock()
        self._lock_file = self.path.with_suffix(".lock")
        self._is_held = False
        self.doorbell = Doorbell(self.path.with_suffix(".bell"))  # rung after every write
        self._frozen_at: _State | None = None  # set while the reader takes the file as immutable
        with _fork_lock:
            _files.add(self)

    def read(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Return all the rows of a query."""
        with self._reading:
            try:
                if self._reader is None or (self._frozen_at and self._frozen_at != self._state()):
                    self._reader = self._open_reader()
                return self._reader.execute(sql, values).fetchall()
            except FAILURES as problem:
                raise self._explain(problem) from None

    def read_each(self, sql: str, keys: Sequence[object], *first: object) -> list[Any]:
        """Return the rows of a query for any number of keys, whose list is at the `{}` in it.

        The `first` values are those of the marks before that list.
        """
        rows = []
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = keys[start : start + _KEYS_PER_QUERY]
            rows += self.read(sql.format(", ".join("?" * len(some))), [*first, *some])
        return rows

    def value(self, sql: str) -> Any:
        """Return the result of a query that has one row and one column."""
        return self.read(sql)[0][0]

    @contextmanager
    def exclusive(self, patience: float = PATIENCE) -> Iterator[sqlite3.Connection]:
        """Yield the writing connection, under a lock that keeps out every other writer.

        Before SQLite 3.51.3 a checkpoint that races a write can lose it, so both happen under this
        one lock.
        """
        if not self.writable:
            raise StoreUnavailable(
                f"{self.path} is read-only. Make the index folder writable to accept writes."
            )
        try:
            with self._writing, ExitStack() as stack:
                if not self._is_held:  # the thread that holds the lock may ask again
                    stack.enter_context(disk.locked_briefly(self._lock_file, patience))
                    stack.callback(setattr, self, "_is_held", False)
                    self._is_held = True
                stack.callback(self.doorbell.ring)
                self._writer = self._writer or self._open_writer()
                yield self._writer
        except FAILURES as problem:
            raise self._explain(problem) from None

    @contextmanager
    def transaction(self, patience: float = PATIENCE) -> Iterator[sqlite3.Connection]:
        """Yield the writing connection in a transaction, and commit at the end."""
        with self.exclusive(patience) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def try_to_empty_log(self) -> bool:
        """Move the write-ahead log into the file, and return False if a reader still needs it."""
        with self.exclusive() as connection:
            connection.execute(f"PRAGMA busy_timeout = {READER_PATIENCE_MS}")
            try:
                is_blocked = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                connection.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")
        return not is_blocked

    def copy_to(self, target: Path) -> None:
        """Write a consistent copy of the file, while others write."""
        self.read("PRAGMA user_version")  # which opens the reader
        assert self._reader
        try:
            with self._reading, closing(sqlite3.connect(target)) as copy:
                self._reader.backup(copy)
            disk.sync(target)
        except FAILURES as problem:
            raise self._explain(problem) from None

    def close(self) -> None:
        """Close both connections. The next use opens them again."""
        with self._writing, self._reading:
            for connection in (self._reader, self._writer):
                if connection:
                    connection.close()
            self._reader = None
            self._writer = None
            self.doorbell.close()

    def __del__(self) -> None:
        self.close()

    def _connect(self, options: str) -> sqlite3.Connection:
        uri = f"{self.path.as_uri()}?{options}"
        return sqlite3.connect(
            uri, uri=True, timeout=PATIENCE, isolation_level=None, check_same_thread=False
        )

    def _open_writer(self) -> sqlite3.Connection:
        connection = self._connect("mode=rwc")
        for pragma in _WRITER_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _open_reader(self) -> sqlite3.Connection:
        if self._reader:
            self._reader.close()
        state = self._state()
        self._reader = None
        self._frozen_at = None
        if self.writable or state.has_log:
            connection = self._connect("mode=rw" if self.writable else "mode=ro")
            try:
                connection.execute("PRAGMA user_version")
                return connection
            except sqlite3.OperationalError:
                connection.close()
                if state.has_log:
                    raise
        # With no right or no room to make its shared memory, SQLite reads a file only on the
        # promise that it will not change. It may yet, so each read checks.
        self._frozen_at = state
        return self._connect("immutable=1")

    def _state(self) -> _State:
        modified = self.path.stat().st_mtime_ns
        try:
            return _State(modified, has_log=Path(f"{self.path}-wal").stat().st_size > 0)
        except FileNotFoundError:
            return _State(modified, has_log=False)

    def _explain(self, problem: Exception) -> Error:
        """Return the error to show for one of the `FAILURES`."""
        if isinstance(problem, UnicodeError):
            return InvalidRequest(NOT_UNICODE)
        if isinstance(problem, TimeoutError):
            return StoreUnavailable(
                f"The live store {self.path} has been busy for {PATIENCE:.0f} s. Try again."
            )
        error_name = getattr(problem, "sqlite_errorname", "")
        advice = ADVICE.get(error_name, "Check its disk's free space and permissions.")
        return StoreUnavailable(f"The live store {self.path} failed: {problem}. {advice}")


# A child that inherits an open connection believes that it holds the parent's file locks, even on
# new connections, and its writes can be lost. So every file is closed for the moment of a fork.
_files: weakref.WeakSet[SqliteFile] = weakref.WeakSet()
_paused: list[SqliteFile] = []
_fork_lock = threading.Lock()


def _before_fork() -> None:
    _fork_lock.acquire()
    _paused.extend(_files)
    for file in _paused:
        file._writing.acquire()
        file._reading.acquire()
        file.close()


def _after_fork() -> None:
    while _paused:
        file = _paused.pop()
        file._reading.release()
        file._writing.release()
    _fork_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
