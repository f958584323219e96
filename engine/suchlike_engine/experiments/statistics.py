"""Intervals over people, and a comparison that stays valid however often it is looked at.

The comparison is a normal-mixture confidence sequence, which is the mixture SPRT turned into an
interval. It uses the variance of both variants' people taken together. One huge order then widens
the interval by as much as it moves the mean, and cannot make a winner.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

from suchlike_engine.arrays import Array
from suchlike_schemas.experiments import Estimate, Verdict

# The chance of ever naming a winner when all the variants are the same.
ALPHA = 0.05

# The mixture's scale. The sequence is tightest at about ten times this many people, and it changes
# by under a third from a tenth of that to a thousand times it.
_PRIOR_PEOPLE = 200

# The people needed are worked out for the difference seen, or for this share of the mean if that is
# more. A difference near 0 would need people without end.
_WORTHWHILE_SHARE = 0.1
# No estimate goes past this many times the people so far.
_MAX_GROWTH = 1e12


class Comparison(NamedTuple):
    """How one variant stands against the first."""

    verdict: Verdict
    difference: Estimate | None = None
    # While it is too early: the difference that would show once the people have grown by a factor.
    target: float | None = None
    growth: float | None = None


def estimate(outcomes: Array) -> Estimate:
    """Return the mean of the outcomes (people,), with Student's interval."""
    if len(outcomes) == 0:
        return Estimate(mean=0.0, low=None, high=None)
    mean = float(outcomes.mean())
    if np.ptp(outcomes) == 0:
        return Estimate(mean=mean, low=None, high=None)
    low, high = stats.t.interval(1 - ALPHA, len(outcomes) - 1, mean, stats.sem(outcomes))
    if outcomes.min() >= 0:
        low = max(low, 0.0)
    return Estimate(mean=mean, low=float(low), high=float(high))


def compare(first: Array, other: Array, comparisons: int) -> Comparison:
    """Compare the outcomes (people,) of two variants. The `comparisons` of a round share ALPHA."""
    if len(first) == 0 or len(other) == 0:
        return Comparison("too early")
    both = np.concatenate([first, other])
    mean = float(other.mean() - first.mean())
    if np.ptp(both) == 0:
        return Comparison("too early", Estimate(mean=mean, low=None, high=None))
    alpha = ALPHA / comparisons
    error = math.sqrt(both.var(ddof=1) * (1 / len(first) + 1 / len(other)))

    def margin(growth: float) -> float:
        return _critical_value(growth * len(both), alpha) * error / math.sqrt(growth)

    difference = Estimate(mean=mean, low=mean - margin(1), high=mean + margin(1))
    if abs(mean) >= margin(1):
        return Comparison("better" if mean > 0 else "worse", difference)
    # Once a worthwhile difference would have shown, the next question is one half as large.
    worthwhile = _WORTHWHILE_SHARE * float(np.abs(both).mean())
    target = max(abs(mean), min(worthwhile, margin(1) / 2))
    growth = optimize.brentq(lambda growth: margin(growth) - target, 1, _MAX_GROWTH, rtol=1e-4)
    return Comparison("too early", difference, target, growth)


def _critical_value(people: float, alpha: float) -> float:
    """Return how many standard errors a difference must reach. One look alone would need 1.96."""
    ratio = people / _PRIOR_PEOPLE
    return math.sqrt((1 + 1 / ratio) * math.log((1 + ratio) / alpha**2))
