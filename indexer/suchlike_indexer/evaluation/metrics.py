"""Ranking metrics with 95% intervals."""

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.content.space import Content
from suchlike_schemas.evaluation import AtK, Estimate

KS = (1, 5, 10, 20, 50)
_Z = 1.96


def ranks_of(lists: Rows, hidden: Rows) -> Array:
    """From 1; infinite where the hidden item is not in its list."""
    found = lists == hidden[:, None]
    return np.where(found.any(axis=1), found.argmax(axis=1) + 1.0, np.inf)


def share(successes: Array) -> Estimate:
    """Wilson's interval, which stays honest near 0."""
    count, value = len(successes), float(successes.mean())
    middle = value + _Z**2 / (2 * count)
    half = _Z * (value * (1 - value) / count + _Z**2 / (4 * count**2)) ** 0.5
    return _estimate(
        value, (middle - half) / (1 + _Z**2 / count), (middle + half) / (1 + _Z**2 / count)
    )


def mean(values: Array) -> Estimate:
    value = float(values.mean()) if len(values) else 0.0
    half = _Z * float(values.std(ddof=1)) / len(values) ** 0.5 if len(values) > 1 else 0.0
    return _estimate(value, value - half, value + half)


def _estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(round(value, 4), round(max(low, min(value, 0.0)), 4) + 0.0, round(high, 4))


def at_k(lists: Rows, hidden: Rows, k: int, surprise: Array, content: Content) -> AtK:
    """`lists` is padded with -1. `surprise` is each item's novelty."""
    lists = lists[:, :k]
    ranks, shown = ranks_of(lists, hidden), [rows[rows >= 0] for rows in lists]
    return AtK(
        k=k,
        hit_rate=share(ranks <= k),
        ndcg=mean(1 / np.log2(ranks + 1)),
        mrr=mean(1 / ranks),
        coverage=round(len(np.unique(lists[lists >= 0])) / len(surprise), 4),
        novelty=mean(np.array([surprise[rows].mean() for rows in shown if len(rows)])),
        diversity=mean(
            np.array([_diversity(rows, content) for rows in shown[:500] if len(rows) > 1])
        ),
    )


def _diversity(rows: Rows, content: Content) -> float:
    """The squared length of a sum of unit vectors holds every pair's cosine."""
    norms = content.built.vectors.norms[rows]
    length = content.query_vector(
        rows, (1 / np.where(norms > 0, norms, 1)).astype(np.float32)
    ).length
    return 1 - (length**2 - int(np.count_nonzero(norms))) / (len(rows) * (len(rows) - 1))
