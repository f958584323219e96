"""`sort`: order by a field, and by score where its values are equal."""

from collections.abc import Callable

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.candidates import Candidates

# Up to this many items that tie at the end of the page are scored along with those before them.
_FEW_TIES = 100

Ranking = Callable[[Scope, int], Candidates]  # gives that many of the best in a scope


def first_by_key(by_score: Ranking, keys: Array, scope: Scope, count: int) -> Candidates:
    """Return the `count` items in scope that have the lowest keys (rows,).

    Only those are scored, and the items that tie with the last of them.
    """
    rows = scope.rows()
    if not len(rows):
        return Candidates()
    last = min(count, len(rows)) - 1
    row_keys = keys[rows]
    last_key = np.partition(row_keys, last)[last]
    before = rows[row_keys < last_key]
    tied = rows[row_keys == last_key]
    if len(tied) <= _FEW_TIES:
        found = by_score(scope.only(np.concatenate([before, tied])), len(before) + len(tied))
    else:
        found = by_score(scope.only(before), len(before)) if len(before) else Candidates()
        found = found.then(by_score(scope.only(tied), count - len(before)))
    return found.take(np.argsort(keys[found.rows], kind="stable")[:count])
