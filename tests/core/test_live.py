import numpy as np
import pandas as pd
import pytest

import suchlike
from catalogs import build_five, five, ids, log, scores
from suchlike.commands.demo import FILES
from suchlike_engine.embedding.text_model import TextModel
from suchlike_indexer import build as building


@pytest.fixture
def rebuild(tmp_path):
    return lambda *more, **settings: build_five(*more, out=tmp_path / "index", **settings)


def test_an_event_counts_at_once_in_every_handle(rebuild):
    index = rebuild(events=log(("u", "A")))
    other = suchlike.open(index.path)
    assert other.recommend(user="u")[0].id == "B"
    event = {"user_id": "u", "item_id": "B", "event_id": 1}
    assert index.add_events([event, event, {"user_id": "u", "item_id": "soon"}]).accepted == 2
    assert ids(other.recommend(user="u")) == ["C", "D", "E"]


def test_a_deleted_item_is_no_longer_popular(rebuild):
    index = rebuild(events=log(("u", "B"), ("v", "B"), ("v", "D")))
    assert index.delete(["B", "ghost"]).unknown == ["ghost"]
    assert ids(index.recommend(user="stranger"))[0] == "D"
    assert "B" not in index and len(index) == 4 and "B" not in ids(index.recommend())
    index.upsert({"id": "N", "tags": "x"})
    index.add_events([{"user_id": user, "item_id": "N"} for user in "xyz"])
    assert ids(index.recommend())[:2] == ["N", "D"]


def test_upserts_merge_and_null_clears(rebuild):
    index = rebuild()
    index.upsert([{"id": "B", "category": "book"}])
    assert ids(index.similar("A", filter="category = film")) == ["E"]
    index.upsert([{"id": "B", "price": None}])
    assert index.item("B") == {
        "id": "B",
        "category": "book",
        "price": None,
        "tags": ["space", "robot"],
    }


def test_an_upsert_stands_until_the_files_value_changes(rebuild):
    index = rebuild()
    index.upsert([{"id": "B", "tags": "cook, baking"}])
    for _ in range(3):
        assert list(scores(index.similar("D")).items()) == [
            ("B", 1.0),
            ("E", 0.5),
            ("A", 0),
            ("C", 0),
        ]
        rebuild()
    rebuild(catalog=five().replace({"space, robot": "space, moon"}))
    assert index.item("B")["tags"] == ["space", "moon"]


def test_logged_events_count_once_an_upsert_brings_their_item(rebuild):
    index = rebuild(events=log(("v", "A"), ("u", "N")))
    index.upsert({"id": "N", "tags": "cook, vegan"})
    assert ids(index.recommend(user="u")) == ["E", "D", "A", "B", "C"]


def test_writes_during_a_build_survive_it(rebuild, monkeypatch):
    index, publish = rebuild(), building.publish

    def write_then_publish(*arguments):
        index.delete("B")
        index.add_events({"user_id": "u", "item_id": "D"})
        return publish(*arguments)

    monkeypatch.setattr(building, "publish", write_then_publish)
    restarted = rebuild()
    assert restarted.status().generation == index.status().generation
    assert ids(restarted.recommend(user="u")) == ids(index.recommend(user="u")) == ["E", "A", "C"]


def test_a_bad_record_stops_the_whole_batch(rebuild):
    index = rebuild()
    with pytest.raises(suchlike.Error, match=r"items\[1\].*Did you mean 'price'"):
        index.upsert([{"id": "N", "tags": "x"}, {"id": "A", "prise": 3}])
    with pytest.raises(suchlike.Error, match=r"events\[1\].*rating 9.*1 to 5"):
        index.add_events([{"user_id": "u", "item_id": "A", "rating": rating} for rating in (5, 9)])
    assert (len(index), index.status().live_events) == (5, 0)


def test_a_live_event_that_reaches_the_log_counts_once(rebuild):
    index = rebuild()
    index.add_events(
        [
            {"user_id": "u", "item_id": "A", "event_id": "e1"},
            {"user_id": "u", "item_id": "B", "timestamp": "2024-01-01T00:00:00Z"},
            {"user_id": "u", "item_id": "C", "timestamp": 1_704_067_200_000},
        ]
    )
    rebuild(
        events=log(
            ("u", "A"), ("u", "B"), event_id=["e1", "e2"], timestamp=[1_700_000_000, 1_704_067_200]
        )
    )
    assert (index.status().events, index.status().live_events) == (3, 0)


def test_forgetting_holds_through_builds(rebuild, tmp_path):
    events = log(("u", "A"), ("v", "D"))
    index = rebuild(events=events)
    index.add_events({"user_id": "u", "item_id": "C"})
    index.forget("u")
    assert index.recommend(user="u").fallback == "popular"
    index.export("recommend", tmp_path / "all.csv")
    assert set(pd.read_csv(tmp_path / "all.csv")["user"]) == {"v"}
    assert rebuild(events=events).status().users == 1
    index.add_events({"user_id": "u", "item_id": "E"})
    assert [like.id for like in index.profile("u").likes] == ["E"]


def test_own_vectors_travel_with_an_upsert(tmp_path):
    def build():
        return suchlike.build(five(), vectors=np.eye(5), out=tmp_path / "index")

    index = build()
    with pytest.raises(suchlike.InvalidRequest, match="needs a `vector`"):
        index.upsert({"id": "N", "tags": "x"})
    index.upsert([{"id": "N", "vector": np.array([3, 4, 0, 0, 0])}, {"id": "B", "price": 1}])
    assert (
        scores(index.similar("N", k=2)) == scores(build().similar("N", k=2)) == {"B": 0.8, "A": 0.6}
    )


def test_a_new_item_is_found_by_words_that_the_build_never_saw(monkeypatch):
    index = suchlike.build(pd.read_csv(FILES / "films.csv").head(40))
    story = "A quokka zookeeper teaches marsupials to tap dance."
    index.upsert(
        [
            {"id": n, "title": title, "genres": "Zoocore", "synopsis": story}
            for n, title in (("q", "Quokka"), ("r", "Hop"))
        ]
    )
    assert (
        set(ids(index.search("marsupial", k=2)))
        == set(ids(index.recommend(filter="genres = zoocore")))
        == {"q", "r"}
    )
    assert index.search("quokka")[0].why.text == "Has this title"
    assert index.similar("q")[0].id == "r"
    before = index.vectors()[index.ids().index("war")]
    monkeypatch.setattr(TextModel, "encode", lambda *_: pytest.fail("text was encoded again"))
    index.upsert({"id": "war", "year": 1950})
    assert (suchlike.open(index.path).vectors()[-1] == before).all()
