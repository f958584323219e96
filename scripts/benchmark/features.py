"""The time of every feature through Python, HTTP and the command line."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import suchlike
from scripts.benchmark import servers
from scripts.benchmark.inputs import ENCODED_UP_TO, IN_STOCK, BenchmarkInputs
from scripts.benchmark.report import Figure
from scripts.benchmark.servers import BROWSER_KEY, SECRET_KEY, Client
from scripts.benchmark.timing import SUCHLIKE, median_ms, run
from scripts.benchmark.workloads import FACETS, Query, Workloads, with_options

# A feature is timed for this many calls, or until this long has passed.
_CALLS = 100
_SECONDS = 0.1
_WRITES = 20
_BATCH = 50
_BOOST = [{"filter": "price < 10", "by": 2}]
_SCENARIO = {"filter": IN_STOCK, "variants": {"plain": {}, "cheap": {"boost": _BOOST}}}
# The options that every kind of query is timed with.
_OPTIONS: dict[str, Query] = {
    "10% allowed": {"filter": "percentile < 10"},
    "diversity": {"diversity": 0.5},
    "distinct": {"distinct": "brand"},
    "boost": {"boost": _BOOST},
    "pin": {"pin": [{"id": 3, "at": 2}]},
    "scenario": {"scenario": "page"},
}
# The arguments of a command for each feature, with the index's folder to go after the first.
_COMMANDS = {
    "similar": ["similar", "7"],
    "similar, boost": ["similar", "7", "--boost", "price < 10", "2"],
    "similar, pin": ["similar", "7", "--pin", "3", "2"],
    "similar, seed()": ["similar", "7", "--filter", "price < seed(price)"],
    "similar, scenario": ["similar", "7", "--scenario", "page"],
    "together": ["together", "7", "8", "9"],
    "recommend": ["recommend", "--like", "7", "--like", "8"],
    "recommend, history only": ["recommend", "--user", "0", "--history", "only"],
    "search": ["search", "soft red hair brush"],
    "search, typo": ["search", "soft red hair bursh"],
    "search, facets": ["search", "soft red hair brush", "--facets", ",".join(FACETS)],
    "search, sort": ["search", "soft red hair brush", "--sort", "price"],
    "search, offset 100": ["search", "soft red hair brush", "--offset", "100"],
    "suggest": ["suggest", "hair bru"],
    "results": ["results", "page"],
}


class Feature(NamedTuple):
    """Some queries of one kind."""

    kind: str
    queries: list[Query]


class Writer(NamedTuple):
    """The writes of one interface."""

    add_events: Callable[[list[Any]], object]
    upsert: Callable[[list[Any]], object]
    merge: Callable[[str, str], object]
    forget: Callable[[str], object]
    results: Callable[[str], object]


def measure_python(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the median time of each feature through the Python API."""
    with servers.writable_copy(inputs.built(size)) as folder, suchlike.open(folder) as index:
        index.set_scenario("page", **_SCENARIO)

        def ask(kind: str, query: Query) -> Any:
            return getattr(index, kind)(**query)

        features = _features(Workloads(inputs, size), lambda *asked: ask(*asked).next)
        yield from _time_queries(features, ask)
        writer = Writer(
            index.add_events, index.upsert, index.merge_users, index.forget, index.results
        )
        yield from _time_writes(writer, size)


def measure_http(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the median time of each feature through a POST."""
    workloads = Workloads(inputs, size)
    with servers.serving(inputs.built(size)) as server:
        yield Figure("serve, until ready", server.start_seconds, "s")
        users = workloads.users(_CALLS)
        with closing(Client(server.port, SECRET_KEY)) as client:
            client.send("/v1/scenarios/page", _SCENARIO, "PUT")

            def ask(kind: str, query: Query) -> Any:
                return client.send(f"/v1/{kind}", query)

            features = _features(workloads, lambda *asked: ask(*asked)["next"])
            batches = [
                {"queries": [{"recommend": query} for query in workloads.recommend(_BATCH)]}
                for _ in range(_WRITES)
            ]
            features[f"batch of {_BATCH}"] = Feature("batch", batches)
            features["token, issue one"] = Feature("tokens", [{"user_id": user} for user in users])
            yield from _time_queries(features, ask)

            tokens = [{"token": ask("tokens", {"user_id": user})["token"]} for user in users]
            with closing(Client(server.port, BROWSER_KEY)) as page:
                yield _timed("recommend, token", partial(page.send, "/v1/recommend"), tokens)
            writer = Writer(
                add_events=lambda events: ask("events", {"events": events}),
                upsert=lambda items: ask("items", {"items": items}),
                merge=lambda source, target: ask("users/merge", {"from": source, "to": target}),
                forget=lambda user: client.send(f"/v1/users?id={user}", method="DELETE"),
                results=lambda name: client.send(f"/v1/results?scenario={name}", method="GET"),
            )
            yield from _time_writes(writer, size)


def measure_commands(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the time of one run of each command that answers a query or makes a write."""
    yield _command(
        "import pandas and faiss, for scale", sys.executable, "-c", "import pandas, faiss"
    )
    yield _command("--help", *SUCHLIKE, "--help")
    with servers.writable_copy(inputs.built(size)) as folder:
        with suchlike.open(folder) as index:
            index.set_scenario("page", **_SCENARIO)
        for label, (name, *arguments) in _COMMANDS.items():
            yield _command(label, *SUCHLIKE, name, folder, *arguments)
        yield _command("merge", *SUCHLIKE, "users", "merge", folder, "visitor", "0")


def measure_jobs(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the time of each command that goes through a whole catalog or log."""
    catalog, log, _ = inputs.files(size)
    yield _command("inspect", *SUCHLIKE, "inspect", catalog, "--events", log)
    with servers.writable_copy(inputs.built(size)) as folder:
        for kind in ("similar", "together", "recommend"):
            out = folder.with_suffix(".csv")
            yield _command(f"export {kind}", *SUCHLIKE, "export", folder, kind, "--out", out)
        yield _command("evaluate", *SUCHLIKE, "evaluate", folder)


def _features(
    workloads: Workloads, next_cursor: Callable[[str, Query], str | None]
) -> dict[str, Feature]:
    """Return the queries of each feature, by its label."""
    users = [{"user": user} for user in workloads.users(_CALLS)]
    similar = workloads.similar(_CALLS)
    searches = workloads.search(_CALLS)
    plain = {
        "similar": similar,
        "together": workloads.together(_CALLS),
        "recommend": users,
        "search": searches,
    }
    features = {}
    for kind, queries in plain.items():
        features[kind] = Feature(kind, queries)
        for label, options in _OPTIONS.items():
            features[f"{kind}, {label}"] = Feature(kind, with_options(queries, options))
        second_pages = [query | {"cursor": next_cursor(kind, query)} for query in queries[:_WRITES]]
        features[f"{kind}, page 2"] = Feature(kind, second_pages)
    varied = [
        ("similar", "seed()", with_options(similar, {"filter": "price < seed(price)"})),
        ("recommend", "history included", with_options(users, {"history": "include"})),
        ("recommend", "history only", with_options(users, {"history": "only"})),
        ("recommend", "1 like", workloads.recommend(_CALLS, likes=1)),
        ("recommend", "20 likes", workloads.recommend(_CALLS, likes=20)),
        ("recommend", "2,000 likes", workloads.recommend(_CALLS, likes=2_000)),
        ("recommend", "popular", [{}] * _CALLS),
        ("search", "typo", workloads.misspelt(_CALLS)),
        ("search", "facets", with_options(searches, {"facets": FACETS})),
        ("search", "sort", with_options(searches, {"sort": "price"})),
        ("search", "offset 100", with_options(searches, {"offset": 100})),
        ("search", "no text, sorted", [{"sort": "price", "offset": at} for at in range(_CALLS)]),
    ]
    features |= {f"{kind}, {label}": Feature(kind, queries) for kind, label, queries in varied}
    return features | {"suggest": Feature("suggest", workloads.suggest(_CALLS))}


def _time_queries(
    features: dict[str, Feature], ask: Callable[[str, Query], object]
) -> Iterator[Figure]:
    for label, (kind, queries) in features.items():
        yield _timed(label, partial(ask, kind), queries)


def _time_writes(writer: Writer, size: int) -> Iterator[Figure]:
    numbers = range(_WRITES)
    for label, count in (("write 1 event", 1), ("write 1,000 events", 1_000)):
        batches = [
            [{"user_id": f"new-{number}-{at}", "item_id": at % size} for at in range(count)]
            for number in numbers
        ]
        yield _timed(label, writer.add_events, batches)
    yield _timed("change a price", writer.upsert, [[{"id": item, "price": 5}] for item in numbers])
    # With vectors of its own, an index cannot encode a new item.
    if size <= ENCODED_UP_TO:
        items = [[{"id": f"new-{number}", "title": f"A new thing, {number}"}] for number in numbers]
        yield _timed("add an item", writer.upsert, items)
    yield _timed("results", writer.results, ["page"] * _WRITES)
    yield _timed("merge", lambda number: writer.merge(f"new-{number}-0", str(number)), numbers)
    yield _timed("forget", writer.forget, [f"new-{number}-1" for number in numbers])


def _timed(label: str, call: Callable[[Any], object], arguments: Any) -> Figure:
    return Figure(label, median_ms(call, arguments, _SECONDS), "ms")


def _command(label: str, *command: str | Path) -> Figure:
    return Figure(label, run([str(word) for word in command]).seconds, "s")
