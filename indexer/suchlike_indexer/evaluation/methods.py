"""The methods that an evaluation compares. All but the random one rank through the engine."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans import recommend as plan
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.ranking import retrieve_and_score
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import History

# Returns up to so many rows in scope for a history, best first.
Recommender = Callable[[History, Scope, int], Rows]


class ComparedMethod(NamedTuple):
    """One line of an evaluation's table."""

    name: str
    kind: Literal["baseline", "signal", "blend"]
    recommend: Recommender


def compared_methods(snapshot: Snapshot) -> list[ComparedMethod]:
    """Return the baselines, each signal alone, and last what the index itself ranks by."""
    context = RequestContext(snapshot)
    methods = [
        ComparedMethod("random", "baseline", partial(_at_random, np.random.default_rng(0))),
        ComparedMethod("popular", "baseline", partial(_by_ranker, plan.popular_ranker(context))),
        ComparedMethod("content", "signal", with_alpha(snapshot, 0.0)),
    ]
    if snapshot.behaviour:
        for name in plan.SINGLE_SIGNALS:
            methods.append(ComparedMethod(name, "signal", partial(_by_signal, context, name)))
    methods.append(ComparedMethod("suchlike", "blend", with_alpha(snapshot, None)))
    return methods


def with_alpha(snapshot: Snapshot, alpha: float | None) -> Recommender:
    """Return a recommender that ranks as a request with this `alpha`, or with none, does."""
    context = RequestContext(snapshot)

    def recommend(history: History, scope: Scope, count: int) -> Rows:
        rankers = plan.plan_recommend(context, history, alpha).rankers
        return retrieve_and_score(rankers, scope, count).rows

    return recommend


def _by_signal(
    context: RequestContext, name: str, history: History, scope: Scope, count: int
) -> Rows:
    return _by_ranker(plan.single_signal_ranker(context, history, name), history, scope, count)


def _by_ranker(ranker: Ranker, history: History, scope: Scope, count: int) -> Rows:
    return retrieve_and_score([ranker], scope, count).rows


def _at_random(rng: np.random.Generator, history: History, scope: Scope, count: int) -> Rows:
    rows = scope.allowed.rows
    drawn = rng.choice(rows, min(len(rows), count + len(scope.skip)), replace=False)
    return scope.keep(drawn)[:count]
