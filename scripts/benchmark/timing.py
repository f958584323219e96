"""Clocks for calls and for commands."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

SUCHLIKE = [sys.executable, "-m", "suchlike"]
# However slow a call is, it is timed this often.
_MIN_CALLS = 3


class Usage(NamedTuple):
    """What a command took."""

    seconds: float  # by the clock
    peak_gb: float


def median_ms(
    call: Callable[[Any], object], arguments: Iterable[Any], most_seconds: float = 1.0
) -> float:
    """Return the median time of a call. The first is a warm-up, and each argument is used once."""
    seconds: list[float] = []
    for taken in _timed(call, arguments):
        seconds.append(taken)
        if len(seconds) > _MIN_CALLS and sum(seconds[1:]) > most_seconds:
            break
    return statistics.median(seconds[1:]) * 1000


def medians_in_turn_ms(*sides: tuple[Callable[[Any], object], Iterable[Any]]) -> list[float]:
    """Return the median time of each side, which is a call with its arguments.

    The sides take turns, since a shared machine's speed drifts. The first turn is a warm-up.
    """
    turns = zip(*(_timed(call, arguments) for call, arguments in sides), strict=True)
    return [statistics.median(seconds[1:]) * 1000 for seconds in zip(*turns, strict=True)]


def _timed(call: Callable[[Any], object], arguments: Iterable[Any]) -> Iterator[float]:
    """Make the call with each argument, and yield its seconds."""
    for argument in arguments:
        start = time.perf_counter()
        call(argument)
        yield time.perf_counter() - start


def run(command: list[str]) -> Usage:
    """Run a command to its end, and raise with its messages if it fails."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    with process:
        messages = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed:\n{messages}")
    return Usage(time.perf_counter() - start, usage.ru_maxrss / 2**20)
