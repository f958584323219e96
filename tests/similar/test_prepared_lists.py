"""Prepared lists only save time: a request answers as it would with nothing prepared."""

from copy import copy

import msgspec
import numpy as np
import pandas as pd
import pytest

import suchlike
from suchlike_engine.behaviour.cooccurrence import Neighbours
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.pipeline.answer import answer
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.rankers.together import Lenders
from suchlike_engine.pipeline.resolve import resolve
from suchlike_engine.similar import prepared
from suchlike_engine.similar.prepared import SimilarModel
from suchlike_engine.similar.scoring import SimilarScorer
from suchlike_engine.similar.stored import SimilarArrays
from suchlike_engine.snapshot import Snapshot
from suchlike_indexer.similar.nearest import checked_nearest
from suchlike_schemas.queries import Similar

SIZE = 1_100  # a search scores a thousand items or fewer without its index
TOPICS = 22
WIDTH = 16
PUBLIC = frozenset({"title", "price"})
FILTERS = [None, "price < 90", "price < 30", "price < 3", "certificate = 'TV-MA'"]


def random_item(rng):
    return {
        "cast": [
            f"Ann Lee{'abcdefghijklmnopqrst'[n % 20]}{'xyzuvwijkl'[n // 20]}"
            for n in rng.choice(200, 3)
        ],
        "certificate": str(rng.choice(["TV-Y", "PG", "TV-14", "TV-MA"])),
        "price": int(rng.integers(100)),
    }


@pytest.fixture(scope="module")
def index():
    """Every refinement is at work: people browse in circles of ten, and some items are copies."""
    rng = np.random.default_rng(0)
    items = [{"id": f"i{row}", "title": f"Film {row}", **random_item(rng)} for row in range(SIZE)]
    centres = np.repeat(rng.normal(size=(TOPICS, WIDTH)), SIZE // TOPICS, 0)
    vectors = centres + rng.normal(size=(SIZE, WIDTH))
    for row in range(0, SIZE, 25):
        items[row + 1] = items[row] | {"id": f"i{row + 1}"}
        vectors[row + 1] = vectors[row]
    events = [
        {"user_id": f"u{user}", "item_id": f"i{10 * (user % 30) + step}"}
        for user in range(450)
        for step in rng.choice(10, 4, replace=False)
    ]
    columns = "cast,certificate,price"
    with suchlike.build(
        pd.DataFrame(items), pd.DataFrame(events), vectors=vectors, use=columns
    ) as built:
        refinements = built._engine.snapshot().similar.refinements
        assert len(refinements.behaviour.values) and len(refinements.people.values)
        assert refinements.ratings is not None and refinements.overexposure.any()
        yield built


class NothingPrepared(SimilarModel):
    def keep_neighbours(self, scorer):
        return None

    def keep_reasons(self, *_):
        pass


def with_model(snapshot, kind):
    other = copy(snapshot)
    other.similar = kind(SimilarArrays(snapshot.similar.refinements))
    return other


def assert_all_agree(snapshot, late, rng, seeds):
    """`late` has nothing from the build, as in a large catalog, and keeps what it works out."""
    bare = with_model(snapshot, NothingPrepared)
    for seed in seeds:
        for public in None, PUBLIC, PUBLIC | {"cast", "certificate"}:
            filters = FILTERS[:-1] if public else FILTERS
            query = Similar(
                item=seed,
                k=int(rng.choice([3, 10, 25, 80])),
                filter=filters[rng.integers(len(filters))],
                exclude=[f"i{row}" for row in rng.choice(300, 20)],
            )
            expected = answer(bare, query, public).as_json()
            assert answer(snapshot, query, public).as_json() == expected
            assert answer(late, query, public).as_json() == expected

            resolved = resolve(RequestContext(snapshot), query)
            rows = resolved.scope.without(np.array([resolved.seed])).rows()
            scorer = SimilarScorer(snapshot.catalog, snapshot.similar.refinements, resolved.seed)
            of_all = [snapshot.catalog.id(row) for row in scorer.score(rows).best(query.k).rows]
            hits = msgspec.json.decode(expected)["results"]
            assert [hit["id"] for hit in hits] == of_all
            for hit in hits:
                assert sum(hit["why"]["signals"].values()) == pytest.approx(hit["score"], abs=1e-3)


def test_answers_are_those_of_scoring_every_item_through_any_changes(index, monkeypatch):
    monkeypatch.setattr(prepared, "_MAX_KEPT", 24)
    rng = np.random.default_rng(1)
    seeds = [f"i{row}" for row in range(0, 400, 20)]
    late_model = with_model(index._engine.snapshot(), SimilarModel).similar
    for turn in range(3):
        snapshot = index._engine.snapshot()
        late = copy(snapshot)
        late.similar = late_model
        assert_all_agree(snapshot, late, rng, seeds)

        changed = [*seeds[::3], *(f"i{row}" for row in rng.choice(400, 60) if row % 20 != 7)]
        index.upsert([{"id": item, **random_item(rng)} for item in set(changed)])
        index.delete([f"i{row}" for row in range(7 + 20 * turn, 400, 60)])
        vector = snapshot.catalog.content.dense(20 * turn).tolist()
        index.upsert([{"id": f"new{turn}", "title": "New", "vector": vector, **random_item(rng)}])
        seeds.append(f"new{turn}")


def test_a_filtered_request_needs_no_search(index, monkeypatch):
    index.upsert([{"id": "i1000", "price": 1}])
    monkeypatch.setattr(SimilarScorer, "search", None)
    hits = index.similar("i1010", filter="price < 90", exclude=["i1011"], k=5)
    assert len(hits) == 5 and all(hit.item["price"] < 90 for hit in hits)


def test_a_merged_list_outlasts_a_new_price_but_not_new_content(index, monkeypatch):
    def ids():
        return [hit.id for hit in index.similar("i1020", k=5)]

    twin = index.item("i1020") | {"id": "twin", "title": "Twin"}
    vector = index._engine.snapshot().catalog.content.dense(1020).tolist()
    index.upsert([{"id": "i1001", "title": "Renamed"}])
    before = ids()
    with monkeypatch.context() as patch:
        patch.setattr(SimilarScorer, "live_contenders", None)
        index.upsert([{"id": before[0], "price": 2}])
        assert ids() == before
    index.upsert([twin | {"vector": vector}])
    assert ids() == ["twin", *before[:4]]


def neighbours_by_content(catalog, width):
    """Return each built item's true nearest, in no order, as learning finds them."""
    content = catalog.content
    cosines = np.array(
        [
            content.all_cosines(content.query_vector(np.array([row]), np.ones(1, np.float32)))
            for row in range(SIZE)
        ]
    )[:, :SIZE]
    np.fill_diagonal(cosines, -1)
    rows = np.argpartition(-cosines, width)[:, :width].astype(np.int32)
    return Neighbours(rows, np.take_along_axis(cosines, rows, 1))


def test_neighbours_from_learning_are_kept_only_if_they_give_the_same_lists(index, monkeypatch):
    current = index._engine.snapshot()
    built = Snapshot(current.manifest, current.arrays)
    refinements = built.similar.refinements
    true = neighbours_by_content(built.catalog, 400)
    shifted = Neighbours(np.roll(true.rows, SIZE // 2, axis=0), true.values)
    assert checked_nearest(built.catalog, refinements, shifted) is None

    listed = copy(built)
    nearest = checked_nearest(built.catalog, refinements, true)
    listed.similar = SimilarModel(SimilarArrays(refinements, nearest=nearest))
    bare = with_model(built, NothingPrepared)
    queries = [Similar(item=f"i{row}", k=5) for row in range(3, SIZE, 50)]
    expected = [answer(bare, query).as_json() for query in queries]
    searched = set()
    search = SimilarScorer.nearest
    monkeypatch.setattr(
        SimilarScorer, "nearest", lambda self, *rest: searched.add(self.seed) or search(self, *rest)
    )
    assert [answer(listed, query).as_json() for query in queries] == expected
    assert len(searched) < len(queries) / 2


def test_a_cart_borrows_from_the_listed_neighbours_as_from_those_of_a_search(index, monkeypatch):
    current = index._engine.snapshot()
    built = Snapshot(current.manifest, current.arrays)
    nearest = neighbours_by_content(built.catalog, 30).rows
    visibility = Visibility(built.catalog)
    cart = np.array([500, 900])
    searched = Lenders.of(visibility, built.similar, cart)
    monkeypatch.setattr(built.catalog.content, "nearest", None)
    listed = Lenders.of(visibility, SimilarModel(SimilarArrays(nearest=nearest)), cart)
    assert len(listed.rows) > 20
    np.testing.assert_equal(listed, searched)
