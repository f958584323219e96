"""Have a low-priority process write a file, on first demand."""

import atexit
import logging
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from suchlike_engine.storage import disk
from suchlike_service import background
from suchlike_service.logs import log
from suchlike_service.problems import JobFailed

# For this long after a job has failed, its reason is given and it is not started again.
_RETRY_SECONDS = 60


class Jobs:
    """Runs one job at a time for each file, among all the workers."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._running: set[subprocess.Popen[str]] = set()
        atexit.register(self._stop)

    def result(self, file: Path, command: Sequence[str]) -> bytes | None:
        """Return the file's content, or None while `command` is writing it. Start it if need be."""
        with suppress(FileNotFoundError):
            return file.read_bytes()
        with suppress(FileNotFoundError):
            if time.time() - _failure_file(file).stat().st_mtime < _RETRY_SECONDS:
                raise JobFailed(_failure_file(file).read_text())
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(file.parent, os.W_OK):
            raise JobFailed(f"Cannot write to {file.parent}. Check the index folder's permissions.")
        threading.Thread(target=self._run_alone, args=(file, command), daemon=True).start()
        return None

    def _run_alone(self, file: Path, command: Sequence[str]) -> None:
        """Run a job unless another thread or worker is running it, and record a failure."""
        # TimeoutError, an OSError, means that the job is already running.
        with suppress(OSError), disk.locked(file.with_suffix(".lock"), patience=0):
            if file.exists():
                return
            reason = self._run(command)
            if not file.exists():
                log(logging.ERROR, "job failed", file=file.name, reason=reason)
                message = f"Could not make {file.name}: {reason}"
                disk.write_whole(_failure_file(file), message.encode())

    def _run(self, command: Sequence[str]) -> str:
        """Run a command to its end, and return the reason to give if it has failed."""
        job = background.start(command, {**os.environ, **self._environment})
        self._running.add(job)
        reason = background.finish(job)
        self._running.discard(job)
        return reason

    def _stop(self) -> None:
        for job in list(self._running):
            job.kill()


def _failure_file(file: Path) -> Path:
    """Return where the reason for a failure is kept, for every worker to read."""
    return file.with_suffix(".failed")
