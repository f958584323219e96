"""Verdicts claim no more than their intervals, and each page is measured against its baseline."""

import numpy as np
import pytest

from suchlike.cli import main
from suchlike.evaluating import stored_evaluation
from suchlike_indexer.evaluation import metrics
from suchlike_indexer.evaluation.verdicts import judge
from together.shops import build, orders, sessions


def paired(both, only_ours, only_theirs, neither):
    counts = [both, only_ours, only_theirs, neither]
    return np.repeat([True, True, False, False], counts), np.repeat([True, False] * 2, counts)


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ((0, 5, 0, 0), "too_few"),
        ((10, 6, 2, 82), "too_few"),
        ((0, 0, 0, 500), "too_few"),
        ((10, 30, 5, 55), "better"),
        ((10, 5, 30, 55), "worse"),
        ((400, 20, 22, 1_558), "level"),
    ],
)
def test_a_verdict_follows_the_paired_interval(counts, verdict):
    ours, theirs = paired(*counts)
    page = judge("next", "people", ours, {"popular items": theirs})
    assert page.verdict == verdict
    assert ("too few" in page.text) == (verdict == "too_few") == ("%" not in page.text)


def test_a_page_is_no_better_than_against_its_hardest_baseline():
    ours, theirs = paired(10, 5, 30, 55)
    page = judge("next", "people", ours, {"nothing": np.zeros(100), "popular items": theirs})
    assert page.verdict == "worse"
    assert page.text == (
        "suchlike finds 15.0%, which is better than nothing (0.0%), and worse than popular items (40.0%)."
    )


@pytest.mark.parametrize("cases", [10, 40, 400])
def test_the_interval_of_a_difference_covers_the_truth(cases):
    rng = np.random.default_rng(0)
    draws = rng.multinomial(cases, [0.1, 0.12, 0.04, 0.74], size=500)
    intervals = [metrics.difference(*paired(*counts)) for counts in draws]
    assert np.mean([found.low <= 0.08 <= found.high for found in intervals]) >= 0.93


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Each of 60 people buys their own pair of items three times, and then another pair."""
    pairs = [at % 30 for at in range(180)] + [(at + 1) % 30 for at in range(60)]
    log = orders(*(f"a{pair} b{pair}" for pair in pairs))
    log["user_id"] = "u" + (log.order_id.str[1:].astype(int) % 60).astype(str)
    with build(" ".join(log.item_id.unique()), log, out=tmp_path_factory.mktemp("shop")) as index:
        yield index, index.evaluate()


def test_an_order_log_measures_together_against_pair_counts(shop):
    _, evaluation = shop
    pages = {page.name: page for page in evaluation.splits[0].pages}
    together = pages["together"]
    assert (together.cases, together.unit, together.hit_rate.value) == (60, "orders", 1)
    verdicts = {compared.baseline: compared.verdict for compared in together.comparisons}
    assert verdicts == {"pair counts": "level", "best sellers": "better"}
    # Nothing in training leads to the last pair. Only its own other line would give it away.
    assert pages["next"].hit_rate.value < 0.4
    assert set(pages) == {"next", "together"}
    assert sum("is not measured" in note for note in evaluation.notes) == 2
    assert [line.split(":")[0] for line in evaluation.verdict] == ["Next item", "Together"]


def test_a_small_run_claims_nothing_and_leaves_the_stored_one(shop):
    index, full = shop
    small = index.evaluate(users=5)
    assert {page.verdict for split in small.splits for page in split.pages} == {"too_few"}
    assert not any("%" in line for line in small.verdict)
    assert stored_evaluation(index._engine, full.generation) == full


def test_buy_again_and_similar_are_measured_where_the_log_allows():
    """Ann's ten most bought leave out K, which she bought least and then again."""
    usual = "a b c d e f g h i j"
    log = orders(usual, usual, "k", "k a new", user="ann")
    index = build(f"{usual} k new x y z", log, sessions("x y z"), alike=[("y", "z")])
    pages = {page.name: page for page in index.evaluate().splits[0].pages}
    assert pages["buy_again"].cases == 1
    assert pages["buy_again"].comparisons[0].hit_rate.value == 0.5
    assert (pages["similar"].cases, pages["similar"].hit_rate.value) == (1, 1)


def test_a_tiny_log_gets_an_explanation(tmp_path, capsys):
    build("a b c", orders("a b"), out=tmp_path).close()
    assert main(["evaluate", str(tmp_path)]) == 0
    assert "too small to measure on yet" in capsys.readouterr().out
