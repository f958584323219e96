"""Serve an index folder from several worker processes."""

import errno
import multiprocessing
import os
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException
from multiprocessing.connection import Connection
from pathlib import Path

from granian.constants import HTTPModes, Interfaces, Loops, PyRuntimes
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.server.mp import MPServer

from suchlike_engine.compute.cores import ONE_THREAD_VARIABLES, usable_cores
from suchlike_schemas.errors import Error, InvalidInput, shown
from suchlike_service import logs
from suchlike_service.metrics import SHARED_FOLDER
from suchlike_service.rebuilds import Scheduler
from suchlike_service.settings import ServiceSettings
from suchlike_service.worker import load_app

_MOST_DEFAULT_WORKERS = 4

# Longer than the 60 s of common load balancers, which would otherwise send a request on a
# connection as it closes. Granian has one timeout for idle connections and unfinished headers.
IDLE_SECONDS = 75
# Granian's Rust side serves this file as /healthz, which therefore waits for no Python code.
_HEALTH_FILE = Path(__file__).with_name("healthz.json")
# Writable under `docker run --read-only`, where /tmp is not.
_SHARED_MEMORY = "/dev/shm"
# How many requests may wait for a worker's Python code before granian holds further ones back.
_BACKPRESSURE = 1024
# How often a starting server is asked whether it is up, and how long it gets to answer.
_PROBE_INTERVAL_SECONDS = 0.02
_PROBE_TIMEOUT_SECONDS = 5
# Where to reach a server that listens on every address.
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    path: str,
    settings: ServiceSettings,
    on_ready: Callable[[str], None] | None = None,
    evaluate: Sequence[str] | None = None,
    rebuild: Sequence[str] | None = None,
) -> None:
    """Serve until SIGINT or SIGTERM.

    `on_ready` is given the address once the server answers. `evaluate` is as for `create_app`.
    `rebuild` is the command that, given the folder, makes the checks of `rebuild_every`.
    """
    address, port = _free_address(settings.host, settings.port)
    server = _granian(address, port, settings)
    reports, report_to_parent = multiprocessing.Pipe(duplex=False)
    with _scratch_folder() as scratch:
        shared = Path(scratch)
        scheduler = None
        if rebuild and settings.rebuild_seconds:
            # As a flag, the store's password would show in `ps`.
            environment = os.environ | {"SUCHLIKE_STORE": settings.store or ""}
            scheduler = Scheduler([*rebuild, path], environment, settings.rebuild_seconds, shared)

        def ready(url: str) -> None:
            if on_ready:
                on_ready(url)
            if scheduler:
                scheduler.start()

        watcher = _Watcher(server, reports, ready)
        loader = partial(load_app, path, settings, evaluate, shared, report_to_parent)
        try:
            # The workers already share out the cores, so more threads in each would only compete.
            with _environment({SHARED_FOLDER: scratch} | ONE_THREAD_VARIABLES):
                watcher.start()
                server.serve(target_loader=loader, wrap_loader=False)
        finally:
            if scheduler:
                scheduler.stop()
    if watcher.error:
        raise watcher.error


def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """Make a temporary folder for what the workers share, such as their metrics."""
    for parent in (None, _SHARED_MEMORY):
        with suppress(OSError):
            return tempfile.TemporaryDirectory(prefix="suchlike-", dir=parent)
    raise InvalidInput(
        "There is no temporary folder to keep the metrics in. Set TMPDIR to one that can be written to."
    )


def _free_address(host: str, port: int) -> tuple[str, int]:
    """Return the IP address and the port to listen on, or raise if they are not free.

    Granian binds with SO_REUSEPORT, and so would share a port with another server without a word.
    """
    try:
        # IPv4 sorts first.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        with socket.create_server(address, family=family) as probe:
            free_host, free_port, *_ = probe.getsockname()
            return free_host, free_port
    except (OSError, UnicodeError) as problem:
        if isinstance(problem, OSError) and problem.errno == errno.EADDRINUSE:
            raise InvalidInput(
                f"Port {port} is in use on {host}. Choose another with --port."
            ) from None
        raise InvalidInput(
            f"Cannot listen on {shown(host)}, port {port}: {problem}. Check --host and --port."
        ) from None


class _GranianServer(MPServer):
    """Granian's server of several processes, but deaf to SIGHUP."""

    def signal_handler_reload(self, *_: object) -> None:
        """Do nothing, where granian would replace the workers and reset their queued connections.

        There is nothing to reload: workers pick up new builds and keys by themselves.
        """


def _granian(address: str, port: int, settings: ServiceSettings) -> MPServer:
    return _GranianServer(
        "suchlike",
        address,
        port,
        interface=Interfaces.RSGI,
        websockets=False,
        py_runtime=PyRuntimes.asyncio,
        # uvloop takes less time for each request than the standard loop, but is not on Windows.
        loop=Loops.asyncio if sys.platform == "win32" else Loops.uvloop,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(header_read_timeout=IDLE_SECONDS * 1000),
        static_path_route=["/healthz"],
        static_path_mount=[_HEALTH_FILE],
        static_path_expires=0,
        workers=settings.workers or min(usable_cores(), _MOST_DEFAULT_WORKERS),
        backpressure=_BACKPRESSURE,
        respawn_failed_workers=True,
        workers_kill_timeout=settings.shutdown_seconds,
        log_level=LogLevels.error,
        log_dictconfig=logs.CONFIG,
    )


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Set variables for the workers to inherit, since their libraries read them on import."""
    before = os.environ.copy()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


class _Watcher(threading.Thread):
    """Announces the address once the workers are up, or stops the server if one cannot start."""

    def __init__(
        self, server: MPServer, reports: Connection, on_ready: Callable[[str], None]
    ) -> None:
        super().__init__(daemon=True)
        self._server = server
        self._reports = reports
        self._on_ready = on_ready
        self.error: Error | None = None

    def run(self) -> None:
        started = 0
        with suppress(EOFError):
            while True:
                self.error = self._reports.recv()
                if self.error is not None:
                    break
                started += 1
                if started == self._server.workers:
                    self._announce()
            self._server.signal_handler_interrupt()  # type: ignore[no-untyped-call]

    def _announce(self) -> None:
        """Wait until the server answers, and then pass its address to `on_ready`."""
        host = _LOOPBACK_FOR.get(self._server.bind_addr, self._server.bind_addr)
        port = self._server.bind_port
        while not _answers(host, port):
            if self._server.interrupt_signal:
                return
            time.sleep(_PROBE_INTERVAL_SECONDS)
        if ":" in host:  # IPv6
            host = f"[{host}]"
        self._on_ready(f"http://{host}:{port}")


def _answers(host: str, port: int) -> bool:
    """Tell whether the health check passes."""
    try:
        with closing(HTTPConnection(host, port, timeout=_PROBE_TIMEOUT_SECONDS)) as connection:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
