"""The ways of recommending that an evaluation compares. All but the random one rank through the engine."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from suchlike_engine.filtering.scope import Scope
from suchlike_engine.history import Taste
from suchlike_engine.parts import Rows
from suchlike_engine.ranking import plan
from suchlike_engine.ranking.by_popularity import PopularRanker
from suchlike_engine.ranking.ranker import Ranker
from suchlike_engine.ranking.reasons import Reasons
from suchlike_engine.view import View
from suchlike_engine.visibility import Visibility

Recommender = Callable[[Taste, Scope, int], Rows]


class Way(NamedTuple):
    name: str
    kind: Literal["baseline", "signal", "blend"]
    recommend: Recommender


def ways(view: View) -> list[Way]:
    popular = PopularRanker(view.popularity, view.parts["typical"], None)
    found = [
        Way("random", "baseline", partial(_random, np.random.default_rng(0))),
        Way("popular", "baseline", _ranked_by(lambda _: popular)),
        Way("content", "signal", with_alpha(view, 0.0)),
    ]
    if behaviour := view.behaviour:
        found += [
            Way(name, "signal", _ranked_by(partial(behaviour.signal_ranker, view, name=name)))
            for name in behaviour.signal_names
        ]
    return [*found, Way("suchlike", "blend", with_alpha(view, None))]


def with_alpha(view: View, alpha: float | None) -> Recommender:
    return _ranked_by(lambda taste: plan.recommend(view, taste, alpha, Reasons(Visibility(view.catalog))).ranker)


def _ranked_by(ranker: Callable[[Taste], Ranker]) -> Recommender:
    return lambda taste, scope, count: ranker(taste).top(scope, count).rows


def _random(random: np.random.Generator, _: Taste, scope: Scope, count: int) -> Rows:
    rows = scope.allowed.rows
    return scope.keep(random.choice(rows, min(len(rows), count + len(scope.skip)), replace=False))[:count]
