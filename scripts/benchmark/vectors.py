"""Time nearest-vector search beside Qdrant's embedded engine.

Qdrant uses HNSW over int8 codes with rescoring, and its `ef` is raised until it has our recall.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import qdrant_edge as qdrant

from scripts.benchmark.inputs import ENCODED_UP_TO, BenchmarkInputs, mixed
from scripts.benchmark.report import Figure
from scripts.benchmark.timing import median_ms
from scripts.benchmark.workloads import Workloads
from suchlike_engine.content.space import QueryVector
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.index import Engine
from suchlike_indexer.content.vector_indexes import RECALL, fit_vector_index

_QUERIES = 300
_NEIGHBOURS = 10
# At this many items we must be this much quicker, by the percentage of the items that is allowed.
_MUST_ITEMS = 1_000_000
_LEAST_RATIOS = {100: 2, 10: 1.5, 1: 1}
_BUILD_LEAST = 15
_POINTS_PER_UPSERT = 5_000
# How far two float32 computations of one inner product may differ.
_TOLERANCE = 1e-5
# The widths of HNSW's search that are tried, in order.
_EFS = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048)

Search = Callable[[np.ndarray], list[int]]


def measure(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield both sides' build times, and their latency under each filter.

    Both return ids and scores on one thread. The queries are not in the catalog.
    """
    catalog = Engine(inputs.built(size)).snapshot().catalog
    vectors = np.array(catalog.content.index.vectors)
    queries = _queries(inputs, size)
    has_musts = size == _MUST_ITEMS
    start = time.perf_counter()
    fit_vector_index(vectors)
    seconds = time.perf_counter() - start
    percentiles = inputs.items(size)["percentile"].to_numpy()
    with _temporary_shard(inputs.work, vectors, percentiles) as (shard, peer_seconds):
        yield Figure(
            "build the vector index",
            seconds,
            "s",
            peer="Qdrant",
            theirs=peer_seconds,
            ratio=peer_seconds / seconds,
            at_least=_BUILD_LEAST if has_musts else None,
        )
        for percent, least in _LEAST_RATIOS.items():
            scope = Scope(catalog.allowed(f"percentile < {percent}"))
            rows = scope.allowed.rows
            if len(rows) < _NEIGHBOURS:
                continue
            scores, _ = faiss.knn(queries, vectors[rows], _NEIGHBOURS, faiss.METRIC_INNER_PRODUCT)
            recall = partial(_recall, vectors, queries, scores[:, -1])
            for ef in _EFS:
                peer = partial(_search_shard, shard, *_shard_options(percent, ef))
                peer_recall = recall(peer)
                if peer_recall >= RECALL:
                    break
            ours = partial(_search, catalog.content, scope)
            with _one_faiss_thread():
                our_recall = recall(ours)
                ms = median_ms(ours, queries)
            peer_ms = median_ms(peer, queries)
            work = f"vector query, {percent}% allowed"
            bound = least if has_musts else None
            yield Figure(work, ms, "ms", "Qdrant", peer_ms, peer_ms / ms, at_least=bound)
            yield Figure("its recall@10", our_recall, "", "Qdrant", peer_recall, at_least=RECALL)


def _queries(inputs: BenchmarkInputs, size: int) -> np.ndarray:
    """Return query vectors that are made in the same way as the catalog's."""
    if size > ENCODED_UP_TO:
        return mixed(inputs.index(ENCODED_UP_TO).vectors(), _QUERIES, seed=1)
    texts = [query["q"] for query in Workloads(inputs, size).search(_QUERIES)]
    return Engine(inputs.built(size)).snapshot().model.encode(texts)


@contextmanager
def _one_faiss_thread() -> Iterator[None]:
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


def _recall(vectors: np.ndarray, queries: np.ndarray, cutoffs: np.ndarray, search: Search) -> float:
    """Return the share of results that score as high as the query's last true neighbour."""
    found = [
        np.count_nonzero(vectors[search(query)] @ query >= cutoff - _TOLERANCE)
        for query, cutoff in zip(queries, cutoffs, strict=True)
    ]
    return round(float(np.mean(found)) / _NEIGHBOURS, 4)


def _search(content: Any, scope: Scope, query: np.ndarray) -> list[int]:
    return content.nearest(QueryVector.of_dense(query), scope, _NEIGHBOURS).rows.tolist()


@contextmanager
def _temporary_shard(
    parent: Path, vectors: np.ndarray, percentiles: np.ndarray
) -> Iterator[tuple[Any, float]]:
    """Build a Qdrant shard, and yield it with its build time.

    It is loaded again from its files before any query, as our index is.
    """
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        built, seconds = _new_shard(folder, vectors, percentiles)
        built.close()
        with closing(qdrant.EdgeShard.load(folder)) as shard:
            yield shard, seconds


def _new_shard(folder: str, vectors: np.ndarray, percentiles: np.ndarray) -> tuple[Any, float]:
    """Fill a Qdrant shard, and return it with the seconds that its indexing alone took."""
    int8 = qdrant.ScalarQuantizationConfig(qdrant.ScalarType.Int8, always_ram=True)
    config = qdrant.EdgeConfig(
        vectors=qdrant.EdgeVectorParams(vectors.shape[1], qdrant.Distance.Dot),
        quantization_config=int8,
        optimizers=qdrant.EdgeOptimizersConfig(default_segment_number=1, max_segment_size=10**8),
    )
    shard = qdrant.EdgeShard.create(folder, config)
    shard.update(
        qdrant.UpdateOperation.create_field_index("percentile", qdrant.PayloadSchemaType.Integer)
    )
    for start in range(0, len(vectors), _POINTS_PER_UPSERT):
        rows = range(start, min(start + _POINTS_PER_UPSERT, len(vectors)))
        points = [
            qdrant.Point(row, vectors[row].tolist(), {"percentile": int(percentiles[row])})
            for row in rows
        ]
        shard.update(qdrant.UpdateOperation.upsert_points(points))
    start_time = time.perf_counter()
    shard.optimize()
    return shard, time.perf_counter() - start_time


def _shard_options(percent: int, ef: int) -> tuple[Any, Any]:
    """Return Qdrant's filter, if any, and its search parameters."""
    allowed = None
    if percent < 100:
        condition = qdrant.FieldCondition("percentile", range=qdrant.RangeFloat(lt=percent))
        allowed = qdrant.Filter(must=[condition])
    rescoring = qdrant.QuantizationSearchParams(rescore=True, oversampling=2.0)
    return allowed, qdrant.SearchParams(hnsw_ef=ef, quantization=rescoring)


def _search_shard(shard: Any, allowed: Any, parameters: Any, query: np.ndarray) -> list[int]:
    request = qdrant.SearchRequest(
        qdrant.Query.Nearest(query.tolist()), _NEIGHBOURS, filter=allowed, params=parameters
    )
    return [point.id for point in shard.search(request)]
