"""The counts against dense matrices, and the network on a shop whose answer pairs cannot tell."""

import numpy as np
import pandas as pd
import pytest

from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.pipeline.rankers.together import TogetherRanker
from suchlike_engine.together.features import FEATURES
from suchlike_engine.together.model import CHANNELS
from suchlike_engine.together.nearest_baskets import nearest_baskets
from suchlike_indexer.together.baskets import Baskets
from suchlike_indexer.together.pairs import count_pairs
from suchlike_schemas.queries import Together
from together.shops import PUBLIC, build, ids, orders

KITS = 8


def baskets_of(lists, users):
    starts = np.append(0, np.cumsum([len(items) for items in lists]))
    rows = np.concatenate(lists).astype(np.int32)
    count = len(lists)
    return Baskets(
        starts,
        rows,
        np.int32(users),
        np.zeros(count),
        np.zeros(count, np.uint64),
        np.zeros(count, bool),
    )


def dense(links, values):
    items = len(links.is_common)
    matrix = np.zeros((items, items))
    matrix[np.repeat(np.arange(items), np.diff(links.starts)), links.targets] = values
    return matrix


@pytest.mark.parametrize("seed", range(3))
def test_pairs_are_those_of_a_dense_product(seed):
    rng = np.random.default_rng(seed)
    lists = [rng.choice(30, rng.integers(1, 9), replace=False) for _ in range(60)]
    users = np.sort(rng.integers(12, size=60))
    pairs = count_pairs(baskets_of(lists, users), 32)

    holds = np.array([np.isin(np.arange(32), items) for items in lists], float)
    gram = holds.T @ (holds / np.sqrt(holds.sum(axis=1, keepdims=True)))
    norms = np.sqrt(np.diag(gram) + 0.5)
    people = sum(np.sign(holds[users == user].T @ holds[users == user]) for user in range(12))
    is_pair = ~np.eye(32, dtype=bool)
    cosines = gram / np.outer(norms, norms) * is_pair
    assert dense(pairs.links, pairs.cosines) == pytest.approx(cosines, abs=1e-5)
    assert (dense(pairs.links, pairs.links.people) == np.minimum(people, 5) * is_pair).all()
    assert (pairs.links.is_common == (np.diag(people) >= 5)).all()


def test_a_huge_order_makes_few_links_and_outweighs_no_small_one():
    items = 20_000
    pairs = count_pairs(baskets_of([np.arange(items), [5, 9_000]], [0, 1]), items)
    links = pairs.damped(0.25)
    assert len(links.targets) < 100 * items
    of_five = slice(links.starts[5], links.starts[6])
    assert links.targets[of_five][links.strengths[of_five].argmax()] == 9_000


def part(row, column):
    return f"part{(row + column) % KITS}"


@pytest.fixture(scope="module")
def kits():
    """Each frame and wheel need one part. Any one of them goes equally with every part."""
    rng = np.random.default_rng(0)
    draws = rng.integers(KITS, size=(1_500, 2))
    log = orders(*(f"frame{row} wheel{column} {part(row, column)}" for row, column in draws))
    names = [f"{kind}{at}" for kind in ("frame", "wheel", "part") for at in range(KITS)]
    secret = orders("frame0 secret", prefix="x")
    with build(" ".join([*names, "secret"]), log, secret) as index:
        yield index


def test_the_network_finds_what_only_a_whole_cart_tells(kits):
    for row in range(KITS):
        for column in range(KITS):
            cart = [f"frame{row}", f"wheel{column}"]
            hits = kits.together(cart)
            assert hits[0].id == part(row, column)
            assert list(hits) == list(kits.together(cart[::-1]))


def test_the_network_keeps_a_rare_item_from_a_public_key(kits):
    def whys(*items):
        found = kits._engine.ask(Together(items=list(items), k=30), PUBLIC).results
        return {hit.id: (hit.score, hit.why.kind) for hit in found}

    assert {hit.id: hit.why.kind for hit in kits.together("frame0", k=30)}["secret"] != "popular"
    assert whys("frame0").pop("secret")[1] == "popular"
    assert whys("wheel1", "secret").items() <= whys("wheel1").items()


def test_features_are_those_of_dense_arithmetic(kits):
    snapshot = kits._engine.snapshot()
    model = snapshot.arrays.together.models[0]
    cart = np.array([0, 3, KITS + 1])
    rows = np.arange(2 * KITS, 3 * KITS)
    ranker = TogetherRanker(Visibility(snapshot.catalog), model, cart)
    features = dict(zip(FEATURES, ranker.features(rows).T, strict=True))
    for at, name in enumerate(CHANNELS):
        values = dense(model.links, model.evidence.channels[:, at])[cart][:, rows]
        assert features[f"mean {name}"] == pytest.approx(values.mean(axis=0), abs=1e-5)
        assert features[f"largest {name}"] == pytest.approx(values.max(axis=0), abs=1e-5)

    index = model.evidence.baskets
    lists = np.split(index.rows, index.starts[1:-1])
    holds = np.array([np.isin(np.arange(snapshot.catalog.size), items) for items in lists])
    overlaps = holds[:, cart] @ index.idf[cart] / index.idf[cart].sum()
    all_votes = overlaps**3 * index.weights
    nearest, votes = nearest_baskets(index, cart)
    assert np.sort(votes) == pytest.approx(np.sort(all_votes)[-100:], rel=1e-4)
    shares = votes @ holds[nearest][:, rows] / votes.sum()
    assert features["votes for it"] ** 2 == pytest.approx(shares, abs=1e-3)


def test_a_network_that_does_not_beat_the_counts_is_dropped():
    log = orders(*(f"a{at % 10} b{at % 10}" for at in range(400)))
    index = build(" ".join(log.item_id.unique()), log)
    assert index._engine.snapshot().arrays.together.models[0].network is None
    assert index.together("a3")[0].id == "b3"


def test_where_people_buy_again_their_own_choice_comes_first():
    """Everyone buys milk, and always the same one of four coffees with it."""
    log = orders(*(f"milk coffee{at % 4}" for at in range(1_600)))
    log["user_id"] = "u" + (log.order_id.str[1:].astype(int) % 200).astype(str)
    index = build(" ".join(pd.unique(log.item_id)), log)
    firsts = [ids(index.together("milk", user=f"u{at}"))[0] for at in range(4)]
    assert firsts == [f"coffee{at}" for at in range(4)]
