"""Choose, build and tune the FAISS index for a set of unit vectors.

A small catalog gets a flat, exact index. A larger one gets product quantisation (Jégou, Douze and
Schmid, 2011) with 4-bit codes, which FAISS scans in SIMD registers ("fast scan"). Vectors are
(items, dimensions) throughout.
"""

import math
from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.compute.dots import row_dots
from suchlike_engine.content.vector_index import Tuning, VectorIndex, VectorIndexArrays, padded
from suchlike_indexer.content.short_codes import WIDTH_PER_CODE, short_code_index

# Up to this many items, the index is flat.
EXACT_UP_TO = 20_000
# Beyond this many a scan is bound by memory, so shorter codes and more candidates are quicker.
FULL_WIDTH_UP_TO = 200_000
# The share of the true ten nearest neighbours that a compressed index must find.
RECALL = 0.99
_NEIGHBOURS = 10

# Recall is measured on this many items. That is few, so tuning aims higher by a margin.
_TUNING_QUERIES = 400
_RECALL_MARGIN = 0.004
# The bounds of `Tuning.widen`.
_MIN_WIDEN = 3
_MAX_WIDEN = 200
# Tuning first searches only this widely, which is quicker, and enough for most catalogs.
_USUAL_WIDEN = 20
# How far two float32 computations of one inner product may differ.
_TOLERANCE = 1e-5

_BITS_PER_CODE = 4
# Fast scan sums a vector's codes in 16 bits, so it can have no more than this many.
_MAX_CODES = 256
_MIN_DIMENSIONS_PER_CODE = 2
# The quantiser's k-means is trained on a sample, which grows with the inverted lists if any.
_TRAINING_VECTORS = 2_048
_TRAINING_VECTORS_PER_LIST = 40
_POINTS_PER_CENTROID = 128
_KMEANS_ITERATIONS = 10
# From the start that `_shared_centroids` gives, this many do as well as those do from a random one.
_ITERATIONS_FROM_SHARED = 3
# That start is trained once for all codes, so it can afford more.
_SHARED_ITERATIONS = 30
_SHARED_POINTS_PER_CENTROID = 1_024
# The mean fourth power of a standard normal variable, and how far from it a sample's may be.
_NORMAL_KURTOSIS = 3
_KURTOSIS_TOLERANCE = 0.5

# Short codes are tried only on vectors this wide, and are trained on this many.
_MIN_WIDTH_TO_REDUCE = 192
_REDUCED_TRAINING_VECTORS = 10_000

# Vectors are added this many at a time, which bounds the memory of their padded copy.
_CHUNK = 100_000
# And scored exactly this many at a time, so that the scores stay in the processor's cache.
_SCORED_CHUNK = 2_000


def fit_vector_index(vectors: Floats) -> VectorIndexArrays:
    """Index the vectors: exactly if they are few, and else compressed."""
    if len(vectors) > EXACT_UP_TO:
        return fit_compressed_index(vectors)
    return _flat_index(vectors)


def fit_compressed_index(vectors: Floats) -> VectorIndexArrays:
    """Index the vectors with the shortest codes that reach the recall, or else the longest."""
    queries = _sample(vectors, _TUNING_QUERIES, seed=1)
    queries = queries[queries.any(axis=1)]
    if not len(queries):  # FAISS crashes on none
        return _flat_index(vectors)
    # Each query is one of the vectors, so it finds itself as well as its neighbours.
    cutoffs = nth_best_scores(queries, vectors, _NEIGHBOURS + 1)
    for index in _compressed_indexes(vectors):
        tuning = Tuning(exact=False, widen=_MIN_WIDEN)
        stored = VectorIndexArrays(vectors, faiss.serialize_index(index), tuning)
        _tune(VectorIndex(stored), queries, cutoffs)
        if tuning.recall >= RECALL:
            break
    return stored


def nth_best_scores(queries: Floats, vectors: Floats, rank: int) -> Floats:
    """Return each query's inner product with the vector at this rank, from 1: (queries,).

    FAISS's `knn` would tell the same. But its wheels have an old BLAS, which takes three times as
    long on a processor that it does not know.
    """
    best = np.full((len(queries), rank), -np.inf, np.float32)
    for start in range(0, len(vectors), _SCORED_CHUNK):
        scores = np.hstack([best, queries @ vectors[start : start + _SCORED_CHUNK].T])
        scores.partition(-rank, axis=1)
        best = scores[:, -rank:]
    return best[:, 0]


def _flat_index(vectors: Floats) -> VectorIndexArrays:
    index = faiss.IndexFlatIP(vectors.shape[1])
    add_vectors(index, vectors)
    return VectorIndexArrays(vectors, faiss.serialize_index(index), Tuning())


def add_vectors(index: Any, vectors: Floats) -> None:
    """Add the vectors to a trained index."""
    for start in range(0, len(vectors), _CHUNK):
        index.add(padded(vectors[start : start + _CHUNK], index.d))


def _compressed_indexes(vectors: Floats) -> Iterator[Any]:
    """Yield indexes of the vectors to try, each with longer codes than the last."""
    count, width = vectors.shape
    if count > FULL_WIDTH_UP_TO and _MIN_WIDTH_TO_REDUCE <= width <= WIDTH_PER_CODE * _MAX_CODES:
        yield short_code_index(vectors, _sample(vectors, _REDUCED_TRAINING_VECTORS))
    index = fast_scan_index(vectors)
    add_vectors(index, vectors)
    yield index


def fast_scan_index(vectors: Floats, lists: int = 0) -> Any:
    """Return a trained, empty fast-scan index, in this many inverted lists if any."""
    width = vectors.shape[1]
    dimensions_per_code = max(_MIN_DIMENSIONS_PER_CODE, math.ceil(width / _MAX_CODES))
    codes = math.ceil(width / dimensions_per_code)
    description = f"PQ{codes}x{_BITS_PER_CODE}fs"
    if lists:
        description = f"IVF{lists},{description}"
    # The factory is typed as returning the base class, which has no quantiser.
    index: Any = faiss.index_factory(
        codes * dimensions_per_code, description, faiss.METRIC_INNER_PRODUCT
    )
    index.pq.cp.max_points_per_centroid = _POINTS_PER_CENTROID
    count = max(_TRAINING_VECTORS, _TRAINING_VECTORS_PER_LIST * lists)
    sample = padded(_sample(vectors, count), index.d)
    # In inverted lists the codes are of residuals, which are not known yet.
    start = None if lists else _shared_centroids(sample.reshape(-1, codes, dimensions_per_code))
    if start is None:
        index.pq.cp.niter = _KMEANS_ITERATIONS
    else:
        index.pq.cp.niter = _ITERATIONS_FROM_SHARED
        index.pq.train_type = faiss.ProductQuantizer.Train_hot_start
        faiss.copy_array_to_vector(start.ravel(), index.pq.centroids)
    index.train(sample)
    return index


def _shared_centroids(subvectors: Floats) -> Floats | None:
    """Return a start for each code's k-means: (codes, centroids, dimensions of a code).

    `subvectors` is (vectors, codes, dimensions of a code). Every dimension of an embedding is about
    normal, so once they are standardised, one k-means serves all codes. For vectors that are not,
    such as those of a few tags, that start loses recall, and None is returned.
    """
    means = subvectors.mean(axis=0)  # (codes, dimensions of a code)
    deviations = subvectors.std(axis=0)
    standardised = (subvectors - means) / np.where(deviations > 0, deviations, 1)
    kurtosis = np.square(np.square(standardised)).mean()
    if abs(kurtosis - _NORMAL_KURTOSIS) > _KURTOSIS_TOLERANCE:
        return None
    width = subvectors.shape[2]
    shared = faiss.Kmeans(
        width,
        2**_BITS_PER_CODE,
        niter=_SHARED_ITERATIONS,
        max_points_per_centroid=_SHARED_POINTS_PER_CENTROID,
    )
    shared.train(standardised.reshape(-1, width))
    centroids: Floats = means[:, None] + deviations[:, None] * shared.centroids
    return centroids


def _sample(vectors: Floats, size: int, seed: int = 0) -> Floats:
    random = np.random.default_rng(seed)
    return vectors[random.choice(len(vectors), min(size, len(vectors)), replace=False)]


def _tune(index: VectorIndex, queries: Floats, cutoffs: Floats) -> None:
    """Set the narrowest search, in place, with which the queries find their true neighbours.

    `cutoffs` is (queries,): each one's inner product with the last of its true neighbours. A narrow
    search proposes the first rows of a wider one, so one wide search tells the recall of all.
    """
    tuning = index.tuning
    for widest in (_USUAL_WIDEN, _MAX_WIDEN):
        tuning.widen = widest
        recalls = _recalls(index, queries, cutoffs)
        is_enough = recalls >= RECALL + _RECALL_MARGIN
        if is_enough.any():
            tuning.widen = max(_MIN_WIDEN, 1 + int(is_enough.argmax()))
            break
    tuning.recall = float(recalls[tuning.widen - 1])


def _recalls(index: VectorIndex, queries: Floats, cutoffs: Floats) -> Array:
    """Return the share of true neighbours that is proposed at each widening from 1: (widen,).

    They are counted by score and not by row, since any of several equal vectors is as good.
    """
    count = _NEIGHBOURS + 1
    is_near = np.zeros((len(queries), index.tuning.widen * count), bool)
    for at, (query, cutoff) in enumerate(zip(queries, cutoffs, strict=True)):
        scores = row_dots(query[None], index.vectors, index.propose(query, count))[0]
        is_near[at, : len(scores)] = scores >= cutoff - _TOLERANCE
    others = is_near.cumsum(axis=1)[:, count - 1 :: count] - 1  # not the query itself
    recalls: Array = np.minimum(others, _NEIGHBOURS).mean(axis=0) / _NEIGHBOURS
    return recalls.round(4)
