"""A large catalog is served from 16-bit vectors, and answers as it would from the floats."""

import numpy as np
import pytest

import suchlike
from behaviour.planted import IDS, VECTORS, ids


def assert_same_answers(index, from_floats):
    queries = [
        lambda of, item: of.similar(item, filter="price < 9"),
        lambda of, item: of.similar(item, diversity=0.3),
        lambda of, item: of.recommend(likes=[item, "1-1"], dislikes=["2-2"]),
        lambda of, item: of.recommend(likes=[item], alpha=0),
        lambda of, item: of.together([item]),
        lambda of, item: of.search(vector=VECTORS[IDS.index(item)].tolist()),
    ]
    is_same = []
    for ask in queries:
        for item in IDS[::40]:
            found, expected = ask(index, item), ask(from_floats, item)
            assert len(found) == 10
            scores = [hit.score for hit in expected]
            assert [hit.score for hit in found] == pytest.approx(scores, abs=1e-3)
            is_same.append(ids(found) == ids(expected))
    # Two items with nearly the same score may change places.
    assert np.mean(is_same) > 0.9


def test_answers_are_the_same_before_and_after_writes(fixed_point_folder, own):
    with suchlike.open(fixed_point_folder) as index:
        assert index._engine.snapshot().catalog.content.built.vectors.dense.dtype == np.int16
        assert_same_answers(index, own)
        for each in index, own:
            each.upsert([{"id": item, "title": "Renamed"} for item in IDS[::80]])
            each.upsert([{"id": "new", "title": "New", "price": 2, "vector": VECTORS[0].tolist()}])
        assert_same_answers(index, own)
        assert np.array_equal(index.vectors(), own.vectors())
