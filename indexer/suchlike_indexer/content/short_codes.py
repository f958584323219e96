"""A fast-scan index with half a bit for each dimension, for catalogs whose scan is bound by memory.

It quantises the leading half of the principal components. What that loses differs from one vector
to the next, and a vector that loses much scores too low for the very queries that are near it. So
the last code holds each vector's loss, and every query adds a share of it back. That finds the
neighbours among less than half as many candidates.
"""

from typing import Any

import faiss
import numpy as np

from suchlike_engine.arrays import Floats

# There is one code for this many dimensions of the vectors.
WIDTH_PER_CODE = 8
_COMPONENTS_PER_CODE = 4
_BITS_PER_CODE = 4
_KMEANS_ITERATIONS = 10
# The share of its loss that is added to a vector's score. The best share is somewhat under the
# cosine of a query with its neighbours, and any up to twice the best does better than none.
_LOSS_SHARE = 0.4
# Vectors are added this many at a time, which bounds the memory of their copies.
_CHUNK = 20_000


def short_code_index(vectors: Floats, sample: Floats) -> Any:
    """Return an index of the vectors, trained on a sample of them. Both are (items, width)."""
    width = vectors.shape[1]
    codes = width // WIDTH_PER_CODE
    projection = _projection(sample, codes)
    # FAISS's type stubs lack the quantiser.
    quantised: Any = faiss.IndexPQFastScan(
        projection.shape[1], codes, _BITS_PER_CODE, faiss.METRIC_INNER_PRODUCT
    )
    quantised.pq.cp.niter = _KMEANS_ITERATIONS
    # The losses are known only after one training. Each subvector is trained by itself from a fixed
    # seed, so the second training changes only the last code.
    quantised.pq.train(sample @ projection)
    quantised.train(_with_losses(sample, projection, quantised.pq))
    for start in range(0, len(vectors), _CHUNK):
        quantised.add(_with_losses(vectors[start : start + _CHUNK], projection, quantised.pq))
    return faiss.IndexPreTransform(_query_transform(projection), quantised)


def _projection(sample: Floats, codes: int) -> Floats:
    """Return a matrix (width, components) onto the sample's leading principal components.

    They are not centred, since that would change inner products. A random rotation spreads their
    variance evenly over the codes. The columns of the last code are zero.
    """
    kept = (codes - 1) * _COMPONENTS_PER_CODE
    _, eigenvectors = np.linalg.eigh((sample.T @ sample).astype(np.float64))
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(kept, kept)))
    projection = np.zeros((sample.shape[1], codes * _COMPONENTS_PER_CODE), np.float32)
    projection[:, :kept] = eigenvectors[:, -kept:] @ rotation
    return projection


def _with_losses(vectors: Floats, projection: Floats, quantiser: Any) -> Floats:
    """Project the vectors, and put in the last column how far each falls short of its own score."""
    projected: Floats = vectors @ projection
    decoded = quantiser.decode(quantiser.compute_codes(projected))
    projected[:, -1] = np.vecdot(vectors, vectors) - np.vecdot(projected, decoded)
    return projected


def _query_transform(projection: Floats) -> Any:
    """Return the transform that projects a unit query, and gives it its weight on the loss."""
    width, components = projection.shape
    bias = np.zeros(components, np.float32)
    bias[-1] = _LOSS_SHARE
    transform = faiss.LinearTransform(width, components, True)
    faiss.copy_array_to_vector(projection.T.ravel(), transform.A)
    faiss.copy_array_to_vector(bias, transform.b)
    transform.is_trained = True
    return transform
