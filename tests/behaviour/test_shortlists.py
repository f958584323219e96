"""Shortlists only save time: a first page is as good as one from the whole graph."""

from dataclasses import replace

import numpy as np
import pytest

import suchlike
from behaviour.planted import IDS, SEEN, build, ids, walks
from suchlike_engine.behaviour.config import RetrievalConfig
from suchlike_engine.pipeline.rankers.blend import BlendRanker
from suchlike_indexer.behaviour import shortlists


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """The planted shop, taken for one that is too large to score whole."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(RetrievalConfig, "score_all_up_to", 30)
        patch.setattr(shortlists, "_MIN_MEAN_LINKS", 0)
        path = tmp_path_factory.mktemp("shortlists") / "index"
        build(walks(), out=path).close()
        with suchlike.open(path) as opened:
            yield opened


@pytest.fixture
def scored(monkeypatch):
    """The number of candidates of each request."""
    counts = []
    score = BlendRanker.score
    monkeypatch.setattr(
        BlendRanker, "score", lambda self, rows: counts.append(len(rows)) or score(self, rows)
    )
    return counts


def test_a_first_page_scores_fewer_candidates_and_finds_as_good(index, scored):
    rng = np.random.default_rng(0)
    shares = []
    for length in [1, 2, 5, 10] * 10:
        likes = rng.choice(SEEN, length, replace=False).tolist()
        scores = np.array([hit.score for hit in index.recommend(likes=likes)])
        tenth = index.recommend(likes=likes, k=100)[9].score
        shares.append(np.mean(scores >= tenth - 1e-5))
    assert np.mean(shares) >= 0.97
    assert sum(scored[::2]) < 0.8 * sum(scored[1::2])


@pytest.mark.parametrize("options", [{"dislikes": SEEN[50:52]}, {"among": IDS[::3]}])
def test_dislikes_and_narrow_filters_take_the_whole_graph(index, scored, options):
    likes = SEEN[::40]
    first = ids(index.recommend(likes=likes, **options))
    assert first == ids(index.recommend(likes=likes, k=100, **options))[:10]
    assert scored[0] == scored[1]


def test_shortlists_that_would_lose_results_are_not_kept(index, monkeypatch):
    snapshot = index._engine.snapshot()
    learned = replace(snapshot.arrays.behaviour, shortlists=None)
    assert shortlists.with_shortlists(snapshot, learned).shortlists is not None
    monkeypatch.setattr(shortlists, "_strengths", lambda scores, _: np.ones(len(scores), np.uint8))
    monkeypatch.setattr(shortlists, "_CANDIDATES", (44,))
    assert shortlists.with_shortlists(snapshot, learned).shortlists is None
