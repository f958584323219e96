"""Catalogs and logs of any size, from one real log and a pool of real text.

Up to the log's own size, a catalog is a sample of its items with their events. Beyond that, the log
is repeated over new items and users, and the new items' titles are phrases from the pool. Beyond
ENCODED_UP_TO, the vectors are not encoded: each is a real one pushed toward another.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import suchlike
from suchlike_engine.content.sketch import normalise
from suchlike_indexer.reading import read
from suchlike_schemas.settings import Settings

ENCODED_UP_TO = 100_000
MOST_EVENTS = 10_000_000
QUERIES = 20_000
_PHRASE_WORDS = 10


@dataclass
class BenchmarkInputs:
    catalog: Path
    events: Path
    text_files: list[Path]
    work: Path

    @cached_property
    def synopses(self) -> list[str]:
        """Distinct, in file order."""
        catalogs = [read(file, None, Settings()).catalog for file in self.text_files]
        columns = [
            c.values[column.name] for c in catalogs for column in c.columns if column.role == "text"
        ]
        return list(dict.fromkeys(str(text) for column in columns for text in column if text))

    @cached_property
    def _phrases(self) -> list[str]:
        sentences = (
            sentence.split()
            for text in self.synopses
            for sentence in re.split(r"(?<=[.!?]) ", text)
        )
        phrases = list(
            dict.fromkeys(" ".join(words[-_PHRASE_WORDS:]) for words in sentences if len(words) > 4)
        )
        return [phrases[at] for at in np.random.default_rng(0).permutation(len(phrases))]

    def queries(self, size: int) -> list[str]:
        """Two to five words from the titles of a catalog, all different."""
        random = np.random.default_rng(1)
        titles = (
            pd.read_csv(self.files(size)[0], nrows=50_000)["title"].astype(str).str.split().tolist()
        )
        picks = (
            " ".join(titles[at][start : start + length])
            for at, start, length in random.integers(
                (0, 0, 2), (len(titles), 4, 6), (2 * QUERIES, 3)
            )
        )
        return list(dict.fromkeys(filter(None, picks)))[:QUERIES]

    def files(self, size: int) -> tuple[Path, Path, Path | None]:
        """The catalog, the log, and the vectors where they are not to be encoded."""
        catalog, log, vectors = (
            self.work / f"{size}-{name}" for name in ("items.csv", "events.csv", "vectors.npy")
        )
        if not log.exists():
            if size > ENCODED_UP_TO:
                np.save(
                    vectors, mixed(self.index(ENCODED_UP_TO, log=False).vectors(), size, seed=0)
                )
            self._write(size, catalog, log)
        return catalog, log, vectors if size > ENCODED_UP_TO else None

    def build_arguments(self, size: int, log: bool) -> list[str]:
        catalog, events, vectors = self.files(size)
        arguments = [str(catalog), "--use", "title", "--out", str(self.folder(size, log))]
        if log:
            arguments += ["--events", str(events)]
        if vectors:
            arguments += ["--vectors", str(vectors)]
        return arguments

    def folder(self, size: int, log: bool) -> Path:
        return self.work / f"{size}-{'blend' if log else 'content'}.idx"

    def index(self, size: int, log: bool) -> suchlike.Index:
        if not (self.folder(size, log) / "current").exists():
            catalog, events, vectors = self.files(size)
            suchlike.build(
                catalog,
                events if log else None,
                self.folder(size, log),
                vectors=vectors,
                use="title",
            )
        return suchlike.open(self.folder(size, log))

    def _write(self, size: int, catalog: Path, log: Path) -> None:
        dataset = read(self.catalog, self.events, Settings())
        title = next(column.name for column in dataset.catalog.columns if column.role == "title")
        random = np.random.default_rng(0)
        real = len(dataset.catalog.ids)
        order = random.permutation(real)
        titles = [dataset.catalog.values[title][row] or "Untitled" for row in order][:size]
        titles += [self._phrases[at % len(self._phrases)] for at in range(size - len(titles))]
        items = {
            "id": np.arange(size),
            "title": titles,
            "brand": [text.split()[0] for text in titles],
        }
        pd.DataFrame(items | {"percentile": random.integers(100, size=size)}).to_csv(
            catalog, index=False
        )
        rows = pd.Index(np.array(dataset.catalog.ids)[order]).get_indexer(
            dataset.log["item"].astype(str)
        )
        users = dataset.log["user"].cat.codes.to_numpy(np.int64)
        times = dataset.log["time"].to_numpy()
        copies = [
            pd.DataFrame(
                {
                    "user_id": users + copy * (users.max() + 1),
                    "item_id": rows + copy * real,
                    "timestamp": times,
                }
            )
            for copy in range(-(-size // real))
        ]
        events = pd.concat([frame[(rows >= 0) & (frame["item_id"] < size)] for frame in copies])
        if len(events) > MOST_EVENTS:  # whole users go, so that histories keep their length
            events = events[events["user_id"] % 1000 < 1000 * MOST_EVENTS / len(events)]
        events.astype({"timestamp": "Int64"}).to_csv(log, index=False)


def mixed(vectors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return unit vectors (count, width), each a given one pushed toward another."""
    random = np.random.default_rng(seed)
    out = np.empty((count, vectors.shape[1]), np.float32)
    for start in range(0, count, 50_000):
        first, second = random.integers(len(vectors), size=(2, min(50_000, count - start)))
        out[start : start + 50_000] = vectors[first] + 0.5 * vectors[second]
    return normalise(out)
