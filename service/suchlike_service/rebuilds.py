"""Rebuild on a schedule. The server's main process keeps it, and every worker reads its state."""

import logging
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from suchlike_engine.storage import disk
from suchlike_service import background
from suchlike_service.logs import log
from suchlike_service.messages import Rebuilds

_STATE_FILE = "rebuilds.json"
# How long a build gets to clear up after itself, and to release the lock in a bucket.
_STOP_SECONDS = 5


def read_state(shared: Path | None, built: str | None = None) -> Rebuilds | None:
    """Return the state that is kept in a server's shared folder, or None if it does not rebuild.

    `built` is the time of the served generation. One that came after a failure has mended it.
    """
    if shared is None:
        return None
    try:
        state = msgspec.json.decode((shared / _STATE_FILE).read_bytes(), type=Rebuilds)
    except FileNotFoundError:
        return None
    if built and state.checked and datetime.fromisoformat(built) > state.checked:
        return replace(state, error=None)
    return state


def write_state(shared: Path, state: Rebuilds) -> None:
    """Replace the state, for every worker to read."""
    disk.write_whole(shared / _STATE_FILE, msgspec.json.encode(state))


def failed(state: Rebuilds, reason: str) -> Rebuilds:
    """Return the state after a build that has failed or was refused."""
    # A message may quote a file name, and those can hold bytes that are not UTF-8.
    reason = reason.encode(errors="backslashreplace").decode()
    return replace(
        checked(state, "The build failed, so the last generation goes on answering."),
        error=reason,
        failures=state.failures + 1,
    )


def checked(state: Rebuilds, detail: str, wait_seconds: float | None = None) -> Rebuilds:
    """Return the state after a check. The next is a whole interval away, or `wait_seconds`."""
    now = time.time()
    wait = state.every_seconds if wait_seconds is None else wait_seconds
    return replace(
        state,
        running=False,
        detail=detail,
        checked=datetime.fromtimestamp(now, UTC),
        next_check=datetime.fromtimestamp(now + wait, UTC),
    )


class Scheduler(threading.Thread):
    """Runs a command whenever a check is due, and the command rebuilds if it has to.

    The command is given the shared folder, whose state it brings up to date. It must stop when its
    standard input ends, which is how it learns that the server was killed.
    """

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        every_seconds: float,
        shared: Path,
    ) -> None:
        super().__init__(daemon=True)
        self._command = [*command, str(shared)]
        self._environment = environment
        self._shared = shared
        self._stopping = threading.Event()
        self._starting = threading.Lock()  # held to start the process, or to decide on stopping
        self._process: subprocess.Popen[str] | None = None
        self._state = Rebuilds(every_seconds, next_check=datetime.now(UTC))
        write_state(shared, self._state)

    def run(self) -> None:
        while not self._stopping.wait(self._seconds_to_wait()):
            before = self._state
            try:
                problem = self._run_command()
                self._state = read_state(self._shared) or before
            except OSError as error:
                problem = f"Cannot start it: {error}."
            if self._stopping.is_set():
                return
            if problem:
                self._state = failed(before, problem)
                with suppress(OSError):  # on a full disk, the log still has it
                    write_state(self._shared, self._state)
            if self._state.failures > before.failures:
                log(logging.ERROR, "rebuild failed", reason=self._state.error)
            else:
                log(logging.INFO, "rebuild checked", outcome=self._state.detail)

    def stop(self) -> None:
        """End the schedule, and any build that is running."""
        with self._starting:
            self._stopping.set()
        if self._process is not None:
            self._process.terminate()
            self.join(_STOP_SECONDS)
            self._process.kill()
            self._process.wait()

    def _seconds_to_wait(self) -> float:
        # The clock may have been set back.
        return min(self._state.next_check.timestamp() - time.time(), self._state.every_seconds)

    def _run_command(self) -> str | None:
        """Run the command to its end, and return the reason if it could not record its outcome."""
        lifeline, held_open = os.pipe()
        try:
            with self._starting:
                if self._stopping.is_set():
                    return None
                self._process = background.start(self._command, self._environment, lifeline)
            reason = background.finish(self._process)
            return f"The build stopped: {reason}" if self._process.returncode else None
        finally:
            os.close(lifeline)
            os.close(held_open)
