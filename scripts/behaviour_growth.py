"""Show how learning from a log grows: time and memory for a made-up log, and for one ten times its size.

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
from suchlike_indexer import training

TOPIC, HISTORY, WIDTH = 100, 9, 384  # items to a topic; events to a user; numbers to a vector


def made_up(items: int, events: int) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Users keep mostly to one topic. Topics and the items in them are unevenly popular."""
    rng, topics, users = np.random.default_rng(0), items // TOPIC, np.arange(events) // HISTORY
    own, any_other = (topics * rng.random((2, events)) ** 2).astype(int)
    topic = np.where(rng.random(events) < 0.7, own[users], any_other)
    rows = topic * TOPIC + (TOPIC * rng.random(events) ** 2).astype(int)
    times = 1.6e9 + 3e7 * rng.random(events)[users] + 1e6 * rng.random(events)
    vectors = rng.standard_normal((items, WIDTH), np.float32)
    for start in range(0, items, TOPIC):
        vectors[start : start + TOPIC] += rng.standard_normal(WIDTH, np.float32)
    titles = [
        " ".join(f"word{word}" for word in words) for words in rng.zipf(1.2, (items, 8)) % 50_000
    ]
    catalog = pd.DataFrame({"id": np.arange(items), "title": titles})
    return catalog, pd.DataFrame({"user_id": users, "item_id": rows, "timestamp": times}), vectors


def measure(items: int, events: int) -> str:
    learn, spent = training.learn, []

    def timed(snapshot):
        clock, processor = time.perf_counter(), time.process_time()
        learned = learn(snapshot)
        spent.extend([time.perf_counter() - clock, time.process_time() - processor])
        return learned

    catalog, log, vectors = made_up(items, events)
    with mock.patch.object(training, "learn", timed):
        index = suchlike.build(catalog, log, vectors=vectors, use="title")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    return (
        f"{items:,} items, {events:,} events: learned in {spent[0]:.0f} s ({spent[1]:.0f} s of processor time); "
        f"the whole build peaked at {peak:.1f} GB; recommend from 10 likes takes {request_time(index, log):.2f} ms"
    )


def request_time(index: suchlike.Index, log: pd.DataFrame) -> float:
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
