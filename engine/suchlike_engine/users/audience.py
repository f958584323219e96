"""Count the people who have shown interest in each item since the build.

Popularity and the folding in of cold-start items both count these people.
"""

import sys
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple
from weakref import WeakValueDictionary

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
MIN_PEOPLE = 5

# A user is also a crawler with this many events for each item that a person may have.
_MAX_EVENTS_PER_ITEM = 4

# At most this many events wait to be counted. They take a few milliseconds.
_MAX_BACKLOG = 1_000


class _Position(NamedTuple):
    """The two offsets that an audience depends on. Neither ever falls, so positions sort."""

    events: int
    forgotten: int

    @classmethod
    def of(cls, offsets: Offsets) -> "_Position":
        return cls(offsets.events, offsets.forgotten)


@dataclass(eq=False)
class Checkpoint:
    """What a snapshot holds so that it can read the audience as it was at its own offsets."""

    # By item id, the number of people at those offsets, for each item that has changed since.
    sizes: dict[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class _Person:
    user: str
    items: list[str] = field(default_factory=list)  # those whose audience this person is in
    events: int = 0
    # Items with a dislike or an undoing, on which all of the person's events must be read together.
    contested: frozenset[str] = frozenset()
    is_crawler: bool = False


class Audience:
    """The people who have shown interest in each item since the build of one generation.

    As in a build, a person counts once for an item, and not at all if they undid it, disliked it or
    are a crawler. Events are counted on demand, and each is read once.

    All snapshots of the generation share it, and it only moves forward. `popularity` is that at a
    snapshot's checkpoint. Only a removal can show in it early: a forget or an expiry takes events
    out of the store at once, so those that were not counted yet never are.

    `size`, `latest`, `crowded_since`, `version` and `withdrawals` are those of the newest snapshot
    that has asked. So the vectors of cold-start items, which are folded in from them, can reflect
    events past an older snapshot's offsets.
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
        self._counted = _Position.of(manifest.offsets)
        self._checkpoints: WeakValueDictionary[_Position, Checkpoint] = WeakValueDictionary()
        self._people: dict[str, _Person] = {}  # by `user_key`, as a forget names them
        # By item id, its users, the latest last.
        self._users_of: dict[str, dict[str, None]] = defaultdict(dict)
        # The version at which each item with a crowd last changed, in that order.
        self._crowded: dict[str, int] = {}
        self._is_in_use = False
        # The size that each item had before the step that is being counted changed it.
        self._sizes_before: dict[str, int] = {}
        self.version = 0  # rises whenever an item with a crowd gains or loses a person
        self.withdrawals = 0  # rises whenever all of a person's events stop counting

    def checkpoint(self, offsets: Offsets) -> Checkpoint:
        """Return a checkpoint for a new snapshot, whose offsets are not before any other's.

        It counts nothing, and is kept up only for as long as something holds it.
        """
        return self._checkpoints.setdefault(_Position.of(offsets), Checkpoint())

    def catch_up(self, store: Store | None, offsets: Offsets) -> None:
        """Count the events and forgets up to these offsets, with a stop at each checkpoint."""
        self._is_in_use = True
        target = _Position.of(offsets)
        if store is None or target <= self._counted:
            return
        with self._lock:
            checkpoints = self._checkpoints.copy()
            changed: set[str] = set()
            for stop in sorted({target, *checkpoints}):
                if self._counted < stop <= target:
                    changed |= self._step(store, stop, checkpoints)
            sizes = {item_id: self.size(item_id) for item_id in changed}
            self._popularity = self._with_sizes(sizes)

    def keep_up(self, store: Store, offsets: Offsets) -> None:
        """Catch up if it is in use and far behind, so that no request pays for a long backlog."""
        if self._is_in_use and offsets.events - self._counted.events > _MAX_BACKLOG:
            self.catch_up(store, offsets)

    def popularity(self, catalog: Catalog, checkpoint: Checkpoint) -> Floats:
        """Return the build's popularity plus the people since (rows,), at a checkpoint.

        The audience must have caught up with the checkpoint's offsets.
        """
        with self._lock:
            earlier = checkpoint.sizes
            built = self._with_sizes(earlier)
            sizes = [earlier.get(item_id, self.size(item_id)) for item_id in catalog.live]
        if not catalog.live:
            return built
        origins = catalog.origin[catalog.built.size :]
        live = np.where(origins >= 0, built[origins], np.array(sizes, np.float32))
        return np.concatenate([built, live])

    def size(self, item_id: str) -> int:
        """Count the people who have shown interest in an item since the build."""
        return len(self._users_of.get(item_id, ()))

    def latest(self, item_id: str, count: int) -> list[str]:
        """Return the users who most recently showed interest in an item, latest first."""
        with self._lock:
            return list(islice(reversed(self._users_of.get(item_id, {})), count))

    def crowded_since(self, version: int) -> list[str]:
        """Return the items that have or had a crowd, and have changed since that version."""
        with self._lock:
            changed = takewhile(lambda entry: entry[1] > version, reversed(self._crowded.items()))
            return [item_id for item_id, _ in changed]

    @cached_property
    def _crawler_limit(self) -> int:
        return self._histories.crawler_limit(self._built.size)

    def _step(
        self, store: Store, stop: _Position, checkpoints: Mapping[_Position, Checkpoint]
    ) -> set[str]:
        """Count up to `stop`, and return the items that changed.

        Each checkpoint that is left behind remembers the sizes that those items had.
        """
        # Forgets come first. The events that they erased are no longer in the store, so all those
        # that are read next count.
        if stop.forgotten > self._counted.forgotten:
            for key in store.forgotten(self._counted.forgotten).keys() & self._people.keys():
                self._withdraw(self._people.pop(key))
        if stop.events > self._counted.events:
            self._count(store, stop.events)
        self._counted = stop

        before = self._sizes_before
        self._sizes_before = {}
        for position, checkpoint in checkpoints.items():
            if position < stop:
                for item_id, size in before.items():
                    checkpoint.sizes.setdefault(item_id, size)
        return set(before)

    def _count(self, store: Store, upto: int) -> None:
        """Read the new events up to that position, and move their users in and out of items."""
        items_of: dict[str, list[str]] = defaultdict(list)
        contested_of: dict[str, set[str]] = defaultdict(set)
        for chunk in store.events(upto, self._counted.events):
            events = [event for event in chunk if not event.impression]
            weights = weigh_stored(events, NO_ROWS, self._manifest).weights
            for event in events:
                items_of[event.user].append(sys.intern(event.item))
            for position in np.flatnonzero(weights <= 0).tolist():
                contested_of[events[position].user].add(events[position].item)

        unsettled: list[StoredEvent] = []
        for user, item_ids in items_of.items():
            person = self._person(user)
            person.events += len(item_ids)
            if user in contested_of:
                person.contested = person.contested | contested_of[user]
            self._join(person, [item_id for item_id in item_ids if item_id not in person.contested])
            contested = person.contested.intersection(item_ids)
            if contested and not person.is_crawler:
                stored = store.user_events(user, self._manifest.offsets.events, upto)
                unsettled += (event for event in stored if event.item in contested)
        if unsettled:
            self._settle(unsettled)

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
        """Add a person to these items' audiences, or withdraw them if that makes a crawler."""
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
        has_too_many_items = len(built_rows) + len(person.items) + len(new) > limit
        if has_too_many_items or person.events > _MAX_EVENTS_PER_ITEM * limit:
            person.is_crawler = True
            self._withdraw(person)
            return
        person.items += new
        for item_id in new:
            self._sizes_before.setdefault(item_id, self.size(item_id))
            self._users_of[item_id][person.user] = None
            self._note_if_crowded(item_id)

    def _withdraw(self, person: _Person) -> None:
        """Take a person out of every item's audience."""
        if any(self.size(item_id) >= MIN_PEOPLE for item_id in person.items):
            self.withdrawals += 1
        self._leave(person, person.items)

    def _leave(self, person: _Person, item_ids: list[str]) -> None:
        for item_id in item_ids:
            self._sizes_before.setdefault(item_id, self.size(item_id))
            self._note_if_crowded(item_id)
            del self._users_of[item_id][person.user]
        left = set(item_ids)
        person.items = [item_id for item_id in person.items if item_id not in left]

    def _note_if_crowded(self, item_id: str) -> None:
        if self.size(item_id) >= MIN_PEOPLE:
            self.version += 1
            self._crowded.pop(item_id, None)
            self._crowded[item_id] = self.version

    def _with_sizes(self, sizes: Mapping[str, int]) -> Floats:
        """Return the popularity (built items,) if these items had so many people since the build.

        It changes a copy, as a request may be reading the last array.
        """
        if not sizes:
            return self._popularity
        popularity = self._popularity.copy()
        for item_id, size in sizes.items():
            row = self._built.ids.find(item_id)
            if row >= 0:
                popularity[row] = self._built_popularity[row] + size
        return popularity
