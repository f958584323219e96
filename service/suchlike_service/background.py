"""Run a command in a process that gives way to the server."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

# The lowest priority that a process can have.
_NICENESS = 19
# Makes a process the first that Linux kills when memory runs out.
_FIRST_TO_KILL = "1000"


def start(
    command: Sequence[str], environment: Mapping[str, str], stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[str]:
    """Start a command at the lowest priority. The caller must `finish` it."""
    process = subprocess.Popen(
        command,
        env=environment,
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
    )
    # The process may have ended already, and only Linux has /proc.
    with suppress(OSError):
        if hasattr(os, "setpriority"):  # not on Windows
            os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
        Path(f"/proc/{process.pid}/oom_score_adj").write_text(_FIRST_TO_KILL)
    return process


def finish(process: subprocess.Popen[str]) -> str:
    """Wait for a process to end, and return the reason to give if it has failed."""
    _, messages = process.communicate()
    lines = messages.strip().splitlines()
    # A status below 0 is a signal, which the process's last words would not explain.
    if lines and process.returncode > 0:
        return lines[-1]
    return f"its process ended with {process.returncode}."
