"""Vectors to points on a page. Never import this beside FAISS: `projection_process` runs it."""

import pickle
import sys
from typing import Any

import msgspec
import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

from suchlike_engine.arrays import Array
from suchlike_schemas.maps import MapMethod, Space

COMPONENTS = 50
LANDMARKS = 5_000
_DENSE_CELLS = 5_000_000
_FEWEST_FOR_TSNE = 10


def lay_out(vectors: Array | sparse.csr_array, method: MapMethod) -> Space:
    """Place (items, dimensions) vectors in the unit square. An item with a zero vector has no place."""
    placed = np.flatnonzero(abs(vectors).sum(axis=1))
    components, variance = principal_components(vectors[placed])
    points = np.full((vectors.shape[0], 2), None)
    if len(placed):
        laid = tsne(components) if method == "tsne" else components[:, :2]
        points[placed] = fit_to_square(laid.astype(float)).round(4)
    return Space(
        points[:, 0].tolist(), points[:, 1].tolist(), variance if method == "pca" else None
    )


def principal_components(vectors: Any) -> tuple[Array, tuple[float, float]]:
    """The leading components of dense or sparse rows, and the share of the variance on each of the first two."""
    if sparse.issparse(vectors):
        vectors = vectors[:, np.unique(vectors.indices)]
        if np.prod(vectors.shape) <= _DENSE_CELLS:
            vectors = vectors.toarray()
    if not all(vectors.shape) or not (vectors.max(axis=0) != vectors.min(axis=0)).sum():
        return np.zeros((vectors.shape[0], 2)), (0.0, 0.0)
    most = min(vectors.shape) - sparse.issparse(vectors)
    pca = PCA(min(COMPONENTS, most), random_state=0)
    points = pca.fit_transform(vectors)
    first, second = np.append(pca.explained_variance_ratio_, 0.0)[:2].tolist()
    return np.pad(points, ((0, 0), (0, max(0, 2 - points.shape[1])))), (
        round(first, 4),
        round(second, 4),
    )


def tsne(components: Array) -> Array:
    """Past LANDMARKS, t-SNE lays out that many, and each other point goes among its nearest of them."""
    distinct, place = np.unique(
        components.round(5), axis=0, return_inverse=True
    )  # t-SNE would pull equals apart
    if len(distinct) < _FEWEST_FOR_TSNE:
        return components[:, :2]
    chosen = np.random.default_rng(0).permutation(len(distinct))[:LANDMARKS]
    perplexity = min(30, len(chosen) / 4, max(15, len(chosen) / 20))
    laid = TSNE(perplexity=perplexity, max_iter=750, random_state=0).fit_transform(distinct[chosen])
    points = (
        _among(distinct, distinct[chosen], laid)
        if len(distinct) > LANDMARKS
        else np.empty_like(laid)
    )
    points[chosen] = laid
    placed: Array = points[place.ravel()]
    return placed


def _among(vectors: Array, landmarks: Array, laid: Array) -> Array:
    distances, nearest = NearestNeighbors(n_neighbors=10).fit(landmarks).kneighbors(vectors)
    spots = laid[nearest]
    # A plain mean would put a point whose neighbours are in two clusters in the gap between them.
    apart = np.linalg.norm(spots - spots[:, :1], axis=2) / laid.std()
    weights = 1 / ((distances + 1e-6) ** 2 * (1 + (10 * apart) ** 2))
    points: Array = (spots * weights[:, :, None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    return points


def fit_to_square(points: Array) -> Array:
    """Centred between 0 and 1, with one scale for both axes."""
    low, high = points.min(axis=0), points.max(axis=0)
    fitted: Array = 0.5 + (points - (low + high) / 2) / (float((high - low).max()) or 1.0)
    return fitted


if __name__ == "__main__":
    chosen_method = msgspec.convert(sys.argv[1], MapMethod)
    pickle.dump(
        [lay_out(vectors, chosen_method) for vectors in pickle.load(sys.stdin.buffer)],
        sys.stdout.buffer,
    )
