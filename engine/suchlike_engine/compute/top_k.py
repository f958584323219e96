"""Order rows by their scores, in the same way for every ranker."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Rows

DIGITS = 6  # float32 holds no more, and rounding makes equal scores equal

# Sorting everything is quicker than partitioning first, up to this many rows for each that is
# wanted, plus this many.
_SORTED_PER_RESULT = 2
_SORTED_ANYWAY = 60


class Ranked(NamedTuple):
    """Rows with their scores. Both arrays are (rows,)."""

    rows: Rows = NO_ROWS
    scores: Array = np.zeros(0)


def top_k(rows: Rows, scores: Array, count: int) -> Ranked:
    """Return the `count` best rows, best first, with their rounded scores."""
    places, best_scores = top_places(rows, scores, count)
    return Ranked(rows[places], best_scores)


def top_places(rows: Rows, scores: Array, count: int) -> tuple[Rows, Array]:
    """Return where in `rows` the `count` best are, and their rounded scores.

    Equal scores keep catalog order.
    """
    if len(rows) <= _SORTED_PER_RESULT * count + _SORTED_ANYWAY:
        scores = rounded(scores)
        places = np.lexsort((rows, -scores))[:count]
        return places, scores[places]
    # A score just under the cut may round to the same value, so it contends too.
    least = np.partition(scores, -count)[-count] - 10.0**-DIGITS
    contenders = np.flatnonzero(scores >= least)
    scores = rounded(scores[contenders])
    order = np.lexsort((rows[contenders], -scores))[:count]
    return contenders[order], scores[order]


def distinct(rows: Rows) -> Rows:
    """Return each row once, in order. np.unique takes several times as long on so few."""
    rows = np.sort(rows)
    return np.concatenate([rows[:1], rows[1:][rows[1:] != rows[:-1]]])


def rounded(scores: Array) -> Array:
    """Return scores as a response shows them."""
    exact: Array = np.rint(scores * np.float64(10**DIGITS)) / 10**DIGITS
    return exact + 0.0  # turns -0.0 into 0.0
