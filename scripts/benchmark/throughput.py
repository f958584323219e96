"""Requests a second over HTTP, on a quiet day and a busy one, beside the plain service."""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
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
    with _plain_service(inputs, size) as plain_port, servers.serving(inputs.built(size)) as server:

        def compared(kind: str, day: str, ours: load.Load) -> Figure:
            work = f"{_LABELS[kind]}: {day}"
            if plain_port is None:
                [rate] = load.rates(ours)
                return Figure(work, rate.per_second, "/s", note=rate.note)
            # The plain service answers a cart as it does some likes.
            plain_paths = paths["recommend" if kind == "together" else kind]
            rate, plain = load.rates(ours, load.Load(plain_port, plain_paths))
            musts = _QUIET_MUSTS if day == "quiet" else _BUSY_MUSTS
            return Figure(
                work,
                rate.per_second,
                "/s",
                peer="plain",
                theirs=plain.per_second,
                ratio=rate.per_second / plain.per_second,
                at_least=musts.get(size, {}).get(kind),
                note=rate.note,
            )

        for kind, asked in paths.items():
            yield compared(kind, "quiet", load.Load(server.port, asked, SECRET_KEY))

        busy_day.change_items(server.port, inputs.items(size))
        with closing(Client(server.port, SECRET_KEY)) as client:
            client.send("/v1/scenarios/page", {"filter": IN_STOCK}, "PUT")
        seeds = itertools.count()
        for day, (options, key) in _BUSY_CALLERS.items():
            for kind, asked in paths.items():
                busy_paths = load.with_parameters(asked, options)
                writes = busy_day.WriteStream(server.port, size, users, next(seeds))
                ours = load.Load(server.port, busy_paths, key, writes.flowing)
                figure = compared(kind, day, ours)
                yield replace(figure, note="; ".join(filter(None, [writes.note, figure.note])))
            # A public key may have a behaviour model of its own, which is read from then on.
            memory = servers.memory_gb(server.pid)
            work = f"memory of two workers, after: {day}"
            yield Figure(work, memory, "GB", at_most=_MOST_GB.get(size))


@contextmanager
def _plain_service(inputs: BenchmarkInputs, size: int) -> Iterator[int | None]:
    """Run the plain service and yield its port, or None for a catalog that was not encoded."""
    if size > ENCODED_UP_TO:
        yield None
        return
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
            yield port
