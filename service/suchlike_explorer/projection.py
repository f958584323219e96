"""Project vectors to points on a page, by PCA or by t-SNE."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator, svds

from suchlike_engine.arrays import Array
from suchlike_explorer.tsne import nearest_neighbours, tsne
from suchlike_schemas.maps import MapMethod, Space

# t-SNE works on this many principal components.
COMPONENTS = 50
# The most points that t-SNE lays out, since its time grows with their square.
LANDMARKS = 5_000
# How many landmarks place each of the other points.
_NEAREST_LANDMARKS = 10
# A landmark counts half if it lies this far from the nearest one, in standard deviations.
_CLUSTER_RADIUS = 0.1
# Keeps the weight of a landmark at distance 0 finite.
_MIN_DISTANCE = 1e-6
# A matrix with no side longer than this, or none much longer than COMPONENTS, gets a full SVD.
_FULL_SVD_SIDE = 500
# With fewer distinct points than this, t-SNE falls back to PCA.
_FEWEST_FOR_TSNE = 10
# Points that agree to this many decimals are one point to t-SNE.
_EQUAL_DECIMALS = 5
# The decimals of a map's coordinates and of its shares of variance.
_DECIMALS = 4


def lay_out(vectors: Array | sparse.csr_array, method: MapMethod) -> Space:
    """Place (items, dimensions) vectors in the unit square. A zero vector gets no place."""
    placed = np.flatnonzero(abs(vectors).sum(axis=1))
    components, variance = principal_components(vectors[placed])
    points = np.full((vectors.shape[0], 2), None)
    if len(placed):
        layout = landmark_tsne(components) if method == "tsne" else components[:, :2]
        points[placed] = _fit_to_square(layout.astype(float)).round(_DECIMALS)
    x, y = points.T.tolist()
    return Space(x, y, variance if method == "pca" else None)


def principal_components(vectors: Any) -> tuple[Array, tuple[float, float]]:
    """Return the leading principal components of dense or sparse (items, dimensions) vectors.

    They are (items, 2 to COMPONENTS), and come with the share of the variance on the first two.
    """
    if sparse.issparse(vectors):
        vectors = vectors[:, np.unique(vectors.indices)]
    items = vectors.shape[0]
    if 0 in vectors.shape or (vectors.max(axis=0) != vectors.min(axis=0)).sum() == 0:
        return np.zeros((items, 2)), (0.0, 0.0)
    vectors = vectors.astype(float)
    mean = vectors.mean(axis=0)
    components = _centred_components(vectors, mean)
    if components.shape[1] == 1:
        components = np.column_stack([components, np.zeros(items)])
    total_variance = (vectors**2).sum() / items - mean @ mean
    first, second = (components[:, :2].var(axis=0) / total_variance).tolist()
    return components, (round(first, _DECIMALS), round(second, _DECIMALS))


def _centred_components(vectors: Any, mean: Array) -> Array:
    """Return U S from the SVD of `vectors - mean`: (items, up to COMPONENTS), largest first."""
    if max(vectors.shape) <= _FULL_SVD_SIDE or min(vectors.shape) <= 2 * COMPONENTS:
        u, s, _ = np.linalg.svd(vectors - mean, full_matrices=False)
    else:
        # Subtracting the mean would make a sparse matrix dense, so an operator stands for it.
        ones = np.ones((vectors.shape[0], 1))
        centred = aslinearoperator(vectors) - aslinearoperator(ones) @ aslinearoperator(mean[None])
        u, s, _ = svds(centred, COMPONENTS, return_singular_vectors="u", rng=0)
    leading = np.argsort(-s, kind="stable")[:COMPONENTS]
    components: Array = u[:, leading] * s[leading]
    return components


def landmark_tsne(components: Array) -> Array:
    """Lay out (items, dimensions) principal components as (items, 2).

    t-SNE lays out up to LANDMARKS of them, and each other point goes among its nearest of those.
    """
    # t-SNE would pull equal points apart.
    distinct, distinct_row = np.unique(
        components.round(_EQUAL_DECIMALS), axis=0, return_inverse=True
    )
    if len(distinct) < _FEWEST_FOR_TSNE:
        return components[:, :2]
    landmarks = np.random.default_rng(0).permutation(len(distinct))[:LANDMARKS]
    landmark_layout = tsne(distinct[landmarks], _perplexity(len(landmarks)))
    if len(distinct) > LANDMARKS:
        layout = _interpolate(distinct, distinct[landmarks], landmark_layout)
    else:
        layout = np.empty_like(landmark_layout)
    layout[landmarks] = landmark_layout
    points: Array = layout[distinct_row.ravel()]
    return points


def _perplexity(points: int) -> float:
    """Return a twentieth of the points, held between 15 and 30, but at most a quarter of them."""
    return min(float(np.clip(points / 20, 15, 30)), points / 4)


def _interpolate(vectors: Array, landmarks: Array, landmark_layout: Array) -> Array:
    """Place each vector at a weighted mean of its nearest landmarks' places, as (vectors, 2)."""
    squared_distances, nearest = nearest_neighbours(vectors, landmarks, _NEAREST_LANDMARKS)
    places = landmark_layout[nearest]  # (vectors, nearest landmarks, 2)
    weights = 1 / (np.sqrt(squared_distances) + _MIN_DISTANCE) ** 2
    # A point whose neighbours are in two clusters joins the nearest one, not the gap between them.
    apart = np.linalg.norm(places - places[:, :1], axis=2) / landmark_layout.std()
    weights /= 1 + (apart / _CLUSTER_RADIUS) ** 2
    points: Array = (places * weights[:, :, None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    return points


def _fit_to_square(points: Array) -> Array:
    """Centre (points, 2) between 0 and 1, with one scale for both axes."""
    low = points.min(axis=0)
    high = points.max(axis=0)
    longest_side = float((high - low).max()) or 1.0
    fitted: Array = 0.5 + (points - (low + high) / 2) / longest_side
    return fitted
