"""Text encoding beside sentence-transformers: python scripts/benchmark/encoding.py CATALOG COLUMN

Each side runs on its defaults in a process of its own, and they take turns.
"""

import argparse
import json
import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np

from suchlike_engine.embedding.model_card import ModelCard
from suchlike_engine.embedding.text_model import TextModel, Vectors
from suchlike_indexer.embedding.models import DEFAULT_MODEL, prepare_model

ROUNDS = 3
QUERIES = 200
QUERY_WORDS = 6
NEIGHBOURS = 10


def measure(texts: list[str], model: str = DEFAULT_MODEL) -> dict[str, Any]:
    """Medians of wall-clock time. Give distinct texts: copies tie as neighbours."""
    queries = [" ".join(text.split()[:QUERY_WORDS]) for text in texts[:QUERIES]]
    runtime = TextModel(prepare_model(model)).runtime
    rounds: dict[str, list[tuple[float, float, Vectors]]] = {"ours": [], "peer": []}
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        processes = {side: stack.enter_context(ProcessPoolExecutor(1, spawn)) for side in rounds}
        for _ in range(ROUNDS):
            for side, process in processes.items():
                rounds[side].append(process.submit(_round, side, model, texts, queries).result())
    rate = {
        side: statistics.median(result[0] for result in results) for side, results in rounds.items()
    }
    query = {
        side: statistics.median(result[1] for result in results) for side, results in rounds.items()
    }
    ours, peer = rounds["ours"][0][2], rounds["peer"][0][2]
    return {
        "texts": len(texts),
        "runtime": runtime,
        "texts_per_second": round(rate["ours"], 1),
        "peer_texts_per_second": round(rate["peer"], 1),
        "ratio": round(rate["ours"] / rate["peer"], 2),
        "query_ms": round(query["ours"], 2),
        "peer_query_ms": round(query["peer"], 2),
        "neighbours_kept": round(neighbours_kept(ours, peer), 4),
        "least_cosine": round(float((ours * peer).sum(axis=1)[ours.any(axis=1)].min()), 6),
    }


def neighbours_kept(ours: Vectors, peer: Vectors) -> float:
    shared = [len(_neighbours(ours, row) & _neighbours(peer, row)) for row in range(len(ours))]
    return statistics.fmean(shared) / NEIGHBOURS


def _neighbours(vectors: Vectors, row: int) -> set[int]:
    scores = vectors @ vectors[row]
    scores[row] = -np.inf
    return set(np.argpartition(-scores, NEIGHBOURS)[:NEIGHBOURS].tolist())


def _round(
    side: str, model: str, texts: list[str], queries: list[str]
) -> tuple[float, float, Vectors]:
    """Texts a second, milliseconds a query, and the vectors."""
    encode, encode_query = _encoders(side, model)
    encode(texts[:64])
    start = time.perf_counter()
    vectors = encode(texts)
    rate = len(texts) / (time.perf_counter() - start)
    seconds = []
    for query in queries:
        start = time.perf_counter()
        encode_query(query)
        seconds.append(time.perf_counter() - start)
    return rate, statistics.median(seconds) * 1000, vectors


@cache
def _encoders(
    side: str, model: str
) -> tuple[Callable[[list[str]], Vectors], Callable[[str], Vectors]]:
    if side == "ours":
        folder = prepare_model(model)
        return TextModel(folder).encode, TextModel(folder, threads=1).encode_query
    from sentence_transformers import SentenceTransformer

    peer, prompt = (
        SentenceTransformer(model),
        ModelCard.read(prepare_model(model)).document.text or None,
    )
    return lambda texts: peer.encode(texts, prompt=prompt, normalize_embeddings=True), peer.encode


def main() -> None:
    from suchlike_indexer.reading import read
    from suchlike_schemas.settings import Settings

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("column")
    parser.add_argument("--texts", type=int, default=2000, help="how many distinct texts to take")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    given = parser.parse_args()
    columns = read(given.catalog, None, Settings()).catalog.values
    if given.column not in columns:
        parser.error(f"choose a column from: {', '.join(columns)}")
    texts = list(dict.fromkeys(str(value) for value in columns[given.column] if value))
    print(json.dumps(measure(texts[: given.texts], given.model), indent=2))


if __name__ == "__main__":
    main()
