"""The visitor ids that a log has shown to be a known user's."""

from collections.abc import Mapping

import numpy as np

from suchlike_engine.arrays import Array, Arrays, load, prefixed, save, under
from suchlike_engine.compute.strings import StringTable, pack_table


def pack_visitors(users_of: Mapping[str, str]) -> dict[str, Array]:
    users = {user: position for position, user in enumerate(dict.fromkeys(users_of.values()))}
    return {
        **prefixed("ids", save(pack_table(list(users_of)))),
        **prefixed("users", save(pack_table(list(users)))),
        "user_of": np.array([users[user] for user in users_of.values()], np.int32),
    }


class Visitors:
    def __init__(self, arrays: Arrays) -> None:
        self._ids = load(StringTable, under("ids", arrays))
        self._users = load(StringTable, under("users", arrays))
        self._user_of = arrays["user_of"]  # (visitors,), positions in `_users`

    def user(self, named: str) -> str:
        """The user whom this id stands for, which is the id itself unless it is a joined visitor's."""
        position = self._ids.find(named) if len(self._user_of) else -1
        return self._users[int(self._user_of[position])] if position >= 0 else named

    def all_ids(self, named: str) -> list[str]:
        """Every id of the same person, the user's first."""
        user = self.user(named)
        positions = np.flatnonzero(self._user_of == self._users.find(user))
        return [user, *(self._ids[position] for position in positions.tolist())]
