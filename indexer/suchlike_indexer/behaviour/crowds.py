"""Which events a crowd hides well enough for a public key to learn from them.

Anyone with a browser key can make visitors, so no number of them hides a known person.
"""

import numpy as np

from suchlike_engine.arrays import Array, Mask
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_engine.users.histories import Histories
from suchlike_schemas.visitor_ids import is_visitor_id


def minted_users(histories: Histories) -> Mask:
    """Return which users (users,) are browsers' visitors, and have not been merged into anyone."""
    return np.fromiter(map(is_visitor_id, histories.users), bool, len(histories.users))


def has_crowd(users: Array, rows: Array, items: int) -> Mask:
    """Return which items (items,) MIN_PEOPLE different users have. The arguments are (events,)."""
    pairs = np.unique(users.astype(np.int64) * items + rows)
    return np.bincount(pairs % items, minlength=items) >= MIN_PEOPLE


def may_be_public(users: Array, rows: Array, items: int, is_minted: Mask) -> Mask:
    """Return which events (events,) a public key may learn from. `is_minted` is (users,).

    A known person's needs a crowd of known people on its item. A visitor's needs a crowd of any
    kind, so a site with only anonymous traffic still learns.
    """
    is_known = ~is_minted[users]
    among_known = has_crowd(users[is_known], rows[is_known], items)
    among_all = among_known if is_known.all() else has_crowd(users, rows, items)
    return np.where(is_known, among_known[rows], among_all[rows])
