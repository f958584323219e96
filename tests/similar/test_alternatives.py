"""What a log may and may not do to `similar`, on a shop with a planted answer."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import suchlike
from catalogs import ids

KINDS = 6
SIZE = 20  # items of each kind
WIDTH = 24
IDS = [f"{kind}-{number}" for kind in range(KINDS) for number in range(SIZE)]
BESTSELLER = "5-0"


def build(histories, orders=False, users=None):
    """All items are a little alike, and those of one kind more so."""
    rng = np.random.default_rng(0)
    centres = np.repeat(rng.normal(size=(KINDS, WIDTH)), SIZE, 0)
    vectors = 1 + centres + 0.7 * rng.normal(size=(len(IDS), WIDTH))
    items = pd.DataFrame({"id": IDS, "category": [f"Kind {item[0]}" for item in IDS]})
    events = pd.DataFrame(
        [(f"u{user}", item) for user, history in enumerate(histories) for item in history],
        columns=["user_id", "item_id"],
    )
    if users:
        events["user_id"] = events.user_id.map(lambda user: users(int(user[1:])))
    if orders:
        events["order_id"] = events.user_id
    return suchlike.build(items, events if histories else None, vectors=vectors, use="category")


def rival(item):
    """The item of the same kind that people weigh against it. Its content does not show that."""
    kind, number = item.split("-")
    return f"{kind}-{int(number) ^ 1}"


def accessory(item):
    return f"{(int(item[0]) + 1) % KINDS}{item[1:]}"


@pytest.fixture(scope="module")
def plain():
    with build([]) as index:
        yield index


@pytest.fixture(scope="module")
def browsed():
    with build([[BESTSELLER, accessory(item), item, rival(item)] for item in IDS * 6]) as index:
        yield index


def test_behaviour_lifts_the_alternative_that_people_compare(plain, browsed):
    def share_first(index):
        return np.mean([index.similar(item)[0].id == rival(item) for item in IDS])

    assert share_first(plain) < 0.2
    assert share_first(browsed) > 0.9


def test_neither_an_accessory_nor_a_bestseller_is_an_alternative(browsed):
    for item in IDS:
        assert {other[0] for other in ids(browsed.similar(item))} == {item[0]}


def test_alpha_0_is_the_plain_cosine(browsed):
    hits = browsed.similar("0-0", alpha=0)
    assert [hit.score for hit in hits] == [hit.similarity for hit in hits]
    assert browsed.similar("0-0")[0].why.signals["behaviour"] > 0.1


def test_a_user_leans_the_list_toward_their_taste(browsed):
    usual = ids(browsed.similar("0-0", k=15))
    browsed.add_events([{"user_id": "fan", "item_id": usual[-1]}])
    assert ids(browsed.similar("0-0", user="fan", k=15)).index(usual[-1]) < 10


def test_a_log_that_predicts_nothing_changes_nothing(plain):
    rng = np.random.default_rng(1)
    with build([rng.choice(IDS, 4, replace=False) for _ in range(300)]) as index:
        assert all(ids(index.similar(item)) == ids(plain.similar(item)) for item in IDS[::7])


def test_the_lines_of_one_order_are_no_alternatives(plain):
    with build([[item, rival(item), accessory(item)] for item in IDS * 3], orders=True) as index:
        assert not len(index._engine.snapshot().similar.refinements.behaviour.values)
        assert all(ids(index.similar(item)) == ids(plain.similar(item)) for item in IDS[::7])


def test_visitors_cannot_open_one_customers_history():
    """One customer has had 0-0 and 0-7. Five visitors, whom anyone can make, have had each alone."""
    crowd = [[item, rival(item)] for item in IDS[SIZE:] * 6]
    histories = [*[["0-0"], ["0-7"]] * 5, ["0-0", "0-7"], *crowd]
    with build(histories, users=lambda n: f"visitor-{n:032x}" if n < 10 else f"u{n}") as index:
        assert "behaviour" in index.similar("1-0")[0].why.signals
        assert "behaviour" not in index.similar("0-0", among=["0-7"])[0].why.signals


def test_no_item_is_in_every_list():
    """Points on a sphere in many dimensions are all nearer to its centre than to each other."""
    rng = np.random.default_rng(2)
    vectors = 1 + 0.5 * rng.normal(size=(300, 64))
    vectors[0] = 1
    items = pd.DataFrame({"id": range(300), "price": np.arange(300) % 2})
    with suchlike.build(items, vectors=vectors, use="price") as index:

        def most_lists(**options):
            lists = [ids(index.similar(item, **options)) for item in index.ids()]
            return max(Counter(item for found in lists for item in found).values())

        assert most_lists(alpha=0) > 140
        assert most_lists() < 35
