"""Suggestions, searches and facets over HTTP, beside Meilisearch."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from scripts.benchmark import load, servers
from scripts.benchmark.inputs import BenchmarkInputs
from scripts.benchmark.report import Figure
from scripts.benchmark.servers import SECRET_KEY, Client
from scripts.benchmark.workloads import FACETS, RESULTS_PAGE, Query, Workloads

_PEER_INDEX = "/indexes/items"
_POLL_SECONDS = 0.2


class Comparison(NamedTuple):
    """One kind of request, as each side is asked for it."""

    label: str
    kind: str  # of our query
    options: Query
    peer_options: Query
    musts: dict[int, float]  # the least ratio, by the catalog's size


_COMPARISONS = [
    Comparison("suggest", "suggest", {}, {"attributesToRetrieve": "id,title"}, {12_000: 1}),
    Comparison("search, four words", "search", {}, {}, {}),
    Comparison(
        "search, three facets and a sort",
        "search",
        RESULTS_PAGE,
        {"facets": ",".join(FACETS), "sort": "price:asc"},
        {},
    ),
]


def measure(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield both sides' requests a second. Meilisearch matches words alone, and gives no reasons."""
    workloads = Workloads(inputs, size)
    with servers.serving(inputs.built(size)) as ours, _meilisearch(inputs, size) as peer:
        for label, kind, options, peer_options, musts in _COMPARISONS:
            queries = getattr(workloads, kind)(load.QUERIES)
            paths = load.with_parameters(load.as_paths(f"/v1/{kind}", queries), {"k": 10} | options)
            peer_paths = load.with_parameters(
                load.as_paths(f"{_PEER_INDEX}/search", queries), {"limit": 10} | peer_options
            )
            rate, theirs = load.rates(
                load.Load(ours.port, paths, SECRET_KEY), load.Load(peer.port, peer_paths)
            )
            yield Figure(
                label,
                rate.per_second,
                "/s",
                peer="Meilisearch",
                theirs=theirs.per_second,
                ratio=rate.per_second / theirs.per_second,
                at_least=musts.get(size),
                note=rate.note or theirs.note,
            )


@contextmanager
def _meilisearch(inputs: BenchmarkInputs, size: int) -> Iterator[servers.Server]:
    """Run Meilisearch with the catalog indexed."""
    port = servers.free_port()
    with tempfile.TemporaryDirectory(dir=inputs.work) as folder:
        command = [inputs.meilisearch, "--no-analytics", "--http-addr", f"{servers.HOST}:{port}"]
        command += ["--db-path", f"{folder}/data", "--dump-dir", f"{folder}/dumps"]
        # By default it logs every request, which we do not.
        command += ["--log-level", "WARN"]
        with servers.running(command, port, "/health", {}) as server:
            with closing(Client(port)) as client:
                settings = {
                    "searchableAttributes": ["title"],
                    "filterableAttributes": FACETS,
                    "sortableAttributes": ["price"],
                }
                _finish(client, client.send(f"{_PEER_INDEX}/settings", settings, "PATCH"))
                documents = inputs.items(size).to_dict("records")
                _finish(client, client.send(f"{_PEER_INDEX}/documents?primaryKey=id", documents))
            yield server


def _finish(client: Client, queued: dict[str, object]) -> None:
    """Wait for a task of Meilisearch's, and raise if it fails."""
    while True:
        task = client.send(f"/tasks/{queued['taskUid']}", method="GET")
        if task["status"] == "succeeded":
            return
        if task["status"] not in ("enqueued", "processing"):
            raise RuntimeError(f"Meilisearch failed: {task['error']}")
        time.sleep(_POLL_SECONDS)
