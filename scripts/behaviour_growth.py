"""Measure the time and memory of learning from a made-up log, and from one ten times its size.

python scripts/behaviour_growth.py [--items 12000] [--events 200000] [--times 1 10]

Each size runs in a process of its own. The items bring their own vectors, so no text is encoded.
"""

import argparse
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np
import pandas as pd

import suchlike
from suchlike_indexer import assembly

ITEMS_PER_TOPIC = 100
EVENTS_PER_USER = 9
DIMENSIONS = 384
# The share of a user's events that are in their own topic.
LOYALTY = 0.7


def made_up(items: int, events: int) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Return a catalog, a log and the items' vectors.

    Users keep mostly to one topic. Topics, and the items in them, are unevenly popular.
    """
    rng = np.random.default_rng(0)
    topics = items // ITEMS_PER_TOPIC
    users = np.arange(events) // EVENTS_PER_USER
    own, any_other = (topics * rng.random((2, events)) ** 2).astype(int)
    topic = np.where(rng.random(events) < LOYALTY, own[users], any_other)
    rows = topic * ITEMS_PER_TOPIC + (ITEMS_PER_TOPIC * rng.random(events) ** 2).astype(int)
    # Users start at any time in a year, and stay for up to twelve days.
    times = 1.6e9 + 3e7 * rng.random(events)[users] + 1e6 * rng.random(events)
    vectors = rng.standard_normal((items, DIMENSIONS), np.float32)
    for start in range(0, items, ITEMS_PER_TOPIC):
        vectors[start : start + ITEMS_PER_TOPIC] += rng.standard_normal(DIMENSIONS, np.float32)
    titles = [
        " ".join(f"word{word}" for word in words) for words in rng.zipf(1.2, (items, 8)) % 50_000
    ]
    catalog = pd.DataFrame({"id": np.arange(items), "title": titles})
    return catalog, pd.DataFrame({"user_id": users, "item_id": rows, "timestamp": times}), vectors


def measure(items: int, events: int) -> str:
    """Build an index of this size, and say what that took."""
    learn = assembly.learn
    seconds = {}

    def timed(*arguments):
        clock = time.perf_counter()
        processor = time.process_time()
        learned = learn(*arguments)
        seconds["clock"] = time.perf_counter() - clock
        seconds["processor"] = time.process_time() - processor
        return learned

    catalog, log, vectors = made_up(items, events)
    with mock.patch.object(assembly, "learn", timed):
        index = suchlike.build(catalog, log, vectors=vectors, use="title")
    units_per_gigabyte = 1e9 if sys.platform == "darwin" else 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_per_gigabyte
    return (
        f"{items:,} items, {events:,} events: "
        f"learned in {seconds['clock']:.0f} s ({seconds['processor']:.0f} s of processor time); "
        f"the whole build peaked at {peak:.1f} GB; "
        f"recommend from 10 likes takes {request_time(index, log):.2f} ms"
    )


def request_time(index: suchlike.Index, log: pd.DataFrame) -> float:
    """Return the median milliseconds of a recommendation from ten likes."""
    times = []
    for likes in log.item_id[:10_000].to_numpy().reshape(-1, 10).tolist():
        start = time.perf_counter()
        index.recommend(likes=likes)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--items", type=int, default=12_000)
    parser.add_argument("--events", type=int, default=200_000)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    args = parser.parse_args()
    for times in args.times:
        with ProcessPoolExecutor(1) as pool:
            print(
                pool.submit(measure, args.items * times, args.events * times).result(), flush=True
            )


if __name__ == "__main__":
    main()
