"""Ranking metrics and their uncertainty, for lists that each have one hidden item to find."""

from collections.abc import Sequence

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.content.space import Content
from suchlike_schemas.evaluation import AtK, Estimate

# The lengths of list that an evaluation reports on.
KS = (1, 5, 10, 20, 50)
# The length at which verdicts are given, and the hit rates of rare items, new ones and each alpha.
K = 10

# A 95% interval reaches this many standard errors to each side.
_Z = 1.96
_DECIMALS = 4
# Diversity is slow to work out, so it is taken over this many lists.
_DIVERSITY_LISTS = 500
# `lead` adds these differences to the real ones, so that a handful of events proves nothing.
_IMAGINED_DIFFERENCES = (0.5, -0.5)


def padded_lists(lists: Sequence[Rows], k: int) -> Rows:
    """Return lists of up to `k` rows as one array of (lists, k), padded with -1."""
    padded = np.full((len(lists), k), -1)
    for out, rows in zip(padded, lists, strict=True):
        out[: len(rows)] = rows
    return padded


def ranks_of(lists: Rows, hidden: Rows) -> Array:
    """Return the rank of each list's hidden item, from 1, or infinity where it is not there."""
    is_hidden = lists == hidden[:, None]
    return np.where(is_hidden.any(axis=1), is_hidden.argmax(axis=1) + 1.0, np.inf)


def ndcg(ranks: Array) -> Array:
    """Return each list's NDCG (Järvelin and Kekäläinen 2002). With one item, the ideal DCG is 1."""
    gains: Array = 1 / np.log2(ranks + 1)
    return gains


def lead(values: Array, others: Array) -> float:
    """Return how far one method's mean is above another's on the same events, in standard errors.

    This is the statistic of a paired t-test, with one win and one loss imagined.
    """
    differences = np.append(values - others, _IMAGINED_DIFFERENCES)
    return float(differences.mean() / differences.std(ddof=1) * len(differences) ** 0.5)


def difference(values: Array, others: Array) -> Estimate:
    """Return the mean difference of two methods' shares on the same cases, with its 95% interval.

    The interval is that of Agresti and Min (2005). It imagines half a win, half a loss and a tie
    more, so that it holds up on a few cases.
    """
    differences = values.astype(np.float64) - others
    size = len(differences) + 2
    middle = differences.sum() / size
    variance = (differences @ differences + 1) / size - middle**2
    half_width = _Z * (variance / size) ** 0.5
    value = differences.mean()
    low = max(min(middle - half_width, value), -1)
    high = min(max(middle + half_width, value), 1)
    return Estimate(*(round(float(number), _DECIMALS) + 0.0 for number in (value, low, high)))


def share(successes: Array) -> Estimate:
    """Return the share that is true, with Wilson's (1927) 95% interval, which holds up near 0.

    A case may also be a success in part, from 0 to 1. The interval is then a little too wide.
    """
    n = len(successes)
    p = float(successes.mean())
    middle = p + _Z**2 / (2 * n)
    half_width = _Z * (p * (1 - p) / n + _Z**2 / (4 * n**2)) ** 0.5
    divisor = 1 + _Z**2 / n
    return _estimate(p, (middle - half_width) / divisor, (middle + half_width) / divisor)


def mean(values: Array) -> Estimate:
    """Return the mean, with the normal 95% interval. The mean of nothing is 0."""
    if not len(values):
        return _estimate(0.0, 0.0, 0.0)
    value = float(values.mean())
    half_width = 0.0
    if len(values) > 1:
        half_width = _Z * float(values.std(ddof=1)) / len(values) ** 0.5
    return _estimate(value, value - half_width, value + half_width)


def _estimate(value: float, low: float, high: float) -> Estimate:
    """Round an estimate. Its interval reaches below 0 only as far as the value itself does."""
    low = max(low, min(value, 0.0))
    low = round(low, _DECIMALS) + 0.0  # adding 0.0 turns -0.0 into 0.0
    return Estimate(round(value, _DECIMALS), low, round(high, _DECIMALS))


def at_k(lists: Rows, hidden: Rows, k: int, novelty: Array, content: Content) -> AtK:
    """Return every metric over the first `k` of each padded list. `novelty` is (items,)."""
    lists = lists[:, :k]
    ranks = ranks_of(lists, hidden)
    shown = [rows[rows >= 0] for rows in lists]
    novelties = [novelty[rows].mean() for rows in shown if len(rows)]
    diversities = [_diversity(rows, content) for rows in shown[:_DIVERSITY_LISTS] if len(rows) > 1]
    return AtK(
        k=k,
        hit_rate=share(ranks <= k),
        ndcg=mean(ndcg(ranks)),
        mrr=mean(1 / ranks),
        coverage=round(len(np.unique(lists[lists >= 0])) / len(novelty), _DECIMALS),
        novelty=mean(np.array(novelties)),
        diversity=mean(np.array(diversities)),
    )


def _diversity(rows: Rows, content: Content) -> float:
    """Return 1 - the mean content cosine of two of the rows.

    The squared length of a sum of unit vectors is their number plus the cosine of every ordered
    pair, so no pair has to be compared.
    """
    norms = content.built.vectors.norms[rows]
    to_unit_length = (1 / np.where(norms > 0, norms, 1)).astype(np.float32)
    length = content.query_vector(rows, to_unit_length).length
    total_cosine = length**2 - int(np.count_nonzero(norms))
    return 1 - total_cosine / (len(rows) * (len(rows) - 1))
