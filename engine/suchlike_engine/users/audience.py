"""Count the people who have shown interest in each item since the build.

Popularity and the folding in of cold-start items both count these people.
"""

import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, islice, takewhile
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Floats
from suchlike_engine.catalog.built import Built
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.layout import Layout
from suchlike_engine.storage.live.store import Store, user_key
from suchlike_engine.users.histories import History
from suchlike_engine.users.stored import UserArrays
from suchlike_engine.users.undoing import settle
from suchlike_engine.users.visitors import Visitors
from suchlike_engine.users.weighing import weigh_stored
from suchlike_engine.values.event_types import event_type
from suchlike_schemas.manifest import Manifest, Offsets
from suchlike_schemas.visitor_ids import is_visitor_id
from suchlike_schemas.writes import StoredEvent

# Fewer people than this could be told apart, or could be one person with a few ids.
MIN_PEOPLE = 5

# A user is also a crawler with this many events for each item that a person may have.
_MAX_EVENTS_PER_ITEM = 4

# At most this many events wait to be counted. They take a few milliseconds.
_MAX_BACKLOG = 1_000


class _Position(NamedTuple):
    """The offsets that an audience depends on. None ever falls, so positions sort."""

    events: int
    forgotten: int
    merges: int

    @classmethod
    def of(cls, offsets: Offsets) -> "_Position":
        return cls(offsets.events, offsets.forgotten, offsets.merges)


@dataclass(eq=False)
class Checkpoint:
    """What a snapshot holds so that it can read the audience as it was at its own offsets."""

    # By item id, the number of people at those offsets, for each item that has changed since.
    sizes: dict[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class _Person:
    user: str
    ids: Sequence[str]  # all of them, the user's included
    items: list[str] = field(default_factory=list)  # those whose audience this person is in
    events: int = 0
    # Items with a dislike or an undoing, on which all of the person's events must be read together.
    contested: frozenset[str] = frozenset()
    is_crawler: bool = False


class Audience:
    """The people who have shown interest in each item since the build of one generation.

    As in a build, a person counts once for an item under all their ids, and not at all if they undid
    it, disliked it or are a crawler. Events are counted on demand. Each is read once, and again only
    if its user is merged.

    All snapshots of the generation share it, and it only moves forward. `popularity` is that at a
    snapshot's checkpoint. Only a removal can show in it early: a forget or an expiry takes events
    out of the store at once, so those that were not counted yet never are.

    All its other figures are those of the newest snapshot that has asked. So the vectors of
    cold-start items, which are folded in from them, can reflect events past an older snapshot's offsets.
    """

    def __init__(
        self, manifest: Manifest, built: Built, users: UserArrays, popularity: Floats
    ) -> None:
        self._manifest = manifest
        self._built = built
        self._histories = users.histories
        self._visitors = users.visitors
        self._built_popularity = popularity  # (built items,)
        self._layout: Layout | None = None  # the last that a popularity was asked for
        self._popularity = popularity  # (rows of that layout,)
        self._stale: set[str] = set()  # the items that have changed since that array was made
        self._lock = threading.Lock()
        self._counted = _Position.of(manifest.offsets)
        self._checkpoints: WeakValueDictionary[_Position, Checkpoint] = WeakValueDictionary()
        self._people: dict[str, _Person] = {}  # by `user_key`, as a forget names them
        # By item id, its users, the latest last, and whether each is known: no browser's visitor.
        self._users_of: dict[str, dict[str, bool]] = defaultdict(dict)
        self._known: Counter[str] = Counter()  # by item id, how many of its users are
        # The version at which each item with a crowd last changed, in that order.
        self._crowded: dict[str, int] = {}
        self._is_in_use = False
        # The size that each item had before the step that is being counted changed it.
        self._sizes_before: dict[str, int] = {}
        self.version = 0  # rises whenever an item with a crowd gains or loses a person
        self.withdrawals = 0  # rises whenever all of a person's events stop counting
        self.withdrawals_from: Counter[str] = (
            Counter()
        )  # the same, by the id of each of their items

    def checkpoint(self, offsets: Offsets) -> Checkpoint:
        """Return a checkpoint for a new snapshot, whose offsets are not before any other's.

        It counts nothing, and is kept up only for as long as something holds it.
        """
        return self._checkpoints.setdefault(_Position.of(offsets), Checkpoint())

    def catch_up(self, store: Store | None, offsets: Offsets) -> None:
        """Count the writes up to these offsets, with a stop at each checkpoint."""
        self._is_in_use = True
        target = _Position.of(offsets)
        if store is None or target <= self._counted:
            return
        with self._lock:
            checkpoints = self._checkpoints.copy()
            for stop in sorted({target, *checkpoints}):
                if self._counted < stop <= target:
                    self._stale |= self._step(store, stop, checkpoints)

    def keep_up(self, store: Store, offsets: Offsets) -> None:
        """Catch up if it is in use and far behind, so that no request pays for a long backlog."""
        if self._is_in_use and offsets.events - self._counted.events > _MAX_BACKLOG:
            self.catch_up(store, offsets)

    def popularity(self, catalog: Catalog, checkpoint: Checkpoint) -> Floats:
        """Return the build's popularity plus the people since (rows,), at a checkpoint.

        The audience must have caught up with the checkpoint's offsets.
        """
        layout = catalog.layout
        with self._lock:
            if layout is not self._layout:
                self._lay_out(layout)
            sizes = {item_id: self.size(item_id) for item_id in self._stale}
            self._popularity = self._with_sizes(layout, sizes)
            self._stale.clear()
            return self._with_sizes(layout, checkpoint.sizes)

    def _lay_out(self, layout: Layout) -> None:
        """Give the popularity the live rows of this layout, in place of those of the last."""
        self._layout = layout
        first = self._built.size
        self._popularity = self._popularity[:first]
        if layout.size == first:
            return
        origins = layout.origin[first:]  # (live rows,)
        has_origin = layout.alive[first:] & (origins >= 0)
        inherited = np.where(has_origin, self._popularity[origins], np.float32(0))
        self._popularity = np.concatenate([self._popularity, inherited])
        # The items that the build did not have are still at 0.
        has_fewer_added = len(layout.added) < len(self._users_of)
        self._stale.update(layout.ids(layout.added.tolist()) if has_fewer_added else self._users_of)

    def size(self, item_id: str, is_public: bool = False) -> int:
        """Count the people who have shown interest in an item since the build.

        Anyone can make visitors, so they cannot be the crowd that hides a known person. For a public
        key, known people count only once they are MIN_PEOPLE themselves.
        """
        people = len(self._users_of.get(item_id, ()))
        if is_public and self._known[item_id] < MIN_PEOPLE:
            return people - self._known[item_id]
        return people

    def latest(self, item_id: str, count: int, is_public: bool = False) -> list[str]:
        """Return the users who most recently showed interest in an item, latest first.

        For a public key, the known people among them are at least MIN_PEOPLE, or none.
        """
        with self._lock:
            users = dict(islice(reversed(self._users_of.get(item_id, {}).items()), count))
        known = [user for user, is_known in users.items() if is_known]
        if is_public and len(known) < MIN_PEOPLE:
            return [user for user in users if user not in known]
        return list(users)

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
        visitors = Visitors(self._visitors, store if stop.merges else None)
        if stop.merges > self._counted.merges and self._people:
            self._merge(store, visitors)
        if stop.events > self._counted.events:
            chunks = store.events(stop.events, self._counted.events)
            self._count(store, visitors, chunks, stop.events)
        self._counted = stop

        before = self._sizes_before
        self._sizes_before = {}
        for position, checkpoint in checkpoints.items():
            if position < stop:
                for item_id, size in before.items():
                    checkpoint.sizes.setdefault(item_id, size)
        return set(before)

    def _merge(self, store: Store, visitors: Visitors) -> None:
        """Count again, as one person, those who have been merged since they were counted."""
        merges = store.merges(self._counted.merges)
        people = {ids[0]: ids for ids in visitors.people(merge.source for merge in merges).values()}
        stored = []
        for user, ids in people.items():
            parts = [self._people.pop(key) for key in map(user_key, ids) if key in self._people]
            for part in parts:
                self._leave(part, part.items)
            if parts:
                is_crawler = any(part.is_crawler for part in parts)
                self._people[user_key(user)] = _Person(user, ids, is_crawler=is_crawler)
                stored += self._events_of(store, user, ids, self._counted.events)
        self._count(store, visitors, [stored], self._counted.events)

    def _count(
        self, store: Store, visitors: Visitors, chunks: Iterable[list[StoredEvent]], upto: int
    ) -> None:
        """Move the users of these events, which end by that position, in and out of items."""
        items_of: dict[str, list[str]] = defaultdict(list)
        contested_of: dict[str, set[str]] = defaultdict(set)
        for chunk in chunks:
            events = [event for event in chunk if not event.impression]
            for event in events:
                items_of[event.user].append(sys.intern(event.item))
            for event in self._without_interest(events):
                contested_of[event.user].add(event.item)

        people = visitors.people(items_of)
        unsettled: dict[str, set[str]] = defaultdict(set)
        for named, item_ids in items_of.items():
            person = self._person(people[named])
            person.events += len(item_ids)
            if named in contested_of:
                person.contested = person.contested | contested_of[named]
            self._join(person, [item_id for item_id in item_ids if item_id not in person.contested])
            contested = person.contested.intersection(item_ids)
            if contested and not person.is_crawler:
                unsettled[person.user] |= contested
        stored = [
            event
            for user, item_ids in unsettled.items()
            for event in self._events_of(store, user, self._people[user_key(user)].ids, upto)
            if event.item in item_ids
        ]
        if stored:
            self._settle(stored)

    def _without_interest(self, events: list[StoredEvent]) -> list[StoredEvent]:
        """Return the events that weigh 0 or less."""
        custom = self._manifest.settings.event_weights
        liking = {
            name for name in {event.type for event in events} if event_type(name, custom).weight > 0
        }
        # To weigh even one event takes many array operations, and for most the type says it all.
        unsure = [
            event
            for event in events
            if event.type not in liking
            or (event.rating, event.quantity, event.order) != (None, None, None)
        ]
        if not unsure:
            return []
        weights = weigh_stored(unsure, NO_ROWS, self._manifest).weights
        return list(compress(unsure, weights <= 0))

    def _person(self, ids: list[str]) -> _Person:
        key = user_key(ids[0])
        if key not in self._people:
            # A tuple takes less memory than a list, and there may be millions.
            self._people[key] = _Person(ids[0], tuple(ids))
        return self._people[key]

    def _events_of(
        self, store: Store, user: str, ids: Sequence[str], upto: int
    ) -> list[StoredEvent]:
        """Return a person's events from the build up to that position, all under the user's id."""
        after = self._manifest.offsets.events
        return [
            event._replace(user=user)
            for named in ids
            for event in store.user_events(named, after, upto)
        ]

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
                self._join(self._people[user_key(user)], [item_id])
            elif user in self._users_of.get(item_id, ()):
                self._leave(self._people[user_key(user)], [item_id])

    def _join(self, person: _Person, item_ids: list[str]) -> None:
        """Add a person to these items' audiences, or withdraw them if that makes a crawler."""
        if person.is_crawler:
            return
        # The build has already counted them for the items of their built history.
        built_rows: set[int] = set()
        for named in person.ids:
            built_rows.update(self._histories.rows[self._histories.span(named)].tolist())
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
        is_known = not all(map(is_visitor_id, person.ids))
        for item_id in new:
            self._sizes_before.setdefault(item_id, self.size(item_id))
            self._users_of[item_id][person.user] = is_known
            if is_known:
                self._known[item_id] += 1
            self._note_if_crowded(item_id)

    def _withdraw(self, person: _Person) -> None:
        """Take a person out of every item's audience."""
        if any(self.size(item_id) >= MIN_PEOPLE for item_id in person.items):
            self.withdrawals += 1
        self.withdrawals_from.update(person.items)
        self._leave(person, person.items)

    def _leave(self, person: _Person, item_ids: list[str]) -> None:
        for item_id in item_ids:
            self._sizes_before.setdefault(item_id, self.size(item_id))
            self._note_if_crowded(item_id)
            was_known = self._users_of[item_id].pop(person.user)
            if was_known:
                self._known[item_id] -= 1
        left = set(item_ids)
        person.items = [item_id for item_id in person.items if item_id not in left]

    def _note_if_crowded(self, item_id: str) -> None:
        if self.size(item_id) >= MIN_PEOPLE:
            self.version += 1
            self._crowded.pop(item_id, None)
            self._crowded[item_id] = self.version

    def _with_sizes(self, layout: Layout, sizes: Mapping[str, int]) -> Floats:
        """Return the popularity (rows,) if these items had so many people since the build.

        It changes a copy, as a request may be reading the last array.
        """
        if not sizes:
            return self._popularity
        popularity = self._popularity.copy()
        for item_id, size in sizes.items():
            built_row = self._built.ids.find(item_id)
            if built_row >= 0:
                popularity[built_row] = self._built_popularity[built_row] + size
            if item_id in layout.live:
                row = layout.row_of(item_id)
                origin = layout.origin[row]
                popularity[row] = popularity[origin] if origin >= 0 else size
        return popularity
