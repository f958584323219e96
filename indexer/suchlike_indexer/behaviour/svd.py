"""Behaviour vectors, and the map that gives one to an item with no events."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.cooccurrence import Lists, Sequences
from suchlike_engine.behaviour.model import guessed, settled
from suchlike_engine.content.sketch import normalise
from suchlike_schemas.errors import InvalidInput

_WIDE, _NARROW, _LARGE = 96, 48, 200_000
_EVENTS_A_DIMENSION = 50  # a small log gets fewer, or every item would have one to itself
_PASSES, _SPARE = 4, 12
_MAP_ITEMS = 50_000
_CHUNK = 100_000


def matrix(lists: Lists) -> Any:
    items, width = lists.rows.shape
    found = csr_array(
        (lists.values.ravel(), lists.rows.ravel(), np.arange(items + 1) * width),
        (items, items),
        copy=True,
    )
    found.eliminate_zeros()
    return found


def by_svd(together: Lists, events: int) -> Floats:
    """The leading eigenvectors of the square root of co-occurrence, by subspace iteration."""
    graph = matrix(together).sqrt()
    graph = graph + graph.T
    items = graph.shape[0]
    rank = min(items, _WIDE if items <= _LARGE else _NARROW, max(8, events // _EVENTS_A_DIMENSION))
    basis = np.random.default_rng(0).standard_normal((items, min(items, rank + _SPARE)), np.float32)
    for _ in range(_PASSES):
        basis = _orthonormal(graph @ basis)
    values, turns = np.linalg.eigh(basis.T @ (graph @ basis))
    return normalise(basis @ (turns[:, -rank:] * np.sqrt(np.maximum(values[-rank:], 0))))


def _orthonormal(basis: Floats) -> Floats:
    values, turns = np.linalg.eigh((basis.T @ basis).astype(np.float64))
    is_real = values > 1e-6 * values[-1]
    turned: Floats = basis @ (turns * is_real / np.sqrt(np.where(is_real, values, 1))).astype(
        np.float32
    )
    return turned


def by_item2vec(events: Sequences, items: int) -> Floats:
    """Word2Vec, with a history as a sentence. One worker, since more would make each build differ."""
    try:
        from gensim.models import Word2Vec
    except ImportError:
        raise InvalidInput(
            "--behaviour item2vec needs gensim. Run: pip install 'suchlike[item2vec]'"
        ) from None
    vectors = np.zeros((items, 64), np.float32)
    if len(events.rows):
        sentences = [
            rows.tolist()
            for rows in np.split(events.rows, np.flatnonzero(np.diff(events.users)) + 1)
        ]
        model = Word2Vec(
            sentences,
            vector_size=64,
            window=20,
            negative=50,
            min_count=1,
            epochs=20,
            workers=1,
            seed=0,
        )
        vectors[model.wv.index_to_key] = model.wv.vectors
    return normalise(vectors)


def with_content(own: Floats, counts: Array, dense: Floats, alike: Lists) -> dict[str, Array]:
    """Rarely seen items are drawn toward where their content puts them."""
    trust = np.sqrt(counts / (counts + 5), dtype=np.float32)[:, None]
    best = np.argsort(-counts, kind="stable")[:_MAP_ITEMS]
    inputs = dense[best] * trust[best]
    gram = inputs.T @ inputs + np.eye(dense.shape[1], dtype=np.float32)
    to_behaviour = np.linalg.solve(gram, inputs.T @ (own[best] * trust[best]))
    vectors = matrix(alike) @ (own * trust)
    for span in (slice(start, start + _CHUNK) for start in range(0, len(own), _CHUNK)):
        vectors[span] = settled(
            own[span], guessed(dense[span] @ to_behaviour, vectors[span]), counts[span]
        )
    return {"vectors.vectors": vectors, "map": to_behaviour}
