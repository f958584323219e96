"""The visitor ids that a log has shown to be a known user's."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.compute.strings import StringTable, pack_table


class VisitorArrays(NamedTuple):
    """Each visitor id that is joined to a user, and that user."""

    ids: StringTable  # of the visitors
    users: StringTable
    user_of: Array  # (visitors,), int32 positions in `users`

    @classmethod
    def of(cls, users_of: Mapping[str, str]) -> "VisitorArrays":
        """Return the arrays for a mapping from visitor ids to user ids."""
        users = list(dict.fromkeys(users_of.values()))
        positions = {user: position for position, user in enumerate(users)}
        user_of = np.array([positions[user] for user in users_of.values()], np.int32)
        return cls(pack_table(list(users_of)), pack_table(users), user_of)


class Visitors:
    """Finds the user behind a visitor id, and all the ids of one person."""

    def __init__(self, stored: VisitorArrays) -> None:
        self._ids = stored.ids
        self._users = stored.users
        self._user_of = stored.user_of

    def user(self, named: str) -> str:
        """Return the user whom an id stands for: itself, unless it is a joined visitor's."""
        if not len(self._user_of):
            return named
        position = self._ids.find(named)
        if position < 0:
            return named
        return self._users[int(self._user_of[position])]

    def all_ids(self, named: str) -> list[str]:
        """Return every id of the same person, the user's first."""
        user = self.user(named)
        positions = np.flatnonzero(self._user_of == self._users.find(user))
        return [user, *(self._ids[position] for position in positions.tolist())]
