"""Choose, build and tune the FAISS index for a set of unit vectors."""

from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np

from suchlike_engine.arrays import Array, Floats, to_json_array
from suchlike_engine.content.vector_index import Tuning, VectorIndex, padded

EXACT_UP_TO = 20_000
FINE_UP_TO = 200_000  # beyond this a scan is bound by memory, so shorter codes and more candidates are quicker
RECALL = 0.99
_MARGIN = 0.004  # the sample is small, so aim a little higher than is promised
_SAMPLE = 400
_MOST_CODES = 256  # fast scan sums a vector's codes in 16 bits
_WIDEST = 200
_CHUNK = 100_000


def build_vector_index(vectors: Floats) -> dict[str, Array]:
    """The parts of a VectorIndex."""
    if len(vectors) > EXACT_UP_TO:
        return build_coded_index(vectors)
    return _arrays(vectors, faiss.IndexFlatIP(vectors.shape[1]))


def build_coded_index(vectors: Floats) -> dict[str, Array]:
    """The shortest codes that reach the recall."""
    queries = vectors[
        np.random.default_rng(1).choice(len(vectors), min(_SAMPLE, len(vectors)), replace=False)
    ]
    queries = queries[queries.any(axis=1)]
    if not len(queries):  # FAISS crashes on none
        return _arrays(vectors, faiss.IndexFlatIP(vectors.shape[1]))
    tenth = faiss.knn(queries, vectors, 11, faiss.METRIC_INNER_PRODUCT)[0][:, -1]
    for index in _trained(vectors):
        arrays = _arrays(vectors, index)
        tuning = _tune(VectorIndex(arrays), queries, tenth)
        if tuning.recall >= RECALL:
            break
    return arrays | {"tuning.json": to_json_array(tuning)}


def _arrays(vectors: Floats, index: Any) -> dict[str, Array]:
    fill(index, vectors)
    return {
        "vectors": vectors,
        "index.faiss": faiss.serialize_index(index),
        "tuning.json": to_json_array(Tuning()),
    }


def fill(index: Any, vectors: Floats) -> None:
    for start in range(0, len(vectors), _CHUNK):
        index.add(padded(vectors[start : start + _CHUNK], index.d))


def _trained(vectors: Floats) -> Iterator[Any]:
    """Empty indexes, each finer than the last."""
    count, width = vectors.shape
    if count > FINE_UP_TO and 192 <= width <= 6 * _MOST_CODES:
        yield _halved(_sample(vectors, 10_000))
    yield coded(vectors)


def coded(vectors: Floats, lists: int = 0) -> Any:
    """A trained, empty index with four bits for every two numbers, in that many inverted lists if any."""
    step = max(2, -(-vectors.shape[1] // _MOST_CODES))
    codes = -(-vectors.shape[1] // step)
    index = faiss.index_factory(
        codes * step, f"IVF{lists}," * bool(lists) + f"PQ{codes}x4fs", faiss.METRIC_INNER_PRODUCT
    )
    index.pq.cp.max_points_per_centroid, index.pq.cp.niter = 128, 10
    index.train(padded(_sample(vectors, max(2_048, 40 * lists)), index.d))
    return index


def _halved(sample: Floats) -> Any:
    """The leading half of the dimensions, turned at random to spread their variance, with four bits for every three."""
    width, kept = sample.shape[1], sample.shape[1] // 6 * 3
    axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))[1][:, -kept:]
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(kept, kept)))[0]
    transform = faiss.LinearTransform(width, kept, False)
    faiss.copy_array_to_vector((axes @ turn).T.astype(np.float32).ravel(), transform.A)
    transform.is_trained = True
    index = faiss.IndexPreTransform(
        transform, faiss.IndexPQFastScan(kept, kept // 3, 4, faiss.METRIC_INNER_PRODUCT)
    )
    index.train(sample)
    return index


def _sample(vectors: Floats, size: int) -> Floats:
    return vectors[
        np.random.default_rng(0).choice(len(vectors), min(size, len(vectors)), replace=False)
    ]


def _tune(index: VectorIndex, queries: Floats, tenth: Floats) -> Tuning:
    """Widen the search until sampled items find their true ten nearest others."""
    index.tuning = tuning = Tuning(exact=False, widen=3)
    while len(queries):
        tuning.recall = _recall(index, queries, tenth)
        if tuning.recall >= RECALL + _MARGIN or tuning.widen >= _WIDEST:
            break
        tuning.widen = tuning.widen * 5 // 3
    return tuning


def _recall(index: VectorIndex, queries: Floats, tenth: Floats) -> float:
    """By score, not by row, since any of several equal vectors is as good. The query's own row does not count."""
    found = [
        min(11, int((index.vectors[index.propose(query, 11)] @ query >= least - 1e-5).sum())) - 1
        for query, least in zip(queries, tenth, strict=True)
    ]
    return round(float(np.mean(found)) / 10, 4)
