"""Get erased bytes out of a SQLite file and its write-ahead log, without waiting for readers."""

import os
import threading
from contextlib import suppress

from suchlike_engine.storage.live.sqlite_file import SqliteFile
from suchlike_schemas.errors import StoreUnavailable

RETRY_SECONDS = 0.5  # between attempts to empty the log while a reader is in the way


class Scrubber:
    """Empties the write-ahead log after an erasure, now or as soon as it can.

    The log holds old versions of pages, and cannot be emptied while anything reads them. An empty
    file beside the store says that this is still to do, so that any process can finish it.
    """

    def __init__(self, file: SqliteFile) -> None:
        self._file = file
        self._flag = file.path.with_suffix(".scrub")
        self._stopped = threading.Event()
        self._retrying_in: int | None = None  # a process id, as a thread does not survive a fork

    def require(self) -> None:
        """Note that the log must be emptied.

        Call it in the transaction that erases, so that no kill comes between.
        """
        self._flag.touch()

    def scrub(self) -> None:
        """Empty the log now or, if a reader is in the way, in the background once it has gone."""
        if not self._attempt():
            self.resume()

    def resume(self) -> None:
        """Finish in the background what any process has left to do."""
        if self._file.writable and self._flag.exists() and self._retrying_in != os.getpid():
            self._retrying_in = os.getpid()
            threading.Thread(target=self._retry, name="suchlike-scrubber", daemon=True).start()

    def compact(self) -> None:
        """Write the file anew, which shrinks it and drops the stale copies that deletes leave."""
        with self._file.exclusive() as connection:
            self.require()
            connection.execute("VACUUM")
        self.scrub()

    def stop(self) -> None:
        """End the background retries, after one last attempt."""
        self._stopped.set()
        if self._retrying_in == os.getpid():
            self._attempt()

    def _attempt(self) -> bool:
        """Try to empty the log, and return whether nothing is left to do."""
        if not self._flag.exists():
            return True
        with suppress(StoreUnavailable), self._file.exclusive():
            if self._file.try_to_empty_log():
                self._flag.unlink(missing_ok=True)
                return True
        return False

    def _retry(self) -> None:
        while not self._stopped.wait(RETRY_SECONDS):
            if self._attempt():
                self._retrying_in = None
                self.resume()  # another forget may have come since the attempt
                return
