"""Choose, build and tune the FAISS index for a set of unit vectors."""

from typing import Any

import faiss
import numpy as np

from suchlike_engine.parts import Array, Floats, to_json_part
from suchlike_engine.vector_index import Tuning, VectorIndex, padded

EXACT_UP_TO = 20_000
SCAN_UP_TO = 200_000  # beyond this, scanning every code is slower than probing inverted lists
RECALL = 0.99
_MARGIN = 0.003  # the sample is small, so aim a little higher than is promised
_SAMPLE = 400
_MOST_CODES = 256  # fast scan sums a vector's codes in 16 bits


def build_vector_index(vectors: Floats) -> dict[str, Array]:
    """The parts of a VectorIndex."""
    index = _filled(vectors)
    parts = {"vectors": vectors, "index.faiss": faiss.serialize_index(index), "tuning.json": to_json_part(Tuning())}
    if len(vectors) > EXACT_UP_TO:
        parts["tuning.json"] = to_json_part(_tune(VectorIndex(parts)))
    return parts


def _filled(vectors: Floats) -> Any:
    count, width = vectors.shape
    if count <= EXACT_UP_TO:
        index = faiss.IndexFlatIP(width)
    else:
        step = max(2, -(-width // _MOST_CODES))
        codes = -(-width // step)
        lists = f"IVF{round(count**0.5)}," if count > SCAN_UP_TO else ""
        index = faiss.index_factory(codes * step, f"{lists}PQ{codes}x4fs", faiss.METRIC_INNER_PRODUCT)
        _train(index, vectors)
    for start in range(0, count, 100_000):
        index.add(padded(vectors[start : start + 100_000], index.d))
    return index


def _train(index: Any, vectors: Floats) -> None:
    index.pq.cp.max_points_per_centroid = 128
    index.pq.cp.niter = 10
    size = 40 * index.nlist if hasattr(index, "nlist") else 2_048
    index.train(padded(vectors[np.random.default_rng(0).choice(len(vectors), size, replace=False)], index.d))


def _tune(index: VectorIndex) -> Tuning:
    """Widen the search until sampled items find their true ten nearest others."""
    sample = np.random.default_rng(1).choice(len(index), _SAMPLE, replace=False)
    queries = index.vectors[sample]
    queries = queries[queries.any(axis=1)]
    lists = getattr(index.faiss, "nlist", 0)
    index.tuning = tuning = Tuning(exact=False, widen=3, probes=min(8, lists))
    if not len(queries):
        return tuning
    tenth = faiss.knn(queries, index.vectors, 11, faiss.METRIC_INNER_PRODUCT)[0][:, -1]
    tuning.recall = _recall(index, queries, tenth)
    while tuning.recall < RECALL + _MARGIN and tuning.widen < 200:
        steps = [Tuning(False, tuning.widen * 3 // 2, tuning.probes)]
        if tuning.probes < lists:
            steps.insert(0, Tuning(False, tuning.widen, min(lists, tuning.probes * 3 // 2)))
        for step in steps:
            index.tuning = step
            step.recall = _recall(index, queries, tenth)
        tuning = max(steps, key=lambda step: step.recall)
    return tuning


def _recall(index: VectorIndex, queries: Floats, tenth: Floats) -> float:
    """By score, not by row, since any of several equal vectors is as good. The query's own row does not count."""
    found = [
        min(11, int((index.vectors[index.propose(query, 11)] @ query >= least - 1e-5).sum())) - 1
        for query, least in zip(queries, tenth, strict=True)
    ]
    return round(float(np.mean(found)) / 10, 4)
