"""Two ridge regressions among the most popular items.

Unlike counts, they tell a direct link from one that other items explain.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import inv, solve

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.config import EaseConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.signals import MAX_WEIGHT_CODE
from suchlike_engine.compute.jit import kernel

# Of the items' largest weights, this quantile gets the highest code.
_TOP_QUANTILE = 0.99


class _PopularEvents(NamedTuple):
    """The events on the popular items. The arrays are (events,)."""

    users: Array
    items: Array  # places among the popular items
    positions: Array  # in the whole log, so that the events left out still count as distance
    size: int  # the number of popular items


def fit_regressions(events: Sequences, counts: Array, config: EaseConfig) -> tuple[Array, Array]:
    """Return the `places` and the `weights` of an `EaseSignal`."""
    size = min(config.max_items, int(np.count_nonzero(counts >= config.min_events)))
    popular = np.argsort(-counts, kind="stable")[:size]
    places = np.full(len(counts) + 1, -1, np.int32)
    places[popular] = np.arange(size)

    regressions = (_ease, _next_item_regression)  # in the order of the signal's channels
    weights = np.zeros((size, size, len(regressions)), np.int8)
    if size > 1:
        items = places[events.rows]
        positions = np.flatnonzero(items >= 0)
        kept = _PopularEvents(events.users[positions], items[positions], positions, size)
        for channel, regression in enumerate(regressions):
            weights[..., channel] = _quantise_weights(regression(kept, config))
    return places, weights


def _ease(events: _PopularEvents, config: EaseConfig) -> Floats:
    """Return the weights B that predict each item from the others of its history: (size, size).

    This is EASE (Steck 2019, "Embarrassingly Shallow Autoencoders for Sparse Data"):
    P = (G + λI)⁻¹ and B[i, j] = -P[i, j] / P[j, j]. Here a pair counts for less in the Gram matrix
    G the further apart its events are. The diagonal of B is zeroed when it is quantised.
    """
    forward = _count_pairs(events, np.linspace(1, 0, config.span))
    gram = _regularised_gram(events, forward, 1, config.l2, config)
    weights: Floats = inv(gram, assume_a="pos", check_finite=False)
    weights /= -np.diag(weights)
    return weights


def _next_item_regression(events: _PopularEvents, config: EaseConfig) -> Floats:
    """Return the weights B that predict the next few items from the last few: (size, size).

    At each point of a history, a row of X holds the decayed events before it and a row of Y those
    after it. Ridge regression solves (XᵀX + λI) B = XᵀY. Both products are sums over pairs of
    events, weighted by their distance, so X and Y are never made.
    """
    inputs = np.exp(-np.arange(config.inputs) / config.input_decay)
    targets = np.exp(-np.arange(config.targets) / config.target_decay)
    overlap = np.correlate(inputs, inputs, "full")[len(inputs) - 1 :]  # by distance, from 0
    gram = _regularised_gram(
        events, _count_pairs(events, overlap), overlap[0], config.next_l2, config
    )
    cross = _count_pairs(events, np.append(0, np.convolve(inputs, targets)))
    weights: Floats = solve(
        gram, cross, assume_a="pos", overwrite_a=True, overwrite_b=True, check_finite=False
    )
    return weights


def _regularised_gram(
    events: _PopularEvents, forward: Floats, self_weight: float, l2: float, config: EaseConfig
) -> Floats:
    """Return G + λI, given the pairs in one direction and what an event counts with itself."""
    gram: Floats = forward + forward.T
    diagonal = np.diag_indices(events.size)
    gram[diagonal] += self_weight * np.bincount(events.items, minlength=events.size)
    gram[diagonal] += np.maximum(l2, config.min_relative_l2 * np.diag(gram))
    return gram


@kernel
def _count_pairs(events: _PopularEvents, by_distance: Array) -> Floats:
    """Sum the weight of each event with each later one of its user: (earlier item, later item)."""
    users, items, positions, size = events
    totals = np.zeros((size, size), np.float32)
    for event in range(len(items)):
        for later in range(event + 1, len(items)):
            distance = positions[later] - positions[event]
            if users[later] != users[event] or distance >= len(by_distance):
                break
            totals[items[event], items[later]] += by_distance[distance]
    return totals


def _quantise_weights(weights: Floats) -> Array:
    """Return the signed roots of the weights as int8, with a diagonal of 0."""
    np.fill_diagonal(weights, 0)
    roots = np.sqrt(np.abs(weights))
    top = np.quantile(roots.max(axis=1), _TOP_QUANTILE)
    roots *= MAX_WEIGHT_CODE / (top or 1)
    codes: Array = np.copysign(np.rint(np.minimum(roots, MAX_WEIGHT_CODE)), weights).astype(np.int8)
    return codes
