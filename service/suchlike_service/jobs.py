"""Have a low-priority process write a file, on first demand."""

import atexit
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from suchlike_engine.storage import disk
from suchlike_service.logs import log
from suchlike_service.problems import JobFailed

_RETRY_SECONDS = 60


class Jobs:
    """One job at a time for each file, among all the workers."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._running: set[subprocess.Popen[str]] = set()
        atexit.register(self._stop)

    def result(self, file: Path, command: Sequence[str]) -> bytes | None:
        """The file's content, or None while `command` is writing it."""
        with suppress(FileNotFoundError):
            return file.read_bytes()
        with suppress(FileNotFoundError):
            if time.time() - _failure(file).stat().st_mtime < _RETRY_SECONDS:
                raise JobFailed(_failure(file).read_text())
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(file.parent, os.W_OK):
            raise JobFailed(f"Cannot write to {file.parent}. Check the index folder's permissions.")
        threading.Thread(target=self._run_alone, args=(file, command), daemon=True).start()
        return None

    def _run_alone(self, file: Path, command: Sequence[str]) -> None:
        # TimeoutError, an OSError, means that the job is already running.
        with suppress(OSError), disk.locked(file.with_suffix(".lock"), patience=0):
            if not file.exists():
                reason = self._run(command)
                if not file.exists():
                    log("error", "job failed", file=file.name, reason=reason)
                    disk.write_whole(
                        _failure(file), f"Could not make {file.name}: {reason}".encode()
                    )

    def _run(self, command: Sequence[str]) -> str:
        """The last thing that it said."""
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.PIPE,
        }
        environment = {**os.environ, **self._environment}
        with subprocess.Popen(command, env=environment, errors="replace", **pipes) as job:  # type: ignore[call-overload]
            self._running.add(job)
            if hasattr(os, "setpriority"):
                os.setpriority(os.PRIO_PROCESS, job.pid, 19)
            said: str = job.communicate()[1].strip()
            self._running.discard(job)
        return (
            said.splitlines()[-1]
            if said and job.returncode > 0
            else f"its process ended with {job.returncode}."
        )

    def _stop(self) -> None:
        for job in list(self._running):
            job.kill()


def _failure(file: Path) -> Path:
    return file.with_suffix(".failed")
