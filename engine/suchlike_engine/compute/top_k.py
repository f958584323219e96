"""Order rows by their scores, in the same way for every ranker."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Rows
from suchlike_engine.compute.jit import kernel

DIGITS = 6  # float32 holds no more, and rounding makes equal scores equal

# For up to this many results, of this many rows, to insert each into a list is quicker than to sort.
_MAX_INSERTED = 64
_MAX_TRIED = 2_000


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
    if count <= _MAX_INSERTED and len(rows) <= _MAX_TRIED:
        # Copies, so that one compiled kernel serves arrays of every type.
        return _top_few(rows.astype(np.int64), scores.astype(np.float64), count)
    contenders = np.arange(len(rows))
    if len(rows) > count:
        # A score just under the cut may round to the same value, so it contends too.
        least = np.partition(scores, -count)[-count] - 10.0**-DIGITS
        contenders = np.flatnonzero(scores >= least)
    scores = rounded(scores[contenders])
    order = np.lexsort((rows[contenders], -scores))[:count]
    return contenders[order], scores[order]


@kernel
def _top_few(rows: Rows, scores: Array, count: int) -> tuple[Rows, Array]:
    """Keep the best so far in order, and insert each row that earns a place among them."""
    _round_in_place(scores)
    places = np.empty(min(count, len(rows)) + 1, np.int64)  # the last is for one that drops out
    size = 0
    for place, score in enumerate(scores):
        at = size
        while at > 0:
            ahead = places[at - 1]
            wins_tie = score == scores[ahead] and rows[place] < rows[ahead]
            if not (score > scores[ahead] or wins_tie):
                break
            places[at] = ahead
            at -= 1
        places[at] = place
        size = min(size + 1, len(places) - 1)
    return places[:size], scores[places[:size]]


def distinct(rows: Rows) -> Rows:
    """Return each row once, in order. np.unique takes several times as long on so few."""
    rows = rows.astype(np.int64)
    rows.sort()
    return rows[: _drop_repeats(rows)]


@kernel
def _drop_repeats(rows: Rows) -> int:
    """Move each of some sorted rows to the front once, and return how many they are."""
    size = min(1, len(rows))
    for at in range(1, len(rows)):
        rows[size] = rows[at]
        size += rows[size] != rows[size - 1]
    return size


def rounded(scores: Array) -> Array:
    """Return scores as a response shows them."""
    exact = np.array(scores, np.float64, order="C")
    _round_in_place(exact.reshape(-1))
    return exact


@kernel
def _round_in_place(scores: Array) -> None:
    for at in range(len(scores)):
        units = np.rint(scores[at] * 10.0**DIGITS)
        scores[at] = units / 10.0**DIGITS if units else 0.0  # and never -0.0
