"""One connection to PostgreSQL for each process, which reconnects by itself and never waits for ever."""

import os
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from suchlike_schemas.errors import InvalidInput, StoreUnavailable

PATIENCE = 10.0  # seconds
DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "application_name": "suchlike",
}

# The second setting frees the write lock if its holder freezes. The third keeps an acknowledged write on the disk.
WRITING = """BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '30s';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"""
SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

# The schema among libpq's `options`, which spaces separate unless a backslash comes before them.
SEARCH_PATH = re.compile(r"(?:^|\s)(?:-c\s*|--)search[_-]path=((?:\\.|\S)*)", re.IGNORECASE)


class PostgresConnection:
    def __init__(self, url: str) -> None:
        self._settings = DEFAULTS | _parse(url)
        options = self._settings.setdefault("options", os.environ.get("PGOPTIONS", ""))
        self.name = _public_name(self._settings)  # never holds the password
        # PgBouncer refuses a schema that comes with the connection, or drops it. So each transaction sets it.
        self._search_paths = [
            re.sub(r"\\(.)", r"\1", path) for path in SEARCH_PATH.findall(options)
        ]
        self._settings["options"] = SEARCH_PATH.sub("", options).strip()
        if "," in self._settings.get("host", os.environ.get("PGHOST", "")) + self._settings.get(
            "hostaddr", ""
        ):
            self._settings.setdefault(
                "target_session_attrs", "read-write"
            )  # of several servers, the primary
        self.stalled = False  # the server has stopped answering, as opposed to refusing
        self._sessions: dict[
            int, _Session
        ] = {}  # by process, as a child must neither use nor close its parent's

    @contextmanager
    def transaction(self, begin: str, patience: float = PATIENCE) -> Iterator[Any]:
        """Commits at the end. The connection is cut if that takes longer than `patience` seconds."""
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
            yield self._begin(session, begin)
            session.connection.execute("COMMIT")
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
        reason = "it does not answer" if self.stalled else reason.rstrip(".")
        return StoreUnavailable(
            f"The live store {self.name} is unavailable: {reason}. Check the server and --store."
        )

    def close(self) -> None:
        session = self._session()
        with session.lock:
            session.close()

    def _session(self) -> "_Session":
        return self._sessions.get(os.getpid()) or self._sessions.setdefault(os.getpid(), _Session())

    def _begin(self, session: "_Session", begin: str) -> Any:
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
        import psycopg

        self.stalled = True
        if connection := session.connection:
            with (
                suppress(OSError, psycopg.Error),
                socket.socket(fileno=socket.dup(connection.fileno())) as line,
            ):
                line.shutdown(socket.SHUT_RDWR)


class _Session:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.connection: Any = None
        self._pid = os.getpid()

    def close(self) -> None:
        if self.connection and self._pid == os.getpid():
            self.connection.close()
            self.connection = None

    __del__ = close


def _parse(url: str) -> dict[str, str]:
    """No message quotes the address, as a mistyped one may have its password anywhere."""
    try:
        import psycopg
    except ImportError:
        raise InvalidInput(
            "--store needs the postgres extra. Run `pip install 'suchlike[postgres]'`."
        ) from None
    with suppress(psycopg.Error, UnicodeError):
        settings = dict(psycopg.conninfo.conninfo_to_dict(url))
        astray = any("@" in settings.get(key, "") for key in ("host", "port", "dbname"))
        if url.startswith(("postgresql://", "postgres://")) and not astray:
            return settings
    raise InvalidInput(
        "--store must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE. "
        "Percent-encode any @ / : or % in the password, or put it in PGPASSWORD."
    )


def _public_name(settings: dict[str, str]) -> str:
    user, host, port, database, options = (
        settings.get(key, "") for key in ("user", "host", "port", "dbname", "options")
    )
    server = f"{user and f'{user}@'}{host}{port and f':{port}'}"
    return f"postgresql://{server}/{database}{options and f'?options={options}'}"
