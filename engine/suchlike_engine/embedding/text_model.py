"""Turn text into unit vectors with a prepared sentence-transformers model."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.cores import usable_cores
from suchlike_engine.compute.unit_length import normalise
from suchlike_engine.embedding.feed import make_feed, pooled
from suchlike_engine.embedding.model_card import NETWORK_FILE, ModelCard, unreadable
from suchlike_engine.embedding.runtime import TextNetwork, open_network
from suchlike_engine.embedding.tokenizer import ModelTokenizer
from suchlike_engine.embedding.waiting import WaitingQueries
from suchlike_schemas.errors import Error

# A task is what one thread takes at a time, and this many characters take it a few seconds. The
# more texts it has, the more of them are of one length and can share a batch.
_CHARACTERS_PER_TASK = 125_000
# The fixed cost of a text, counted in characters.
_CHARACTERS_PER_TEXT = 20
# The model truncates a text at about this length, so a longer one is no more work.
_CHARACTERS_READ = 1_500
# A few texts are still cut into this many tasks for each thread, so that all threads have work.
_MIN_TASKS_PER_THREAD = 2
_MAX_TOKENS_PER_BATCH = 2_048
# A server runs a query of each length up to this before its first request.
_WARMED_TOKENS = 21
_UNRELATED_QUERIES = ["garden hose", "tax law", "violin"]
_UNRELATED_TEXTS = [
    "A striped cotton shirt with short sleeves.",
    "Two brothers drive across the desert to a wedding.",
    "The protein folds more slowly in cold water.",
]


class TextModel:
    """A text model, which loads on first use and is safe to share between threads.

    A text with nothing that the model can read gives a zero vector.
    """

    def __init__(self, folder: Path, threads: int | None = None, serves: bool = True) -> None:
        """Unless it `serves`, a query runs as any text does, which spares compiling for queries."""
        self._serves = serves
        self._folder = folder
        self._threads = threads or usable_cores()
        self._card = ModelCard.read(folder)
        self._loading = threading.Lock()
        self._by_process: dict[int, tuple[ModelTokenizer, TextNetwork]] = {}
        self.waiting = WaitingQueries()
        self.dimension = self._card.dimension
        self.fingerprint = self._card.fingerprint

    @property
    def runtime(self) -> str:
        """What runs the model on this machine, in words."""
        _, network = self._load()
        return network.name

    def encode(
        self, texts: Sequence[str], progress: Callable[[int], object] | None = None
    ) -> Floats:
        """Return the embeddings of items' texts: (texts, dimension).

        `progress` is told how many more texts are done, on the calling thread.
        """
        vectors = np.zeros((len(texts), self.dimension), np.float32)

        def run_task(rows: Rows) -> int:
            vectors[rows] = self._encode_documents([texts[row] for row in rows.tolist()])
            return len(rows)

        with ThreadPoolExecutor(self._threads) as pool:
            for done in pool.map(run_task, _tasks(texts, self._threads)):
                if progress:
                    progress(done)
        return vectors

    def encode_query(self, text: str) -> Floats:
        """Return the embedding of a search text: (dimension,).

        A few of the `waiting` texts are encoded with it. No vector depends on its batch.
        """
        vector = self.waiting.claim(text)
        if vector is not None:
            return vector
        tokenizer, network = self._load()
        prompt = self._card.query.text
        ids = tokenizer.token_ids(text, prompt)
        if not ids:
            return np.zeros(self.dimension, np.float32)

        batch = [ids]
        others = []
        largest = network.batch_shapes[-1] if network.batch_shapes else None
        if largest and largest.holds([len(ids)]):
            for other in self.waiting.take(largest.texts - 1):
                other_ids = tokenizer.token_ids(other.text, prompt)
                if other_ids and largest.holds([*map(len, batch), len(other_ids)]):
                    batch.append(other_ids)
                    others.append(other)
        vectors: list[Floats] = list(self._encode_queries(network, batch))
        for other, other_vector in zip(others, vectors[1:], strict=True):
            other.vector = other_vector
        return vectors[0]

    def warm_up(self) -> None:
        """Run queries of every shape, since the first of each takes far longer than later ones."""
        _, network = self._load()
        # Batches go first, as the model that is compiled for them runs single queries too.
        for texts, _, slots in network.batch_shapes:
            lengths = [(slots + at) // texts for at in range(texts)]  # they add up to `slots`
            self._encode_queries(network, [[0] * length for length in lengths])
        for tokens in range(1, _WARMED_TOKENS + 1):
            self._encode_queries(network, [[0] * tokens])

    def count_pieces(self, word: str) -> int:
        """Return how many tokens a word is: 1 if it is in the model's vocabulary."""
        tokenizer, _ = self._load()
        return tokenizer.count_pieces(word)

    @cached_property
    def chance_cosine(self) -> float:
        """The cosine of a query and a text that have nothing to do with each other.

        It is near 0 for some models, and above 0.7 for others.
        """
        queries = np.array([self.encode_query(text) for text in _UNRELATED_QUERIES])
        cosines = queries @ self._encode_documents(_UNRELATED_TEXTS).T
        return round(float(cosines.mean()), 2)

    def _encode_queries(self, network: TextNetwork, batch: list[list[int]]) -> Floats:
        """Return the embeddings of some queries' token ids: (queries, dimension)."""
        feed = make_feed(batch, max(map(len, batch)), self._card.query, self._card.pooling)
        run = network.run_queries if self._serves else network.run
        return normalise(pooled(run(feed), feed))

    def _encode_documents(self, texts: list[str]) -> Floats:
        tokenizer, network = self._load()
        prompt = self._card.document
        ids = [tokenizer.token_ids(text, prompt.text) for text in texts]
        vectors = np.zeros((len(texts), self.dimension), np.float32)
        lengths = [min(network.padded_length(len(each)), self._card.max_tokens) for each in ids]
        for length, rows in _batches(lengths):
            feed = make_feed([ids[row] for row in rows], length, prompt, self._card.pooling)
            vectors[rows] = normalise(pooled(network.run(feed), feed))
        return vectors

    def _load(self) -> tuple[ModelTokenizer, TextNetwork]:
        """Load the model once in each process.

        A forked child cannot use its parent's, as it would wait for ever on threads that it lacks.
        """
        process = os.getpid()
        with self._loading:
            if process not in self._by_process:
                self._by_process[process] = self._open()
            return self._by_process[process]

    def _open(self) -> tuple[ModelTokenizer, TextNetwork]:
        try:
            tokenizer = ModelTokenizer(self._folder, self._card)
            file = self._folder / NETWORK_FILE
            network = open_network(file, self._threads, self._card.bfloat16, self._serves)
        except Error:
            raise
        except Exception as error:  # the libraries' errors have no narrower base
            raise unreadable(self._folder, error) from error
        return tokenizer, network


def _tasks(texts: Sequence[str], threads: int) -> list[Rows]:
    """Divide the texts' positions into tasks of about equal work, as many for each thread.

    Texts of like length go together, which fills the batches.
    """
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    rows = np.argsort(-lengths, kind="stable")
    work = np.minimum(lengths[rows], _CHARACTERS_READ) + _CHARACTERS_PER_TEXT
    total = int(work.sum())
    tasks = threads * max(_MIN_TASKS_PER_THREAD, math.ceil(total / _CHARACTERS_PER_TASK / threads))
    cuts = np.searchsorted(work.cumsum(), total * np.arange(1, tasks) / tasks, "right")
    return [task for task in np.split(rows, cuts) if len(task)]


def _batches(lengths: list[int]) -> Iterator[tuple[int, list[int]]]:
    """Yield a length other than 0, and the positions of some texts that have it.

    No text is padded for the sake of another, so no vector depends on its batch.
    """
    by_length: dict[int, list[int]] = {}
    for row, length in enumerate(lengths):
        if length:
            by_length.setdefault(length, []).append(row)
    for length, rows in by_length.items():
        size = max(1, _MAX_TOKENS_PER_BATCH // length)
        for start in range(0, len(rows), size):
            yield length, rows[start : start + size]
