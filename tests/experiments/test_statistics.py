"""Simulated experiments that are looked at every day, and stopped at the first verdict."""

import numpy as np
import pytest

from suchlike_engine.experiments.statistics import compare, estimate

DAYS = 40


def daily_outcomes(rng, people_a_day, rates, spread):
    """Yield each day the outcomes so far in each variant. People come back, and some buy often."""
    people = DAYS * people_a_day
    variants = rng.integers(len(rates), size=people)
    first_days = np.arange(people) // people_a_day
    orders = rng.poisson(np.array(rates)[variants] * rng.gamma(0.5, 2, people))
    buyers = np.repeat(np.arange(people), orders)
    days = first_days[buyers] + rng.geometric(0.3, len(buyers)) - 1
    values = rng.lognormal(3, spread, len(buyers))
    members = [np.flatnonzero(variants == variant) for variant in range(len(rates))]
    for day in range(DAYS):
        outcomes = np.bincount(buyers, values * (days <= day), people)
        yield [outcomes[own[: own.searchsorted((day + 1) * people_a_day)]] for own in members]


def first_verdict(days):
    for first, *others in days:
        for other in others:
            verdict = compare(first, other, len(others)).verdict
            if verdict != "too early":
                return verdict
    return "too early"


@pytest.mark.parametrize(
    ("people_a_day", "rates", "spread"),
    [(60, [0.05] * 2, 2.0), (60, [2.0] * 2, 0.0), (3, [0.5] * 2, 1.0), (60, [0.5] * 4, 0.5)],
    ids=["rare and skewed", "common and even", "few people", "four variants"],
)
def test_with_no_difference_a_winner_is_named_in_at_most_one_run_in_twenty(
    people_a_day, rates, spread
):
    rng = np.random.default_rng(0)
    runs = [first_verdict(daily_outcomes(rng, people_a_day, rates, spread)) for _ in range(100)]
    assert runs.count("too early") >= 95


def test_the_usual_test_would_fail_that():
    def differs(first, other):
        error = np.sqrt(first.var() / len(first) + other.var() / len(other))
        return abs(first.mean() - other.mean()) > 1.96 * error

    rng = np.random.default_rng(0)
    runs = [daily_outcomes(rng, 60, [2.0] * 2, 0.0) for _ in range(100)]
    assert sum(any(differs(*day) for day in days) for days in runs) > 15


@pytest.mark.parametrize(("rates", "verdict"), [([0.2, 0.3], "better"), ([0.3, 0.2], "worse")])
def test_a_true_difference_is_found(rates, verdict):
    rng = np.random.default_rng(0)
    runs = [first_verdict(daily_outcomes(rng, 300, rates, 0.8)) for _ in range(30)]
    assert runs.count(verdict) >= 27 and set(runs) <= {verdict, "too early"}


def test_one_huge_order_makes_no_winner():
    usual = np.tile([0.0, 0.0, 0.0, 20.0], 250)
    assert compare(usual, np.append(usual, 1e9), 1).verdict == "too early"


def test_the_people_needed_are_about_those_it_takes():
    first = np.repeat([1.0, 0.0], [20, 180])
    other = np.repeat([1.0, 0.0], [26, 174])
    growth = compare(first, other, 1).growth
    verdicts = [
        compare(np.tile(first, times), np.tile(other, times), 1).verdict
        for times in (int(growth * 0.9), int(growth * 1.1) + 1)
    ]
    assert verdicts == ["too early", "better"]


def test_an_interval_is_students():
    found = estimate(np.array([9.0, 10.0, 11.0]))
    margin = 4.3027 / np.sqrt(3)  # from a table, for two degrees of freedom
    assert (found.low, found.high) == pytest.approx((10 - margin, 10 + margin), abs=1e-3)
    assert estimate(np.zeros(5)).high is None
