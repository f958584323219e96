"""Nearest vectors beside Qdrant's embedded engine: int8 with rescoring, its ef raised until its recall is 0.99."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np
import qdrant_edge as qdrant

from scripts.benchmark.inputs import ENCODED_UP_TO, Inputs, mixed
from scripts.benchmark.timing import median_ms
from suchlike_engine.content.space import QueryVector
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.index import Engine
from suchlike_indexer.content.vector_indexes import RECALL, build_vector_index

_QUERIES = 300
_EFS = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048)

Search = Callable[[np.ndarray], list[int]]


def measure(inputs: Inputs, size: int) -> dict[str, Any]:
    """Both sides return ids and scores on one thread. The queries are not in the catalog."""
    catalog = Engine(inputs.index(size, log=size > ENCODED_UP_TO).path).snapshot().catalog
    vectors, percentiles = np.array(catalog.content.index.vectors), catalog.field("percentile").keys
    queries = _queries(inputs, size)
    start = time.perf_counter()
    build_vector_index(vectors)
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
        for percent in (100, 10, 1):
            scope = Scope(catalog.allowed(f"percentile < {percent}"))
            rows = scope.allowed.rows
            tenth = faiss.knn(queries, vectors[rows], 10, faiss.METRIC_INNER_PRODUCT)[0][:, -1]
            recall = partial(_recall, vectors, queries, tenth)
            peers = (partial(_search_shard, shard, *_shard_options(percent, ef)) for ef in _EFS)
            peer = next(
                search
                for at, search in enumerate(peers, 1)
                if recall(search) >= RECALL or at == len(_EFS)
            )
            figures[f"{percent}% allowed"] = _compared(
                partial(_search, catalog.content, scope), peer, queries, recall
            )
        shard.close()
    return figures


def _queries(inputs: Inputs, size: int) -> np.ndarray:
    encoded = inputs.index(min(size, ENCODED_UP_TO), log=False)
    if size > ENCODED_UP_TO:
        return mixed(encoded.vectors(), _QUERIES, seed=1)
    return Engine(encoded.path).snapshot().model.encode(inputs.queries(size)[:_QUERIES])


def _compared(
    ours: Search, peer: Search, queries: np.ndarray, recall: Callable[[Search], float]
) -> dict[str, float]:
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    figures = {"recall": recall(ours), "ms": median_ms(ours, queries)}
    figures |= {"qdrant_recall": recall(peer), "qdrant_ms": median_ms(peer, queries)}
    faiss.omp_set_num_threads(threads)
    return figures | {"ratio": round(figures["qdrant_ms"] / figures["ms"], 2)}


def _recall(vectors: np.ndarray, queries: np.ndarray, tenth: np.ndarray, search: Search) -> float:
    found = [
        (vectors[search(query)] @ query >= least - 1e-5).sum()
        for query, least in zip(queries, tenth, strict=True)
    ]
    return round(float(np.mean(found)) / 10, 4)


def _search(content: Any, scope: Scope, query: np.ndarray) -> list[int]:
    return content.nearest(QueryVector.of_dense(query), scope, 10).rows.tolist()


def _shard(folder: str, vectors: np.ndarray, percentiles: np.ndarray) -> tuple[Any, float]:
    """The time is that of indexing alone, after the points are in."""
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
    for start in range(0, len(vectors), 5_000):
        rows = range(start, min(start + 5_000, len(vectors)))
        points = [
            qdrant.Point(row, vectors[row].tolist(), {"percentile": int(percentiles[row])})
            for row in rows
        ]
        shard.update(qdrant.UpdateOperation.upsert_points(points))
    start_time = time.perf_counter()
    shard.optimize()
    return shard, time.perf_counter() - start_time


def _shard_options(percent: int, ef: int) -> tuple[Any, Any]:
    allowed = qdrant.Filter(
        must=[qdrant.FieldCondition("percentile", range=qdrant.RangeFloat(lt=percent))]
    )
    rescoring = qdrant.QuantizationSearchParams(rescore=True, oversampling=2.0)
    return None if percent == 100 else allowed, qdrant.SearchParams(
        hnsw_ef=ef, quantization=rescoring
    )


def _search_shard(shard: Any, allowed: Any, parameters: Any, query: np.ndarray) -> list[int]:
    request = qdrant.SearchRequest(
        qdrant.Query.Nearest(query.tolist()), 10, filter=allowed, params=parameters
    )
    return [point.id for point in shard.search(request)]
