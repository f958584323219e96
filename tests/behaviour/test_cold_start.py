"""Items that are new, or that get their first events, between two builds."""

from unittest import mock

import numpy as np
import pytest

import suchlike
from behaviour import planted
from behaviour.planted import (
    CENTRES,
    SEEN,
    TOPICS,
    UNSEEN,
    VECTORS,
    follower,
    ids,
    name,
    partner,
    topic_of,
)
from suchlike_engine.behaviour import cold_start


@pytest.fixture(autouse=True)
def by_candidates(configure):
    configure("retrieval", "score_all_up_to", 0)


def add(index, item, vector):
    index.upsert([{"id": item, "title": item, "vector": np.asarray(vector).tolist()}])


def go_from(index, source, item, people):
    steps = enumerate([source, item])
    index.add_events(
        [
            {"user_id": f"p{n}", "item_id": i, "timestamp": 2e9 + 60 * at}
            for at, i in steps
            for n in range(people)
        ]
    )


def test_an_upserted_item_ranks_like_a_built_one_with_no_events(own):
    add(own, "new", VECTORS[20])
    for like in [item for item in SEEN if partner(topic_of(item)) == 0][:5]:
        scores = {
            hit.id: hit.score for hit in own.recommend(likes=[like], among=["new", UNSEEN[0]])
        }
        assert "new" in ids(own.recommend(likes=[like], k=25))
        assert scores["new"] == pytest.approx(scores[UNSEEN[0]], abs=0.1)
    assert topic_of(own.recommend(likes=["new"], among=SEEN)[0].id) == partner(0)


def test_each_of_many_new_items_reaches_its_own_audience(own):
    own.upsert(
        [
            {"id": name(t, 100 + n), "vector": CENTRES[t].tolist()}
            for t in range(TOPICS)
            for n in range(3)
        ]
    )
    for topic in range(0, TOPICS, 4):
        first = next(
            item for item in ids(own.recommend(likes=[name(topic, 0)], k=40)) if item[-3:-1] == "10"
        )
        assert topic_of(first) == partner(topic)


@pytest.mark.parametrize("item", ["new", UNSEEN[12]])
def test_an_item_moves_to_its_own_behaviour(own, item):
    add(own, "new", CENTRES[12])
    assert item not in ids(own.recommend(likes=["0-0"], k=20))
    go_from(own, "0-0", item, people=15)
    hits = {hit.id: hit for hit in own.recommend(likes=["0-0"], k=3)}
    assert hits[item].why.text.startswith("People who chose Item 0-0")
    assert topic_of(own.similar(item, alpha=1, exclude=["new"])[0].id) == 0


def test_forgotten_people_no_longer_move_an_item(own):
    before = ids(own.recommend(likes=["0-0"]))
    go_from(own, "0-0", UNSEEN[12], people=6)
    assert ids(own.recommend(likes=["0-0"])) != before
    for person in range(6):
        own.forget(f"p{person}")
    assert ids(own.recommend(likes=["0-0"])) == before


def test_another_process_folds_items_in_alike(own, tmp_path):
    add(own, "new", CENTRES[12])
    for people in range(1, 7):
        go_from(own, "0-0", "new", people)
        hits = own.recommend(likes=["0-0"])
    with suchlike.open(tmp_path / "index") as other:
        assert [(hit.id, hit.score) for hit in other.recommend(likes=["0-0"])] == [
            (hit.id, hit.score) for hit in hits
        ]


def test_a_changed_item_keeps_its_behaviour_and_a_deleted_one_goes(own):
    before = own.recommend(likes=["0-0"])
    own.upsert([{"id": "0-0", "price": 2}, {"id": follower("0-0"), "price": 3}])
    after = own.recommend(likes=["0-0"])
    assert ids(after) == ids(before)
    assert [hit.score for hit in after] == pytest.approx([hit.score for hit in before], abs=1e-5)
    own.delete([follower("0-0")])
    assert ids(own.recommend(likes=["0-0"], k=9)) == ids(before)[1:]


def test_an_item_with_no_content_and_no_events_is_like_nothing(monkeypatch):
    monkeypatch.setattr(
        planted, "VECTORS", np.where(np.arange(len(VECTORS))[:, None] == 20, 0, VECTORS)
    )
    index = planted.build(planted.walks(700))
    assert "blend" in index.status().ranking
    assert ids(index.similar(UNSEEN[0])) == []
    assert index.recommend(likes=[UNSEEN[0]]).fallback == "popular"


def test_a_flood_of_live_events_is_not_paid_for_by_one_request(own, monkeypatch, configure):
    fold_in = mock.Mock(wraps=cold_start.fold_in)
    monkeypatch.setattr(cold_start, "fold_in", fold_in)
    monkeypatch.setattr(cold_start, "_BACKLOG_PAUSE_SECONDS", 10**9)
    configure("cold_start", "max_built_events", 10**9)
    items = own.ids()[:80]
    own.add_events(
        [{"user_id": f"live{user}", "item_id": item} for user in range(5) for item in items]
    )
    for item in items[:10]:
        assert len(own.recommend(likes=[item])) == 10
    assert fold_in.call_count == cold_start._BACKLOG_STEP
