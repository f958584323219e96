"""Time nearest-vector search beside Qdrant's embedded engine.

Qdrant uses HNSW over int8 codes with rescoring, and its `ef` is raised until it has our recall.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np
import qdrant_edge as qdrant

from scripts.benchmark.inputs import ENCODED_UP_TO, BenchmarkInputs, mixed
from scripts.benchmark.timing import median_ms
from suchlike_engine.content.space import QueryVector
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.index import Engine
from suchlike_indexer.content.vector_indexes import RECALL, fit_vector_index

_QUERIES = 300
_NEIGHBOURS = 10
_ALLOWED_PERCENTS = (100, 10, 1)
_POINTS_PER_UPSERT = 5_000
# How far two float32 computations of one inner product may differ.
_TOLERANCE = 1e-5
# The widths of HNSW's search that are tried, in order.
_EFS = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048)

Search = Callable[[np.ndarray], list[int]]


def measure(inputs: BenchmarkInputs, size: int) -> dict[str, Any]:
    """Return both sides' build times, and their recall and latency under each filter.

    Both return ids and scores on one thread. The queries are not in the catalog.
    """
    catalog = Engine(inputs.index(size, log=size > ENCODED_UP_TO).path).snapshot().catalog
    vectors = np.array(catalog.content.index.vectors)
    percentiles = catalog.field("percentile").keys
    queries = _queries(inputs, size)
    start = time.perf_counter()
    fit_vector_index(vectors)
    ours_built = time.perf_counter() - start
    with tempfile.TemporaryDirectory(dir=inputs.work) as folder:
        shard, peer_built = _shard(folder, vectors, percentiles)
        figures = {
            "build_s": {
                "ours": round(ours_built, 1),
                "qdrant": round(peer_built, 1),
                "ratio": round(peer_built / ours_built, 1),
            }
        }
        for percent in _ALLOWED_PERCENTS:
            scope = Scope(catalog.allowed(f"percentile < {percent}"))
            rows = scope.allowed.rows
            scores, _ = faiss.knn(queries, vectors[rows], _NEIGHBOURS, faiss.METRIC_INNER_PRODUCT)
            recall = partial(_recall, vectors, queries, scores[:, -1])
            for ef in _EFS:
                peer = partial(_search_shard, shard, *_shard_options(percent, ef))
                if recall(peer) >= RECALL:
                    break
            figures[f"{percent}% allowed"] = _compared(
                partial(_search, catalog.content, scope), peer, queries, recall
            )
        shard.close()
    return figures


def _queries(inputs: BenchmarkInputs, size: int) -> np.ndarray:
    """Return query vectors that are made in the same way as the catalog's."""
    encoded = inputs.index(min(size, ENCODED_UP_TO), log=False)
    if size > ENCODED_UP_TO:
        return mixed(encoded.vectors(), _QUERIES, seed=1)
    return Engine(encoded.path).snapshot().model.encode(inputs.queries(size)[:_QUERIES])


def _compared(
    ours: Search, peer: Search, queries: np.ndarray, recall: Callable[[Search], float]
) -> dict[str, float]:
    """Return each side's recall and median latency, with FAISS on one thread."""
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    figures = {"recall": recall(ours), "ms": median_ms(ours, queries)}
    figures |= {"qdrant_recall": recall(peer), "qdrant_ms": median_ms(peer, queries)}
    faiss.omp_set_num_threads(threads)
    return figures | {"ratio": round(figures["qdrant_ms"] / figures["ms"], 2)}


def _recall(vectors: np.ndarray, queries: np.ndarray, cutoffs: np.ndarray, search: Search) -> float:
    """Return the share of results that score as high as the query's last true neighbour."""
    found = [
        np.count_nonzero(vectors[search(query)] @ query >= cutoff - _TOLERANCE)
        for query, cutoff in zip(queries, cutoffs, strict=True)
    ]
    return round(float(np.mean(found)) / _NEIGHBOURS, 4)


def _search(content: Any, scope: Scope, query: np.ndarray) -> list[int]:
    return content.nearest(QueryVector.of_dense(query), scope, _NEIGHBOURS).rows.tolist()


def _shard(folder: str, vectors: np.ndarray, percentiles: np.ndarray) -> tuple[Any, float]:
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
