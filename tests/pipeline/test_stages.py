"""The stages, with rankers whose scores are given."""

import numpy as np
import pytest

from catalogs import build_five
from suchlike_engine.compute.top_k import top_k
from suchlike_engine.filtering.scope import Allowed, Scope
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.explanation import explain
from suchlike_engine.pipeline.ordering import Ordering
from suchlike_engine.pipeline.plans.base import Plan
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_engine.pipeline.ranking import retrieve_and_score
from suchlike_engine.pipeline.rerank import Reranker
from suchlike_schemas.queries import Query
from suchlike_schemas.results import Why


class Given:
    def __init__(self, name, scores):
        self.name = name
        self.scores = scores

    def retrieve(self, scope, count):
        return scope.keep(np.array(list(self.scores)))

    def score(self, rows):
        return Scored(rows, np.array([self.scores[row] for row in rows.tolist()]))

    def explain(self, rows, reasons, evidence=None):
        return [Why(f"{self.name} {row}", [], {}) for row in rows.tolist()]


@pytest.fixture(scope="module")
def context():
    with build_five() as index:
        yield RequestContext(index._engine.snapshot())


def test_a_later_ranker_backfills_below_the_first_and_explains_its_own(context):
    rankers = [Given("first", {3: 0.2, 1: 0.5}), Given("second", {0: 0.9, 1: 1.0, 4: 0.8, 2: 0.1})]
    found = retrieve_and_score(rankers, Scope(context.catalog.allowed()), 4)
    assert found.rows.tolist() == [1, 3, 0, 4]
    assert found.scores.tolist() == [0.5, 0.2, 0.19999, 0.09999]
    whys = explain(context, found.take(np.array([2, 0, 3])))
    assert [why.text for why in whys] == ["second 0", "first 1", "second 4"]


def test_personalisation_moves_a_score_in_proportion_to_itself(context):
    affinities = np.array([0.0, 1.0, 0.5])
    ranker = Given("text", {0: 0.8, 1: 0.6, 2: 0.0})
    plan = Plan((ranker,), np.zeros_like, np.zeros_like, affinity=affinities.__getitem__)
    scope = Scope(context.catalog.allowed())
    found = Reranker(context, Query(), plan, Ordering([], {}, None, None)).select(
        scope, np.zeros(0, np.int64), 3
    )
    assert (found.rows.tolist(), found.scores.tolist()) == ([1, 0, 2], [0.75, 0.6, 0])
    signals = [why.signals for why in explain(context, found)]
    assert signals == [{"taste": 0.15}, {"taste": -0.2}, {}]


@pytest.mark.parametrize("size", [5, 2_000])
def test_top_k_is_a_sort_by_rounded_score_and_then_by_row(size):
    rng = np.random.default_rng(size)
    rows = rng.permutation(size)
    scores = rng.integers(0, 50, size) / 50 + rng.random(size) * 1e-8
    expected = sorted(zip(-scores.round(6), rows, strict=True))[:10]
    assert top_k(rows, scores, 10).rows.tolist() == [row for _, row in expected]


@pytest.mark.parametrize("seed", range(5))
def test_a_scope_of_some_rows_is_the_one_that_their_mask_gives(seed):
    random = np.random.default_rng(seed)
    scope = Scope(Allowed(random.random(50) < 0.7, 40), np.array([3, 7]))
    rows = random.integers(50, size=10 * seed)
    given = rows.copy()
    listed = scope.only(rows)
    masked = scope.narrowed(np.isin(np.arange(50), rows))
    assert listed.allowed.count == masked.allowed.count
    assert listed.allowed.mask.tolist() == masked.allowed.mask.tolist()
    assert listed.rows().tolist() == masked.rows().tolist()
    assert rows.tolist() == given.tolist()
