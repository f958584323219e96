"""The writes of a shop's busy day: items that changed since the build, and a steady stream."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from scripts.benchmark.servers import SECRET_KEY, Client

_CHANGED_ITEMS = 1_000
# Of the changed items, one in this many has new text, and as many have a new stock level.
_ONE_IN = 10
_EVENTS_PER_SECOND = 50
_PRICES_PER_SECOND = 5
# Half of the events are from users of the log, and the others from this many visitors.
_VISITORS = 500


@dataclass
class WriteRates:
    """The writes a second that were reached. They are known once the stream has ended."""

    events: float = 0.0
    prices: float = 0.0


def change_items(port: int, items: pd.DataFrame) -> None:
    """Give a thousand items a new price, and some of them a new title or stock level."""
    random = np.random.default_rng(6)
    rows = random.permutation(len(items))[:_CHANGED_ITEMS].tolist()
    records = [_new_price(row, random) for row in rows]
    for record in records[::_ONE_IN]:
        record["title"] = f"{items['title'][record['id']]}, new formula"
    for record in records[1::_ONE_IN]:
        # Another item's level is taken, so that as many stay in stock.
        record["in_stock"] = bool(items["in_stock"][random.integers(len(items))])
    with closing(Client(port, SECRET_KEY)) as client:
        client.send("/v1/items", {"items": records})


@contextmanager
def stream_of_writes(port: int, size: int, users: list[str], seed: int) -> Iterator[WriteRates]:
    """Send events and price changes, one to a request, until the block ends."""
    people = users[:_VISITORS] + [f"visitor-{number}" for number in range(_VISITORS)]
    event_random, price_random = np.random.default_rng(seed).spawn(2)

    def send_event(client: Client) -> None:
        user = people[event_random.integers(len(people))]
        event = {"user_id": user, "item_id": int(event_random.integers(size))}
        client.send("/v1/events", {"events": [event]})

    def send_price(client: Client) -> None:
        record = _new_price(int(price_random.integers(size)), price_random)
        client.send("/v1/items", {"items": [record]})

    reached = WriteRates()
    stop = threading.Event()
    with ThreadPoolExecutor(2) as pool:
        events = pool.submit(_steadily, port, send_event, _EVENTS_PER_SECOND, stop)
        prices = pool.submit(_steadily, port, send_price, _PRICES_PER_SECOND, stop)
        try:
            yield reached
        finally:
            stop.set()
    reached.events = events.result()
    reached.prices = prices.result()


def _new_price(item: int, random: np.random.Generator) -> dict[str, Any]:
    return {"id": item, "price": round(random.uniform(1, 100), 2)}


def _steadily(
    port: int, send: Callable[[Client], None], per_second: float, stop: threading.Event
) -> float:
    """Send at a rate until told to stop, catching up after a delay. Return the rate reached."""
    start = time.perf_counter()
    sent = 0
    with closing(Client(port, SECRET_KEY)) as client:
        while not stop.wait(start + sent / per_second - time.perf_counter()):
            send(client)
            sent += 1
    return sent / (time.perf_counter() - start)
