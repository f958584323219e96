"""Who counts: people and not events, visitors and the users they become, and no crawler."""

import pandas as pd
import pytest

import suchlike
from behaviour import planted
from catalogs import build_five, ids, log
from suchlike.cli import main
from suchlike_engine.behaviour import cold_start

VISITS = pd.DataFrame(
    [
        (None, "111.222", "A"),
        (None, "333.444", "D"),
        ("ann", "333.444", "E"),
        ("bob", None, "C"),
        (None, None, "B"),
    ],
    columns=["user_id", "user_pseudo_id", "item_id"],
)


def likes(index, user):
    return ids(index.profile(user).likes)


def exported(index, file, **options):
    index.export("recommend", file, **options)
    return pd.read_csv(file, dtype=str)["user"].unique().tolist()


def test_popularity_counts_people_live_too():
    index = build_five(events=log(("u", "A"), ("v", "A")))
    index.add_events([{"user_id": "one", "item_id": "E"}] * 25)
    assert ids(index.recommend(k=2)) == ["A", "E"]
    index.add_events(
        [{"user_id": user, "item_id": "E", "type": "like"} for user in ("two", "three")]
    )
    index.add_events([{"user_id": user, "item_id": "A"} for user in "uv"])
    assert ids(index.recommend(k=2)) == ["E", "A"]
    index.add_events({"user_id": "two", "item_id": "E", "type": "unlike"})
    index.forget("three")
    assert ids(index.recommend(k=2)) == ["A", "E"]


def test_a_visitor_is_the_user_they_turned_out_to_be():
    index = build_five(events=VISITS)
    index.add_events({"user_id": "333.444", "item_id": "C"})
    assert likes(index, "ann") == likes(index, "333.444") == ["D", "E", "C"]
    assert likes(index, "111.222") == ["A"]


@pytest.mark.parametrize("named", ["ann", "333.444"])
@pytest.mark.parametrize("is_joined", [True, False])
def test_a_person_is_forgotten_under_each_id(tmp_path, named, is_joined):
    index = build_five(events=VISITS if is_joined else VISITS.drop(2), out=tmp_path / "index")
    index.add_events([{"user_id": "333.444", "item_id": "A"}, {"user_id": "ann", "item_id": "B"}])
    index.forget(named)
    if is_joined:
        assert likes(index, "ann") == likes(index, "333.444") == []
    build_five(events=VISITS, out=tmp_path / "index")
    assert likes(index, "ann") == likes(index, "333.444") == []


def test_an_export_leaves_out_the_anonymous_unless_they_are_listed(tmp_path):
    index = build_five(events=VISITS)
    index.add_events([{"user_id": "cat", "item_id": "A"}, {"user_id": "111.222", "item_id": "B"}])
    assert sorted(exported(index, tmp_path / "all.csv")) == ["ann", "bob", "cat"]
    assert exported(index, tmp_path / "some.csv", users=["bob", "111.222"]) == ["bob", "111.222"]


@pytest.mark.parametrize(
    "listed", ["user1\nbob\n", "user_id\r\nuser1\r\nbob\r\n", "name;customer_id\nA;user1\nB;bob\n"]
)
def test_the_command_takes_a_file_of_users(tmp_path, listed):
    index = build_five(events=VISITS)
    (tmp_path / "users.csv").write_text(listed)
    out = tmp_path / "out.csv"
    assert (
        main(
            [
                "export",
                str(index.path),
                "recommend",
                "--users",
                str(tmp_path / "users.csv"),
                "--out",
                str(out),
            ]
        )
        == 0
    )
    assert pd.read_csv(out)["user"].unique().tolist() == ["user1", "bob"]


@pytest.fixture(scope="module")
def walks():
    return planted.walks(700)


def answers(index):
    queries = [{"likes": [item]} for item in planted.SEEN[::40]] + [{}]
    return [[(hit.id, hit.score) for hit in index.recommend(**query)] for query in queries]


def test_live_crawlers_and_one_busy_user_move_no_item(walks, monkeypatch):
    index = planted.build(walks)
    before = answers(index)
    monkeypatch.setattr(cold_start, "fold_in", lambda *_: pytest.fail("an item was folded in"))
    for crawler in range(6):
        index.add_events(
            [{"user_id": f"crawler{crawler}", "item_id": item} for item in planted.IDS]
        )
    assert answers(index) == before
    index.add_events(
        [{"user_id": "fan", "item_id": item} for item in ["0-0", planted.UNSEEN[12]] * 200]
    )
    assert answers(index)[:-1] == before[:-1]


def test_logged_crawlers_teach_nothing(walks):
    crawls = planted.log_of([planted.IDS] * 6)
    crawled = pd.concat([walks, crawls.assign(user_id="crawler" + crawls.user_id)])
    assert answers(planted.build(crawled)) == answers(planted.build(walks))


def test_a_live_event_may_name_a_variant(tmp_path):
    catalog = tmp_path / "products.csv"
    catalog.write_text("Handle,Title,Variant SKU\nmug,Mug,MUG-S\nmug,,MUG-L\ntin,Tin,TIN\n")
    index = suchlike.build(catalog, out=tmp_path / "index", encoder="tfidf")
    assert index.add_events(
        [{"user_id": "u", "item_id": code} for code in ("MUG-L", "MUG-XL")]
    ).unknown == ["MUG-XL"]
    index.add_events({"user_id": "v", "item_id": "MUG-XL"})
    assert (likes(index, "u"), likes(index, "v")) == (["mug"], [])
    catalog.write_text(catalog.read_text() + "mug,,MUG-XL\n")
    suchlike.rebuild(index.path)
    assert likes(index, "v") == ["mug"]
