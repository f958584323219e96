"""Order rows by their scores, in the same way for every ranker."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Rows

DIGITS = 6  # float32 holds no more, and rounding makes equal scores equal


class Ranked(NamedTuple):
    rows: Rows = NO_ROWS
    scores: Array = np.zeros(0)

    def take(self, places: Array | slice | list[int]) -> "Ranked":
        return Ranked(self.rows[places], self.scores[places])

    def then(self, more: "Ranked") -> "Ranked":
        return Ranked(np.concatenate([self.rows, more.rows]), np.concatenate([self.scores, more.scores]))


def top_k(rows: Rows, scores: Array, count: int) -> Ranked:
    """Equal scores keep catalog order."""
    if len(rows) > 8 * count + 200:
        contenders = scores >= np.partition(scores, -count)[-count] - 10.0**-DIGITS
        rows, scores = rows[contenders], scores[contenders]
    scores = rounded(scores)
    order = np.lexsort((rows, -scores))[:count]
    return Ranked(rows[order], scores[order])


def distinct(rows: Rows) -> Rows:
    """Like np.unique, which takes several times as long on so few."""
    rows = np.sort(rows)
    return np.concatenate([rows[:1], rows[1:][rows[1:] != rows[:-1]]])


def rounded(scores: Array) -> Array:
    exact: Array = np.rint(scores * np.float64(10**DIGITS)) / 10**DIGITS
    return exact + 0.0  # turns -0.0 into 0.0
