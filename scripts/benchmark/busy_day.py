"""The writes of a shop's busy day: items that changed since the build, and a steady stream."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
import pandas as pd

from scripts.benchmark.servers import SECRET_KEY, Client

_CHANGED_ITEMS = 1_000
# Of the changed items, one in this many has new text, and as many have a new stock level.
_ONE_IN = 10
# Each writer has a connection and sends this often, so that one slow answer holds up few others.
_WRITES_PER_SECOND = 5
_EVENT_WRITERS = 10
_PRICE_WRITERS = 1
# Half of the events are from users of the log, and the others from this many visitors.
_VISITORS = 500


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


class WriteStream:
    """Sends 50 events and 5 price changes a second, one to a request."""

    def __init__(self, port: int, size: int, users: list[str], seed: int) -> None:
        self._port = port
        self._size = size
        self._people = users[:_VISITORS] + [f"visitor-{number}" for number in range(_VISITORS)]
        self._random = np.random.default_rng(seed)
        self._seconds = 0.0
        self._events = 0
        self._prices = 0

    @property
    def note(self) -> str:
        """The rates that were reached."""
        events = self._events / self._seconds
        prices = self._prices / self._seconds
        return f"{events:.0f} events and {prices:.1f} prices a second"

    @contextmanager
    def flowing(self) -> Iterator[None]:
        """Send writes until the block ends."""
        stop = threading.Event()
        sends = [self._send_event] * _EVENT_WRITERS + [self._send_price] * _PRICE_WRITERS
        start = time.perf_counter()
        with ThreadPoolExecutor(len(sends)) as pool:
            writers = [
                pool.submit(_steadily, self._port, send, random, stop)
                for send, random in zip(sends, self._random.spawn(len(sends)), strict=True)
            ]
            try:
                yield
            finally:
                stop.set()
                self._seconds += time.perf_counter() - start
        sent = [writer.result() for writer in writers]
        self._events += sum(sent[:_EVENT_WRITERS])
        self._prices += sum(sent[_EVENT_WRITERS:])

    def _send_event(self, client: Client, random: np.random.Generator) -> None:
        user = self._people[random.integers(len(self._people))]
        event = {"user_id": user, "item_id": int(random.integers(self._size))}
        client.send("/v1/events", {"events": [event]})

    def _send_price(self, client: Client, random: np.random.Generator) -> None:
        client.send("/v1/items", {"items": [_new_price(int(random.integers(self._size)), random)]})


def _new_price(item: int, random: np.random.Generator) -> dict[str, Any]:
    return {"id": item, "price": round(random.uniform(1, 100), 2)}


def _steadily(
    port: int,
    send: Callable[[Client, np.random.Generator], None],
    random: np.random.Generator,
    stop: threading.Event,
) -> int:
    """Send until told to stop, catching up after a delay, and return how many were sent."""
    # Each writer starts at a moment of its own, so that they do not all send at once.
    first = time.perf_counter() + random.random() / _WRITES_PER_SECOND
    sent = 0
    with closing(Client(port, SECRET_KEY)) as client:
        while not stop.wait(first + sent / _WRITES_PER_SECOND - time.perf_counter()):
            send(client, random)
            sent += 1
    return sent
