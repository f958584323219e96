"""Text to unit vectors, by a prepared sentence-transformers model."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from suchlike_engine.compute.cores import usable_cores
from suchlike_engine.embedding.model_card import NETWORK_FILE, ModelCard, Prompt, unreadable
from suchlike_engine.embedding.runtime import Feed, Network, open_network
from suchlike_engine.embedding.tokenizer import Tokens
from suchlike_schemas.errors import Error

TEXTS_PER_TASK = 128
TOKENS_PER_BATCH = 512

Vectors = NDArray[np.float32]


class TextModel:
    """Loads on first use, and is safe to share between threads. A text with nothing to read gives a zero vector."""

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self._folder = folder
        self._threads = threads or usable_cores()
        self._card = ModelCard.read(folder)
        self._loading = threading.Lock()
        self._loaded: dict[int, tuple[Tokens, Network]] = {}
        self.dimension = self._card.dimension
        self.fingerprint = self._card.fingerprint

    @property
    def runtime(self) -> str:
        """What runs the model on this machine, in words."""
        return self._load()[1].name

    def encode(
        self, texts: Sequence[str], progress: Callable[[int], object] | None = None
    ) -> Vectors:
        """`progress` is told how many more texts are done, on the calling thread."""
        vectors = np.zeros((len(texts), self.dimension), np.float32)

        def fill(rows: NDArray[np.intp]) -> int:
            vectors[rows] = self._encode([texts[row] for row in rows.tolist()], self._card.document)
            return len(rows)

        with ThreadPoolExecutor(self._threads) as pool:
            for done in pool.map(fill, _tasks(texts, self._threads)):
                if progress:
                    progress(done)
        return vectors

    def encode_query(self, text: str) -> Vectors:
        tokens, network = self._load()
        if not (ids := tokens.of(text, self._card.query.text)):
            return np.zeros(self.dimension, np.float32)
        output = network.run_query(_feed(network, np.array([ids], np.int64), self._card.query))
        return _unit(self._pool(output)).reshape(-1)

    def _encode(self, texts: list[str], prompt: Prompt) -> Vectors:
        tokens, network = self._load()
        ids = [tokens.of(text, prompt.text) for text in texts]
        vectors = np.zeros((len(texts), self.dimension), np.float32)
        for rows in _batches(ids):
            output = network.run(
                _feed(network, np.array([ids[row] for row in rows], np.int64), prompt)
            )
            vectors[rows] = _unit(self._pool(output))
        return vectors

    def _pool(self, output: Vectors) -> Vectors:
        if self._card.pooling == "done":
            return output
        return output[:, 0] if self._card.pooling == "cls" else np.asarray(output.sum(axis=1))

    def _load(self) -> tuple[Tokens, Network]:
        """Once a process: a forked child would wait for ever on threads that it did not inherit."""
        with self._loading:
            if (process := os.getpid()) not in self._loaded:
                self._loaded[process] = _open(self._folder, self._card, self._threads)
            return self._loaded[process]


def _open(folder: Path, card: ModelCard, threads: int) -> tuple[Tokens, Network]:
    try:
        return Tokens(folder, card), open_network(folder / NETWORK_FILE, threads, card.bfloat16)
    except Error:
        raise
    except Exception as error:  # the libraries' errors have no narrower base
        raise unreadable(folder, error) from error


def _tasks(texts: Sequence[str], threads: int) -> list[NDArray[np.intp]]:
    """Rows of like length go together, to fill the batches; the longest first, so that the threads end together."""
    rows = np.argsort([-len(text) for text in texts], kind="stable")
    size = max(1, min(TEXTS_PER_TASK, len(rows) // (4 * threads)))
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _batches(ids: list[list[int]]) -> Iterator[list[int]]:
    """Rows with the same number of tokens. No work goes on padding, and no vector depends on its batch."""
    by_length: dict[int, list[int]] = {}
    for row, tokens in enumerate(ids):
        if tokens:
            by_length.setdefault(len(tokens), []).append(row)
    for length, rows in by_length.items():
        size = max(1, TOKENS_PER_BATCH // length)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]


def _feed(network: Network, ids: NDArray[np.int64], prompt: Prompt) -> Feed:
    pooled = np.ones_like(ids)
    pooled[:, : prompt.unpooled] = 0
    offered = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
        "pooling_mask": pooled,
    }
    return {name: offered[name] for name in network.inputs}


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
