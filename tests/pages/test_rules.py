"""`boost`, `pin` and filters that are relative to the seed."""

import numpy as np
import pytest

from catalogs import ids
from suchlike_schemas.errors import InvalidFilter, UnknownField
from suchlike_schemas.queries import Boost, Similar

QUERIES = {
    "similar": lambda index, **options: index.similar("p1", **options),
    "together": lambda index, **options: index.together(["p1", "p2"], **options),
    "recommend": lambda index, **options: index.recommend("u1", **options),
    "popular": lambda index, **options: index.recommend(**options),
    "search": lambda index, **options: index.search("mug", **options),
    "browse": lambda index, **options: index.search(**options),
}


@pytest.fixture(params=QUERIES)
def ask(request, pottery):
    return lambda **options: QUERIES[request.param](pottery, **options)


def own(by):
    return [{"filter": "brand = Own", "by": by}]


def own_places(hits):
    return [place for place, hit in enumerate(hits, 1) if hit.item["brand"] == "Own"]


def test_a_greater_factor_lifts_further(ask):
    counts = [len(own_places(ask(boost=own(by)))) for by in (1e-9, 0.3, 1, 3, 1e9)]
    assert counts == sorted(counts)
    assert (counts[0], counts[-1]) == (0, 10)
    assert ask(boost=own(1)) == ask()


def test_a_factor_of_two_about_halves_a_position(ask):
    plain = ids(ask(k=30))
    moved = []
    for place in range(12, 31, 3):
        item = plain[place - 1]
        boosted = ids(ask(k=30, boost=[{"filter": f"id = {item}", "by": 2}]))
        moved.append((boosted.index(item) + 1) / place)
    assert 0.2 < np.median(moved) < 0.75


def test_a_boost_keeps_the_order_within_its_items_and_says_so(ask):
    hits = ask(boost=own(1e6))
    assert ids(hits) == ids(ask(filter="brand = Own"))
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert hit.why.text.endswith("boosted by this site")
        assert hit.why.args["rule"] == "boosted"


def test_factors_multiply(pottery):
    rules = [{"filter": "brand = Own", "by": 1e4}, {"filter": "price < 15", "by": 1e4}]
    both = ids(pottery.similar("p1", filter="brand = Own AND price < 15", k=100))
    assert both and ids(pottery.similar("p1", boost=rules, k=len(both))) == both
    assert pottery.similar("p1", boost=own(4) + own(0.25)) == pottery.similar("p1")


def test_pins_take_their_positions_and_the_rest_keep_their_order(ask):
    plain = ids(ask(exclude=["p399"]))
    hits = ask(pin=[{"id": plain[0], "at": 4}, {"id": "p399", "at": 1}, {"id": "gone"}])
    assert ids(hits) == ["p399", *plain[1:3], plain[0], *plain[3:9]]
    assert [hit.why.kind == "pinned" for hit in hits[:4]] == [True, False, False, True]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert hits.unknown == ["gone"]


def test_filters_beat_rules(ask, catalog):
    sold_out = catalog.id[~catalog.in_stock].iloc[-1]
    rules = {"pin": [{"id": sold_out}], "boost": [{"filter": "in_stock = false", "by": 100}]}
    assert ids(ask(filter="in_stock = true", **rules)) == ids(ask(filter="in_stock = true"))
    assert sold_out not in ids(ask(exclude=[sold_out], **rules))


def test_a_pin_is_placed_over_all_pages(pottery):
    pins = [{"id": "p399", "at": 7}, {"id": "p398", "at": 7}, {"id": "p1", "at": 2}]
    first = pottery.similar("p1", k=5, pin=pins)
    second = pottery.similar("p1", k=5, pin=pins, cursor=first.next)
    assert ids(first) + ids(second) == ids(pottery.similar("p1", pin=pins))
    assert sorted(ids(second)[1:3]) == ["p398", "p399"]
    assert "p1" not in ids(first)


def test_a_pin_past_the_end_closes_up(pottery):
    hits = pottery.similar("p1", among=["p5", "p6"], pin=[{"id": "p5", "at": 50}])
    assert ids(hits) == ["p6", "p5"]


def test_a_pin_counts_among_a_searchs_matches(pottery, catalog):
    other = catalog.id[~catalog.title.str.contains("mug")].iloc[0]
    hits = pottery.search("mug", pin=[{"id": other}])
    assert (hits[0].id, hits.total) == (other, pottery.search("mug").total + 1)


def test_filters_read_the_seed(pottery, catalog):
    table = catalog.set_index("id").astype({"price": float})
    shares_colour = lambda seed: table.colours.map(set(seed.colours).intersection).astype(bool)  # noqa: E731
    oracles = {
        "price < seed(price) AND brand = seed(brand)": lambda seed: (
            (table.price < seed.price) & (table.brand == seed.brand)
        ),
        "price <= SEED( price ) * 1.1 AND price>seed(price)-5": lambda seed: (
            (table.price <= round(seed.price * 1.1, 9)) & (table.price > seed.price - 5)
        ),
        "colours = seed(colours)": shares_colour,
        "colours NOT IN [seed(colours)]": lambda seed: ~shares_colour(seed),
        "brand != seed(brand)": lambda seed: (
            table.brand.notna() & (table.brand != seed.brand) & (seed.brand is not None)
        ),
        "added > seed(added) AND in_stock = seed(in_stock)": lambda seed: (
            (table.added.fillna("") > (seed.added or "9")) & (table.in_stock == seed.in_stock)
        ),
    }
    for item in table.index[:25]:
        for text, oracle in oracles.items():
            expected = set(table.index[oracle(table.loc[item])]) - {item}
            assert set(ids(pottery.similar(item, filter=text, k=1000, fields=[]))) == expected, text


def test_a_comparison_holds_for_every_item_of_a_cart(pottery, catalog):
    cart = catalog.dropna().sort_values("price").iloc[[40, 200]]
    for hits in (
        pottery.together(cart.id, filter="price < seed(price)", k=1000),
        pottery.recommend(likes=cart.id, filter="price < seed(price)", k=1000),
    ):
        assert set(ids(hits)) == set(catalog.id[catalog.price.astype(float) < cart.price.min()])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("price < seed(title)", "Compare fields of one kind"),
        ("brand = seed(brand) * 2", "is not a number"),
        ("price < seed(price", "ends too soon"),
    ],
)
def test_a_wrong_use_of_the_seed_is_named(pottery, text, message):
    with pytest.raises(InvalidFilter, match=message):
        pottery.similar("p1", filter=text)


def test_a_search_has_no_seed(pottery):
    with pytest.raises(InvalidFilter, match="needs an item to start from"):
        pottery.search("mug", filter="price < seed(price)")


@pytest.mark.parametrize(
    "options", [{"filter": "price < seed(margin)"}, {"boost": [Boost("margin > 0.5", 2)]}]
)
def test_a_public_key_has_no_rule_on_a_hidden_field(pottery, options):
    with pytest.raises(UnknownField, match="no field 'margin'"):
        pottery._engine.ask(Similar(item="p1", **options), frozenset({"price"}))


def test_reasons_can_be_turned_off(ask):
    quiet = ask(reasons=False)
    assert [(hit.id, hit.score) for hit in quiet] == [(hit.id, hit.score) for hit in ask()]
    assert {hit.why.text for hit in quiet} == {""}
