"""Load for running servers, with a ledger of what they acknowledged."""

import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPException

from storage.samples import all_events
from suchlike_engine.storage.live.store import user_key

BATCH = 4
ONE_HOT = {"encoder": "onehot", "tags": ["tags"], "use": ["tags"]}
TAGS = ["space", "robot", "war", "cook", "baking", "vegan", "sea"]


def write_catalog(path, size):
    rows = (f"i{n},{TAGS[n % 7]}|{TAGS[n // 7 % 7]},{n}" for n in range(size))
    path.write_text("\n".join(["id,tags,price", *rows]))
    return path


class Traffic:
    """Works on any catalog with the columns id and price and the items i0 to i9."""

    def __init__(self, **fields):
        self._fields = fields or {"tags": "space"}  # of every new item
        self.reads, self.writes = Counter(), Counter()  # by status; 0 is no answer
        self.generations = set()
        self._numbers = itertools.count()
        self._batches, self._forgotten = set(), set()
        self._prices = {}  # None once deleted

    @contextmanager
    def on(self, *servers, pause=0.01):
        """A reader and two writers for each server."""
        done = threading.Event()

        def repeat(action, server):
            while not done.wait(pause):
                action(server)

        jobs = list(itertools.product((self._read, self._send_events, self._change), servers))
        with ThreadPoolExecutor(len(jobs)) as pool:
            running = [pool.submit(repeat, *job) for job in jobs]
            try:
                yield self
            finally:
                done.set()
        for job in running:
            job.result()

    def check(self, index):
        """Every acknowledged write is in the index, and no batch is there in part."""
        events = all_events(index.store)
        batches = Counter(event.event_id.partition("/")[0] for event in events if event.event_id)
        assert set(batches.values()) <= {BATCH}, "A batch was applied in part."
        assert not self._batches - set(batches), f"Events were lost: {self._batches - set(batches)}"
        assert not self._forgotten & {event.user for event in events}, "A forgotten user is back."
        assert set(map(user_key, self._forgotten)) <= set(index.store.forgotten())
        catalog = index.snapshot().catalog
        found = {
            item: index.item(item)["price"] if catalog.find(item) >= 0 else None
            for item in self._prices
        }
        assert found == self._prices, (
            f"Item changes were lost: {self._prices.items() - found.items()}"
        )

    def _read(self, server):
        number = next(self._numbers)
        route, name, value = (
            ("/v1/similar", "item", f"i{number % 10}")
            if number % 2
            else ("/v1/recommend", "user", "u1")
        )
        if answer := self._ask(self.reads, lambda: server.get(route, **{name: value})):
            self.generations.add(answer.json["generation"])

    def _send_events(self, server):
        number = next(self._numbers)
        event = {"user_id": f"u{number % 50}", "item_id": f"i{number % 7}"}
        batch = [event | {"event_id": f"{number}/{part}"} for part in range(BATCH)]
        if self._ask(self.writes, lambda: server.post("/v1/events", {"events": batch})):
            self._batches.add(str(number))

    def _change(self, server):
        number = next(self._numbers)
        name = f"new{number}"
        item = {"id": name, "price": number, **self._fields}
        if number % 5 == 0:
            self._ask(
                self.writes,
                lambda: server.post("/v1/events", {"events": [{"user_id": name, "item_id": "i0"}]}),
            )
            if self._ask(self.writes, lambda: server.delete("/v1/users", id=name)):
                self._forgotten.add(name)
        elif self._ask(self.writes, lambda: server.post("/v1/items", {"items": [item]})):
            if number % 3 == 0:
                self._prices[name] = number
            elif self._ask(self.writes, lambda: server.delete("/v1/items", id=name)):
                self._prices[name] = None

    @staticmethod
    def _ask(tally, request):
        try:
            answer = request()
        except (OSError, HTTPException):
            answer = None
        succeeded = answer and answer.status < 300
        tally[200 if succeeded else answer.status if answer else 0] += 1
        return answer if succeeded else None
