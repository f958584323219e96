"""Time text encoding beside sentence-transformers.

Each side runs on its defaults in a process of its own, and they take turns.
"""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from scripts.benchmark.inputs import BenchmarkInputs, synopses_of
from scripts.benchmark.report import Figure
from suchlike_engine.arrays import Floats
from suchlike_engine.embedding.model_card import ModelCard
from suchlike_engine.embedding.text_model import TextModel
from suchlike_indexer.embedding.models import prepare_model

TEXTS = 2_000
LEAST_RATIO = 4
ROUNDS = 3
QUERIES = 200
QUERY_WORDS = 4
NEIGHBOURS = 10
WARM_UP_TEXTS = 64
PEER = "sentence-transformers"
SIDES = ("ours", "peer")


class TimedRound(NamedTuple):
    """What one side did in one round."""

    texts_per_second: float
    query_ms: float  # the median
    vectors: Floats  # (texts, dimension)


def measure(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the medians of wall-clock time, for many texts and for one query."""
    model = inputs.model
    # They are distinct, since copies would tie as neighbours.
    texts = synopses_of(inputs.text_files[-1])[: min(size, TEXTS)]
    queries = [" ".join(text.split()[:QUERY_WORDS]) for text in texts[:QUERIES]]
    runtime = TextModel(prepare_model(model), serves=False).runtime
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
    kept = neighbours_kept(ours.vectors, peer.vectors)
    yield Figure(
        f"encode {len(texts):,} synopses",
        ours.texts_per_second,
        "/s",
        peer=PEER,
        theirs=peer.texts_per_second,
        ratio=ours.texts_per_second / peer.texts_per_second,
        at_least=LEAST_RATIO if size == TEXTS else None,
        note=f"{runtime}; {kept:.1%} of neighbours kept; least cosine {cosines[is_readable].min():.5f}",
    )
    ratio = peer.query_ms / ours.query_ms
    yield Figure("encode one query", ours.query_ms, "ms", PEER, peer.query_ms, ratio)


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
        return TextModel(folder, serves=False).encode, TextModel(folder, threads=1).encode_query
    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(model)
    prompt = ModelCard.read(folder).document.text or None
    return partial(peer.encode, prompt=prompt, normalize_embeddings=True), peer.encode
