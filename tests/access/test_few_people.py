"""Under a public key, an item's links count only once five people have had it."""

from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from access.shop import public_client
from behaviour import planted
from behaviour.planted import SIZE, UNSEEN, name
from suchlike_engine.arrays import save
from suchlike_engine.behaviour import cold_start
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.cooccurrence import Neighbours, Sequences
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_indexer.behaviour.fitting import Fitter

RARE, KNOWN = UNSEEN[:2]  # had by four people, and by five
HISTORIES = {
    RARE: [name(3, 0), name(4, 0), name(5, 0)],
    KNOWN: [name(10, 0), name(11, 0), name(12, 0)],
}


def sequences(histories):
    users = np.repeat(np.arange(len(histories)), [len(rows) for rows in histories]).astype(np.int32)
    rows = np.concatenate(histories).astype(np.int32)
    events = Sequences.of(
        users, rows, np.ones(len(rows), np.float32), np.arange(len(rows), dtype=float)
    )
    repeats = pd.Series(rows).groupby([users, rows]).cumcount()
    return events._replace(repeats=repeats.to_numpy(np.uint8))


@pytest.mark.parametrize("seed", range(3))
def test_nothing_public_is_learned_from_who_had_a_rare_item(seed):
    """Every public array is compared. The rare item is had 28 times by its four people."""
    rng = np.random.default_rng(seed)
    items = 12
    rare = 11
    dense = rng.normal(size=(items, 4)).astype(np.float32)
    alike = Neighbours(
        rng.integers(items, size=(items, 3)).astype(np.int32), rng.random((items, 3), np.float32)
    )
    common = [rng.integers(rare, size=8) for _ in range(60)]

    def fitted(people):
        histories = [
            np.append(rows, [rare] * 7) if user in people else rows
            for user, rows in enumerate(common)
        ]
        events = sequences(histories)
        fitter = Fitter(dense, alike, "svd", BehaviourConfig())
        untimed = events._replace(times=np.full(len(events.rows), np.nan))
        return fitter.fit_for_serving(untimed, is_minted=np.zeros(60, bool))

    one, one_public = fitted(rng.choice(60, MIN_PEOPLE - 1, replace=False))
    other, other_public = fitted(rng.choice(60, MIN_PEOPLE - 1, replace=False))
    assert not np.array_equal(one.signals.graph.links.values, other.signals.graph.links.values)
    assert one.items.counts[rare] == MIN_PEOPLE - 1
    arrays = save(one_public)
    assert {
        "signals.graph.links.values",
        "signals.ease.weights",
        "vectors.vectors",
        "repeat_statistics",
    } <= set(arrays)
    np.testing.assert_equal(arrays, save(other_public))
    assert fitted(range(MIN_PEOPLE))[1] is None


@pytest.fixture(scope="module", params=[False, True], ids=["once", "repeat"])
def index(request, tmp_path_factory):
    histories = [[RARE, *HISTORIES[RARE]] * 2] * (MIN_PEOPLE - 1) + [
        [KNOWN, *HISTORIES[KNOWN]] * 2
    ] * MIN_PEOPLE
    theirs = planted.log_of(histories)
    log = pd.concat([planted.walks(), theirs.assign(user_id="few-" + theirs.user_id)])
    with planted.build(
        log, out=tmp_path_factory.mktemp("few") / "index", repeat=request.param
    ) as built:
        yield built


@pytest.mark.parametrize("route", ["similar?alpha=1&item=", "recommend?likes="])
def test_the_neighbours_of_a_rare_item_are_not_its_peoples_history(index, route):
    with public_client(index.path, ["title"]) as client:

        def found(item):
            return {hit["id"] for hit in client.get(f"/v1/{route}{item}&k={SIZE}").json["results"]}

        assert found(KNOWN) & set(HISTORIES[KNOWN])
        assert not found(RARE) & set(HISTORIES[RARE])
        assert not any(RARE in found(item) for item in HISTORIES[RARE])


def test_a_secret_key_still_follows_every_link(index):
    assert set(planted.ids(index.recommend(likes=[RARE], k=SIZE))) & set(HISTORIES[RARE])
    assert set(planted.ids(index.similar(RARE, alpha=1, k=SIZE))) & set(HISTORIES[RARE])


def test_a_public_key_still_follows_common_links(index):
    with public_client(index.path, ["title"]) as client:
        sample = planted.SEEN[::20]
        firsts = [
            client.get(f"/v1/recommend?likes={item}").json["results"][0]["id"] for item in sample
        ]
    assert np.mean(np.equal(firsts, [planted.follower(item) for item in sample])) > 0.7


def test_live_events_link_nothing_to_a_rare_item(tmp_path):
    """Five people have a new item, and one of them alone has had another."""
    with planted.build(planted.walks(), out=tmp_path / "index") as index:
        index.upsert([{"id": "new", "title": "New", "vector": planted.CENTRES[15].tolist()}])
        index.add_events(
            [{"user_id": f"fan{number}", "item_id": "new"} for number in range(MIN_PEOPLE)]
        )
        with public_client(index.path, ["title"]) as client:
            route = f"/v1/recommend?likes={RARE}&among=new"
            before = client.get(route).json["results"]
        index.add_events([{"user_id": "fan0", "item_id": RARE}])
        with public_client(index.path, ["title"]) as client:
            assert client.get(route).json["results"] == before


def test_a_public_request_folds_in_only_a_few_new_items(tmp_path, monkeypatch):
    new = [f"new{number}" for number in range(100)]
    with planted.build(planted.walks(), out=tmp_path / "index") as index:
        index.upsert(
            [{"id": item, "title": item, "vector": planted.CENTRES[15].tolist()} for item in new]
        )
    fold_in = mock.Mock(wraps=cold_start.fold_in)
    monkeypatch.setattr(cold_start, "fold_in", fold_in)
    monkeypatch.setattr(cold_start, "time", SimpleNamespace(monotonic=lambda: 0.0))
    with public_client(tmp_path / "index", ["title"]) as client:
        found = client.post("/v1/recommend", json={"likes": ["0-0"], "among": new, "k": 100}).json[
            "results"
        ]
    assert (len(found), fold_in.call_count) == (100, 20)
