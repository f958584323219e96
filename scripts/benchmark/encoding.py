"""Time text encoding beside sentence-transformers.

Run as `python scripts/benchmark/encoding.py CATALOG COLUMN`.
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
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.embedding.model_card import ModelCard
from suchlike_engine.embedding.text_model import TextModel
from suchlike_indexer.embedding.models import DEFAULT_MODEL, prepare_model

ROUNDS = 3
QUERIES = 200
QUERY_WORDS = 6
NEIGHBOURS = 10
WARM_UP_TEXTS = 64
SIDES = ("ours", "peer")


class TimedRound(NamedTuple):
    """What one side did in one round."""

    texts_per_second: float
    query_ms: float  # the median
    vectors: Floats  # (texts, dimension)


def measure(texts: list[str], model: str = DEFAULT_MODEL) -> dict[str, Any]:
    """Return medians of wall-clock time. Give distinct texts, since copies tie as neighbours."""
    queries = [" ".join(text.split()[:QUERY_WORDS]) for text in texts[:QUERIES]]
    runtime = TextModel(prepare_model(model)).runtime
    rounds: dict[str, list[TimedRound]] = {side: [] for side in SIDES}
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        processes = {side: stack.enter_context(ProcessPoolExecutor(1, spawn)) for side in SIDES}
        for _ in range(ROUNDS):
            for side, process in processes.items():
                rounds[side].append(process.submit(_round, side, model, texts, queries).result())
    ours = _median(rounds["ours"])
    peer = _median(rounds["peer"])
    cosines = (ours.vectors * peer.vectors).sum(axis=1)
    is_readable = ours.vectors.any(axis=1)
    return {
        "texts": len(texts),
        "runtime": runtime,
        "texts_per_second": round(ours.texts_per_second, 1),
        "peer_texts_per_second": round(peer.texts_per_second, 1),
        "ratio": round(ours.texts_per_second / peer.texts_per_second, 2),
        "query_ms": round(ours.query_ms, 2),
        "peer_query_ms": round(peer.query_ms, 2),
        "neighbours_kept": round(neighbours_kept(ours.vectors, peer.vectors), 4),
        "least_cosine": round(float(cosines[is_readable].min()), 6),
    }


def neighbours_kept(ours: Floats, peer: Floats) -> float:
    """Return the share of each text's nearest neighbours on which the two sides agree."""
    shared = [len(_neighbours(ours, row) & _neighbours(peer, row)) for row in range(len(ours))]
    return statistics.fmean(shared) / NEIGHBOURS


def _neighbours(vectors: Floats, row: int) -> set[int]:
    scores = vectors @ vectors[row]
    scores[row] = -np.inf
    return set(np.argpartition(-scores, NEIGHBOURS)[:NEIGHBOURS].tolist())


def _median(rounds: list[TimedRound]) -> TimedRound:
    """Return the median of each time, with the first round's vectors."""
    return TimedRound(
        texts_per_second=statistics.median(timed.texts_per_second for timed in rounds),
        query_ms=statistics.median(timed.query_ms for timed in rounds),
        vectors=rounds[0].vectors,
    )


def _round(side: str, model: str, texts: list[str], queries: list[str]) -> TimedRound:
    """Encode the texts together, and then the queries one by one."""
    encode, encode_query = _encoders(side, model)
    encode(texts[:WARM_UP_TEXTS])
    start = time.perf_counter()
    vectors = encode(texts)
    rate = len(texts) / (time.perf_counter() - start)
    seconds = []
    for query in queries:
        start = time.perf_counter()
        encode_query(query)
        seconds.append(time.perf_counter() - start)
    return TimedRound(rate, statistics.median(seconds) * 1000, vectors)


@cache
def _encoders(
    side: str, model: str
) -> tuple[Callable[[list[str]], Floats], Callable[[str], Floats]]:
    """Load one side, and return its functions for many texts and for one query."""
    folder = prepare_model(model)
    if side == "ours":
        return TextModel(folder).encode, TextModel(folder, threads=1).encode_query
    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(model)
    prompt = ModelCard.read(folder).document.text or None
    return partial(peer.encode, prompt=prompt, normalize_embeddings=True), peer.encode


def main() -> None:
    """Measure one column of a catalog, and print the figures as JSON."""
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
