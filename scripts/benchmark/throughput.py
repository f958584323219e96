"""Requests a second over HTTP, on a quiet day and a busy one, beside the plain service."""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from scripts.benchmark import busy_day, load, servers
from scripts.benchmark.inputs import ENCODED_UP_TO, IN_STOCK, BenchmarkInputs
from scripts.benchmark.report import Figure
from scripts.benchmark.servers import PUBLIC_KEY, SECRET_KEY, Client
from scripts.benchmark.workloads import Query, Workloads

_LABELS = {
    "similar": "similar, one id excluded",
    "recommend": "recommend from 10 likes",
    "together": "together, from 3 items",
    "search": "search, four words",
}
# The least ratios to the plain service, by the catalog's size.
_QUIET_MUSTS = {
    12_000: {"similar": 4, "recommend": 2, "together": 2, "search": 5},
    100_000: {"similar": 10, "recommend": 10, "together": 10, "search": 6},
}
_BUSY_MUSTS = {
    12_000: {"similar": 3, "recommend": 1.5, "together": 2, "search": 4},
    100_000: _QUIET_MUSTS[100_000],
}
_MOST_GB = {1_000_000: 4}
# Each way of asking on a busy day, with its options and its key. The scenario holds the filter.
_BUSY_CALLERS: dict[str, tuple[Query, str]] = {
    "busy": ({"filter": IN_STOCK}, SECRET_KEY),
    "busy, public, scenario": ({"scenario": "page"}, PUBLIC_KEY),
}


def measure(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the rate of each kind of query, and the memory of the workers after each busy day."""
    workloads = Workloads(inputs, size)
    paths = {
        kind: load.as_paths(f"/v1/{kind}", getattr(workloads, kind)(load.QUERIES))
        for kind in _LABELS
    }
    users = workloads.users(load.QUERIES)
    plain = _plain_rates(inputs, size, paths) if size <= ENCODED_UP_TO else {}

    def compared(kind: str, day: str, rate: load.Rate, note: str = "") -> Figure:
        musts = _QUIET_MUSTS if day == "quiet" else _BUSY_MUSTS
        theirs = plain.get(kind)
        return Figure(
            f"{_LABELS[kind]}: {day}",
            rate.per_second,
            "/s",
            peer="plain",
            theirs=theirs,
            ratio=rate.per_second / theirs if theirs else None,
            at_least=musts.get(size, {}).get(kind),
            note="; ".join(filter(None, [note, rate.note])),
        )

    with servers.serving(inputs.built(size)) as server:
        for kind, asked in paths.items():
            yield compared(kind, "quiet", load.rate(server.port, asked, SECRET_KEY))

        busy_day.change_items(server.port, inputs.items(size))
        with closing(Client(server.port, SECRET_KEY)) as client:
            client.send("/v1/scenarios/page", {"filter": IN_STOCK}, "PUT")
        seeds = itertools.count()
        for day, (options, key) in _BUSY_CALLERS.items():
            for kind, asked in paths.items():
                busy_paths = load.with_parameters(asked, options)
                with busy_day.stream_of_writes(server.port, size, users, next(seeds)) as writes:
                    rate = load.rate(server.port, busy_paths, key)
                note = f"{writes.events:.0f} events and {writes.prices:.1f} prices a second"
                yield compared(kind, day, rate, note)
            # A public key may have a behaviour model of its own, which is read from then on.
            memory = servers.memory_gb(server.pid)
            work = f"memory of two workers, after: {day}"
            yield Figure(work, memory, "GB", at_most=_MOST_GB.get(size))


def _plain_rates(
    inputs: BenchmarkInputs, size: int, paths: dict[str, list[str]]
) -> dict[str, float]:
    """Return the plain service's requests a second. It answers a cart as it does some likes."""
    port = servers.free_port()
    command = [sys.executable, "-m", "gunicorn", "--workers", str(servers.WORKERS)]
    command += ["--timeout", "300", "--bind", f"{servers.HOST}:{port}"]
    command += ["scripts.benchmark.plain_service:app"]
    with tempfile.TemporaryDirectory(dir=inputs.work) as folder, inputs.index(size) as index:
        vectors = Path(folder) / "vectors.npy"
        np.save(vectors, index.vectors())
        environment = {
            "PLAIN_VECTORS": str(vectors),
            "PLAIN_CATALOG": str(inputs.files(size)[0]),
            # One thread a worker is the peer's fastest setting, as it is ours.
            "OMP_NUM_THREADS": "1",
        }
        with servers.running(command, port, "/healthz", environment):
            rates = {
                kind: load.rate(port, paths[kind]).per_second
                for kind in ("similar", "recommend", "search")
            }
    return rates | {"together": rates["recommend"]}
