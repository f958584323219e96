"""Who has taken to each item since the build. Popularity and the folding in of new items both count these people."""

import sys
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Floats
from suchlike_engine.catalog.items import Built, Catalog
from suchlike_engine.storage.live.store import Store, user_key
from suchlike_engine.users.histories import Histories, History
from suchlike_engine.users.undoing import settle
from suchlike_engine.users.weighing import weigh_stored
from suchlike_schemas.manifest import Manifest, Offsets
from suchlike_schemas.writes import StoredEvent

# Fewer people than this could be told apart, or could be one person with a few ids.
CROWD = 5

# A user is also a crawler with this many times as many events as a person may have items.
_EVENTS_AN_ITEM = 4

# This many events take a few milliseconds to count.
_LONGEST_BACKLOG = 1_000


@dataclass(slots=True)
class _Person:
    user: str
    items: list[str] = field(default_factory=list)  # those whose audience this person is in
    events: int = 0
    contested: frozenset[str] = (
        frozenset()
    )  # items with a dislike or an undoing, where no event speaks for itself
    is_crawler: bool = False


class Audience:
    """One for each generation. It reads only the events that it has not counted yet.

    As in a build, a person counts once for an item, and not at all if they undid it, disliked it or are a crawler.
    """

    def __init__(
        self, manifest: Manifest, built: Built, histories: Histories, popularity: Floats
    ) -> None:
        self._manifest = manifest
        self._built = built
        self._histories = histories
        self._built_popularity = popularity  # (built items,)
        self._popularity = popularity
        self._lock = threading.Lock()
        self._counted = manifest.offsets.events
        self._forgotten = manifest.offsets.forgotten
        self._people: dict[str, _Person] = {}  # by `user_key`, as a forget names them
        self._users_of: dict[str, dict[str, None]] = defaultdict(
            dict
        )  # by item id, the latest last
        self._crowded: dict[
            str, int
        ] = {}  # the version at which each item with a crowd last changed, in that order
        self._is_in_use = False
        self._touched: set[str] = set()
        self.version = 0  # rises whenever an item with a crowd gains or loses a person
        self.withdrawals = 0  # rises whenever all of a person's events stop counting

    def catch_up(self, store: Store | None, offsets: Offsets) -> None:
        self._is_in_use = True
        if store is None or (
            offsets.events <= self._counted and offsets.forgotten <= self._forgotten
        ):
            return
        with self._lock:
            # Forgets come first. The events that they erased are no longer in the store, so those read next count.
            if offsets.forgotten > self._forgotten:
                for key in store.forgotten(self._forgotten).keys() & self._people.keys():
                    self._withdraw(self._people.pop(key))
                self._forgotten = offsets.forgotten
            if offsets.events > self._counted:
                self._count(store, offsets.events)
            self._update_popularity()

    def keep_up(self, store: Store, offsets: Offsets) -> None:
        """Once it is in use, count events as they arrive, so that no request has to pay for a long backlog."""
        if self._is_in_use and offsets.events - self._counted > _LONGEST_BACKLOG:
            self.catch_up(store, offsets)

    def popularity(self, catalog: Catalog) -> Floats:
        """For each of the catalog's rows (rows,), the build's figure plus the people since."""
        if not catalog.live:
            return self._popularity
        origins = catalog.origin[catalog.built.size :]
        newer = np.array([self.size(item_id) for item_id in catalog.live], np.float32)
        return np.concatenate(
            [self._popularity, np.where(origins >= 0, self._popularity[origins], newer)]
        )

    def size(self, item_id: str) -> int:
        return len(self._users_of.get(item_id, ()))

    def latest(self, item_id: str, count: int) -> list[str]:
        """The users who most recently took to an item, latest first."""
        with self._lock:
            return list(islice(reversed(self._users_of.get(item_id, {})), count))

    def crowded_since(self, version: int) -> list[str]:
        """The items that have or had a crowd, and have changed since that version."""
        with self._lock:
            changed = takewhile(lambda entry: entry[1] > version, reversed(self._crowded.items()))
            return [item_id for item_id, _ in changed]

    @cached_property
    def _crawler_limit(self) -> int:
        return self._histories.crawler_limit(self._built.size)

    def _count(self, store: Store, upto: int) -> None:
        items_of: dict[str, list[str]] = defaultdict(list)
        contested_of: dict[str, set[str]] = defaultdict(set)
        for chunk in store.events(upto, self._counted):
            events = [event for event in chunk if not event.impression]
            weights = weigh_stored(events, NO_ROWS, self._manifest).weights
            for event in events:
                items_of[event.user].append(sys.intern(event.item))
            for place in np.flatnonzero(weights <= 0).tolist():
                contested_of[events[place].user].add(events[place].item)
        unsettled: list[StoredEvent] = []
        for user, item_ids in items_of.items():
            person = self._person(user)
            person.events += len(item_ids)
            if user in contested_of:
                person.contested = person.contested | contested_of[user]
            self._join(person, [item_id for item_id in item_ids if item_id not in person.contested])
            if not person.is_crawler and (contested := person.contested.intersection(item_ids)):
                stored = store.user_events(user, self._manifest.offsets.events, upto)
                unsettled += (event for event in stored if event.item in contested)
        if unsettled:
            self._settle(unsettled)
        self._counted = upto

    def _person(self, user: str) -> _Person:
        key = user_key(user)
        if key not in self._people:
            self._people[key] = _Person(user)
        return self._people[key]

    def _settle(self, stored: Sequence[StoredEvent]) -> None:
        """Decide who likes which item, from all the live events of those users on those items."""
        pairs: dict[tuple[str, str], int] = {}
        keys = np.array(
            [pairs.setdefault((event.user, event.item), len(pairs)) for event in stored], np.int64
        )
        events = weigh_stored(stored, keys, self._manifest).by_time()
        merged = History.from_events(settle(events, events.rows)).merged()
        liked = set(merged.rows[merged.weights > 0].tolist())
        for (user, item_id), key in pairs.items():
            if key in liked:
                self._join(self._person(user), [item_id])
            elif user in self._users_of.get(item_id, ()):
                self._leave(self._person(user), [item_id])

    def _join(self, person: _Person, item_ids: list[str]) -> None:
        if person.is_crawler:
            return
        # The build has already counted them for the items of their built history.
        built_rows = set(self._histories.events.rows[self._histories.span(person.user)].tolist())
        new = [
            item_id
            for item_id in dict.fromkeys(item_ids)
            if person.user not in self._users_of.get(item_id, ())
            and not (built_rows and self._built.ids.find(item_id) in built_rows)
        ]
        limit = self._crawler_limit
        if (
            len(built_rows) + len(person.items) + len(new) > limit
            or person.events > _EVENTS_AN_ITEM * limit
        ):
            person.is_crawler = True
            self._withdraw(person)
            return
        person.items += new
        for item_id in new:
            self._users_of[item_id][person.user] = None
            self._note_change(item_id)

    def _withdraw(self, person: _Person) -> None:
        if any(self.size(item_id) >= CROWD for item_id in person.items):
            self.withdrawals += 1
        self._leave(person, person.items)

    def _leave(self, person: _Person, item_ids: list[str]) -> None:
        for item_id in item_ids:
            self._note_change(item_id)
            del self._users_of[item_id][person.user]
        left = set(item_ids)
        person.items = [item_id for item_id in person.items if item_id not in left]

    def _note_change(self, item_id: str) -> None:
        self._touched.add(item_id)
        if self.size(item_id) >= CROWD:
            self.version += 1
            self._crowded.pop(item_id, None)
            self._crowded[item_id] = self.version

    def _update_popularity(self) -> None:
        """Into a new array, as a request may be reading the last one."""
        if not self._touched:
            return
        popularity = self._popularity.copy()
        for item_id in self._touched:
            if (row := self._built.ids.find(item_id)) >= 0:
                popularity[row] = self._built_popularity[row] + self.size(item_id)
        self._popularity = popularity
        self._touched.clear()
