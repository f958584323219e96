"""Which events may shape what a public key is told."""

from collections.abc import Iterable

import numpy as np

from suchlike_engine.arrays import Array, Mask
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_schemas.visitor_ids import is_visitor_id


def minted_users(users: Iterable[str]) -> Mask:
    """Return which users are visitors that a browser key made, and nobody knows: (users,)."""
    return np.fromiter(map(is_visitor_id, users), bool)


def may_be_public(users: Array, rows: Array, is_minted: Mask) -> Mask:
    """Return which events enough people share an item with. `users` and `rows` are (events,).

    The links of an item that few people had are their histories. Anyone can mint visitors, so those
    are no cover for a known person: that takes MIN_PEOPLE known ones. A visitor's own event needs as
    many of any kind, so a site with only anonymous traffic still learns. `is_minted` is (users,).
    """
    items = int(rows.max(initial=0)) + 1
    pair_users, pair_rows = np.divmod(np.unique(users.astype(np.int64) * items + rows), items)
    is_common = np.bincount(pair_rows, minlength=items) >= MIN_PEOPLE
    is_common_among_known = (
        np.bincount(pair_rows[~is_minted[pair_users]], minlength=items) >= MIN_PEOPLE
    )
    return np.where(is_minted[users], is_common[rows], is_common_among_known[rows])
