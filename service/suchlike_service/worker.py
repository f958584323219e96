"""What a worker process does before it takes requests."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from suchlike_schemas.errors import Error
from suchlike_service.app import create_app
from suchlike_service.gateway import Gateway
from suchlike_service.logs import log, trace
from suchlike_service.problems import Internal
from suchlike_service.settings import ServiceSettings

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

# Each connection is an open file. This leaves room beyond the 6,144 uploads that the gateway may hold.
_OPEN_FILES = 16_384


def load_app(
    path: str, settings: ServiceSettings, evaluate: Sequence[str] | None, report: Connection
) -> Gateway:
    """Sends the parent None once ready, or the Error that is in the way."""
    signal.signal(
        signal.SIGINT, signal.SIG_IGN
    )  # Ctrl-C reaches the parent too, which stops the workers
    if sys.platform != "win32":
        signal.signal(
            signal.SIGHUP, signal.SIG_IGN
        )  # in case it is sent to the whole process group
        _allow_many_connections()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        app = create_app(_open(path, settings.store), settings, evaluate)
    except Exception as error:
        if not isinstance(error, Error):
            log("error", "worker failed to start", **trace(error))
        report.send(
            error if isinstance(error, Error) else Internal(f"A worker failed to start: {error!r}")
        )
        threading.Event().wait()  # to be stopped; after an exit it would be respawned, and fail again
    gc.freeze()  # what is loaded by now stays, so the collector need not pause requests to walk it
    log("info", "worker ready")
    report.send(None)
    return Gateway(app, settings.body_seconds)


def _open(path: str, store: str | None) -> "Engine":
    from suchlike_engine.index import Engine  # the parent process does without the engine

    index = Engine(path, store, serving=True)
    index.warm_up()
    return index


def _allow_many_connections() -> None:
    """Raise the limit on open files, often 1,024, which a few idle clients could otherwise use up."""
    import resource  # not on Windows

    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if ceiling == resource.RLIM_INFINITY else min(_OPEN_FILES, ceiling)
    with suppress(ValueError, OSError):  # macOS has a lower ceiling than it reports
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), ceiling))


def _stop_with_parent() -> None:
    """After kill -9 of the parent, orphans would otherwise keep the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
