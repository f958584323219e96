"""Requests a second over HTTP, beside the plain service. Two workers, `wrk -c8`, reasons on."""

import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np

from scripts.benchmark.inputs import ENCODED_UP_TO, Inputs
from scripts.benchmark.timing import WORKERS, free_port, memory_gb, serve, server

_SECONDS, _ROUNDS = 2, 3
_REQUESTS = 120_000


def measure(inputs: Inputs, size: int) -> dict[str, Any]:
    index, port = inputs.index(size, log=True), free_port()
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


def _paths(inputs: Inputs, size: int) -> dict[str, list[str]]:
    """With k from 5 to 15, so that there are enough different requests. The smallest catalog still runs out."""
    random = np.random.default_rng(2)
    pairs = random.permutation(11 * size)[:_REQUESTS].tolist()
    likes = random.integers(size, size=(_REQUESTS // 2, 10)).tolist()
    return {
        "similar": [f"/v1/similar?item={pair // 11}&k={5 + pair % 11}" for pair in pairs],
        "recommend": [
            f"/v1/recommend?k=10&{urlencode({'likes': liked}, doseq=True)}" for liked in likes
        ],
        "search": [f"/v1/search?k=10&{urlencode({'q': text})}" for text in inputs.queries(size)],
    }


def _rates(paths: dict[str, list[str]], port: int, work: Path) -> dict[str, int]:
    """Each round has requests of its own. The first warms up."""
    shares = _ROUNDS + 1
    return {
        name: round(
            statistics.median([_wrk(lines[at::shares], port, work) for at in range(shares)][1:])
        )
        for name, lines in paths.items()
    }


def _wrk(paths: list[str], port: int, work: Path) -> float:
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
