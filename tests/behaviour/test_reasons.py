"""A reason names what really earned the score."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from behaviour.planted import SEEN, follower, walks
from suchlike_engine.behaviour.space import BehaviourSpace

HISTORIES = walks().groupby("user_id").item_id.agg(list)


def test_the_follower_is_explained_by_people(index):
    hit = index.recommend(likes=["3-3", "0-0"])[0]
    assert (hit.id, hit.why.because[0]) == (follower("0-0"), "0-0")
    assert hit.why.text.lower().endswith("people who chose item 0-0 went on to this")


@pytest.mark.parametrize("user", ["u0", "u1", "u2"])
def test_zeroing_a_named_item_lowers_the_score(index, monkeypatch, user):
    pair_scores = BehaviourSpace.pair_scores
    named = 0
    for hit in index.recommend(user=user):
        for item in hit.why.because:

            def without(space, recent, items, item=item):
                return (
                    pair_scores(space, recent, items)
                    * (recent.items.rows != space.catalog.find(item))[:, None]
                )

            monkeypatch.setattr(BehaviourSpace, "pair_scores", without)
            assert index.recommend(user=user, among=[hit.id])[0].score < hit.score
            named += 1
    assert named >= 10


def test_leaving_the_named_item_out_lowers_the_score_too(index):
    lowered = []
    for likes in HISTORIES[:20]:
        for hit in index.recommend(likes=likes, k=5):
            rest = [item for item in likes if item != hit.why.because[0]]
            lowered.append(index.recommend(likes=rest, among=[hit.id])[0].score < hit.score)
    assert np.mean(lowered) > 0.95


def test_people_are_spoken_of_only_in_fives(index):
    together = Counter(pair for items in HISTORIES for pair in permutations(set(items), 2))
    onward = Counter(
        (item, later)
        for items in HISTORIES
        for at, item in enumerate(items)
        for later in items[at + 1 :]
    )
    hits = [(item, hit) for item in SEEN[::5] for hit in index.recommend(likes=[item], k=20)]
    spoken = [(item, hit) for item, hit in hits if "people" in hit.why.text.lower()]
    assert 50 < len(spoken) < len(hits)
    for item, hit in spoken:
        assert (onward if "went on" in hit.why.text else together)[item, hit.id] >= 5
