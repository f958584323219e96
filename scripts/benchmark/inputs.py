"""Catalogs and logs of any size, from one real log and a pool of real text.

Up to the log's own size, a catalog is a sample of its items with their events. Beyond that, the log
is repeated over new items and users, and the new items' titles are phrases from the pool. Beyond
ENCODED_UP_TO, the vectors are not encoded: each is a real one pushed toward another.
"""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import suchlike
from scripts.benchmark.timing import SUCHLIKE, run
from suchlike_engine.compute.unit_length import normalise
from suchlike_indexer.embedding.models import DEFAULT_MODEL
from suchlike_indexer.reading import Dataset, read
from suchlike_schemas.settings import Settings

ENCODED_UP_TO = 100_000
MOST_EVENTS = 10_000_000
# The filter that a shop puts on every request, and the share of the items that pass it.
IN_STOCK = "in_stock = true"
_IN_STOCK_SHARE = 0.9
_CATEGORIES = 40
_PHRASE_WORDS = 10
_MIN_PHRASE_WORDS = 5
# Users are drawn from this many events, which spares reading a large log.
_EVENTS_FOR_USERS = 200_000
# Vectors are mixed this many at a time, which bounds the memory.
_CHUNK = 50_000


@dataclass
class BenchmarkInputs:
    """What the benchmark was given, and the files that it makes from that in `work`."""

    catalog: Path
    events: Path
    text_files: list[Path]
    work: Path
    meilisearch: str = "meilisearch"  # the program
    model: str = DEFAULT_MODEL  # for the comparison of encoders

    @cached_property
    def synopses(self) -> list[str]:
        """The distinct texts of all the text files, in file order."""
        return list(dict.fromkeys(text for file in self.text_files for text in synopses_of(file)))

    @cached_property
    def _phrases(self) -> list[str]:
        """The distinct ends of the synopses' sentences, shuffled."""
        sentences = (
            sentence.split()
            for text in self.synopses
            for sentence in re.split(r"(?<=[.!?]) ", text)
        )
        ends = (words[-_PHRASE_WORDS:] for words in sentences if len(words) >= _MIN_PHRASE_WORDS)
        phrases = list(dict.fromkeys(" ".join(words) for words in ends))
        return [phrases[at] for at in np.random.default_rng(0).permutation(len(phrases))]

    def items(self, size: int) -> pd.DataFrame:
        """Return the catalog of one size. An item's id is its row."""
        return pd.read_csv(self.files(size)[0], keep_default_na=False, dtype={"title": str})

    def users(self, size: int) -> np.ndarray:
        """Return the users at the start of one size's log."""
        return pd.read_csv(self.files(size)[1], nrows=_EVENTS_FOR_USERS)["user_id"].unique()

    def files(self, size: int) -> tuple[Path, Path, Path | None]:
        """Return the catalog, the log, and the vectors where they are not to be encoded."""
        catalog = self.work / f"{size}-items.csv"
        log = self.work / f"{size}-events.csv"
        vectors = self.work / f"{size}-vectors.npy" if size > ENCODED_UP_TO else None
        if vectors and not vectors.exists():
            np.save(vectors, mixed(self.index(ENCODED_UP_TO).vectors(), size, seed=0))
        if not (catalog.exists() and log.exists()):
            dataset = read(self.catalog, self.events, Settings())
            order = np.random.default_rng(0).permutation(len(dataset.catalog.ids))
            _items(self._titles(dataset, order, size)).to_csv(catalog, index=False)
            _events(dataset, order, size).to_csv(log, index=False)
        return catalog, log, vectors

    def build_arguments(self, size: int) -> list[str]:
        """Return the arguments of `suchlike build` for one size."""
        catalog, log, vectors = self.files(size)
        arguments = [str(catalog), "--events", str(log), "--out", str(self.folder(size))]
        arguments += ["--use", "title", "--tags", "brand,category", "--keep", "1"]
        if vectors:
            arguments += ["--vectors", str(vectors)]
        return arguments

    def folder(self, size: int) -> Path:
        """Return where the index of one size is, or will be."""
        return self.work / f"{size}.idx"

    def built(self, size: int) -> Path:
        """Return the folder of one size's index, which is built if it is not there."""
        if not (self.folder(size) / "current").exists():
            run([*SUCHLIKE, "build", *self.build_arguments(size)])
        return self.folder(size)

    def index(self, size: int) -> suchlike.Index:
        """Open the index of one size."""
        return suchlike.open(self.built(size))

    def _titles(self, dataset: Dataset, order: np.ndarray, size: int) -> list[str]:
        """Return the real titles in this order, and then phrases."""
        column = next(column.name for column in dataset.catalog.columns if column.role == "title")
        titles = [dataset.catalog.values[column][row] or "Untitled" for row in order[:size]]
        return titles + [self._phrases[at % len(self._phrases)] for at in range(size - len(titles))]


def synopses_of(file: Path) -> list[str]:
    """Return the distinct texts in a catalog's text columns, those of the longest first."""
    catalog = read(file, None, Settings()).catalog
    columns = [catalog.values[column.name] for column in catalog.columns if column.role == "text"]
    columns.sort(key=lambda column: -sum(len(str(text or "")) for text in column))
    return list(dict.fromkeys(str(text) for column in columns for text in column if text))


def _items(titles: list[str]) -> pd.DataFrame:
    """Return a catalog with these titles. `percentile < N` allows N% of it."""
    size = len(titles)
    random = np.random.default_rng(5)
    columns = {
        "id": np.arange(size),
        "title": titles,
        "brand": [title.split()[0] for title in titles],
        "category": [f"Aisle {aisle}" for aisle in random.integers(_CATEGORIES, size=size)],
        "price": random.lognormal(mean=3, size=size).round(2),
        "in_stock": random.random(size) < _IN_STOCK_SHARE,
        "percentile": random.integers(100, size=size),
    }
    return pd.DataFrame(columns)


def _events(dataset: Dataset, order: np.ndarray, size: int) -> pd.DataFrame:
    """Return the real log over the items in this order, repeated until it covers `size` items."""
    ids = pd.Index(np.array(dataset.catalog.ids)[order])
    rows = ids.get_indexer(dataset.log["item"].astype(str))
    users = dataset.log["user"].cat.codes.to_numpy(np.int64)
    times = dataset.log["time"].to_numpy()
    copies = []
    for copy in range(math.ceil(size / len(ids))):
        user_ids = users + copy * (users.max() + 1)
        item_ids = rows + copy * len(ids)
        frame = pd.DataFrame({"user_id": user_ids, "item_id": item_ids, "timestamp": times})
        copies.append(frame[(rows >= 0) & (item_ids < size)])
    events = pd.concat(copies)
    if len(events) > MOST_EVENTS:
        # Whole users go, so that histories keep their length.
        events = events[events["user_id"] % 1000 < 1000 * MOST_EVENTS / len(events)]
    return events.astype({"timestamp": "Int64"})


def mixed(vectors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return unit vectors (count, width), each a given one pushed toward another."""
    random = np.random.default_rng(seed)
    out = np.empty((count, vectors.shape[1]), np.float32)
    for start in range(0, count, _CHUNK):
        first, second = random.integers(len(vectors), size=(2, min(_CHUNK, count - start)))
        out[start : start + _CHUNK] = vectors[first] + 0.5 * vectors[second]
    return normalise(out)
