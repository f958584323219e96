"""Merging one user into another."""

import random
import shutil

import pandas as pd
import pytest

import suchlike
from storage.samples import on_disk
from storage.traffic import ONE_HOT, write_catalog
from suchlike_schemas import limits

LOG = [
    ("ada", None, "i1"),
    ("bob", "bobs-phone", "i2"),
    (None, "bobs-phone", "i3"),
    (None, "stranger", "i4"),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("merging")
    log = pd.DataFrame(LOG, columns=["user_id", "anonymous_id", "item_id"])
    log.to_csv(folder / "log.csv", index=False)
    catalog = write_catalog(folder / "catalog.csv", 20)
    suchlike.build(catalog, folder / "log.csv", folder / "index", **ONE_HOT).close()
    return folder / "index"


@pytest.fixture
def index(built, tmp_path):
    shutil.copytree(built, tmp_path / "index")
    with suchlike.open(tmp_path / "index") as index:
        yield index


def send(index, user, item, kind="view"):
    index.add_events({"user_id": user, "item_id": item, "type": kind})


def likes(index, user):
    return sorted(like.id for like in index.profile(user).likes)


def before_and_after_a_rebuild(index):
    yield
    suchlike.rebuild(index.path).close()
    yield


def test_built_live_and_later_events_are_the_targets(index, tmp_path):
    send(index, "stranger", "i5")
    send(index, "stranger", "i6", "purchase")
    send(index, "ada", "i6", "refund")
    assert index.merge_users("stranger", "ada").merged
    send(index, "stranger", "i7")
    for _ in before_and_after_a_rebuild(index):
        assert likes(index, "ada") == likes(index, "stranger") == ["i1", "i4", "i5", "i7"]
        index.export("recommend", tmp_path / "out.csv", k=1)
        assert sorted(pd.read_csv(tmp_path / "out.csv").iloc[:, 0]) == ["ada", "bob"]
    assert index.status().users == 2


def test_chains_work_and_cycles_and_repeats_change_nothing(index):
    for user, item in (("a", "i5"), ("b", "i6"), ("c", "i7")):
        send(index, user, item)
    for source, target in ("ab", "bc", "ab", "ca", "cc", "ac"):
        assert index.merge_users(source, target).merged
    assert index._engine.store.offsets().merges == 2
    # Two replicas that each merge at the same moment can store a cycle.
    index._engine.store.add_merge("c", "a")
    for _ in before_and_after_a_rebuild(index):
        assert [likes(index, user) for user in "abc"] == [["i5", "i6", "i7"]] * 3


def test_a_shared_computer_never_joins_two_customers(index):
    send(index, "kiosk", "i5")
    assert index.merge_users("kiosk", "ada").merged
    assert not index.merge_users("kiosk", "bob").merged
    assert not index.merge_users("bobs-phone", "ada").merged
    index._engine.store.add_merge("kiosk", "bob")  # from a replica that had not seen the first
    for _ in before_and_after_a_rebuild(index):
        assert (likes(index, "ada"), likes(index, "bob")) == (["i1", "i5"], ["i2", "i3"])


def test_nor_does_a_later_log_that_has_the_visitor_with_someone_else(index, tmp_path):
    send(index, "kiosk", "i5")
    index.merge_users("kiosk", "ada")
    log = pd.DataFrame(
        [*LOG, ("bob", "kiosk", "i9")], columns=["user_id", "anonymous_id", "item_id"]
    )
    suchlike.build(write_catalog(tmp_path / "c.csv", 20), log, index.path, **ONE_HOT).close()
    assert (likes(index, "kiosk"), likes(index, "bob")) == (["i1", "i5"], ["i2", "i3", "i9"])
    index.forget("bob")
    assert likes(index, "ada") == ["i1", "i5"]


@pytest.mark.parametrize("named", ["bobs-phone", "customer-c"])
def test_forgetting_any_id_forgets_all_and_leaves_none_readable(index, named):
    ids = ["bobs-phone", "bob", "stranger", "customer-c"]
    for user in ids:
        send(index, user, "i5")
    index.merge_users("stranger", "bob")
    index.merge_users("bob", "customer-c")
    index.forget(named)
    assert [user for user in ids if user.encode() in on_disk(index._engine.store)] == []
    send(index, "stranger", "i6")
    for _ in before_and_after_a_rebuild(index):
        assert [likes(index, user) for user in ids] == [[], [], ["i6"], []]


def test_one_person_has_only_so_many_ids(index, monkeypatch):
    monkeypatch.setattr(limits, "IDS_PER_PERSON", 3)
    for visitor in "ab":
        index.merge_users(visitor, "guest")
    with pytest.raises(suchlike.OverLimit, match="'guest' would have over 3 ids"):
        index.merge_users("c", "guest")


@pytest.mark.parametrize("seed", range(2))
def test_histories_and_popularity_agree_with_a_plain_model(index, seed):
    rng = random.Random(seed)
    users = [f"u{number}" for number in range(8)]
    items = [f"i{number}" for number in range(10, 14)]
    person = {user: user for user in users}
    events = []
    for _ in range(60):
        user, other = rng.sample(users, 2)
        draw = rng.random()
        if draw < 0.15:
            index.merge_users(user, other)
            if person[user] == user:
                person |= {named: person[other] for named in users if person[named] == user}
        elif draw < 0.22:
            index.forget(user)
            gone = [named for named in users if person[named] == person[user]]
            events = [event for event in events if event[0] not in gone]
            person |= {named: named for named in gone}
        else:
            events.append((user, rng.choice(items), rng.choice(["like", "like", "dislike"])))
            send(index, *events[-1])
        opinions = {(person[named], item): kind for named, item, kind in events}
        liked = [pair for pair, kind in opinions.items() if kind == "like"]
        assert likes(index, user) == sorted(item for who, item in liked if who == person[user])
        if rng.random() < 0.5:  # so that the audience sometimes takes in several writes at once
            snapshot = index._engine.snapshot()
            counted = [snapshot.popularity[snapshot.catalog.find(item)] for item in items]
            assert counted == [sum(own == item for _, own in liked) for item in items]
