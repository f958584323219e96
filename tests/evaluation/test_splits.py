"""Which events each split hides, against answers worked by hand."""

import numpy as np
import pandas as pd
import pytest

import suchlike
from suchlike_indexer.evaluation.splits import hide_future, hide_last, training_histories
from together.shops import orders

ITEMS = "ABCDEFG"
DAY = 86_400


def histories_of(*visits, timed=True):
    """Each visit is a user and their items, one a day. A lower-case item is a dislike."""
    events = [
        (user, item.upper(), "dislike" if item.islower() else "view")
        for user, items in visits
        for item in items
    ]
    log = pd.DataFrame(events, columns=["user_id", "item_id", "type"])
    if timed:
        log["timestamp"] = 1.6e9 + DAY * np.arange(len(log))
    catalog = pd.DataFrame({"id": list(ITEMS)})
    vectors = np.eye(len(ITEMS), dtype=np.float32)
    index = suchlike.build(catalog, log, vectors=vectors, encoder="sbert")
    return index._engine.snapshot().histories


def hidden(histories, split):
    pairs = zip(split.users.tolist(), split.hidden.tolist(), strict=True)
    return {histories.users[user]: ITEMS[row] for user, row in pairs}


def trained_on(histories, split):
    training = training_histories(histories, split.training)
    return {
        user: "".join(ITEMS[row] for row in training.events.rows[training.span(user)])
        for user in training.users
    }


@pytest.fixture(scope="module")
def histories():
    return histories_of(("ann", "ABCD"), ("bob", "AB"), ("cat", "ABCA"), ("dan", "ABCd"))


def test_the_last_new_like_is_hidden_with_all_that_follows_it(histories):
    split = hide_last(histories, repeat=False)
    assert hidden(histories, split) == {"ann": "D", "cat": "C", "dan": "C"}
    assert trained_on(histories, split) == {"ann": "ABC", "bob": "AB", "cat": "AB", "dan": "AB"}


def test_where_items_repeat_the_last_like_is_hidden(histories):
    split = hide_last(histories, repeat=True)
    assert hidden(histories, split) == {"ann": "D", "cat": "A", "dan": "C"}
    assert trained_on(histories, split)["cat"] == "ABC"


@pytest.mark.parametrize(("repeat", "target"), [(False, "F"), (True, "A")])
def test_a_cut_in_time_hides_the_newest_tenth(repeat, target):
    """Of 50 events, the last 5 are hidden. Eve has none before the cut, and Bob only a dislike."""
    others = [(f"user{number}", "ABCDEFG") for number in range(6)]
    future = [("ann", "AFG"), ("eve", "A"), ("bob", "B")]
    histories = histories_of(("ann", "AB"), ("bob", "c"), *others, *future)
    split = hide_future(histories, repeat)
    assert hidden(histories, split) == {"ann": target}
    assert trained_on(histories, split) == {"ann": "AB", "bob": "C", **dict(others)}


def test_a_log_without_times_has_no_cut():
    assert hide_future(histories_of(("ann", "ABCD"), timed=False), repeat=False) is None


def shop_histories(log):
    catalog = pd.DataFrame({"id": list(ITEMS)})
    vectors = np.eye(len(ITEMS), dtype=np.float32)
    index = suchlike.build(catalog, log, vectors=vectors, encoder="sbert")
    return index._engine.snapshot().histories


def test_an_order_is_hidden_whole_with_the_visit_that_led_to_it():
    first = orders("A B", user="ann")
    views = pd.DataFrame({"user_id": "ann", "item_id": ["C", "D"], "type": "view"})
    views["timestamp"] = [1.6e9 + DAY, 1.6e9 + DAY + 60]
    last = orders("A C", user="ann", prefix="last").assign(timestamp=1.6e9 + DAY + 120)
    histories = shop_histories(pd.concat([first, views, last, orders("A B C D", prefix="guest")]))
    split = hide_last(histories, repeat=False)
    assert trained_on(histories, split) == {"ann": "AB", "guest-user0": "ABCD"}
    assert hidden(histories, split) in ({"ann": "C"}, {"ann": "D"})


@pytest.mark.parametrize("seed", range(3))
def test_no_split_cuts_an_order_or_leaves_its_target_in_training(seed):
    """Orders overlap in time, and each has lines that are days apart."""
    rng = np.random.default_rng(seed)
    days = rng.integers(100, size=150)
    log = pd.DataFrame(
        {"user_id": rng.integers(20, size=150), "item_id": rng.choice([*ITEMS], 150)}
    )
    log["timestamp"] = 1.6e9 + DAY * days
    log["order_id"] = np.where(rng.random(150) < 0.6, (days // 20).astype(str), None)
    histories = shop_histories(log)
    events = pd.DataFrame({"user": histories.owners(), "order": histories.events.orders})
    for split in (hide_last(histories, repeat=False), hide_future(histories, repeat=False)):
        lines = events.assign(training=split.training).query("order != 0")
        assert (lines.groupby(["user", "order"]).training.nunique() == 1).all()
        assert not split.training.all()
        training = trained_on(histories, split)
        assert all(item not in training[user] for user, item in hidden(histories, split).items())
