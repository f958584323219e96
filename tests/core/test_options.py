import numpy as np
import pandas as pd
import pytest

import suchlike
from catalogs import build_five, five, ids, log, scores


def pages(ask, **options):
    found, cursor = [], None
    while True:
        hits = ask(cursor=cursor, **options)
        found.append(ids(hits))
        if (cursor := hits.next) is None:
            return found


def test_exclude_and_among(shop):
    assert ids(shop.recommend(likes=["A"], exclude=["B"], k=2)) == ["C", "D"]
    assert ids(shop.recommend(likes=["A"], among=["C", "D"], k=10)) == ["C", "D"]
    assert ids(shop.recommend(likes=["A"], among=[])) == []


def test_similar_leaves_out_the_seed_and_does_not_filter_it(shop):
    assert scores(shop.similar("B")) == {"A": 1.0, "C": 0.5, "D": 0, "E": 0}
    assert ids(shop.similar("A", filter="category = book")) == ["C", "D"]


def test_pages(shop):
    assert pages(shop.recommend, likes=["A"], k=2) == [["B", "C"], ["D", "E"]]
    assert pages(shop.similar, item="A", k=3) == [["B", "C", "D"], ["E"]]


@pytest.mark.parametrize("twins", [25, 1500])
def test_identical_items_come_once_and_in_catalog_order(twins):
    index = build_five(*((f"t{n}", "film", 1, "twin, copy") for n in range(twins + 1)))
    found = sum(pages(index.similar, item="t0", k=10 if twins == 25 else 250), [])
    assert found[: min(twins, 1000)] == [f"t{n + 1}" for n in range(min(twins, 1000))]
    assert len(found) == len(set(found))


def test_a_damaged_cursor_is_refused(shop):
    cursor = shop.similar("A", k=2).next
    for damaged in (cursor[:-4], cursor[::-1], "é", "x"):
        with pytest.raises(suchlike.InvalidRequest, match="not a cursor"):
            shop.similar("A", cursor=damaged)


def test_unknown_ids(shop):
    hits = shop.recommend(likes=["A", "ghost"])
    assert (hits.unknown, hits) == (["ghost"], shop.recommend(likes=["A"]))
    with pytest.raises(suchlike.UnknownItem, match="ghost"):
        shop.similar("ghost")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filter": "categry = book"}, "Did you mean 'category'"),
        ({"filtr": "category = book"}, "Did you mean 'filter'"),
        ({"distinct": "pric"}, "Did you mean 'price'"),
        ({"fields": ["tag"]}, "Did you mean 'tags'"),
        ({"k": 0}, "k is 0"),
        ({"k": "abc"}, "k is 'abc'"),
        ({"k": 10**6}, "<= 1000"),
        ({"min_score": float("nan")}, "min_score is nan"),
        ({"diversity": 2}, "diversity is 2"),
        ({"alpha": 0.5}, "--events"),
        ({"filter": "category = \ud800"}, "Unicode"),
    ],
)
def test_bad_options_name_the_value_and_the_fix(shop, options, message):
    with pytest.raises(suchlike.InvalidRequest, match=message):
        shop.similar("A", **options)


@pytest.mark.parametrize("vector", [[0] * 6, [1, 2], [float("nan")] * 6])
def test_a_vector_with_no_direction_is_refused(shop, vector):
    with pytest.raises(suchlike.InvalidRequest, match="vector"):
        shop.search(vector=vector)


def test_an_item_with_no_tags_is_like_nothing():
    index = build_five(("F", "film", 60, None))
    assert index.similar("F") == []
    assert index.recommend(likes=["F"]).fallback == "typical"


def test_min_score_and_fields(shop):
    hits = shop.similar("A", min_score=0.5, fields=["price"])
    assert [(hit.id, hit.item) for hit in hits] == [("B", {"price": 20}), ("C", {"price": 30})]
    assert hits.next is None
    assert shop.item("C") == {"id": "C", "category": "book", "price": 30, "tags": ["space", "war"]}


def test_distinct_looks_past_a_long_run_and_holds_across_pages():
    index = build_five(
        *((f"t{n}", "film", 1, "space, robot") for n in range(1200)), ("Z", "game", 1, "cook")
    )
    assert ids(index.similar("A", distinct="category")) == ["B", "C", "Z"]
    assert pages(index.similar, item="A", distinct="category", k=1) == [["B"], ["C"], ["Z"]]


def test_diversity_leaves_a_bubble_of_twins():
    index = build_five(*((f"t{n}", "film", 1, "space, robot") for n in range(300)))
    assert ids(index.similar("A", k=3)) == ["B", "t0", "t1"]
    assert ids(index.similar("A", k=3, diversity=0.8)) == ["B", "D", "C"]


def test_no_request_lifts_the_standing_filter():
    index = build_five(
        catalog=five().assign(in_stock=[True, False, True, True, False]), filter="in_stock = true"
    )
    assert ids(index.similar("A")) == ["C", "D"]
    assert ids(index.similar("B", filter="in_stock = false OR price > 0", among=["A", "E"])) == [
        "A"
    ]
    assert set(ids(index.recommend())) == {"A", "C", "D"}
    assert ids(index.search("robot")) == ["A"]


def test_ids_are_opaque_text():
    catalog = pd.DataFrame(
        {"id": ["007", "7", "NA", "9007199254740993"], "tags": ["a, b", "a, c", "b, c", "c, d"]}
    )
    index = suchlike.build(catalog, encoder="onehot")
    assert "007" in ids(index.similar(7))
    assert index.similar(np.int64(7)) == index.similar(7.0) == index.similar("7")
    assert "NA" not in ids(index.recommend(likes="NA"))
    assert index.item(9007199254740993)["tags"] == ["c", "d"]


def test_users_and_fallbacks():
    index = build_five(
        events=log(*(("all", item) for item in "ABCDE"), ("u", "D"), ("v", "D"), ("v", "ghost"))
    )
    assert index.recommend(user="all") == []
    assert ids(index.recommend(user="u"))[0] == "E"
    stranger = index.recommend(user="stranger")
    assert (stranger.fallback, stranger[0].id, stranger[0].why.text) == (
        "popular",
        "D",
        "Popular now",
    )
    assert set(ids(index.recommend(dislikes=["D"]))[:3]) == {"A", "B", "C"}
    assert index.status().events == 7


def test_a_log_of_unknown_items_shows_both_kinds_of_id():
    with pytest.raises(suchlike.InvalidInput, match=r"(?s)(sku-1.*'A'|'A'.*sku-1)"):
        build_five(events=log(("u", "sku-1"), ("v", "sku-2")))


@pytest.mark.parametrize(
    ("ratings", "first"), [([5, 1], "B"), ([1, 5], "E"), ([10, 3], "B"), ([0, 1], "E")]
)
def test_a_low_rating_pushes_away(ratings, first):
    index = build_five(events=log(("u", "A"), ("u", "D"), rating=ratings))
    assert index.recommend(user="u")[0].id == first


def test_an_opinion_outlasts_a_view():
    index = build_five(
        events=log(("u", "A"), ("u", "A"), ("u", "D"), type=["dislike", "view", "view"])
    )
    assert ids(index.recommend(user="u")) == ["E", "C", "B"]


def test_only_dislikes_without_a_log_give_the_least_similar(shop):
    assert ids(shop.recommend(dislikes=["A"])) == ["D", "E", "C", "B"]


def test_repeat_recommends_what_was_had():
    index = build_five(
        events=log(("u", "D"), ("u", "A"), type=["purchase", "dislike"]), repeat=True
    )
    assert ids(index.recommend(user="u")) == ["D", "E", "C", "B"]


def test_hits_as_a_frame(shop):
    frame = shop.similar("A", k=2).to_frame()
    assert list(frame.columns) == ["id", "score", "similarity", "why", "category", "price", "tags"]
    assert frame["price"].tolist() == [20, 30]
