"""A fast-scan index with half a bit for each dimension, for catalogs whose scan is bound by memory.

It quantises the leading half of the principal components. What that loses differs from one vector
to the next, and a vector that loses much scores too low for the very queries that are near it. So
the last code holds each vector's loss, and every query adds a share of it back.
"""

from typing import Any, NamedTuple

import faiss
import numpy as np

from suchlike_engine.arrays import Floats

# There is one code for this many dimensions of the vectors.
WIDTH_PER_CODE = 8
_COMPONENTS_PER_CODE = 4
_BITS_PER_CODE = 4
# A poor start costs much in a strong component's code, so k-means runs longer than for full codes.
_KMEANS_ITERATIONS = 50
# The share of its loss that is added to a vector's score. It suits texts, items and sums of items.
_LOSS_SHARE = 0.3
# Queries lie mostly along the strong components, so an error there matters more. Each component is
# stretched by its energy to this power before it is quantised, and shrunk as much in the query.
_STRETCH_POWER = 0.25
# As a share of the strongest one's. It keeps a component that no vector has from dividing by 0.
_MIN_ENERGY = 1e-6
# Vectors are added this many at a time, which bounds the memory of their copies.
_CHUNK = 20_000


class _Projections(NamedTuple):
    """Two matrices (width, components) that together keep inner products in the components' span.

    The columns of the last code are zero.
    """

    items: Floats
    queries: Floats


def short_code_index(vectors: Floats, sample: Floats) -> Any:
    """Return an index of the vectors, trained on a sample of them. Both are (items, width)."""
    width = vectors.shape[1]
    codes = width // WIDTH_PER_CODE
    projections = _projections(sample, codes)
    # FAISS's type stubs lack the quantiser.
    quantised: Any = faiss.IndexPQFastScan(
        codes * _COMPONENTS_PER_CODE, codes, _BITS_PER_CODE, faiss.METRIC_INNER_PRODUCT
    )
    quantised.pq.cp.niter = _KMEANS_ITERATIONS
    # The losses are known only after one training. Each subvector is trained by itself from a fixed
    # seed, so the second training changes only the last code.
    quantised.pq.train(sample @ projections.items)
    quantised.train(_with_losses(sample, projections, quantised.pq))
    for start in range(0, len(vectors), _CHUNK):
        quantised.add(_with_losses(vectors[start : start + _CHUNK], projections, quantised.pq))
    return faiss.IndexPreTransform(_query_transform(projections.queries), quantised)


def _projections(sample: Floats, codes: int) -> _Projections:
    """Return the projections onto the sample's leading principal components.

    They are not centred, since that would change inner products. They are dealt out to the codes
    back and forth, so that each code has strong and weak ones, much as in the eigenvalue allocation
    of Ge and others (2013).
    """
    kept = (codes - 1) * _COMPONENTS_PER_CODE
    energies, components = np.linalg.eigh((sample.T @ sample).astype(np.float64))  # weakest first
    deal = np.arange(len(energies) - kept, len(energies)).reshape(_COMPONENTS_PER_CODE, codes - 1)
    deal[1::2] = deal[1::2, ::-1]
    order = deal.T.ravel()
    stretch = np.maximum(energies[order] / energies[-1], _MIN_ENERGY) ** _STRETCH_POWER
    last_code = ((0, 0), (0, _COMPONENTS_PER_CODE))
    return _Projections(
        items=np.pad(components[:, order] * stretch, last_code).astype(np.float32),
        queries=np.pad(components[:, order] / stretch, last_code).astype(np.float32),
    )


def _with_losses(vectors: Floats, projections: _Projections, quantiser: Any) -> Floats:
    """Project the vectors, and put in the last column how far each falls short of its own score."""
    projected: Floats = vectors @ projections.items
    decoded = quantiser.decode(quantiser.compute_codes(projected))
    own_scores = np.vecdot(vectors @ projections.queries, decoded)
    projected[:, -1] = np.vecdot(vectors, vectors) - own_scores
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
