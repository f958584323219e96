"""What a worker process does before it takes requests."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

from suchlike_schemas.errors import Error
from suchlike_service.app import create_app
from suchlike_service.gateway import Gateway
from suchlike_service.logs import log, logger, trace
from suchlike_service.problems import Internal
from suchlike_service.settings import ServiceSettings

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

# Each connection is an open file. This leaves room beyond the 6,656 uploads that may be held.
_OPEN_FILES = 16_384
# A full garbage collection comes after so many of the younger generations, where Python has 10. It
# stops every request for a tenth of a second to walk the caches, which hold no cycles.
_YOUNG_COLLECTIONS_PER_FULL = 1_000


def load_app(
    path: str,
    settings: ServiceSettings,
    evaluate: Sequence[str] | None,
    shared: Path,
    report: Connection,
) -> Gateway:
    """Open the index and return the worker's application.

    The parent is sent None through `report` once the worker is ready, or the Error that stops it.
    """
    # Ctrl-C reaches the parent too, which stops the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        # SIGHUP may be sent to the whole process group.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        _allow_many_connections()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        index = _open(path, settings.store)
        app = create_app(index, settings, evaluate, shared)
    except Exception as error:
        if isinstance(error, Error):
            report.send(error)
        else:
            log(logging.ERROR, "worker failed to start", **trace(error))
            report.send(Internal(f"A worker failed to start: {error!r}"))
        # Wait to be stopped. A worker that exits is started again, and would fail again.
        threading.Event().wait()
    # What is loaded by now stays, so the collector need not pause requests to walk it.
    gc.freeze()
    youngest, middle, _ = gc.get_threshold()
    gc.set_threshold(youngest, middle, _YOUNG_COLLECTIONS_PER_FULL)
    logger.info("worker ready")
    report.send(None)
    # Closing the index writes the counts of the lists that were served last.
    return Gateway(app, settings.body_seconds, on_stop=index.close)


def _open(path: str, store: str | None) -> "Engine":
    from suchlike_engine.index import Engine  # the parent process does without the engine

    index = Engine(path, store, serving=True)
    index.warm_up()
    return index


def _allow_many_connections() -> None:
    """Raise the limit on open files, often 1,024, which a few idle clients could use up."""
    import resource  # not on Windows

    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if ceiling == resource.RLIM_INFINITY else min(_OPEN_FILES, ceiling)
    with suppress(ValueError, OSError):  # macOS has a lower ceiling than it reports
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), ceiling))


def _stop_with_parent() -> None:
    """Wait for the parent to end, and then stop. After kill -9, orphans would keep the port."""
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
