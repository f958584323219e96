"""Requests a second over HTTP, beside the plain service. Two workers, `wrk -c8`, reasons on."""

import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np

from scripts.benchmark.inputs import ENCODED_UP_TO, BenchmarkInputs
from scripts.benchmark.timing import WORKERS, free_port, memory_gb, serve, server

# How long a round lasts, and how many count after the one that warms up.
_SECONDS = 2
_ROUNDS = 3
# How many different requests for similar items are made ready. Recommend gets half as many.
_REQUESTS = 120_000
# Requests for similar items vary their k, so that there are enough different ones.
_K_VALUES = range(5, 16)
# How many liked items a request for recommendations has.
_LIKES = 10


def measure(inputs: BenchmarkInputs, size: int) -> dict[str, Any]:
    """Return the memory and the request rates at one size, with the peer's where it can run."""
    index = inputs.index(size, log=True)
    port = free_port()
    paths = _paths(inputs, size)
    with serve(index.path, port) as process:
        ours = _rates(paths, port, inputs.work)
        figures: dict[str, Any] = {"serving_gb": memory_gb(process.pid)}
    if size > ENCODED_UP_TO:
        return figures | ours
    np.save(inputs.work / "plain.npy", index.vectors())
    command = [
        sys.executable,
        "-m",
        "gunicorn",
        "-w",
        str(WORKERS),
        "-t",
        "300",
        "-b",
        f"127.0.0.1:{port}",
    ]
    # One thread a worker is the peer's fastest setting, as it is ours.
    env = {
        "PLAIN_VECTORS": str(inputs.work / "plain.npy"),
        "PLAIN_CATALOG": str(inputs.files(size)[0]),
    }
    with server(
        [*command, "scripts.benchmark.plain_service:app"], port, env | {"OMP_NUM_THREADS": "1"}
    ):
        plain = _rates(paths, port, inputs.work)
    return figures | {
        name: {"ours": rate, "plain": plain[name], "ratio": round(rate / plain[name], 2)}
        for name, rate in ours.items()
    }


def _paths(inputs: BenchmarkInputs, size: int) -> dict[str, list[str]]:
    """Return the requests of each kind. The smallest catalog runs out of different ones."""
    random = np.random.default_rng(2)
    similar = []
    for pair in random.permutation(len(_K_VALUES) * size)[:_REQUESTS].tolist():
        item, k_position = divmod(pair, len(_K_VALUES))
        similar.append(f"/v1/similar?item={item}&k={_K_VALUES[k_position]}")
    histories = random.integers(size, size=(_REQUESTS // 2, _LIKES)).tolist()
    return {
        "similar": similar,
        "recommend": [
            f"/v1/recommend?k=10&{urlencode({'likes': likes}, doseq=True)}" for likes in histories
        ],
        "search": [f"/v1/search?k=10&{urlencode({'q': text})}" for text in inputs.queries(size)],
    }


def _rates(paths: dict[str, list[str]], port: int, work: Path) -> dict[str, int]:
    """Return the median requests a second for each kind. Each round has requests of its own."""
    shares = _ROUNDS + 1
    medians = {}
    for kind, requests in paths.items():
        _warm_up, *rates = [_wrk(requests[first::shares], port, work) for first in range(shares)]
        medians[kind] = round(statistics.median(rates))
    return medians


def _wrk(paths: list[str], port: int, work: Path) -> float:
    """Send these requests for one round, and return the requests a second."""
    (work / "paths.txt").write_text("\n".join(paths))
    script = Path(__file__).with_name("requests.lua")
    command = [
        "wrk",
        "-t1",
        "-c8",
        f"-d{_SECONDS}s",
        "-s",
        script,
        f"http://127.0.0.1:{port}",
        "--",
        work / "paths.txt",
    ]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report:
        raise SystemExit(f"Some requests failed:\n{report}")
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0])
