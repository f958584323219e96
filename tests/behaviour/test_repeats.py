"""A shop's log with planted habits: what people come back to, and when.

Each customer has a home topic and orders every week. Every order has their staple and two items of
that topic that they never buy again. Every third also has their refill, and some have both of PAIR.
"""

import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import suchlike
from behaviour.planted import SEEN, TOPICS, build, ids, log_of, name, topic_of
from suchlike_engine.behaviour.repeats import REPEAT_FEATURES, repeat_features, tally_history
from suchlike_engine.users.histories import History

CUSTOMERS = 240
WEEK = 7 * 86_400
PAIR = [name(0, 19), name(7, 19)]


def order_count(customer):
    return 6 + customer // TOPICS % 3


def staple(customer):
    return name(customer % TOPICS, customer % 3)


def refill(customer):
    return name(customer % TOPICS, (customer + 1) % 3)


def order_lines():
    rng = np.random.default_rng(0)
    lines = []
    for customer in range(CUSTOMERS):
        once = [name(customer % TOPICS, number) for number in 3 + rng.permutation(16)]
        for week in range(order_count(customer)):
            items = [staple(customer), *once[2 * week : 2 * week + 2]]
            if week % 3 == 0:
                items.append(refill(customer))
            if customer % 4 == 0 and week in (1, 3):
                items += PAIR
            lines += [
                (f"c{customer}", item, 1e9 + week * WEEK, f"{customer}/{week}") for item in items
            ]
    return pd.DataFrame(lines, columns=["user_id", "item_id", "timestamp", "order_id"])


LINES = order_lines()
BOUGHT = LINES.groupby("user_id").item_id.agg(set)
SAMPLE = range(1, CUSTOMERS, 7)


@pytest.fixture(scope="module")
def shop_folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("habits") / "index"
    build(LINES, out=path).close()
    return path


@pytest.fixture
def shop(shop_folder, tmp_path):
    with suchlike.open(shutil.copytree(shop_folder, tmp_path / "index")) as opened:
        yield opened


def test_each_mode_has_its_own_items(shop):
    found = {
        mode: set(ids(shop.recommend(user="c1", history=mode, k=1_000)))
        for mode in (None, "exclude", "include", "only")
    }
    assert found["only"] == BOUGHT["c1"]
    assert found[None] == found["exclude"] == found["include"] - BOUGHT["c1"]
    assert found["include"] > BOUGHT["c1"]
    assert set(ids(shop.recommend(user="c1", history="only", alpha=0.5, k=99))) == BOUGHT["c1"]
    assert not shop.recommend(user="nobody", history="only")


def test_an_item_scores_the_same_under_every_mode(shop):
    def scores(mode):
        return {hit.id: hit.score for hit in shop.recommend(user="c1", history=mode, k=200)}

    apart = scores("exclude") | scores("only")
    together = scores("include")
    assert together == pytest.approx({item: apart[item] for item in together}, abs=2e-6)


def test_the_staple_comes_back_and_what_is_bought_once_does_not(shop):
    for customer in SAMPLE:
        first, *others = shop.recommend(user=f"c{customer}", history="include", k=3)
        hits = {hit.id: hit for hit in (first, *others)}
        assert set(hits) & BOUGHT[f"c{customer}"] <= {staple(customer), refill(customer), *PAIR}
        why = hits[staple(customer)].why
        times = order_count(customer)
        assert (why.kind, why.args) == ("buy_again", {"times": times})
        assert (why.text, why.because) == (f"You bought this {times} times", [staple(customer)])


def test_the_refill_is_offered_when_it_is_due(shop):
    scores = {True: [], False: []}
    for customer in SAMPLE:
        [hit] = shop.recommend(user=f"c{customer}", history="only", among=[refill(customer)])
        scores[order_count(customer) % 3 == 0].append(hit.score)
    assert min(scores[True]) > max(scores[False])


@pytest.mark.parametrize("kind", ["dislike", "return"])
@pytest.mark.parametrize("mode", ["exclude", "include", "only"])
def test_what_was_disliked_or_returned_stays_out(shop, kind, mode):
    event = {"user_id": "c1", "item_id": staple(1), "type": kind}
    shop.add_events([event | {"quantity": order_count(1)}])
    assert staple(1) not in ids(shop.recommend(user="c1", history=mode, k=1_000))


def test_buy_again_puts_what_was_bought_above_what_was_only_viewed(shop):
    events = [("3-9", "purchase"), ("4-0", "view"), ("5-0", "view"), ("4-0", "view")]
    shop.add_events([{"user_id": "new", "item_id": item, "type": kind} for item, kind in events])
    hits = shop.recommend(user="new", history="only")
    assert [hit.why.kind for hit in hits] == ["buy_again", "had_before", "had_before"]
    assert (hits[0].id, hits[0].why.text) == ("3-9", "You bought this before")


def test_a_category_page_shows_what_the_customer_buys(shop):
    assert staple(1) in ids(shop.search(user="c1", k=3))


def test_went_on_to_is_not_said_of_what_is_bought_together(shop):
    """Everyone who had the first of the pair also had the second in a later order."""
    [hit] = shop.recommend(likes=PAIR[:1], among=PAIR[1:])
    assert hit.why.kind != "went_on_to"
    space = shop._engine.snapshot().behaviour_space()
    row, other = map(space.catalog.find, PAIR)
    recent = space.recent_history(History.of([row], 1.0))
    scores = space.pair_scores(recent, space.items(np.array([other])))[:, 0, 0]
    people = {
        channel.name: 100 * score for channel, score in zip(space.channels, scores, strict=True)
    }
    assert people["people in one order"] == pytest.approx(CUSTOMERS / 4, abs=1)

    orders = LINES.groupby("order_id").item_id.agg(set)
    kinds = Counter()
    for item in SEEN[1::20] + SEEN[3::20]:
        for hit in shop.recommend(likes=[item], k=20):
            together = sum({item, hit.id} <= lines for lines in orders)
            kinds[hit.why.kind] += 1
            assert hit.why.kind != "went_on_to" or together == 0
            assert hit.why.kind != "bought_together" or together >= 5
    assert kinds["bought_together"] and kinds["went_on_to"]


@pytest.mark.parametrize("mode", ["exclude", "include"])
def test_long_standing_taste_survives_a_stray_view(shop, mode):
    kept = []
    for customer in SAMPLE:
        user = f"c{customer}"
        before = [topic_of(item) for item in ids(shop.recommend(user=user, history=mode))]
        home = customer % TOPICS
        shop.add_events(
            [{"user_id": user, "item_id": name((home + 3) % TOPICS, 5), "type": "view"}]
        )
        after = [topic_of(item) for item in ids(shop.recommend(user=user, history=mode))]
        kept.append(after.count(home) / max(1, before.count(home)))
    assert np.mean(kept) > 0.7


def test_the_order_of_an_orders_lines_changes_nothing(shop):
    backwards = build(LINES[::-1].sort_values(["timestamp", "user_id"], kind="stable"))
    for customer in SAMPLE:
        one, other = (
            index.recommend(user=f"c{customer}", history="include") for index in (shop, backwards)
        )
        assert [hit.score for hit in one] == pytest.approx([hit.score for hit in other], abs=0.02)


def test_orders_that_each_have_a_customer_of_their_own_still_teach():
    kits = np.reshape(SEEN, (20, 20)).T[:, :15:3].tolist()  # five items each, of five topics
    log = log_of((2 * kits[at % 20])[at // 20 % 5 :][:3] for at in range(500))
    hit = build(log.assign(order_id=log.user_id)).recommend(likes=["0-0"])[0]
    assert hit.id in kits[0]
    assert (hit.why.kind, hit.why.args["titles"]) == ("bought_together", ["Item 0-0"])


def test_with_no_log_the_most_frequent_of_the_likes_comes_first():
    hits = build(None).recommend(likes=["0-0", "1-1", "0-0", "2-2"], history="only")
    assert ids(hits) == ["0-0", "2-2", "1-1"]


def test_a_historys_features_are_those_counted_by_hand():
    """Item 5 is in orders 1 and 3 of four, which are a day apart. Order 1 has it twice."""
    rows = np.array([5, 6, 5, 6, 5, 7, 6])
    orders = np.array([1, 1, 1, 2, 3, 3, 4])
    history = History.of(rows.tolist(), 3.0)._replace(times=86_400.0 * orders, orders=orders)
    tally = tally_history(history)
    statistics = np.zeros((9, 8), np.float32)
    features = repeat_features(tally, tally.rows, statistics, np.eye(8, dtype=np.float32))
    found = dict(zip(REPEAT_FEATURES, features[0].tolist(), strict=True))
    fading = np.exp(-np.array([3, 2, 1, 0]))
    expected = {
        "count, fading over 1 steps": np.sqrt(fading[[0, 2]].sum() / fading.sum()),
        "count, fading over 24 hours": np.sqrt(fading[[0, 2]].sum() / fading.sum()),
        "own: orders": np.log1p(2),
        "own: frequency": 0.5,
        "own: steps since last": np.log1p(1),
        "own: steps since first": np.log1p(3),
        "own: hours since last": np.log1p(24),
        "own: own cycle": np.log1p(48),
        "own: due by own cycle": 0,
        "own: on cycle": 1,
        "own: mean weight": 3,
        "own: cosine with the history": 0,
        "history: steps": np.log1p(4),
        "history: items": np.log1p(3),
        "history: last step size": np.log1p(1),
        "history: usual gap": np.log1p(24),
        "history: last was an order": 1,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)
