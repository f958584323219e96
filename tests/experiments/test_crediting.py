"""What is credited to a list. `totals` are people, lists, clicks, orders and value."""

import random
from types import SimpleNamespace

import pandas as pd
import pytest

import suchlike
from experiments.shop import buy, click, event, shown, totals


def test_a_click_and_its_purchase_go_to_the_variant_that_was_shown(index):
    hits = shown(index, "ada")
    index.add_events([click("ada", "i7", hits), buy("ada", "i7", "o1", 9.99)])
    variants = index.results("page").variants
    own = variants.pop(hits.variant)
    assert (own.people, own.lists, own.clicks, own.orders, own.value) == (1, 1, 1, 1, 9.99)
    assert [(other.people, other.value) for other in variants.values()] == [(0, 0)]


@pytest.mark.parametrize(
    ("later", "orders", "value"),
    [
        ([buy("ada", "i7", "o1", 5, 3.1)], 1, 5),
        ([buy("ada", "i7", "o1", 5, 2.9)], 0, 0),  # over seven days after the click
        ([buy("ada", "i7", "o1", 5, 10.1)], 0, 0),  # before it
        ([buy("ada", "i9", "o1", 5, 9)], 0, 0),
        ([buy("bob", "i7", "o1", 5, 9)], 0, 0),
        ([buy("ada", item, "o1", 5, 9) for item in ("i7", "i8", "i9")], 1, 10),
        ([buy("ada", "i7", order, 5, 9) for order in ("o1", "o2")], 2, 10),
        ([buy("ada", "i7", "o1", 5, days) for days in (9, 8)], 1, 5),  # the receipt, loaded again
        ([buy("ada", "i7", "o1", 5, 9, event_id=line) for line in "aab"], 1, 10),
        ([event("ada", "i7", None, 9, quantity=2, value=8)], 1, 8),
        ([event("ada", "i7", "Order Completed", 9)], 1, 0),
        ([buy("ada", "i7", "o1", 5, 9, quantity=0)], 0, 0),
        ([buy("ada", "i7", "o1", 5, 9), event("ada", "i7", "refund", 0)], 0, 0),
        ([buy("ada", "i7", "o1", 5, 9), event("ada", "i7", "cancel", 8, order_id="o1")], 0, 0),
        (
            [buy("ada", "i7", "o1", 30, 9, quantity=3), event("ada", "i7", None, 1, quantity=-1)],
            1,
            20,
        ),
        (
            [
                buy("ada", "i7", "old", 4, 20),
                buy("ada", "i7", "o1", 5, 9),
                event("ada", "i7", "refund", 8, order_id="old"),
            ],
            1,
            5,
        ),
    ],
)
def test_purchases_after_clicks_ten_days_ago(index, later, orders, value):
    hits = shown(index, "ada")
    index.add_events(later)  # what arrives first need not have happened first
    index.add_events([click("ada", item, hits, 10) for item in ("i7", "i7", "i8")])
    assert totals(index) == (1, 1, 2, orders, value)


def test_a_purchase_just_before_the_click_is_not_credited(index):
    hits = shown(index, "ada")
    index.add_events([buy("ada", "i7", "o1", 5), click("ada", "i7", hits)])
    assert totals(index) == (1, 1, 1, 0, 0)


def test_a_cart_is_a_click_and_an_impression_is_not(index):
    list_id = shown(index, "ada").list_id
    kinds = {"i1": "add_to_cart", "i2": "view_item_list", "i3": "hide", "i4": "purchase"}
    index.add_events([event("ada", item, kind, list_id=list_id) for item, kind in kinds.items()])
    index.add_events([buy("ada", item, item, 2) for item in ("i1", "i2", "i3")])
    assert totals(index) == (1, 1, 1, 2, 2)


def test_a_size_is_its_product_and_only_the_returned_size_comes_off():
    rows = [(handle, f"{handle}-{size}", size, "shirt") for handle in "abc" for size in "SM"]
    catalog = pd.DataFrame(rows, columns=["Handle", "Variant SKU", "Option1 Value", "Tags"])
    with suchlike.build(catalog, encoder="onehot") as index:
        index.set_scenario("page")
        hits = index.similar("a", scenario="page", user="ada")
        index.add_events([click("ada", "b", hits)])
        index.add_events([buy("ada", "b-S", "o1", 10), buy("ada", "b-M", "o1", 12)])
        assert totals(index) == (1, 1, 1, 1, 22)
        index.add_events([event("ada", "b-S", "refund", order_id="o1")])
        assert totals(index) == (1, 1, 1, 1, 12)


def test_a_purchase_counts_once_in_each_scenario_that_led_to_it(index):
    index.set_scenario("home")
    lists = [shown(index, "ada"), shown(index, "ada"), shown(index, "ada", "home")]
    index.add_events([*(click("ada", "i7", hits) for hits in lists), buy("ada", "i7", "o1", 5)])
    assert (totals(index), totals(index, "home")) == ((1, 2, 2, 1, 5), (1, 1, 1, 1, 5))
    assert index.results()["scenarios"] == {name: index.results(name) for name in ("home", "page")}


def test_another_persons_list_or_a_changed_one_credits_nothing(index):
    genuine = shown(index, "ada").list_id
    rng = random.Random(0)
    changed = {"x", "-", "---", "目\0", genuine[:-1], genuine + "0", genuine.upper(), "9" * 900}
    for _ in range(500):
        at = rng.randrange(len(genuine))
        changed.add(
            genuine[:at] + rng.choice("0123456789abcdefx-") + genuine[at + rng.randrange(2) :]
        )
    changed.discard(genuine)
    index.add_events([click("ada", "i7", SimpleNamespace(list_id=text)) for text in changed])
    index.add_events([event("bob", "i7", "click", list_id=genuine)])
    index.add_events([buy(user, "i7", user, 5) for user in ("ada", "bob")])
    assert totals(index) == (1, 1, 0, 0, 0)


def test_a_forget_erases_the_person_even_from_another_workers_memory(index):
    index.add_events([click("v", "i7", shown(index, "v"))])
    index.merge_users("v", "ada")
    index.add_events([buy("ada", "i7", "o1", 5)])
    shown(index, "bob")
    assert totals(index) == (2, 2, 1, 1, 5)
    with suchlike.open(index.path) as other:
        shown(other, "ada")
        index.forget("ada")
    assert totals(index) == (1, 1, 0, 0, 0)
    shown(index, "ada")
    assert totals(index) == (2, 2, 0, 0, 0)


def test_the_verdict_follows_the_measure_nearest_to_money(index):
    lists = {f"u{number}": shown(index, f"u{number}") for number in range(120)}
    assert "too early" in index.results("page").verdict
    dear = [user for user, hits in lists.items() if hits.variant == "dear"]
    plain = [user for user in lists if user not in dear]
    index.add_events([click(user, "i7", lists[user]) for user in dear + plain])
    index.add_events([click(user, "i8", lists[user]) for user in dear])
    results = index.results("page")
    assert results.measure == "clicks"
    assert results.verdict.startswith("'dear' is better than 'plain': +100% in clicks per person")

    index.add_events([buy(user, "i7", user, 10) for user in plain[:3]])
    results = index.results("page")
    needed = results.variants["dear"].people_needed
    assert (results.measure, results.variants["dear"].verdict) == ("value", "too early")
    assert f"about {needed:,} more people" in results.verdict and 100 < needed < 1_000

    index.add_events([buy(user, "i7", user, 10) for user in plain[3:-5]])
    results = index.results("page")
    assert results.verdict.startswith("'dear' is worse than 'plain': -100% in value")
    value = results.variants["plain"].per_person["value"]
    assert value.low < value.mean == pytest.approx(10 - 50 / len(plain)) and value.mean < value.high
