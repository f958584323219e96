"""The items that the build knew too little of: those added since, and rarely seen ones that have live events."""

import threading
import time
from collections import deque
from copy import copy
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.behaviour.fold_in import Placed, place
from suchlike_engine.behaviour.items import ItemBatch
from suchlike_engine.behaviour.model import BehaviourModel
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.content.sketch import normalise
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.users.audience import CROWD, Audience

if TYPE_CHECKING:
    from suchlike_engine.snapshot import Snapshot

_YOUNG = 10  # a built item with fewer events than this follows live ones
_CANDIDATES = 20
_PLACED_AT_ONCE = 25  # up to this many waiting items are placed by the next request
_STEP, _PAUSE = (
    3,
    0.25,
)  # a longer backlog is worked off this many at a time, this many seconds apart
_MOST_STIRRED = 1_000  # built items; the rest wait for the next build
_GROWTH = 1.1  # an item is placed again once its live audience has grown by this much
_KEPT = 12_000
_PUBLIC_PLACEMENTS = (
    20  # a second; each takes a few milliseconds, and one request may meet thousands of new items
)


class _Entry(NamedTuple):
    version: object  # the live item that was placed, or None for a built one
    people: int  # in its live audience, or 0 if they were too few to count
    placed: Placed


class Register:
    """Outlives a view, so that each write costs only the items that it touches."""

    def __init__(self, learned: BehaviourModel) -> None:
        self.learned = learned
        self._lock = threading.RLock()
        self._entries: dict[str, _Entry] = {}
        self._waiting: dict[str, None] = {}
        self._version = 0  # of the audience, as last seen
        self._withdrawals = 0
        self._moves = 0
        self._stirred: set[str] = set()
        self._resume_at = 0.0
        self._public_placements: deque[float] = deque(
            maxlen=_PUBLIC_PLACEMENTS
        )  # the times of the latest

    def catch_up(self, snapshot: "Snapshot") -> int:
        """Take in the view's live events. The number that comes back changes whenever an item has moved."""
        audience = snapshot.audience
        if self._waiting or audience.version > self._version:
            with self._lock:
                self._queue_changed(snapshot, audience)
                for item_id in list(islice(self._waiting, self._allowance())):
                    if (row := snapshot.catalog.find(item_id)) >= 0:
                        self.placed(snapshot, row)
                    del self._waiting[item_id]
        return self._moves

    def _allowance(self) -> int:
        if len(self._waiting) <= _PLACED_AT_ONCE and not self._resume_at:
            return _PLACED_AT_ONCE
        if (now := time.monotonic()) < self._resume_at:
            return 0
        self._resume_at = now + _PAUSE if len(self._waiting) > _STEP else 0.0
        return _STEP

    def newcomers(self, snapshot: "Snapshot") -> "ColdStartItems | None":
        with self._lock:
            moved = {
                item_id: entry.placed.vector
                for item_id, entry in self._entries.items()
                if entry.people
            }
        return ColdStartItems(self, snapshot, moved) if moved or snapshot.catalog.live else None

    def _queue_changed(self, snapshot: "Snapshot", audience: Audience) -> None:
        if audience.withdrawals > self._withdrawals:
            # Any placement may rest on the history of someone who has been forgotten.
            self._entries.clear()
            self._waiting.clear()
            self._stirred.clear()
            self._version = 0
            self._withdrawals = audience.withdrawals
            self._moves += 1
        version = audience.version
        for item_id in sorted(
            audience.crowded_since(self._version), key=audience.size, reverse=True
        ):
            row = snapshot.catalog.built.ids.find(item_id)
            if (
                row >= 0
                and self.learned.counts[row] < _YOUNG
                and len(self._stirred) < _MOST_STIRRED
            ):
                self._stirred.add(item_id)
            if row < 0 or item_id in self._stirred:
                self._waiting[item_id] = None
        self._version = version

    def may_place(self, snapshot: "Snapshot", row: int) -> bool:
        """Whether a request may have the item's placement now. Public requests make new ones at a bounded rate."""
        if not self.learned.is_public:
            return True
        item_id = snapshot.catalog.id(row)
        with self._lock:
            entry = self._entries.get(item_id)
            if entry and entry.version is snapshot.catalog.live.get(item_id):
                return True
            now = time.monotonic()
            if (
                len(self._public_placements) == _PUBLIC_PLACEMENTS
                and now - self._public_placements[0] < 1
            ):
                return False
            self._public_placements.append(now)
            return True

    def placed(self, snapshot: "Snapshot", row: int) -> Placed:
        item_id = snapshot.catalog.id(row)
        version = snapshot.catalog.live.get(item_id)
        with self._lock:
            entry = self._entries.get(item_id)
            people = snapshot.audience.size(item_id)
            if people < CROWD:
                people = 0
            if (
                entry is None
                or entry.version is not version
                or not entry.people <= people <= _GROWTH * entry.people
            ):
                if people or (entry and entry.people):
                    self._moves += 1
                entry = self._entries[item_id] = _Entry(
                    version, people, place(snapshot, self.learned, row, people)
                )
                if len(self._entries) > _KEPT:
                    del self._entries[next(iter(self._entries))]
        return entry.placed


class ColdStartItems:
    """Those of one view. A rough vector finds them; each is placed in full only once a request meets it."""

    def __init__(self, register: Register, snapshot: "Snapshot", moved: dict[str, Floats]) -> None:
        self._register, self._snapshot = register, copy(snapshot)
        self._snapshot.behaviour = (
            None  # it holds this object, and a cycle would keep the generation mapped after a swap
        )
        catalog = snapshot.catalog
        added = np.flatnonzero(catalog.origin[catalog.built.size :] < 0)
        by_row = {
            row: vector for item_id, vector in moved.items() if (row := catalog.find(item_id)) >= 0
        }
        self.rows: Rows = np.union1d(added + catalog.built.size, np.array(list(by_row), np.int64))
        self._vectors = np.zeros((len(self.rows), register.learned.vectors.shape[1]), np.float32)
        mapped = normalise(catalog.content.live.vectors.dense[added] @ register.learned.map)
        self._vectors[np.searchsorted(self.rows, added + catalog.built.size)] = mapped
        if by_row:
            self._vectors[np.searchsorted(self.rows, list(by_row))] = list(by_row.values())

    def __bool__(self) -> bool:
        return bool(len(self.rows))

    def nearest(self, query_vector: Floats, scope: Scope) -> Rows:
        allowed = scope.allowed.mask[self.rows]
        allowed[self._find(scope.skip)[1]] = False
        return self.rows[top_allowed(self._vectors @ query_vector, allowed, _CANDIDATES, -np.inf)]

    def _find(self, rows: Rows) -> tuple[Rows, Rows]:
        """The places in `rows` that hold newcomers, and their places here."""
        own = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        places = np.flatnonzero(self.rows[own] == rows)
        return places, own[places]

    def set_vectors(self, rows: Rows, vectors: Floats) -> None:
        places, own = self._find(rows)
        vectors[places] = self._vectors[own]

    def placed_in(self, items: ItemBatch) -> ItemBatch:
        own_links = []
        for at in self._find(items.rows)[0].tolist():
            if not self._register.may_place(self._snapshot, int(items.rows[at])):
                self.set_vectors(
                    items.rows[at : at + 1], items.vectors[at : at + 1]
                )  # the rough one, for now
                continue
            placed = self._register.placed(self._snapshot, int(items.rows[at]))
            items.vectors[at], items.traits[at] = placed.vector, placed.traits
            own_links.append((at, placed.links))
        return items._replace(own_links=own_links)
