"""Text to unit vectors, by a sentence-transformers model that runs on ONNX Runtime."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from suchlike_engine.model_card import NETWORK_FILE, ModelCard
from suchlike_engine.model_tokens import Tokens

TOKENS_PER_BATCH = 1024

Vectors = NDArray[np.float32]


class TextModel:
    """Loads on first use, and is safe to share between threads. A text with nothing to read gives a zero vector."""

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self._folder = folder
        self._threads = threads or len(os.sched_getaffinity(0))
        self._card = ModelCard.read(folder)
        self._loading = threading.Lock()
        self._loaded: tuple[Tokens, Any] | None = None
        self.dimension = self._card.dimension
        self.fingerprint = self._card.fingerprint

    def encode(self, texts: Sequence[str], progress: Callable[[int], object] | None = None) -> Vectors:
        vectors = np.zeros((len(texts), self.dimension), np.float32)

        def fill(start: int) -> int:
            chunk = texts[start : start + 256]
            self._encode(chunk, self._card.document_prompt, vectors[start : start + 256])
            return len(chunk)

        with ThreadPoolExecutor(self._threads) as pool:
            for done in pool.map(fill, range(0, len(texts), 256)):
                if progress:
                    progress(done)
        return vectors

    def encode_query(self, text: str) -> Vectors:
        vectors = np.zeros((1, self.dimension), np.float32)
        self._encode([text], self._card.query_prompt, vectors)
        return vectors.reshape(-1)

    def _encode(self, texts: Sequence[str], prompt: str, out: Vectors) -> None:
        tokens, session = self._load()
        ids = [tokens.of(text, prompt) for text in texts]
        for rows in _batches(ids):
            batch = np.array([ids[row] for row in rows], np.int64)
            feed = {"input_ids": batch, "attention_mask": np.ones_like(batch), "token_type_ids": np.zeros_like(batch)}
            pooled = session.run(None, feed)[0].mean(axis=1)
            out[rows] = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)

    def _load(self) -> tuple[Tokens, Any]:
        with self._loading:
            if self._loaded is None:
                os.environ["ORT_DISABLE_TELEMETRY"] = "1"
                import onnxruntime

                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = 1
                session = onnxruntime.InferenceSession(self._folder / NETWORK_FILE, options, ["CPUExecutionProvider"])
                self._loaded = Tokens(self._folder, self._card), session
            return self._loaded


def _batches(ids: list[list[int]]) -> Iterator[list[int]]:
    by_length: dict[int, list[int]] = {}
    for row, tokens in enumerate(ids):
        if tokens:
            by_length.setdefault(len(tokens), []).append(row)
    for length, rows in by_length.items():
        size = max(1, TOKENS_PER_BATCH // length)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]
