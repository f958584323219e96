"""What is learned from logs of every shape and size."""

import numpy as np
import pandas as pd
import pytest

import suchlike
from behaviour.planted import IDS, SEEN, build, follower, ids, log_of, name, topic_of, walks
from suchlike_engine.behaviour.config import SelectionConfig
from suchlike_indexer.behaviour.model_selection import choose
from suchlike_indexer.similar import preparing

SAMPLE = SEEN[::7]


@pytest.fixture(autouse=True)
def nothing_prepared(monkeypatch):
    monkeypatch.setattr(preparing, "PREPARED_UP_TO", 0)


def followed(index):
    return np.mean([follower(item) in ids(index.recommend(likes=[item], k=3)) for item in SAMPLE])


@pytest.mark.parametrize("histories", [[["0-0"]], [["0-0", "5-5"]], [["0-0"]] * 30, [SEEN[:3]] * 2])
def test_a_tiny_log_leaves_the_ranking_to_content(histories):
    index = build(log_of(histories))
    assert "too small" in index.status().ranking
    assert ids(index.recommend(likes=["0-0"])) == ids(build(None).recommend(likes=["0-0"]))
    assert len(index.similar("0-0", alpha=0.5)) == 10


def test_a_log_of_dislikes_alone_builds():
    index = build(log_of([SEEN[:3]] * 20).assign(type="dislike"))
    assert {topic_of(item) for item in ids(index.similar("4-4", alpha=0.5))} == {4}


def test_a_log_of_noise_leaves_the_ranking_to_content():
    rng = np.random.default_rng(0)
    index = build(log_of(rng.choice(IDS, 5, replace=False) for _ in range(600)))
    assert index.status().ranking.startswith("content")
    assert ids(index.similar("0-0")) == ids(build(None).similar("0-0"))


def test_popularity_alone_does_not_make_items_similar():
    rng = np.random.default_rng(0)
    chances = 1 / rng.permutation(np.arange(1, len(IDS) + 1))
    index = build(
        log_of(rng.choice(IDS, 5, replace=False, p=chances / chances.sum()) for _ in range(600))
    )
    assert IDS[chances.argmax()] in ids(index.recommend(likes=["0-0"]))
    assert {topic_of(item) for item in ids(index.similar("0-0"))} == {0}


def test_a_log_too_small_for_a_blend_uses_links():
    chain = ["0-0", "5-5", "9-9", "14-3", "18-2"]
    index = build(log_of([(2 * chain)[at % 5 :][:3] for at in range(60)]))
    assert "unblended" in index.status().ranking
    hit = index.recommend(likes=["0-0"])[0]
    assert (hit.id, hit.why.text) == ("5-5", "People who chose Item 0-0 went on to this")


def test_without_times_the_file_gives_the_order():
    assert followed(build(walks(700).drop(columns="timestamp"))) > 0.85


def test_a_log_sorted_by_item_does_not_teach_that_high_ids_come_next():
    rng = np.random.default_rng(0)
    histories = [
        [name(user % 20, n) for n in sorted(rng.choice(20, 5, replace=False))]
        for user in range(600)
    ]
    index = build(log_of(histories).drop(columns="timestamp"))
    found = [
        item for topic in range(20) for item in ids(index.recommend(likes=[name(topic, 10)], k=5))
    ]
    assert np.mean([int(item.split("-")[1]) for item in found]) < 13


def test_low_ratings_make_no_links():
    liked, hated = (
        walks(700).assign(rating=5),
        log_of([["0-0", "12-12"]] * 200).assign(rating=[5, 1] * 200),
    )
    index = build(pd.concat([liked, hated.assign(user_id="h" + hated.user_id)]))
    assert followed(index) > 0.85
    assert "12-12" not in ids(index.recommend(likes=["0-0"], k=20))


def test_a_purchase_counts_for_more_than_a_view(own):
    def score(kind):
        events = [("0-0", kind), ("3-3", "view")]
        own.add_events(
            [{"user_id": kind, "item_id": item, "type": type_} for item, type_ in events]
        )
        return own.recommend(user=kind, among=[follower("3-3")])[0].score

    assert score("purchase") < score("view")


def test_repeat_brings_back_what_people_rebuy():
    rng = np.random.default_rng(0)
    staples, others = SEEN[::10], [item for item in SEEN if item not in SEEN[::10]]
    baskets = [
        rng.permutation([*[rng.choice(staples)] * 4, *rng.choice(others, 3)]) for _ in range(700)
    ]
    index = build(log_of(baskets), repeat=True)
    hits = [
        index.recommend(likes=[staple, other])[0]
        for staple, other in zip(staples, others, strict=False)
    ]
    assert np.mean([hit.id == staple for hit, staple in zip(hits, staples, strict=True)]) > 0.9
    assert hits[0].why.kind == "had_before"


def test_item2vec_puts_items_of_the_same_histories_together():
    pytest.importorskip("gensim")
    rng = np.random.default_rng(0)
    circles = np.reshape(SEEN, (20, 20)).T  # one item from each topic
    log = log_of(rng.choice(circles[user % 20], 10, replace=False) for user in range(600))
    index = build(log, behaviour="item2vec", encoder="sbert")
    assert set(ids(index.similar("0-4", alpha=1))) <= set(circles[4])


def test_two_builds_are_the_same(folder, tmp_path):
    build(walks(), out=tmp_path / "again").close()
    first, second = (
        {f.name: f.read_bytes() for f in path.rglob("behaviour.*")} for path in (folder, tmp_path)
    )
    assert len(first) > 20
    assert first == second


def test_the_field_that_people_follow_gains_weight():
    rng = np.random.default_rng(0)
    tags = {
        field: [f"{field}{tag}" for tag in rng.integers(12, size=len(IDS))]
        for field in ("mood", "colour")
    }
    catalog = pd.DataFrame({"id": IDS, **tags})
    moods = catalog.groupby("mood").id.agg(list).tolist()
    log = log_of(rng.choice(moods[user % 12], 8, replace=False) for user in range(100))
    twin = {"id": "twin", "mood": catalog.mood[0], "colour": catalog.colour[0]}

    def shares(**settings):
        index = suchlike.build(catalog, events=log, tags=["mood", "colour"], **settings)
        index.upsert([twin])
        signals = index.similar("twin", among=[IDS[0]], alpha=0)[0].why.signals
        return signals["mood"] / signals["colour"]

    assert shares() > 3
    assert shares(weights={"mood": 1, "colour": 1}) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("hits", "chosen"),
    [
        ({"content": 30, "popular": 10, "links": 31, "blend": 32}, "content"),
        ({"content": 10, "popular": 10, "links": 60, "blend": 30}, "links"),
        ({"content": 10, "popular": 10, "links": 60, "blend": 59}, "blend"),
        ({"content": 10, "popular": 60, "links": 10, "blend": 30}, "popular"),
    ],
)
def test_only_a_clear_lead_displaces_content(hits, chosen):
    ndcgs = {method: np.where(np.arange(200) < count, 1.0, 0.0) for method, count in hits.items()}
    assert choose(ndcgs, SelectionConfig()) == chosen


def test_three_more_events_change_few_results(index):
    """Their user sorts first, so every other user's place in the arrays moves."""
    extra = log_of([SEEN[5:300:100]]).assign(user_id="a")
    again = build(pd.concat([extra, walks()]))
    users = [f"u{number}" for number in range(100)]
    shared = [len({*ids(index.recommend(user))} & {*ids(again.recommend(user))}) for user in users]
    assert np.mean(shared) > 9.3
