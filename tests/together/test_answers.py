"""`together` on small shops, whose right answers can be read off their orders."""

from itertools import permutations

import pandas as pd
import pytest

import released
import suchlike
from suchlike_schemas.queries import Together
from suchlike_schemas.visitor_ids import new_visitor_id
from together.shops import PUBLIC, build, ids, orders, sessions

ITEMS = "tent pegs mallet stove gas bag tarp hammock lamp torch ring box newtent"
ORDERS = [
    *["tent pegs bag"] * 6,
    *["tent mallet"] * 2,
    *["stove gas bag"] * 6,
    *["bag"] * 40,
    "ring box tent",
]
VISITS = [*["tent hammock"] * 6, *["lamp torch"] * 6]


@pytest.fixture(scope="module")
def shop():
    regular = orders("pegs", prefix="r", user="ada")
    with build(
        ITEMS, orders(*ORDERS), regular, sessions(*VISITS), alike=[("newtent", "tent")]
    ) as index:
        yield index


def publicly(index, *items):
    return index._engine.ask(Together(items=list(items)), PUBLIC)


def test_what_is_bought_with_an_item_leads_what_everyone_buys_and_what_is_compared(shop):
    hits = shop.together("tent")
    assert ids(hits)[:3] == ["pegs", "bag", "mallet"]
    assert hits.fallback is None
    assert "tent" not in ids(hits)


def test_reasons_say_what_the_log_shows(shop):
    whys = {hit.id: hit.why for hit in shop.together(["tent", "stove"], k=20)}
    assert whys["gas"].text == "Often bought together with Stove"
    assert (whys["gas"].kind, whys["gas"].because) == ("bought_together", ["stove"])
    assert whys["gas"].args == {"titles": ["Stove"], "often": True}
    assert whys["mallet"].text == "Bought together with Tent"
    assert (whys["hammock"].kind, whys["hammock"].because) == ("same_visit", ["tent"])
    assert whys["lamp"].kind == "popular"


def test_the_order_and_repeats_of_a_cart_change_nothing(shop):
    answers = [list(shop.together([*cart, cart[0]])) for cart in permutations(ITEMS.split()[:4])]
    assert all(answer == answers[0] for answer in answers)


@pytest.mark.parametrize(
    ("items", "fallback", "first"),
    [
        (["newtent"], "neighbours", "pegs"),
        (["lamp"], "sessions", "torch"),
        (["tarp"], "popular", "bag"),
        (["nothing"], "popular", "bag"),
        ([], "popular", "bag"),
        (["nothing", "stove"], None, "gas"),
    ],
)
def test_it_names_its_fallback(shop, items, fallback, first):
    hits = shop.together(items)
    assert (hits.fallback, hits[0].id) == (fallback, first)
    assert hits.unknown == [item for item in items if item == "nothing"]


def test_an_empty_cart_of_a_user_gets_their_recommendations(shop):
    hits = shop.together([], user="ada")
    assert hits.fallback == "recommend"
    assert ids(hits) == ids(shop.recommend("ada"))


def test_with_no_log_content_answers():
    hits = build("tent tarp stove", alike=[("tarp", "tent")]).together("tent")
    assert (hits.fallback, ids(hits)) == ("content", ["tarp", "stove"])


def test_where_nobody_buys_twice_a_user_is_not_offered_what_they_bought(shop):
    assert "pegs" not in ids(shop.together("tent", user="ada", k=20))
    shop.add_events({"user_id": "bob", "item_id": "pegs", "type": "view"})
    assert shop.together("tent", user="bob")[0].id == "pegs"


def test_the_cart_itself_is_not_the_users_taste(shop):
    shop.add_events({"user_id": "cat", "item_id": "stove", "type": "view"})
    assert list(shop.together("stove", user="cat")) == list(shop.together("stove"))


def test_a_public_key_learns_nothing_of_what_few_people_bought(shop):
    assert set(ids(shop.together("ring"))[:2]) == {"box", "tent"}
    of_ring = publicly(shop, "ring")
    assert of_ring.fallback == "popular"
    assert [hit.id for hit in of_ring.results if hit.id != "tarp"][:5] == [
        hit.id for hit in publicly(shop, "tarp").results if hit.id != "ring"
    ][:5]
    whys = {hit.id: hit.why for hit in publicly(shop, "tent").results}
    assert whys["pegs"].kind == "bought_together"
    assert all(whys[item].kind == "popular" for item in ("ring", "box", "mallet") if item in whys)


def test_one_persons_many_orders_are_no_crowd():
    alone = orders(*["tent", "gas"] * 5)
    index = build("tent gas", alone, orders(*["tent gas"] * 9, user="ada", prefix="a"))
    assert index.together("tent")[0].why.args["often"] is False
    why = publicly(index, "tent").results[0].why
    assert (why.kind, why.args) == ("may_go_with", {"titles": ["Tent"]})


@pytest.mark.parametrize("visitors", [4, 5])
def test_made_up_visitors_open_no_known_persons_basket(visitors):
    made_up = sessions(*["ring tarp"] * visitors)
    made_up["user_id"] = made_up.user_id.map({user: new_visitor_id() for user in made_up.user_id})
    known = sessions(*["tent", "tarp"] * 5, "ring tent")
    hits = publicly(build(ITEMS, known, made_up), "ring").results
    linked = [hit.id for hit in hits if hit.why.because]
    assert linked == (["tarp"] if visitors == 5 else [])


def test_live_changes_keep_links_and_a_new_item_borrows_them():
    catalog = pd.DataFrame(
        {"id": ["tent", "pegs", "gas", "stove"], "title": ["Dome tent", "Pegs", "Gas", "Stove"]}
    )
    log = orders("tent pegs", "tent pegs", "tent gas", *["stove"] * 5)
    index = suchlike.build(catalog.assign(price=1), log, encoder="tfidf")
    index.upsert([{"id": "tent", "price": 2}, {"id": "pegs", "price": 2}])
    index.upsert({"id": "new", "title": "Big dome tent"})
    index.delete("gas")
    assert ids(index.together("tent"))[:2] == ["pegs", "stove"]
    hits = index.together("new")
    assert (hits.fallback, hits[0].id) == ("neighbours", "pegs")
    assert hits[0].why.text == "Goes with items like Big dome tent"


def test_a_rebuild_counts_live_orders_but_not_what_was_undone_or_forgotten(tmp_path):
    log = orders("tent pegs", "tent gas", "tent lamp", "tent bag")
    undone = log[log.item_id.isin(["gas", "lamp"])].assign(type=["return", "cancel"])
    undone["timestamp"] += 3_600
    index = build(ITEMS, log, undone, out=tmp_path)
    index.forget("o-user3")
    index.add_events(
        [{"user_id": "ada", "item_id": item, "order_id": "live"} for item in ("tent", "mallet")]
    )
    hits = build(ITEMS, log, undone, out=tmp_path).together("tent", k=20)
    assert {hit.id for hit in hits if hit.why.because} == {"pegs", "mallet"}


def test_a_log_of_neither_orders_nor_sessions_pairs_what_came_at_about_one_time():
    minutes = [0, 1, 2, 9_000, 9_001]
    log = pd.DataFrame({"item_id": ["tent", "pegs", "tarp", "stove", "gas"], "user_id": "ada"})
    hits = build(ITEMS, log.assign(timestamp=[1.6e9 + 60 * at for at in minutes])).together("gas")
    assert [(hit.id, hit.why.kind) for hit in hits if hit.why.because] == [
        ("stove", "chosen_together")
    ]
    assert hits.fallback is None


def test_a_migrated_index_has_it(tmp_path):
    index = suchlike.open(released.unpack("frames", tmp_path))
    hits = index.together("i3", k=2)
    assert hits.fallback is None and "i10" in ids(hits)
