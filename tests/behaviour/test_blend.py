"""The blend finds the answers planted in a log."""

import numpy as np
import pytest

from behaviour.planted import IDS, SEEN, UNSEEN, VECTORS, follower, ids, partner, topic_of
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.users.histories import History

SAMPLE = SEEN[::7]


@pytest.fixture(params=["scored whole", "by candidates"], autouse=True)
def retrieval(request, configure):
    if request.param == "by candidates":
        configure("retrieval", "score_all_up_to", 0)


def test_the_planted_follower_comes_first(index):
    assert index.status().ranking == "a learned blend of content and behaviour"
    assert np.mean([index.recommend(likes=[item])[0].id == follower(item) for item in SAMPLE]) > 0.9


def test_the_latest_like_counts_most(index):
    pairs = list(zip(SAMPLE, SAMPLE[20:], strict=False))
    assert (
        np.mean([index.recommend(likes=[old, new])[0].id == follower(new) for old, new in pairs])
        > 0.85
    )


def test_a_score_does_not_depend_on_what_else_is_ranked(index):
    hits = index.recommend(user="u3")
    for hit in hits:
        assert index.recommend(user="u3", among=[hit.id])[0].score == pytest.approx(
            hit.score, abs=2e-6
        )
    assert ids(index.recommend(user="u3", exclude=ids(hits)[:3], k=7)) == ids(hits)[3:]


def test_a_list_runs_to_the_end_of_the_catalog(index):
    likes = SEEN[:100]
    assert sorted(ids(index.recommend(likes=likes, k=1_000))) == sorted(set(IDS) - set(likes))


def test_an_unseen_item_is_placed_by_what_its_like_lead_to(index):
    found = [topic_of(index.recommend(likes=[item], among=UNSEEN)[0].id) for item in SAMPLE]
    assert np.mean(np.equal(found, [partner(topic_of(item)) for item in SAMPLE])) > 0.8
    led = [
        topic_of(index.recommend(likes=[item], among=SEEN)[0].id) == partner(topic_of(item))
        for item in UNSEEN
    ]
    assert np.mean(led) > 0.7


def test_a_dislike_pushes_its_neighbours_away(index):
    best, second = index.recommend(likes=["0-0"], k=2)
    assert topic_of(best.id) == topic_of(second.id)
    [pushed] = index.recommend(likes=["0-0"], dislikes=[second.id], among=[best.id])
    assert pushed.score < best.score - 0.05
    assert pushed.why.signals["dislikes"] == pytest.approx(pushed.score - best.score, abs=1e-3)


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_alpha_mixes_the_two_cosines(index, folder, alpha):
    behaviour = np.load(next(folder.rglob("behaviour.vectors.vectors.npy")))
    content = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
    scores = (1 - alpha) * content @ content[5] + alpha * behaviour @ behaviour[5]
    order = np.argsort(-scores)[1:11]
    hits = index.similar(IDS[5], alpha=alpha)
    assert ids(hits) == [IDS[row] for row in order]
    assert [hit.score for hit in hits] == pytest.approx(scores[order], abs=1e-5)
    assert [sum(hit.why.signals.values()) for hit in hits] == pytest.approx(scores[order], abs=1e-3)


def test_a_glance_shares_the_list_with_the_taste_before_it(own):
    """The log has no stray views, so the blend alone would follow only one of the two."""
    kept = []
    followed = []
    for topic in range(0, 20, 2):
        user = f"buyer {topic}"
        purchases = [
            {"user_id": user, "item_id": f"{topic}-{at}", "type": "purchase", "timestamp": 1e9 + at}
            for at in range(8)
        ]
        own.add_events([*purchases, {"user_id": user, "item_id": f"{topic + 1}-0", "type": "view"}])
        found = ids(own.recommend(user=user))
        kept.append([topic_of(item) for item in found].count(partner(topic)))
        followed.append(follower(f"{topic + 1}-0") in found)
    assert min(kept) >= 4
    assert np.mean(followed) > 0.8


def test_a_filter_that_turns_down_every_link_is_met_by_a_second_step(index, configure, monkeypatch):
    configure("retrieval", "linked", 5)
    configure("retrieval", "min_linked", 0)
    space = index._engine.snapshot().behaviour_space()
    graph = space.model.graph
    row = IDS.index("0-0")
    linked = set(graph.targets[graph.starts[row] : graph.starts[row + 1]].tolist())
    among = [item for at, item in enumerate(IDS) if at not in linked and at != row][:200]
    monkeypatch.delattr(ContentProfile, "nearest")
    assert len(index.recommend(likes=["0-0"], among=among, k=3)) == 3
    scope = Scope(space.catalog.allowed()).narrowed(np.isin(IDS, among))
    found = space.linked_in_two_steps(space.recent_history(History.of([row], 1.0)), scope, 5)
    second = {
        target for at in linked for target in graph.targets[graph.starts[at] : graph.starts[at + 1]]
    }
    assert len(found) == 5
    assert set(found) <= second - linked
