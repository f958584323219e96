"""Make the behaviour vectors, and the projection that gives one to an item with no events."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.config import VectorConfig
from suchlike_engine.behaviour.cooccurrence import Neighbours, Sequences
from suchlike_engine.behaviour.model import BehaviourVectors, shrink_vectors, vectors_from_content
from suchlike_engine.compute.unit_length import normalise
from suchlike_schemas.errors import InvalidInput

# The passes of subspace iteration.
_PASSES = 4
# The subspace has this many more dimensions than are kept.
_OVERSAMPLING = 12
# A direction whose squared length is below this share of the longest is rounding error.
_RANK_TOLERANCE = 1e-6
# The items that are shrunk at once, which bounds the memory that it takes.
_CHUNK = 100_000

# The settings of `--behaviour item2vec`, which docs/behaviour.md promises.
_ITEM2VEC_DIMENSIONS = 64
_ITEM2VEC_WINDOW = 20
_ITEM2VEC_NEGATIVES = 50
_ITEM2VEC_EPOCHS = 20


def svd_vectors(together: Neighbours, events: int, config: VectorConfig) -> Floats:
    """Return unit vectors, (items, rank), that factorise the square root of co-occurrence.

    The matrix is symmetric, so this is a truncated eigendecomposition. It is found by randomised
    subspace iteration (Halko, Martinsson and Tropp 2011).
    """
    matrix = _to_matrix(together).sqrt()
    matrix = matrix + matrix.T
    items = matrix.shape[0]
    rank = _choose_rank(items, events, config)
    width = min(items, rank + _OVERSAMPLING)
    basis = np.random.default_rng(0).standard_normal((items, width), np.float32)
    for _ in range(_PASSES):
        basis = _orthonormalise(matrix @ basis)
    eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ (matrix @ basis))  # smallest first
    scaled = eigenvectors[:, -rank:] * np.sqrt(np.maximum(eigenvalues[-rank:], 0))
    return normalise(basis @ scaled)


def _choose_rank(items: int, events: int, config: VectorConfig) -> int:
    affordable = config.rank if items <= config.large_catalog else config.large_catalog_rank
    supported = max(config.min_rank, events // config.events_per_dimension)
    return min(items, affordable, supported)


def _orthonormalise(basis: Floats) -> Floats:
    """Return orthonormal columns with the same span, and zeros for those that add nothing to it."""
    eigenvalues, eigenvectors = np.linalg.eigh((basis.T @ basis).astype(np.float64))
    is_real = eigenvalues > _RANK_TOLERANCE * eigenvalues[-1]
    whitening = np.zeros_like(eigenvectors)
    whitening[:, is_real] = eigenvectors[:, is_real] / np.sqrt(eigenvalues[is_real])
    orthonormal: Floats = basis @ whitening.astype(np.float32)
    return orthonormal


def item2vec_vectors(events: Sequences, items: int) -> Floats:
    """Return unit vectors from word2vec, with a history as a sentence.

    That is the idea of item2vec (Barkan and Koenigstein 2016), though with CBOW for its skip-gram.
    """
    try:
        from gensim.models import Word2Vec
    except ImportError:
        raise InvalidInput(
            "--behaviour item2vec needs gensim. Run: pip install 'suchlike[item2vec]'"
        ) from None
    vectors = np.zeros((items, _ITEM2VEC_DIMENSIONS), np.float32)
    if len(events.rows):
        histories = np.split(events.rows, np.flatnonzero(np.diff(events.users)) + 1)
        model = Word2Vec(
            [rows.tolist() for rows in histories],
            vector_size=_ITEM2VEC_DIMENSIONS,
            window=_ITEM2VEC_WINDOW,
            negative=_ITEM2VEC_NEGATIVES,
            epochs=_ITEM2VEC_EPOCHS,
            min_count=1,
            workers=1,  # more would make each build differ
            seed=0,
        )
        vectors[model.wv.index_to_key] = model.wv.vectors
    return normalise(vectors)


def shrink_toward_content(
    own: Floats,
    counts: Array,
    content_vectors: Floats,
    content_neighbours: Neighbours,
    config: VectorConfig,
) -> BehaviourVectors:
    """Return the vectors `own`, with those of rarely seen items drawn to what content suggests.

    The projection is a ridge regression, with an L2 of 1, in which items weigh by their events.
    """
    trust = np.sqrt(counts / (counts + config.half_trust_events), dtype=np.float32)[:, None]
    popular = np.argsort(-counts, kind="stable")[: config.projection_items]
    inputs = content_vectors[popular] * trust[popular]
    targets = own[popular] * trust[popular]
    gram = inputs.T @ inputs + np.eye(content_vectors.shape[1], dtype=np.float32)
    projection = np.linalg.solve(gram, inputs.T @ targets)

    # This starts as the sum of each item's neighbours, and is overwritten chunk by chunk.
    vectors = _to_matrix(content_neighbours) @ (own * trust)
    for start in range(0, len(own), _CHUNK):
        span = slice(start, start + _CHUNK)
        prior = vectors_from_content(content_vectors[span] @ projection, vectors[span])
        vectors[span] = shrink_vectors(own[span], prior, counts[span], config)
    return BehaviourVectors(vectors, projection)


def _to_matrix(links: Neighbours) -> Any:
    """Return the links as a sparse matrix of (items, items)."""
    items, width = links.rows.shape
    starts = np.arange(items + 1) * width
    matrix = csr_array(
        (links.values.ravel(), links.rows.ravel(), starts), (items, items), copy=True
    )
    matrix.eliminate_zeros()
    return matrix
