"""The ways of recommending that an evaluation compares. All but the random one rank through the engine."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline import plan
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.ranking import retrieve_and_score
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import History

Recommender = Callable[[History, Scope, int], Rows]


class Way(NamedTuple):
    name: str
    kind: Literal["baseline", "signal", "blend"]
    recommend: Recommender


def ways(snapshot: Snapshot) -> list[Way]:
    context = RequestContext(snapshot)
    popular = plan.popular_ranker(context)
    found = [
        Way("random", "baseline", partial(_random, np.random.default_rng(0))),
        Way("popular", "baseline", _ranked_by(lambda _: [popular])),
        Way("content", "signal", with_alpha(snapshot, 0.0)),
    ]
    if snapshot.behaviour:
        found += [Way(name, "signal", _with_signal(context, name)) for name in plan.SINGLE_SIGNALS]
    return [*found, Way("suchlike", "blend", with_alpha(snapshot, None))]


def with_alpha(snapshot: Snapshot, alpha: float | None) -> Recommender:
    context = RequestContext(snapshot)
    return _ranked_by(lambda history: plan.plan_recommend(context, history, alpha).rankers)


def _with_signal(context: RequestContext, name: str) -> Recommender:
    return _ranked_by(lambda history: [plan.single_signal_ranker(context, history, name)])


def _ranked_by(rankers: Callable[[History], Sequence[Ranker]]) -> Recommender:
    return lambda history, scope, count: retrieve_and_score(rankers(history), scope, count).rows


def _random(random: np.random.Generator, _: History, scope: Scope, count: int) -> Rows:
    rows = scope.allowed.rows
    return scope.keep(random.choice(rows, min(len(rows), count + len(scope.skip)), replace=False))[
        :count
    ]
