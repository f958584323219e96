"""The ways of recommending that an evaluation compares. All but the random one rank through the engine."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline import plan
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.rankers.popular import PopularRanker
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import History

Recommender = Callable[[History, Scope, int], Rows]


class Way(NamedTuple):
    name: str
    kind: Literal["baseline", "signal", "blend"]
    recommend: Recommender


def ways(snapshot: Snapshot) -> list[Way]:
    popular = PopularRanker(snapshot.popularity, snapshot.arrays["typical"], None)
    found = [
        Way("random", "baseline", partial(_random, np.random.default_rng(0))),
        Way("popular", "baseline", _ranked_by(lambda _: popular)),
        Way("content", "signal", with_alpha(snapshot, 0.0)),
    ]
    if behaviour := snapshot.behaviour:
        found += [
            Way(name, "signal", _ranked_by(partial(behaviour.signal_ranker, snapshot, name=name)))
            for name in behaviour.signal_names
        ]
    return [*found, Way("suchlike", "blend", with_alpha(snapshot, None))]


def with_alpha(snapshot: Snapshot, alpha: float | None) -> Recommender:
    return _ranked_by(
        lambda history: plan.recommend(snapshot, history, alpha, Reasons(Visibility(snapshot.catalog))).ranker
    )


def _ranked_by(ranker: Callable[[History], Ranker]) -> Recommender:
    return lambda history, scope, count: ranker(history).top(scope, count).rows


def _random(random: np.random.Generator, _: History, scope: Scope, count: int) -> Rows:
    rows = scope.allowed.rows
    return scope.keep(random.choice(rows, min(len(rows), count + len(scope.skip)), replace=False))[:count]
