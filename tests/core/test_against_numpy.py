"""FAISS and the postings only propose. What comes back must be what plain NumPy finds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import suchlike
from catalogs import ids
from suchlike_engine.compute.sparse import top_allowed
from suchlike_indexer.content import vector_indexes
from suchlike_indexer.similar import preparing

SIZE = 4_000


def clustered(random, count, width):
    vectors = random.normal(size=(40, width))[random.integers(40, size=count)] + random.normal(
        size=(count, width)
    )
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def catalog(random):
    tags = [
        "|".join(f"t{n}" for n in random.choice(3000, 4, replace=False) % random.choice([30, 3000]))
        for _ in range(SIZE)
    ]
    return pd.DataFrame(
        {"id": np.arange(SIZE).astype(str), "tags": tags, "price": random.integers(100, size=SIZE)}
    )


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def whole_vectors(index):
    """Dense and sparse blocks side by side."""
    dense, scale, _, sparse = index._engine.snapshot().catalog.content.built.vectors
    rest = np.zeros((SIZE, sparse.columns.max(initial=0) + 1), np.float32)
    rest[np.repeat(np.arange(SIZE), np.diff(sparse.starts)), sparse.columns] = sparse.values
    return np.hstack([dense * scale[:, None], rest])


@pytest.fixture(autouse=True)
def no_prepared_answers(monkeypatch):
    monkeypatch.setattr(preparing, "PREPARED_UP_TO", 0)


@pytest.mark.parametrize("kind", ["dense", "sparse", "mixed"])
def test_exact_results(kind):
    random = np.random.default_rng(0)
    frame, vectors = catalog(random), clustered(random, SIZE, 24)
    options = {"dense": {"vectors": vectors}, "sparse": {"encoder": "onehot", "use": "tags"}}
    index = suchlike.build(frame, **options.get(kind, {"vectors": vectors, "use": "tags,price"}))
    if kind == "sparse":
        vectors = frame["tags"].str.get_dummies("|").to_numpy(np.float32)
    elif kind == "mixed":
        vectors = whole_vectors(index)
        assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    units = unit(vectors)
    for most in (100, 50, 1) * 5:
        liked = random.choice(SIZE, random.integers(1, 4) if kind == "sparse" else 1, replace=False)
        cosines = units @ unit(vectors[liked].mean(axis=0))
        cosines[liked], cosines[frame["price"] >= most] = -9, -9
        hits = index.recommend(likes=liked, filter=f"price < {most}")
        assert [hit.score for hit in hits] == pytest.approx(np.sort(cosines)[::-1][:10], abs=1e-5)
        assert [hit.score for hit in hits] == pytest.approx(
            cosines[list(map(int, ids(hits)))], abs=1e-5
        )
        assert [sum(hit.why.signals.values()) for hit in hits] == pytest.approx(
            [h.score for h in hits], abs=1e-3
        )


@pytest.mark.parametrize(
    ("fine_up_to", "width"), [(10**9, 31), (0, 200)], ids=["fine codes", "short codes"]
)
def test_large_indexes_keep_their_recall_and_exact_scores(monkeypatch, fine_up_to, width):
    monkeypatch.setattr(vector_indexes, "EXACT_UP_TO", 100)
    monkeypatch.setattr(vector_indexes, "FULL_WIDTH_UP_TO", fine_up_to)
    random = np.random.default_rng(1)
    frame, vectors = catalog(random), clustered(random, SIZE + 60, width)
    index = suchlike.build(frame, vectors=vectors[:SIZE])
    assert not index._engine.snapshot().catalog.content.index.tuning.exact
    for most in (100, 40):
        found = 0
        for query in vectors[SIZE:]:
            cosines = np.where(frame["price"] < most, vectors[:SIZE] @ query, -9)
            hits = index.search(vector=query, filter=f"price < {most}")
            assert [hit.score for hit in hits] == pytest.approx(
                cosines[list(map(int, ids(hits)))], abs=1e-5
            )
            found += len(set(map(int, ids(hits))) & set(np.argsort(-cosines)[:10]))
        assert found / 600 >= 0.97


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 600), st.integers(1, 40))
def test_leading_is_a_stable_top_k(seed, size, count):
    random = np.random.default_rng(seed)
    scores, mask = random.integers(-3, 20, size).astype(np.float32), random.random(size) < 0.8
    order = np.argsort(-scores, kind="stable")
    assert set(top_allowed(scores, mask, count, 0.0)) == set(
        order[mask[order] & (scores[order] > 0)][:count]
    )


def test_bm25_matches_the_formula():
    documents = ["red fox jump", "red red dog", "blue fox run far away fox", "green cat"]
    index = suchlike.build(
        pd.DataFrame({"id": list("abcd"), "text": documents}), vectors=np.eye(4), text="text"
    )
    words = [
        index._engine.snapshot().catalog.content.analyser.terms(document) for document in documents
    ]
    mean = np.mean([len(document) for document in words])

    def bm25(document):
        counts = np.array([document.count(term) for term in ("red", "fox")])
        return (counts / (counts + 1.2 * (0.25 + 0.75 * len(document) / mean))).mean()

    expected = {name: bm25(document) for name, document in zip("abc", words, strict=False)}
    assert {
        hit.id: hit.similarity for hit in index.search("Red foxes", min_score=0.01)
    } == pytest.approx(expected, abs=1e-5)
