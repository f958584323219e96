"""`boost`: multiply the odds of the items that pass a filter.

Rankers score on scales of their own, so odds are read from the ranking itself. The chance that a
result is chosen is taken to fall as 1 / its position, which is Zipf's law. How fast the scores fall
over the same positions then says what a factor is worth in score. So `by: 2` about halves an item's
position in every kind of query, and still does not carry it over a far better match.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.top_k import top_places
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.candidates import Candidates
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.ranking import followed_by, retrieve_and_score

# The fall of the scores is measured down to this position.
_MEASURED_DEPTH = 30
# Bounds on the score that a factor of e is worth. The first serves where scores tie, and the second
# where a few results lie far apart.
_MIN_SLOPE = 0.02
_MAX_SLOPE = 0.3
# Each distinct factor has its own retrieval, up to this many.
MAX_LEVELS = 4


class BoostRule(NamedTuple):
    items: Mask  # (rows,)
    log_factor: float


def boosted(
    rankers: Sequence[Ranker], rules: Sequence[BoostRule], scope: Scope, count: int
) -> Candidates:
    """Return the `count` best items in scope once the rules have moved their scores."""
    depth = max(count, _MEASURED_DEPTH)
    pool = retrieve_and_score(rankers, scope, depth)
    if not pool.size:
        return pool
    slope = _slope(pool.scores[:_MEASURED_DEPTH])

    # An item that reaches the page is among the `count` best of those with at least its factor.
    for favoured in _favoured(rules, scope) if pool.size == depth else []:
        missing = count - np.count_nonzero(favoured[pool.rows])
        if missing > 0:
            others = scope.narrowed(favoured).without(pool.rows)
            more = retrieve_and_score(rankers, others, int(missing))
            pool = followed_by(pool, more, pool.scores[depth - 1])

    lifts = slope * _log_factors(rules, pool.rows).astype(np.float64)
    places, scores = top_places(pool.rows, pool.scores + lifts, count)
    return pool._replace(lifts=lifts).take(places)._replace(scores=scores)


def _log_factors(rules: Sequence[BoostRule], rows: Rows | slice) -> Floats:
    """Return the logarithm of all the factors that apply to each of these rows."""
    first, *others = (rule.items[rows] * np.float32(rule.log_factor) for rule in rules)
    total: Floats = sum(others, first)
    return total


def _favoured(rules: Sequence[BoostRule], scope: Scope) -> list[Mask]:
    """Return, for each level of factor above the lowest, the items (rows,) that reach it."""
    if len(rules) == 1:
        # The rule's own mask parts the two levels, which spares all passes over the catalog.
        items, log_factor = rules[0]
        return [items if log_factor > 0 else ~items] if log_factor else []
    log_factors = _log_factors(rules, slice(None))
    return [log_factors >= level for level in _levels(log_factors[scope.allowed.rows])]


def _slope(scores: Array) -> float:
    """Return how much the scores fall each time that the position is multiplied by e."""
    # The first result is often an exact match, which says nothing of the others.
    first = 2 if len(scores) > 3 else 1
    last = len(scores)
    if last == first:
        return _MIN_SLOPE
    slope = (scores[first - 1] - scores[last - 1]) / np.log(last / first)
    return float(np.clip(slope, _MIN_SLOPE, _MAX_SLOPE))


def _levels(log_factors: Array) -> list[float]:
    """Return the distinct factors above the lowest, rising, or some that are spread over them."""
    levels = np.unique(log_factors)[1:]
    if len(levels) > MAX_LEVELS:
        levels = levels[np.linspace(0, len(levels) - 1, MAX_LEVELS).astype(int)]
    return list(levels.tolist())
