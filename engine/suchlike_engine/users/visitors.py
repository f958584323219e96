"""Which ids are one person: the visitors whom a log has joined to a user, and live merges."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.compute.strings import StringTable, pack_table
from suchlike_engine.storage.live.store import Store
from suchlike_schemas.writes import Merge

# The people whom recent requests named are kept, up to this many.
_MAX_CACHED = 10_000


class VisitorArrays(NamedTuple):
    """Each visitor id that the log joins to a user, and that user."""

    ids: StringTable  # of the visitors
    users: StringTable
    user_of: Array  # (visitors,), int32 positions in `users`, sorted

    @classmethod
    def of(cls, users_of: Mapping[str, str]) -> "VisitorArrays":
        """Return the arrays for a mapping from visitor ids to user ids."""
        users = list(dict.fromkeys(users_of.values()))
        positions = {user: position for position, user in enumerate(users)}
        visitors = sorted(users_of, key=lambda visitor: positions[users_of[visitor]])
        user_of = np.array([positions[users_of[visitor]] for visitor in visitors], np.int32)
        return cls(pack_table(visitors), pack_table(users), user_of)


class Visitors:
    """Finds the user behind an id, and all the ids of one person.

    Merges are looked up in the store, so a worker's memory does not grow with them. `store` is None
    while it has none. A snapshot needs a new object whenever there has been a merge or a forget.
    """

    def __init__(self, stored: VisitorArrays, store: Store | None = None) -> None:
        self._stored = stored
        self._store = store
        self._has_joins = store is not None or len(stored.user_of) > 0
        self._cached: dict[str, list[str]] = {}

    def user(self, named: str) -> str:
        """Return the user whom an id stands for: itself, unless it has been joined to another."""
        return self.all_ids(named)[0]

    def all_ids(self, named: str) -> list[str]:
        """Return every id of the same person: the user's first, and the last to be merged last."""
        if not self._has_joins:
            return [named]
        ids = self._cached.get(named)
        if ids is None:
            ids = self.people([named])[named]
            if len(self._cached) >= _MAX_CACHED:
                self._cached.clear()
            self._cached[named] = ids
        return ids

    def people(self, named: Iterable[str]) -> dict[str, list[str]]:
        """Return `all_ids` of each of these ids, in far fewer queries."""
        wanted = set(named)
        logged: dict[str, str] = {}
        merges: set[Merge] = set()
        seen = set(wanted)
        frontier = wanted
        while frontier and self._has_joins:
            new_logged = self._logged_joins(frontier)
            new_merges = self._store.merges_of(frontier) if self._store else []
            logged |= new_logged
            merges.update(new_merges)
            frontier = {*new_logged, *new_logged.values()}
            frontier.update(user for merge in new_merges for user in (merge.source, merge.target))
            frontier -= seen
            seen |= frontier
        people = _by_id(joined_users(logged, sorted(merges)))
        return {user: people.get(user, [user]) for user in wanted}

    def everyone_joined(self) -> dict[str, list[str]]:
        """Return `all_ids` of every id that is not a person's only one."""
        stored = self._stored
        users = list(stored.users)
        logged = dict(zip(stored.ids, (users[at] for at in stored.user_of.tolist()), strict=True))
        return _by_id(joined_users(logged, self._store.merges() if self._store else []))

    def _logged_joins(self, ids: Iterable[str]) -> dict[str, str]:
        """Return the log's user for each visitor who is among these ids, or is joined to one."""
        stored = self._stored
        joins: dict[str, str] = {}
        if not len(stored.user_of):
            return joins
        for named in ids:
            if (visitor := stored.ids.find(named)) >= 0:
                joins[named] = stored.users[int(stored.user_of[visitor])]
            if (user := stored.users.find(named)) >= 0:
                bounds = np.array([user, user + 1], stored.user_of.dtype)
                for position in range(*stored.user_of.searchsorted(bounds)):
                    joins[stored.ids[position]] = named
        return joins


def joined_users(logged: Mapping[str, str], merges: Iterable[Merge]) -> dict[str, str]:
    """Return the user whom each joined id stands for, at the end of any chain.

    An id leads to only one other, so a visitor who is seen with two customers never joins them. A
    merge overrules the log.
    """
    parents = dict(logged)
    parents.update((merge.source, merge.target) for merge in merges)
    users = {named: _end_of_chain(named, parents) for named in parents}
    return {named: user for named, user in users.items() if named != user}


def _end_of_chain(named: str, parents: Mapping[str, str]) -> str:
    """Follow an id's parents to the last. Two merges that race can make a cycle, whose least id is it."""
    places: dict[str, int] = {}
    while named in parents:
        if named in places:
            return min(list(places)[places[named] :])
        places[named] = len(places)
        named = parents[named]
    return named


def _by_id(users: Mapping[str, str]) -> dict[str, list[str]]:
    """Return all the ids of each person, under each of them, from `joined_users`."""
    others: dict[str, list[str]] = defaultdict(list)
    for named, user in users.items():
        others[user].append(named)
    people: dict[str, list[str]] = {}
    for user, ids in others.items():
        ids.insert(0, user)
        people.update(dict.fromkeys(ids, ids))
    return people
