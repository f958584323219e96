"""What a worker process does before it takes requests."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection

from flask import Flask

from suchlike_schemas.errors import Error
from suchlike_service.app import create_app
from suchlike_service.logs import log
from suchlike_service.settings import ServiceSettings


def load_app(path: str, settings: ServiceSettings, evaluate: Sequence[str] | None, report: Connection) -> Flask:
    """Sends the parent None once ready, or the Error that is in the way."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which stops the workers
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    from suchlike_engine.index import Index  # the parent process does without the engine

    try:
        index = Index(path, store=settings.store, serving=True)
        index.warm_up()
    except Error as error:
        report.send(error)
        threading.Event().wait()  # to be stopped; an exit would count as a crash, and be respawned
    app = create_app(index, settings, evaluate)
    gc.freeze()  # what is loaded by now stays, so the collector need not pause requests to walk it
    log("info", "worker ready")
    report.send(None)
    return app


def _stop_with_parent() -> None:
    """After kill -9 of the parent, orphans would otherwise keep the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
