"""Clocks, and the processes that are timed."""

import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import urlopen

SUCHLIKE = [sys.executable, "-m", "suchlike"]
WORKERS = 2


def median_ms(
    call: Callable[[Any], object], arguments: Iterable[Any], most_seconds: float = 1.0
) -> float:
    """Return the median time of a call. The first is a warm-up, and each argument is used once."""
    seconds: list[float] = []
    for argument in arguments:
        start = time.perf_counter()
        call(argument)
        seconds.append(time.perf_counter() - start)
        if len(seconds) > 3 and sum(seconds[1:]) > most_seconds:
            break
    return round(statistics.median(seconds[1:]) * 1000, 3)


def run(command: list[str]) -> dict[str, float]:
    """Run a command, and return its wall-clock seconds and peak memory."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    with process:
        messages = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed:\n{messages}")
    return {
        "seconds": round(time.perf_counter() - start, 2),
        "peak_gb": round(usage.ru_maxrss / 2**20, 2),
    }


def median_seconds(command: list[str], rounds: int = 3) -> float:
    return statistics.median(run(command)["seconds"] for _ in range(rounds))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def server(
    command: list[str], port: int, env: dict[str, str] | None = None
) -> Iterator[subprocess.Popen]:
    process = subprocess.Popen(command, env=os.environ | (env or {}), stderr=subprocess.DEVNULL)
    try:
        while not _answers(port):
            if process.poll() is not None:
                raise SystemExit(f"{' '.join(command)} stopped")
            time.sleep(0.05)
        yield process
    finally:
        process.terminate()
        process.wait()


def serve(folder: Path, port: int) -> Any:
    return server(
        [*SUCHLIKE, "serve", str(folder), "--port", str(port), "--workers", str(WORKERS)], port
    )


def _answers(port: int) -> bool:
    try:
        with urlopen(f"http://127.0.0.1:{port}/healthz", timeout=60):
            return True
    except OSError:
        return False


def memory_gb(pid: int) -> float:
    """Of a process and its descendants, with each shared page counted once. Linux only."""

    def kilobytes(pid: int) -> int:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = [
            child
            for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
        return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) + sum(
            map(kilobytes, map(int, children))
        )

    return round(kilobytes(pid) / 2**20, 2)
