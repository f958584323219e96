"""The compressed vector indexes, and their copies for narrow filters."""

import faiss
import numpy as np
import pytest

from suchlike_engine.compute.unit_length import normalise
from suchlike_engine.content.filtered_codes import FilteredCodes, copy_rows
from suchlike_engine.content.vector_index import Tuning, VectorIndex, VectorIndexArrays
from suchlike_indexer.content import short_codes, vector_indexes
from suchlike_indexer.content.short_codes import short_code_index
from suchlike_indexer.content.vector_indexes import add_vectors, fast_scan_index

ITEMS = 3_001


@pytest.fixture(scope="module")
def vectors():
    """Clusters whose variance falls off over the dimensions, as that of embeddings does."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(300, 72))
    points = centres[random.integers(300, size=ITEMS)] + 0.7 * random.normal(size=(ITEMS, 72))
    return normalise((points / np.arange(3, 75) ** 0.5).astype(np.float32))


@pytest.fixture(scope="module", params=["full", "short"])
def index(request, vectors):
    if request.param == "short":
        return short_code_index(vectors, vectors[:1_000])
    full = fast_scan_index(vectors)
    add_vectors(full, vectors)
    return full


def packed(mask):
    return np.packbits(mask, bitorder="little")


def opened(index, vectors, widen):
    stored = VectorIndexArrays(vectors, faiss.serialize_index(index), Tuning(False, widen))
    return VectorIndex(stored)


def squared_error(index, vectors):
    return np.square(index.pq.decode(index.pq.compute_codes(vectors)) - vectors).sum(axis=1).mean()


def test_codes_from_a_shared_start_are_as_exact_and_only_embeddings_get_one(vectors, monkeypatch):
    random = np.random.default_rng(0)
    tags = normalise((random.random((ITEMS, 72)) < 0.05).astype(np.float32))
    errors = [squared_error(fast_scan_index(each), each) for each in (vectors, tags)]
    monkeypatch.setattr(vector_indexes, "_shared_centroids", lambda subvectors: None)
    from_random = [squared_error(fast_scan_index(each), each) for each in (vectors, tags)]
    assert errors[0] != from_random[0]
    assert errors[0] < 1.02 * from_random[0]
    assert errors[1] == from_random[1]


@pytest.mark.parametrize("count", [1, 31, 32, 33, 700])
def test_a_copy_scores_its_rows_as_the_whole_index_does(index, vectors, count):
    rows = np.sort(np.random.default_rng(count).permutation(ITEMS)[:count])
    all_scores, all_rows = index.search(vectors[:1], ITEMS)
    expected = dict(zip(all_rows[0], all_scores[0], strict=True))
    scores, places = copy_rows(index, rows).index.search(vectors[:1], count)
    found = dict(zip(rows[places[0]], scores[0], strict=True))
    assert found == pytest.approx({row: expected[row] for row in rows})


@pytest.mark.parametrize("share", [0, 0.01, 0.2, 0.9])
def test_a_filter_finds_its_nearest_however_often_it_is_used(index, vectors, share):
    searched = opened(index, vectors, widen=10)
    mask = np.random.default_rng(1).random(ITEMS) < share
    allowed = np.flatnonzero(mask)
    for query in vectors[:8]:
        rows = searched.propose(query, 10, packed(mask))
        assert mask[rows].all()
        assert set(allowed[np.argsort(-vectors[allowed] @ query)[:3]]) <= set(rows)


def test_copies_are_made_for_filters_that_repay_them_and_are_bounded(index):
    codes = FilteredCodes(index)
    rows = np.arange(ITEMS)
    assert codes.copy_for(packed(rows % 100 == 0)) is not None
    assert all(codes.copy_for(packed(rows % 2 == 0)) is None for _ in range(20))
    quarters = [packed((rows + shift) % 8 < 2) for shift in range(8)]
    assert codes.copy_for(quarters[0]) is None
    last_copies = [[codes.copy_for(bits) for _ in range(5)][-1] for bits in quarters]
    assert None not in last_copies
    assert codes.copy_for(quarters[-1].copy()) is last_copies[-1]
    assert codes.copy_for(quarters[0]) is None


def test_the_code_for_the_loss_finds_more_neighbours_at_any_length_of_query(vectors, monkeypatch):
    def found(length):
        searched = opened(short_code_index(vectors, vectors[:1_000]), vectors, widen=3)
        return sum(
            len(
                np.intersect1d(
                    np.argsort(-vectors @ query)[:10], searched.propose(length * query, 10)
                )
            )
            for query in vectors[:300]
        )

    corrected = found(1)
    assert found(1 / 64) == corrected
    monkeypatch.setattr(short_codes, "_LOSS_SHARE", 0)
    assert found(1) < corrected


@pytest.mark.parametrize("rank", [1, 11])
def test_the_scores_that_tuning_aims_at_are_those_of_an_exact_search(vectors, rank):
    queries = vectors[::100]
    exact, _ = faiss.knn(queries, vectors, rank, faiss.METRIC_INNER_PRODUCT)
    assert len(vectors) > vector_indexes._SCORED_CHUNK
    found = vector_indexes.nth_best_scores(queries, vectors, rank)
    np.testing.assert_allclose(found, exact[:, -1], atol=1e-5)
