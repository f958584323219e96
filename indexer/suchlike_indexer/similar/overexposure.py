"""Keep any one item from being in everyone's list.

In many dimensions a few items, the hubs, are near a great many others. Each pays the least amount
that takes it out of the lists where it barely had a place. It keeps those where it is a good match.
"""

import numpy as np

from suchlike_engine.arrays import Array, Floats

# The average item is in this many of the lists of this length.
_K = 10
# A hub pays until it is in about this many.
_MAX_LISTS = 25
# The places that one hub loses go to others, so the amounts are raised in rounds.
_ROUNDS = 8
# An amount is raised by this much more than it takes to tie.
_STEP = 0.002
# No item pays more, or it would lose its true neighbours too.
_MAX_AMOUNT = 0.12


def overexposure(rows: Array, scores: Floats) -> Floats:
    """Return what each item pays: (items + 1,), with a 0 at the end for row -1.

    `rows` and `scores` are every item's list, (items, depth), padded with -1 and minus infinity.
    """
    amounts = np.zeros(len(rows) + 1, np.float32)
    # An item that is shown only because a list has nothing else cannot be moved out of it.
    has_spare = rows[:, _K] >= 0
    rows = rows[has_spare]
    scores = scores[has_spare]
    for _ in range(_ROUNDS):
        net = scores - amounts[rows]
        order = np.argsort(-net, axis=1, kind="stable")[:, : _K + 1]
        leading = np.take_along_axis(net, order, 1)
        shown = np.take_along_axis(rows, order[:, :_K], 1).ravel()
        margins = (leading[:, :_K] - leading[:, _K:]).ravel()  # over the first that is not shown

        counts = np.bincount(shown, minlength=len(amounts))
        hubs = np.flatnonzero(counts > _MAX_LISTS)
        by_item = margins[np.lexsort((-margins, shown))]  # each item's margins, largest first
        starts = np.cumsum(counts) - counts
        raised = amounts[hubs] + by_item[starts[hubs] + _MAX_LISTS] + _STEP
        amounts[hubs] = np.minimum(raised, _MAX_AMOUNT)
    return amounts
