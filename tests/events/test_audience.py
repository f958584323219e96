"""Snapshots share one audience, and each still has the popularity of its own moment."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

from catalogs import build_five, log
from suchlike_engine.users.audience import MIN_PEOPLE, Audience, Checkpoint
from suchlike_schemas.visitor_ids import new_visitor_id


@pytest.fixture
def index(tmp_path):
    index = build_five(events=log(("u", "A"), ("v", "B")), out=tmp_path / "index")
    index.upsert([index.item("A") | {"id": "new"}])
    return index


def new_audience(snapshot):
    built = snapshot.catalog.built
    return Audience(
        snapshot.manifest, built, snapshot.arrays.users, np.ones(built.size, np.float32)
    )


def popularity(audience, snapshot, checkpoint):
    audience.catch_up(snapshot.store, snapshot.offsets)
    return audience.popularity(snapshot.catalog, checkpoint).tolist()


def random_event(rng):
    return {
        "user_id": rng.choice("uvwxyz"),
        "item_id": rng.choice(["A", "B", "C", "new"]),
        "type": rng.choice(["view", "like", "like", "unlike", "dislike"]),
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_checkpoint_has_its_own_popularity_in_whatever_order_they_ask(index, seed):
    rng = random.Random(seed)
    shared = new_audience(index._engine.snapshot())
    moments = []
    for _ in range(15):
        index.add_events([random_event(rng), random_event(rng)])
        if rng.random() < 0.3:  # the item moves to a new row
            index.upsert([{"id": rng.choice(["A", "C", "new"]), "tags": [str(rng.random())]}])
        snapshot = index._engine.snapshot()
        expected = popularity(new_audience(snapshot), snapshot, Checkpoint())
        moments.append((snapshot, shared.checkpoint(snapshot.offsets), expected))
    assert len({tuple(expected) for _, _, expected in moments}) > 5

    rng.shuffle(moments)
    for snapshot, checkpoint, expected in moments:
        assert popularity(shared, snapshot, checkpoint) == expected


def test_events_are_read_once_with_a_stop_only_at_checkpoints_that_are_held(index):
    first = index._engine.snapshot()
    audience = new_audience(first)
    checkpoints = []
    for user in range(6):
        index.add_events({"user_id": user, "item_id": "C"})
        checkpoints.append(audience.checkpoint(index._engine.snapshot().offsets))
    held = checkpoints[1]
    checkpoints.clear()
    spans = []

    def events(upto, after):
        spans.append((after, upto))
        return first.store.events(upto, after)

    audience.catch_up(SimpleNamespace(events=events), index._engine.snapshot().offsets)
    row = first.catalog.find("C")
    assert audience.popularity(first.catalog, held)[row] == 1 + 2
    assert audience.popularity(first.catalog, Checkpoint())[row] == 1 + 6
    assert spans == [(0, 2), (2, 6)]


def test_an_older_snapshot_does_not_count_later_events(index):
    snapshots = []
    for user in range(3):
        index.add_events([{"user_id": user, "item_id": item} for item in ("C", "new")])
        snapshots.append(index._engine.snapshot())
    rows = [snapshots[0].catalog.find(item) for item in ("C", "new")]
    newest_first = [snapshot.popularity[rows].tolist() for snapshot in reversed(snapshots)]
    assert newest_first == [[3, 3], [2, 2], [1, 1]]


def test_an_item_keeps_its_people_and_gains_more_once_it_is_encoded_again(index):
    def counted():
        snapshot = index._engine.snapshot()
        return snapshot.popularity[[snapshot.catalog.find(item) for item in ("A", "new")]]

    built = counted()
    for people in (1, 2, 3):
        index.add_events([{"user_id": people, "item_id": item} for item in ("A", "new")])
        assert counted() == pytest.approx(built + people)
        index.upsert([{"id": item, "tags": [str(people)]} for item in ("A", "new")])
        catalog = index._engine.snapshot().catalog
        assert catalog.find("A") >= catalog.built.size
        assert counted() == pytest.approx(built + people)


def test_for_a_public_key_visitors_are_no_crowd_for_known_people(index):
    def public(count=50):
        audience = index._engine.snapshot().audience
        return audience.size("C", True), set(audience.latest("C", count, True)) - set(visitors)

    visitors = [new_visitor_id() for _ in range(MIN_PEOPLE + 1)]
    known = [f"customer{number}" for number in range(MIN_PEOPLE)]
    index.add_events([{"user_id": user, "item_id": "C"} for user in known[1:] + visitors])
    assert public() == (len(visitors), set())
    assert index._engine.snapshot().audience.size("C") == 2 * MIN_PEOPLE

    index.merge_users(visitors.pop(), known[0])
    assert public() == (2 * MIN_PEOPLE, set(known))
    # Nor can visitors push all but one of them out of the latest.
    assert public(count=MIN_PEOPLE + 1) == (2 * MIN_PEOPLE, set())
    index.forget(known[1])
    assert public() == (len(visitors), set())
