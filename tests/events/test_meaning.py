"""An event means the same in a log, sent live, or with part of the history each way."""

import math
import random
import time

import pandas as pd
import pytest

import suchlike
from catalogs import build_five, ids, log
from suchlike_engine.compute.strings import hash_text
from suchlike_engine.values.event_types import Action

JANUARY = 1_704_067_200


def history(*steps):
    """Each step is "TYPE ITEM [QUANTITY [ORDER]]", an hour after the one before."""
    events = []
    for at, step in enumerate(steps):
        fields = dict(zip(("type", "item_id", "quantity", "order_id"), step.split(), strict=False))
        events.append({name: value for name, value in fields.items() if value != "-"})
        events[-1] |= {"user_id": "u", "timestamp": JANUARY + 1 + 3_600 * at}
    return events


def index_with(events, logged):
    """The first `logged` events are in the log, and the others are sent live."""
    other = {"user_id": "other", "item_id": "C", "type": "view", "timestamp": JANUARY + 1}
    index = build_five(events=pd.DataFrame([other, *events[:logged]]))
    index.add_events(events[logged:])
    return index


def weights(index, user="u"):
    snapshot = index._engine.snapshot()
    history = snapshot.history(user).merged()
    return {
        snapshot.catalog.id(row): weight
        for row, weight in zip(history.rows, history.weights.tolist(), strict=True)
    }


def likes(index, user="u"):
    return ids(index.profile(user).likes)


CASES = {
    "a return": (["view A", "cart A", "purchase A", "purchase D", "return A"], {"A": -0.1, "D": 3}),
    "a negative quantity": (["- A 1 o1", "- D 1 o2", "- D -1 c3"], {"A": 3, "D": -0.1}),
    "a quantity alone": (["- A 10", "- D 2", "- D -2"], {"A": 6, "D": -0.1}),
    "a return of some": (["purchase A 100", "return A 90"], {"A": 6}),
    "a return of one order of two": (
        ["purchase A 10 o1", "purchase A 1 o2", "refund A - o1"],
        {"A": 3},
    ),
    "a refund of an order that is not here": (["purchase A 1 o1", "refund A 1 o0"], {"A": 3}),
    "bought again after a return": (["purchase A", "return A", "purchase A"], {"A": 3}),
    "a cancellation": (["cart A", "begin_checkout A", "purchase A", "cancelled A"], {}),
    "a removal": (
        ["view A", "add_to_cart A", "remove_from_cart A", "cart D", "cart D -1"],
        {"A": 1},
    ),
    "a removal of some": (["cart A 2", "remove_from_cart A 1"], {"A": 2}),
    "a removal after the purchase": (["cart A", "purchase A", "remove_from_cart A"], {"A": 3}),
    "an unlike": (["like A", "like D", "unlike A", "unlike D", "like D"], {"D": 2}),
    "off the wishlist": (["add_to_wishlist A", "remove_from_wishlist A"], {}),
    "hidden no more": (["view A", "hide A", "unhide A"], {"A": 1}),
    "plays": (["play A 5", "play D 100", "play A 4", "play A"], {"A": 2, "D": 3}),
    "no quantity outweighs all else": (["purchase A 1000000"], {"A": 12}),
    "a quantity on a view": (["view_item A 5"], {"A": 1}),
    "undoing nothing": (["Product_Removed A", "cancelled B", "unlike D", "view_item_list E"], {}),
}


@pytest.mark.parametrize("case", CASES)
def test_what_a_history_comes_to(case):
    steps, expected = CASES[case]
    events = history(*steps)
    for logged in sorted({0, len(events) - 1, len(events)}):
        assert weights(index_with(events, logged)) == pytest.approx(expected, abs=1e-5), logged


@pytest.mark.parametrize("seed", range(12))
def test_any_history_means_the_same_logged_and_live(seed):
    rng = random.Random(seed)
    types = [
        "view",
        "cart",
        "remove_from_cart",
        "purchase",
        "purchase",
        "return",
        "cancel",
        "like",
        "unlike",
        "play",
    ]
    steps = [
        f"{rng.choice(types)} {rng.choice('AB')} {rng.choice('-123')} {rng.choice('-xy')}"
        for _ in range(14)
    ]
    events = history(*steps)
    live, mixed, logged = (index_with(events, count) for count in (0, 7, 14))
    assert weights(live) == pytest.approx(weights(logged))
    assert weights(mixed) == pytest.approx(weights(logged))
    popular = [index._engine.snapshot().popularity for index in (live, logged)]
    assert popular[0] == pytest.approx(popular[1], abs=0.01)


def test_a_return_on_the_day_of_the_purchase_undoes_it_though_it_is_listed_first():
    events = log(
        ("u", "A"), ("u", "A"), ("u", "D"), type=["return", "purchase", "view"], date="2024-01-01"
    )
    assert likes(build_five(events=events)) == ["D"]


def test_a_returned_item_is_neither_cited_nor_recommended():
    hits = index_with(history("purchase A", "purchase D", "return A"), 3).recommend("u")
    assert ids(hits)[0] == "E" and "A" not in ids(hits)
    assert all("A" not in hit.why.because for hit in hits)


def test_many_plays_count_for_more():
    index = build_five(
        events=pd.DataFrame({"userID": "u", "artistID": ["A", "D"], "weight": [900, 1]})
    )
    assert weights(index) == pytest.approx({"A": 1 + math.log10(900), "D": 1})


def test_a_rating_of_zero_is_none_and_true_is_the_top_of_the_scale():
    index = build_five()
    index.add_events(
        [
            {"user_id": "u", "item_id": i, "rating": r}
            for i, r in zip("ABC", (0, True, False), strict=True)
        ]
    )
    assert weights(index) == pytest.approx({"A": 1, "B": 2, "C": -1.2})


def test_a_generation_keeps_each_events_session_order_quantity_and_value(tmp_path):
    details = {
        "type": "Order Completed",
        "session_id": "s",
        "order_id": "o",
        "quantity": 2,
        "value": 9.5,
    }
    logged = log(("u", "A"), **details)
    build_five(events=logged, out=tmp_path / "index").add_events(
        {"user_id": "v", "item_id": "B", **details}
    )
    events = build_five(events=logged, out=tmp_path / "index")._engine.snapshot().histories.events
    kept = events.actions, events.sessions, events.orders, events.quantities, events.values
    assert (
        list(zip(*kept, strict=True))
        == [(Action.PURCHASE, hash_text("s"), hash_text("o"), 2, 9.5)] * 2
    )


def test_impressions_do_not_bury_a_purchase():
    index = index_with(history("purchase A"), 0)
    index.add_events([{"user_id": "u", "item_id": "D", "type": "impression"}] * 10_000)
    assert ids(index.recommend("u", k=1)) == ["B"]


def test_one_event_id_on_three_items_is_three_events():
    index = build_five()
    events = [{"user_id": "u", "item_id": item, "event_id": "order-1"} for item in "ABC"]
    assert [index.add_events(events).accepted for _ in range(2)] == [3, 0]
    assert likes(index) == ["A", "B", "C"]


def test_a_retry_does_not_restore_a_forgotten_user():
    index = build_five()
    event = {"user_id": "u", "item_id": "A", "event_id": "e1"}
    index.add_events(event)
    index.forget("u")
    index.add_events(event)
    assert likes(index) == []


@pytest.mark.parametrize("logged", [0, 1])
def test_a_time_in_the_future_counts_as_now(logged):
    index = index_with([{"user_id": "u", "item_id": "D", "type": "view", "timestamp": 4e9}], logged)
    index.add_events({"user_id": "u", "item_id": "A"})
    assert likes(index) == ["D", "A"]


def test_ids_are_trimmed_alike_in_writes_and_reads():
    index = build_five()
    index.add_events({"user_id": "u ", "item_id": "A"})
    assert likes(index, "u ") == likes(index, " u") == ["A"]


def test_a_log_that_was_cut_short_is_refused(tmp_path):
    def build(events, **settings):
        return build_five(
            events=log(*[(n, "A") for n in range(events)]), out=tmp_path / "index", **settings
        )

    build(400)
    build(200)
    with pytest.raises(suchlike.BuildRefused, match="log has shrunk from 200 events to 99"):
        build(99)
    assert build(99, force=True).status().events == 99


def test_live_events_expire_only_when_asked_and_the_store_then_shrinks(tmp_path):
    def size():
        return sum(file.stat().st_size for file in (tmp_path / "index").glob("live.sqlite*"))

    index = build_five(out=tmp_path / "index")
    month_ago = time.time() - 31 * 86_400
    index.add_events(
        [{"user_id": f"old{n}", "item_id": "A", "timestamp": month_ago} for n in range(5_000)]
    )
    index.add_events({"user_id": "u", "item_id": "D"})
    assert build_five(out=tmp_path / "index").status().events == 5_001
    before = size()
    assert build_five(out=tmp_path / "index", expire_events=30).status().events == 1
    assert size() < before / 4
    assert (likes(index, "old0"), likes(index)) == ([], ["D"])
    assert build_five(out=tmp_path / "index").status().events == 1


SIZES = pd.DataFrame(
    {
        "Handle": ["tee", "tee", "cap"],
        "Title": ["Tee", None, "Cap"],
        "Variant SKU": ["TEE-S", "TEE-M", "CAP"],
    }
)


@pytest.mark.parametrize("way", ["live", "logged", "both"])
@pytest.mark.parametrize(
    ("taking", "undoing"), [("purchase", "refund"), ("add_to_cart", "remove_from_cart")]
)
def test_to_give_up_one_of_two_sizes_keeps_the_product(tmp_path, way, taking, undoing):
    steps = [
        ("e1", taking, "TEE-S"),
        ("e1", taking, "TEE-M"),
        ("e2", undoing, "TEE-S"),
        ("e3", undoing, "TEE-M"),
    ]
    events = [
        {
            "event_id": event_id,
            "user_id": "u",
            "item_id": sku,
            "type": kind,
            "order_id": "1",
            "timestamp": JANUARY + at,
        }
        for at, (event_id, kind, sku) in enumerate(steps, 1)
    ]
    index = suchlike.build(SIZES, out=tmp_path / "index", encoder="tfidf")
    if way != "logged":
        assert index.add_events(events[:3]).accepted == 3
    if way != "live":
        suchlike.build(SIZES, pd.DataFrame(events[:3]), tmp_path / "index", encoder="tfidf")
    assert likes(index) == ["tee"]
    index.add_events(events[3])
    assert likes(index) == []
