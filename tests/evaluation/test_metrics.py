"""The evaluation's arithmetic, against values worked by hand."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import astuple

import suchlike
from suchlike_indexer.evaluation import metrics

VECTORS = np.array([[1, 0], [1, 0], [0, 1], [0.6, 0.8], [-1, 0], [0, 1]], np.float32)
NOVELTY = np.array([1.0, 2, 3, 4, 5, 6])
# The hidden items are at ranks 1, 3 and 2, and the last user is shown nothing.
LISTS = np.array([[0, 1, 2], [2, 3, 0], [0, 4, -1], [-1, -1, -1]])
HIDDEN = np.array([0, 0, 4, 5])


@pytest.fixture(scope="module")
def content():
    index = suchlike.build(pd.DataFrame({"id": list("abcdef")}), vectors=VECTORS, encoder="sbert")
    return index._engine.snapshot().catalog.content


def test_ranks_count_from_one():
    assert metrics.ranks_of(LISTS, HIDDEN).tolist() == [1, 3, 2, np.inf]


@pytest.mark.parametrize(
    ("k", "hit_rate", "ndcg", "mrr"),
    [
        (1, 1 / 4, 1 / 4, 1 / 4),
        (2, 2 / 4, (1 + 0.63093) / 4, (1 + 1 / 2) / 4),
        (3, 3 / 4, (1 + 0.5 + 0.63093) / 4, (1 + 1 / 3 + 1 / 2) / 4),
    ],
)
def test_accuracy_counts_only_the_first_k(content, k, hit_rate, ndcg, mrr):
    found = metrics.at_k(LISTS, HIDDEN, k, NOVELTY, content)
    assert found.k == k
    assert found.hit_rate.value == hit_rate
    assert found.ndcg.value == pytest.approx(ndcg, abs=1e-4)
    assert found.mrr.value == pytest.approx(mrr, abs=1e-4)


@pytest.mark.parametrize(
    ("k", "coverage", "novelty", "diversity"),
    [
        (1, 2 / 6, (1 + 3 + 1) / 3, 0),
        (2, 5 / 6, (1.5 + 3.5 + 3) / 3, (0 + 0.2 + 2) / 3),
        (3, 5 / 6, (2 + 8 / 3 + 3) / 3, ((1 - 1 / 3) + (1 - 1.4 / 3) + 2) / 3),
    ],
)
def test_padding_is_not_counted_as_shown(content, k, coverage, novelty, diversity):
    found = metrics.at_k(LISTS, HIDDEN, k, NOVELTY, content)
    assert found.coverage == pytest.approx(coverage, abs=1e-4)
    assert found.novelty.value == pytest.approx(novelty, abs=1e-4)
    assert found.diversity.value == pytest.approx(diversity, abs=1e-4)


@pytest.mark.parametrize(
    ("hits", "expected"),
    [(0, (0, 0, 0.2775)), (3, (0.3, 0.1078, 0.6032)), (10, (1, 0.7225, 1))],
)
def test_a_share_has_wilsons_interval(hits, expected):
    assert astuple(metrics.share(np.arange(10) < hits)) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 1, 1, 0, 0.5], (0.5, 0.0617, 0.9383)),  # 0.5 ± 1.96 × 0.5 / √5
        ([0, 0, 0, 1], (0.25, 0, 0.74)),  # 0.25 ± 1.96 × 0.5 / 2, cut off at 0
        ([0.7], (0.7, 0.7, 0.7)),
        ([], (0, 0, 0)),
    ],
)
def test_a_mean_has_the_normal_interval(values, expected):
    assert astuple(metrics.mean(np.array(values))) == expected


def test_a_lead_is_in_standard_errors_with_one_win_and_one_loss_imagined():
    """The differences are 1, 1, 0.5 and -0.5. Their mean is 0.5, and their variance 1.5 / 3."""
    assert metrics.lead(np.ones(2), np.zeros(2)) == pytest.approx(0.5 / (0.5 / 4) ** 0.5)
