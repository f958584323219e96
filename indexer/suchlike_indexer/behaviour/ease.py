"""Two ridge regressions among the most popular items, which tell a direct link from one that others explain."""

import numpy as np
from scipy.linalg import inv, solve

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.compute.jit import kernel

_MOST_ITEMS, _FEWEST_EVENTS = 3_500, 20
_SPAN = 200  # events further apart than this are not counted together
_COMPANY_PENALTY, _NEXT_PENALTY = 500, 300
_BEHIND = np.exp(-np.arange(12) / 2.5)  # how the events so far count toward the next ones
_AHEAD = np.exp(-np.arange(5) / 2)


def regressions(events: Sequences, counts: Array) -> dict[str, Array]:
    head = np.argsort(-counts, kind="stable")[
        : min(_MOST_ITEMS, np.count_nonzero(counts >= _FEWEST_EVENTS))
    ]
    head_of = np.full(len(counts) + 1, -1, np.int32)
    head_of[head] = np.arange(len(head))
    table = np.zeros((len(head), len(head), 2), np.int8)
    if len(head) > 1:
        places = head_of[events.rows]
        log = events.users[places >= 0], places[places >= 0], np.flatnonzero(places >= 0), len(head)
        table[..., 0], table[..., 1] = _coded(_company(*log)), _coded(_next(*log))
    return {"head_of": head_of, "head": table}


def _company(users: Array, rows: Array, steps: Array, size: int) -> Floats:
    """EASE: each item from the others of the same history."""
    half = _pairs(users, rows, steps, size, np.linspace(1, 0, _SPAN))
    inverse: Floats = inv(
        _gram(half, rows, 1, _COMPANY_PENALTY), assume_a="pos", check_finite=False
    )
    inverse /= -np.diag(inverse)
    return inverse


def _next(users: Array, rows: Array, steps: Array, size: int) -> Floats:
    """The next few items from the last few. Both sides of the equations are sums over pairs, by their distance."""
    overlap = np.correlate(_BEHIND, _BEHIND, "full")[len(_BEHIND) - 1 :]
    gram = _gram(_pairs(users, rows, steps, size, overlap), rows, overlap[0], _NEXT_PENALTY)
    ahead = _pairs(users, rows, steps, size, np.append(0, np.convolve(_BEHIND, _AHEAD)))
    weights: Floats = solve(
        gram, ahead, assume_a="pos", overwrite_a=True, overwrite_b=True, check_finite=False
    )
    return weights


def _gram(half: Floats, rows: Array, own: float, penalty: float) -> Floats:
    gram: Floats = half + half.T
    gram[np.diag_indices(len(gram))] += own * np.bincount(rows, minlength=len(gram))
    # In a huge log, a fixed penalty would be lost in rounding.
    gram[np.diag_indices(len(gram))] += np.maximum(penalty, 0.02 * np.diag(gram))
    return gram


@kernel
def _pairs(users: Array, rows: Array, steps: Array, size: int, by_distance: Array) -> Floats:
    """From each event to its user's later ones."""
    totals = np.zeros((size, size), np.float32)
    for event in range(len(rows)):
        for later in range(event + 1, len(rows)):
            if users[later] != users[event] or steps[later] - steps[event] >= len(by_distance):
                break
            totals[rows[event], rows[later]] += by_distance[steps[later] - steps[event]]
    return totals


def _coded(weights: Floats) -> Array:
    np.fill_diagonal(weights, 0)
    roots = np.sqrt(np.abs(weights))
    roots *= 127 / (np.quantile(roots.max(axis=1), 0.99) or 1)
    codes: Array = np.copysign(np.rint(np.minimum(roots, 127)), weights).astype(np.int8)
    return codes
