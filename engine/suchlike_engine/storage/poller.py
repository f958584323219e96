"""Follow something remote from a background thread, through outages and forks."""

import logging
import os
import threading
import weakref
from collections.abc import Callable

log = logging.getLogger("suchlike")


class Poller:
    """Calls a method every `interval` seconds, until it is stopped or the method's object goes."""

    def __init__(
        self,
        method: Callable[[], None],
        interval: float,
        subject: str,
        is_due: Callable[[], bool] = lambda: True,
    ) -> None:
        """`subject` is what to call the remote thing. A round is skipped unless `is_due`."""
        self._is_due = is_due
        self._method = weakref.WeakMethod(method)
        self._interval = interval
        self._subject = subject
        self._stopped = threading.Event()
        self._threads: dict[int, threading.Thread] = {}
        self._failure: str | None = None

    def ensure_running(self) -> None:
        """Start this process's thread if it has none. It is cheap enough for every request.

        A thread does not survive a fork, so each process starts its own.
        """
        if os.getpid() not in self._threads:
            thread = threading.Thread(target=self._run, name="suchlike-poller", daemon=True)
            if self._threads.setdefault(os.getpid(), thread) is thread:
                thread.start()

    def stop(self) -> None:
        """End the polling for good."""
        self._stopped.set()

    def note(self, problem: Exception | None) -> None:
        """Log each failure once, and the recovery."""
        failure = str(problem) if problem else None
        if failure == self._failure:
            return
        if failure:
            log.warning("%s Reading from the local copy.", failure)
        else:
            log.warning("%s is back.", self._subject)
        self._failure = failure

    def _run(self) -> None:
        while not self._stopped.wait(self._interval):
            method = self._method()
            if method is None:
                return
            try:
                if self._is_due():
                    method()
                    self.note(None)
            except Exception as problem:
                # Whatever went wrong, a replica that stopped following would be worse.
                self.note(problem)
            del method  # or it would keep its object alive during the wait
