"""Measure what an index and a live store take.

python scripts/sizing.py index DIR                  bytes of each group of arrays, per item and per event
python scripts/sizing.py index DIR --made-up N      first build DIR from N made-up items, with 10 events each
python scripts/sizing.py store [--store URL]        a million made-up events; URL is an EMPTY database to fill
"""

import argparse
import os
import random
import statistics
import tempfile
import time
import timeit
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import suchlike
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.storage.live.sqlite_store import SqliteStore
from suchlike_schemas.writes import StoredEvent

EVENTS = 1_000_000
BATCH = 10_000
NAMES = 100_000  # of users, and of items
rng = random.Random(0)


def build_made_up(path: str, size: int) -> None:
    """Six-word titles, one category, a price and 384-wide vectors.

    Each user keeps to one group of 100 items.
    """
    draw = np.random.default_rng(0)
    rows = np.arange(size)
    users = rows.repeat(10)
    titles = [" ".join(f"word{n}" for n in words) for words in draw.zipf(1.3, (size, 6)) % 50_000]
    items = pd.DataFrame(
        {"id": rows, "title": titles, "category": [f"c{n % 300}" for n in rows], "price": rows % 90}
    )
    log = pd.DataFrame(
        {
            "user_id": users,
            "item_id": (users // 100 * 100 + draw.integers(0, 100, len(users))) % size,
        }
    )
    vectors = draw.standard_normal((size, 384), np.float32)
    vectors += draw.standard_normal((size // 100 + 1, 384), np.float32)[rows // 100]
    suchlike.build(items, log, path, vectors=vectors).close()


def measure_index(path: str) -> None:
    generation = open_folder(path).load()
    items = generation.manifest.items
    events = generation.manifest.events
    sizes = Counter[str]()
    for name, array in generation.arrays.items():
        sizes[name.partition(".")[0]] += array.nbytes
    print(f"{items:,} items, {events:,} events")
    for group, size in [*sizes.most_common(), ("all arrays", sizes.total())]:
        print(
            f"{group:12} {size:15,} bytes {size / items:9,.0f} per item {size / max(events, 1):9,.1f} per event"
        )


def made_up_event() -> StoredEvent:
    user = f"user-{rng.randrange(NAMES):06}"
    item = f"item-{rng.randrange(NAMES):06}"
    return StoredEvent(user, item, "view", None, time.time(), f"{rng.getrandbits(48):012x}")


def report(what: str, action: Callable[[], object], times: int = 1) -> None:
    started = time.process_time()
    median = statistics.median(timeit.repeat(action, number=1, repeat=times))
    cpu = (time.process_time() - started) / times
    print(
        f"{what}: {median * 1000:,.3f} ms; {cpu * 1000:,.3f} ms of this process's CPU", flush=True
    )


def measure_sqlite(store: SqliteStore) -> None:
    batches = ([made_up_event() for _ in range(BATCH)] for _ in range(EVENTS // BATCH))
    report(
        f"make and write {BATCH:,} events", lambda: store.add_events(next(batches)), EVENTS // BATCH
    )
    store.file.try_to_empty_log()
    print(f"bytes per event: {store.file.path.stat().st_size / EVENTS:.0f}")
    report("check for new writes", store.offsets, 10_000)
    report("read a user's events", lambda: store.user_events(made_up_event().user, 0), 1_000)
    report("write one event", lambda: store.add_events([made_up_event()]), 200)
    report("forget a user", lambda: store.forget(made_up_event().user), 9)
    report("expire a tenth of the events", lambda: store.expire(time.time(), EVENTS // 10))


def measure_postgres(source: SqliteStore, url: str, scratch: Path) -> None:
    import psycopg

    from suchlike_engine.storage.live.postgres_store import PostgresStore

    def replica(name: str) -> closing[PostgresStore]:
        os.environ["SUCHLIKE_CACHE"] = str(scratch / name)
        return closing(PostgresStore(url))

    with replica("one") as one, psycopg.connect(url, autocommit=True) as database:
        report("move to PostgreSQL", lambda: one.take_over(source))
        report("fill a replica's mirror", one.catch_up)
        sql = "SELECT pg_total_relation_size('suchlike_events') / count(*) FROM suchlike_events"
        print(f"bytes per event in PostgreSQL: {database.execute(sql).fetchall()[0][0]}")
        report("write one event to PostgreSQL", lambda: one.add_events([made_up_event()]), 200)
        with replica("two") as two:
            lags = [lag(one, two) * 1000 for _ in range(40)]
    print(
        f"until another replica sees a write: median {statistics.median(lags):.0f} ms, most {max(lags):.0f} ms"
    )


def lag(writer: SqliteStore, reader: SqliteStore) -> float:
    time.sleep(rng.uniform(0, 0.2))
    writer.add_events([made_up_event()])
    written = time.monotonic()
    while reader.offsets() != writer.offsets():
        time.sleep(0.001)
    return time.monotonic() - written


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    subjects = parser.add_subparsers(dest="subject", required=True)
    index = subjects.add_parser("index")
    index.add_argument("folder", metavar="DIR")
    index.add_argument("--made-up", type=int, metavar="N")
    subjects.add_parser("store").add_argument("--store", metavar="URL")
    arguments = parser.parse_args()
    if arguments.subject == "index":
        if arguments.made_up:
            build_made_up(arguments.folder, arguments.made_up)
        measure_index(arguments.folder)
        return
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(SqliteStore(Path(scratch) / "live.sqlite")) as store,
    ):
        measure_sqlite(store)
        if arguments.store:
            measure_postgres(store, arguments.store, Path(scratch))


if __name__ == "__main__":
    main()
