"""How much slower a request gets with a filter, with facets, or after many writes, in Python."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

import suchlike
from scripts.benchmark.inputs import BenchmarkInputs
from scripts.benchmark.report import Figure
from scripts.benchmark.servers import writable_copy
from scripts.benchmark.timing import medians_in_turn_ms
from scripts.benchmark.workloads import RESULTS_PAGE, Query, Workloads, with_options
from suchlike_schemas import limits

_CALLS = 300
# Few writes are timed, so that they hardly add to those that are waiting.
_TIMED_WRITES = 30
_CHANGES = 50_000
_LIVE_EVENTS = 1_000_000
_LIVE_USERS = 100_000

# The size of catalog at which each bound holds, and the bound.
FILTER_ITEMS = 1_000_000
_FILTER_MOST = 4
FACETS_ITEMS = 100_000
_FACETS_MOST = 1.5
PRICES_ITEMS = 100_000
_PRICES_MOST = 1.5
FORGET_ITEMS = 12_000
_FORGET_MOST = 5


def measure_filter(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the cost of a filter that allows a tenth of the items."""
    workloads = Workloads(inputs, size)
    bound = _FILTER_MOST if size == FILTER_ITEMS else None
    with inputs.index(size) as index:
        for kind in ("similar", "recommend"):
            make = getattr(workloads, kind)
            ask = _asker(index, kind)
            narrowed = with_options(make(_CALLS), {"filter": "percentile < 10"})
            unfiltered, filtered = medians_in_turn_ms((ask, make(_CALLS)), (ask, narrowed))
            yield _slowdown(f"{kind}, 10% allowed", filtered, "unfiltered", unfiltered, bound)


def measure_facets(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the cost of three facets and a sort."""
    queries = Workloads(inputs, size).search(2 * _CALLS)
    with inputs.index(size) as index:
        ask = _asker(index, "search")
        faceted = with_options(queries[1::2], RESULTS_PAGE)
        plain, with_facets = medians_in_turn_ms((ask, queries[::2]), (ask, faceted))
    bound = _FACETS_MOST if size == FACETS_ITEMS else None
    yield _slowdown("search with three facets and a sort", with_facets, "without", plain, bound)


def measure_prices(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the time of a price change and the next search, once many changes are waiting."""
    queries = Workloads(inputs, size).search(2 * _TIMED_WRITES)
    random = np.random.default_rng(7)

    def change_prices(index: suchlike.Index, items: list[int]) -> None:
        index.upsert([{"id": item, "price": round(random.uniform(1, 99), 2)} for item in items])

    def change_and_search(index: suchlike.Index, query: Query) -> None:
        change_prices(index, [int(random.integers(size))])
        index.search(**query)

    with _own_copy(inputs, size) as fresh, _own_copy(inputs, size) as written:
        changed = (random.permutation(max(size, _CHANGES))[:_CHANGES] % size).tolist()
        for start in range(0, _CHANGES, limits.BATCH_ITEMS):
            change_prices(written, changed[start : start + limits.BATCH_ITEMS])
        first, later = medians_in_turn_ms(
            (partial(change_and_search, fresh), queries[::2]),
            (partial(change_and_search, written), queries[1::2]),
        )
    bound = _PRICES_MOST if size == PRICES_ITEMS else None
    label = f"a price change and a search, after {_CHANGES:,} changes"
    yield _slowdown(label, later, "after 1", first, bound)


def measure_forget(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the time of a forget and the next recommend, once many live events are waiting."""
    users = Workloads(inputs, size).users(_LIVE_USERS)
    # Each pair is a user to forget and another to recommend for.
    pairs = list(zip(users[::2], users[1::2], strict=False))[: 2 * _TIMED_WRITES]
    people = users + [f"visitor-{number}" for number in range(_LIVE_USERS - len(users))]
    random = np.random.default_rng(4)

    def forget_and_recommend(index: suchlike.Index, pair: tuple[str, str]) -> None:
        index.forget(pair[0])
        index.recommend(pair[1])

    with _own_copy(inputs, size) as fresh, _own_copy(inputs, size) as written:
        # An index counts live events as they come only once it has been asked for a list.
        written.recommend(users[0])
        for _ in range(_LIVE_EVENTS // limits.BATCH_EVENTS):
            drawn = random.integers((len(people), size), size=(limits.BATCH_EVENTS, 2)).tolist()
            written.add_events([{"user_id": people[user], "item_id": item} for user, item in drawn])
        first, later = medians_in_turn_ms(
            (partial(forget_and_recommend, fresh), pairs[::2]),
            (partial(forget_and_recommend, written), pairs[1::2]),
        )
    bound = _FORGET_MOST if size == FORGET_ITEMS else None
    label = f"a forget and a recommend, at {_LIVE_EVENTS:,} live events"
    yield _slowdown(label, later, "at none", first, bound)


@contextmanager
def _own_copy(inputs: BenchmarkInputs, size: int) -> Iterator[suchlike.Index]:
    """Open a copy of the index, whose writes no other sees."""
    with writable_copy(inputs.built(size)) as folder, suchlike.open(folder) as index:
        yield index


def _asker(index: suchlike.Index, kind: str) -> Callable[[Query], object]:
    return lambda query: getattr(index, kind)(**query)


def _slowdown(work: str, ms: float, baseline: str, base_ms: float, most: float | None) -> Figure:
    return Figure(work, ms, "ms", baseline, base_ms, ms / base_ms, at_most=most)
