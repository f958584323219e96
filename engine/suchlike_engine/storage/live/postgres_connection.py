"""One connection to PostgreSQL for each process, which reconnects and never waits for ever."""

import os
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from suchlike_schemas.errors import InvalidInput, StoreUnavailable

if TYPE_CHECKING:
    import psycopg  # it belongs to an extra, so each function that needs it imports it

Database: TypeAlias = "psycopg.Connection[tuple[Any, ...]]"

PATIENCE = 10.0  # seconds that a transaction may take, or wait for another thread's

# libpq's settings, unless the address gives others.
DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "application_name": "suchlike",
}

# The second setting frees the write lock if its holder freezes. The third keeps an acknowledged
# write on the disk.
WRITING = """BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '30s';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"""

# Every statement of such a transaction sees the database at the same moment.
READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

# The schema among libpq's `options`, which spaces separate unless a backslash comes before them.
SEARCH_PATH = re.compile(r"(?:^|\s)(?:-c\s*|--)search[_-]path=((?:\\.|\S)*)", re.IGNORECASE)


class PostgresConnection:
    """Runs transactions on one database, and turns every failure into StoreUnavailable."""

    def __init__(self, url: str) -> None:
        self._settings: dict[str, Any] = DEFAULTS | _parse(url)
        options = self._settings.setdefault("options", os.environ.get("PGOPTIONS", ""))
        self.name = _public_name(self._settings)  # never holds the password
        # PgBouncer refuses a schema that comes with the connection, or drops it. So each
        # transaction sets it.
        self._search_paths = [
            re.sub(r"\\(.)", r"\1", path) for path in SEARCH_PATH.findall(options)
        ]
        self._settings["options"] = SEARCH_PATH.sub("", options).strip()
        hosts = self._settings.get("host", os.environ.get("PGHOST", ""))
        if "," in hosts or "," in self._settings.get("hostaddr", ""):
            # Of several servers, it takes the primary.
            self._settings.setdefault("target_session_attrs", "read-write")
        self.stalled = False  # the server has stopped answering, as opposed to refusing
        # By process id, as a child must neither use nor close its parent's.
        self._sessions: dict[int, _Session] = {}

    @contextmanager
    def transaction(self, begin: str, patience: float = PATIENCE) -> Iterator[Database]:
        """Yield the database in a transaction that `begin` starts, and commit at the end.

        The connection is cut if that takes longer than `patience` seconds.
        """
        import psycopg

        session = self._session()
        if not session.lock.acquire(timeout=PATIENCE):
            raise StoreUnavailable(
                f"The live store {self.name} has been busy for {PATIENCE:.0f} s. Try again."
            )
        watchdog = threading.Timer(patience, self._cut, [session])
        watchdog.daemon = True
        try:
            watchdog.start()
            database = self._begin(session, begin)
            yield database
            database.execute("COMMIT")
            self.stalled = False
        except BaseException as problem:
            session.close()  # which rolls back
            if not isinstance(problem, psycopg.Error):
                raise
            self.stalled |= isinstance(problem, psycopg.errors.ConnectionTimeout)
            raise self.unavailable(str(problem).partition("\n")[0]) from None
        finally:
            watchdog.cancel()
            session.lock.release()

    def unavailable(self, reason: str = "") -> StoreUnavailable:
        """Return the error for a database that cannot be used."""
        reason = "it does not answer" if self.stalled else reason.rstrip(".")
        return StoreUnavailable(
            f"The live store {self.name} is unavailable: {reason}. Check the server and --store."
        )

    def close(self) -> None:
        """Close this process's connection. The next transaction opens another."""
        session = self._session()
        with session.lock:
            session.close()

    def _session(self) -> "_Session":
        return self._sessions.get(os.getpid()) or self._sessions.setdefault(os.getpid(), _Session())

    def _begin(self, session: "_Session", begin: str) -> Database:
        """Start a transaction, on a new connection if the last one is gone."""
        import psycopg.sql

        for path in self._search_paths:
            begin += f"; SELECT set_config('search_path', {psycopg.sql.quote(path)}, true)"
        if session.connection:
            try:
                session.connection.execute(begin)
                return session.connection
            except psycopg.OperationalError:  # the server may have restarted since
                session.close()
                if self.stalled:
                    raise
        # Without prepared statements, it also works through a pooler such as PgBouncer.
        session.connection = psycopg.connect(
            **self._settings, autocommit=True, prepare_threshold=None
        )
        session.connection.execute(begin)
        return session.connection

    def _cut(self, session: "_Session") -> None:
        """Shut the socket down, which fails the call that another thread is waiting in."""
        import psycopg

        self.stalled = True
        connection = session.connection
        if connection:
            with (
                suppress(OSError, psycopg.Error),
                socket.socket(fileno=socket.dup(connection.fileno())) as line,
            ):
                line.shutdown(socket.SHUT_RDWR)


class _Session:
    """One process's connection, which its threads take turns to use."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.connection: Database | None = None
        self._pid = os.getpid()

    def close(self) -> None:
        if self.connection and self._pid == os.getpid():
            self.connection.close()
            self.connection = None

    __del__ = close


def _parse(url: str) -> dict[str, Any]:
    """Return libpq's settings for an address.

    No message quotes the address, as a mistyped one may have its password anywhere.
    """
    try:
        import psycopg
    except ImportError:
        raise InvalidInput(
            "--store needs the postgres extra. Run `pip install 'suchlike[postgres]'`."
        ) from None
    with suppress(psycopg.Error, UnicodeError):
        settings: dict[str, Any] = dict(psycopg.conninfo.conninfo_to_dict(url))
        # An @ that is not percent-encoded puts some of the password in one of these.
        astray = any("@" in settings.get(key, "") for key in ("host", "port", "dbname"))
        if url.startswith(("postgresql://", "postgres://")) and not astray:
            return settings
    raise InvalidInput(
        "--store must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE. "
        "Percent-encode any @ / : or % in the password, or put it in PGPASSWORD."
    )


def _public_name(settings: dict[str, str]) -> str:
    """Return the database's address without its password."""
    name = "postgresql://"
    if settings.get("user"):
        name += f"{settings['user']}@"
    name += settings.get("host", "")
    if settings.get("port"):
        name += f":{settings['port']}"
    name += f"/{settings.get('dbname', '')}"
    if settings.get("options"):
        name += f"?options={settings['options']}"
    return name
