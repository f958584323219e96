"""The time of every feature through Python, HTTP and the command line."""

import json
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np

import suchlike
from scripts.benchmark.inputs import BenchmarkInputs
from scripts.benchmark.timing import SUCHLIKE, free_port, median_ms, median_seconds, run, serve

_CALLS = 300
_CHANGED_ITEMS = 10_000
_LIVE_EVENTS = 1_000_000
_SLOW_UP_TO = 20_000  # export and evaluate are timed on catalogs up to this size
_OPTIONS = {
    "": {},
    ", 10% allowed": {"filter": "percentile < 10"},
    ", diversity": {"diversity": 0.5},
    ", distinct": {"distinct": "brand"},
}

# By label: a method of the index, and its varied arguments.
Requests = dict[str, tuple[str, list[dict[str, Any]]]]


def measure(inputs: BenchmarkInputs, size: int) -> dict[str, Any]:
    index = inputs.index(size, log=True)
    requests = _requests(inputs, index, size)
    figures = {"python_ms": _timed(requests, _python(index)), "cli_s": _commands(inputs, size)}
    with _writable_copy(index.path) as folder, _http(folder) as (post, start_up):
        figures["http_ms"] = _timed(requests, lambda kind: lambda body: post(f"/v1/{kind}", body))
        queries = [{"recommend": body} for body in requests["recommend, 20 likes"][1]]
        batches = ({"queries": queries[at : at + 50]} for at in range(0, _CALLS, 50))
        figures["http_ms"]["batch of 50"] = median_ms(lambda body: post("/v1/batch", body), batches)
        figures["http_ms"] |= _writes(
            lambda kind, records: post(f"/v1/{kind}", {kind: records}), size
        )
        figures["cli_s"]["serve, until ready"] = start_up
    with _writable_copy(index.path) as folder, suchlike.open(folder) as live:
        figures["python_ms"] |= _writes(
            lambda kind, records: (live.upsert if kind == "items" else live.add_events)(records),
            size,
        )
        _fill(live, size)
        plain = {
            label: request
            for label, request in requests.items()
            if label in ("similar", "recommend, user", "search")
        }
        figures["python_ms_with_live_writes"] = _timed(plain, _python(live))
    return figures


def _requests(inputs: BenchmarkInputs, index: suchlike.Index, size: int) -> Requests:
    random = np.random.default_rng(3)
    users = index._engine.snapshot().histories.users
    base = {
        "similar": [{"item": item} for item in random.integers(size, size=_CALLS).tolist()],
        "recommend, user": [
            {"user": users[at]} for at in random.integers(len(users), size=_CALLS).tolist()
        ],
        "search": [{"q": text} for text in inputs.queries(size)[:_CALLS]],
    }
    requests: Requests = {}
    for label, bodies in base.items():
        kind = label.partition(",")[0]
        requests |= {
            label + suffix: (kind, [body | more for body in bodies])
            for suffix, more in _OPTIONS.items()
        }
        requests[f"{label}, page 2"] = (
            kind,
            [body | {"cursor": getattr(index, kind)(**body).next} for body in bodies[:50]],
        )
    for count in (1, 20, 2_000):
        likes = random.integers(size, size=(_CALLS, count)).tolist()
        label = "recommend, 1 like" if count == 1 else f"recommend, {count:,} likes"
        requests[label] = ("recommend", [{"likes": liked} for liked in likes])
    return requests | {"recommend, popular": ("recommend", [{}] * _CALLS)}


def _timed(
    requests: Requests, caller: Callable[[str], Callable[[Any], object]]
) -> dict[str, float]:
    return {
        label: median_ms(caller(kind), bodies, 0.4) for label, (kind, bodies) in requests.items()
    }


def _python(index: suchlike.Index) -> Callable[[str], Callable[[Any], object]]:
    return lambda kind: lambda body: getattr(index, kind)(**body)


def _writes(write: Callable[[str, list[Any]], object], size: int) -> dict[str, float]:
    def events(count: int) -> Iterator[list[Any]]:
        return (
            [{"user_id": f"new-{n}-{at}", "item_id": at % size} for at in range(count)]
            for n in range(20)
        )

    items = ([{"id": f"new-{n}", "title": f"A new thing, number {n}"}] for n in range(20))
    prices = ([{"id": n, "percentile": 50}] for n in range(20))
    return {
        "write 1 event": median_ms(lambda batch: write("events", batch), events(1)),
        "write 1,000 events": median_ms(lambda batch: write("events", batch), events(1_000)),
        "change a number": median_ms(lambda batch: write("items", batch), prices),
        **(
            {"add an item": median_ms(lambda batch: write("items", batch), items)}
            if size <= 100_000
            else {}
        ),
    }


def _fill(index: suchlike.Index, size: int) -> None:
    random = np.random.default_rng(4)
    for start in range(0, min(size, _CHANGED_ITEMS), 1_000):
        index.upsert(
            [
                {"id": item, "percentile": item % 100}
                for item in range(start, min(size, start + 1_000))
            ]
        )
    for _ in range(_LIVE_EVENTS // 10_000):
        pairs = random.integers((100_000, size), size=(10_000, 2)).tolist()
        index.add_events([{"user_id": user, "item_id": item} for user, item in pairs])


def _commands(inputs: BenchmarkInputs, size: int) -> dict[str, float]:
    folder = str(inputs.folder(size, log=True))
    catalog, log, _ = inputs.files(size)
    figures = {
        "import pandas, faiss": median_seconds([sys.executable, "-c", "import pandas, faiss"]),
        "--help": median_seconds([*SUCHLIKE, "--help"]),
        "inspect": run([*SUCHLIKE, "inspect", str(catalog), "--events", str(log)])["seconds"],
        "similar": median_seconds([*SUCHLIKE, "similar", folder, "7"]),
        "recommend": median_seconds([*SUCHLIKE, "recommend", folder, "--like", "7", "--like", "8"]),
        "search": median_seconds([*SUCHLIKE, "search", folder, "soft red brush"]),
    }
    if size <= _SLOW_UP_TO:
        for kind in ("similar", "recommend"):
            figures[f"export {kind}"] = run(
                [*SUCHLIKE, "export", folder, kind, "--out", f"{folder}.csv"]
            )["seconds"]
        figures["evaluate"] = run([*SUCHLIKE, "evaluate", folder])["seconds"]
    return figures


@contextmanager
def _writable_copy(folder: Path) -> Iterator[Path]:
    """Generations never change, so the copy links to them."""
    copy = folder.with_suffix(".copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("generations"))
    (copy / "generations").symlink_to(folder.absolute() / "generations")
    try:
        yield copy
    finally:
        shutil.rmtree(copy)


@contextmanager
def _http(folder: Path) -> Iterator[tuple[Callable[[str, Any], None], float]]:
    port = free_port()
    start = time.perf_counter()
    with serve(folder, port), closing(HTTPConnection("127.0.0.1", port)) as connection:

        def post(path: str, body: Any) -> None:
            connection.request(
                "POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            if (answer := response.read()) and response.status >= 300:
                raise SystemExit(f"{path} failed: {answer!r}")

        yield post, round(time.perf_counter() - start, 2)
