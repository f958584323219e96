"""The items that the build knew too little of: those added since, and rarely seen ones that have live events."""

import threading
import time
from collections import Counter
from copy import copy
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from suchlike_engine.behaviour.items import Items
from suchlike_engine.behaviour.learned import Learned
from suchlike_engine.behaviour.placing import Placed, place
from suchlike_engine.content.sketch import normalise
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.parts import Floats, Rows
from suchlike_engine.sparse import leading

if TYPE_CHECKING:
    from suchlike_engine.view import View

_YOUNG, _STIRRED = 10, 3  # a built item with fewer events than the first follows live ones, once it has the second
_CANDIDATES = 20
_PLACED_AT_ONCE = 25  # up to this many waiting items are placed by the next request
_STEP, _PAUSE = 3, 0.25  # a longer backlog is worked off this many at a time, this many seconds apart
_MOST_STIRRED = 1_000  # built items; the rest wait for the next build
_GROWTH = 1.1  # an item is placed again once its live events have grown by this much
_KEPT = 12_000


class _Entry(NamedTuple):
    version: object  # the live item that was placed, or None for a built one
    events: int
    placed: Placed


class Register:
    """Outlives a view, so that each write costs only the items that it touches."""

    def __init__(self, learned: Learned) -> None:
        self.learned = learned
        self._lock = threading.RLock()
        self._entries: dict[str, _Entry] = {}
        self._events, self._waiting = Counter[str](), dict[str, None]()
        self._counted = self._forgotten = self._moves = -1
        self._stirred: set[str] = set()
        self._resume_at = 0.0

    def catch_up(self, view: "View") -> int:
        """Take in the view's live events. The number that comes back changes whenever an item has moved."""
        if self._waiting or view.marks.events > self._counted or view.marks.forgotten > self._forgotten:
            with self._lock:
                self._count(view)
                for item_id in list(islice(self._waiting, self._allowance())):
                    if (row := view.catalog.find(item_id)) >= 0:
                        self.placed(view, row)
                    del self._waiting[item_id]
        return self._moves

    def _allowance(self) -> int:
        if len(self._waiting) <= _PLACED_AT_ONCE and not self._resume_at:
            return _PLACED_AT_ONCE
        if (now := time.monotonic()) < self._resume_at:
            return 0
        self._resume_at = now + _PAUSE if len(self._waiting) > _STEP else 0.0
        return _STEP

    def newcomers(self, view: "View") -> "Newcomers | None":
        with self._lock:
            moved = {item_id: entry.placed.vector for item_id, entry in self._entries.items() if entry.events}
        return Newcomers(self, view, moved) if moved or view.catalog.live else None

    def _count(self, view: "View") -> None:
        if view.marks.forgotten > self._forgotten:
            self._entries, self._events, self._waiting, self._stirred = {}, Counter(), {}, set()
            self._counted, self._forgotten = view.manifest.marks.events, view.marks.forgotten
            self._moves += 1
        if view.store and view.marks.events > self._counted:
            counts = Counter(view.store.item_counts(self._counted, view.marks.events, lambda *_: 1))
            for item_id, count in counts.most_common():
                row = view.catalog.built.ids.find(item_id)
                if row < 0 or self.learned.counts[row] < _YOUNG:
                    self._events[item_id] += count
                    if row >= 0 and self._events[item_id] >= _STIRRED and len(self._stirred) < _MOST_STIRRED:
                        self._stirred.add(item_id)
                    if row < 0 or item_id in self._stirred:
                        self._waiting[item_id] = None
            self._counted = view.marks.events

    def placed(self, view: "View", row: int) -> Placed:
        item_id = view.catalog.id(row)
        version = view.catalog.live.get(item_id)
        with self._lock:
            entry, events = self._entries.get(item_id), self._events[item_id]
            if entry is None or entry.version is not version or events > _GROWTH * entry.events:
                entry = self._entries[item_id] = _Entry(version, events, place(view, self.learned, row, events))
                self._moves += events > 0
                if len(self._entries) > _KEPT:
                    del self._entries[next(iter(self._entries))]
        return entry.placed


class Newcomers:
    """Those of one view. A rough vector finds them; each is placed in full only once a request meets it."""

    def __init__(self, register: Register, view: "View", moved: dict[str, Floats]) -> None:
        self._register, self._view = register, copy(view)
        self._view.behaviour = None  # it holds this object, and a cycle would keep the generation mapped after a swap
        catalog = view.catalog
        added = np.flatnonzero(catalog.origin[catalog.built.size :] < 0)
        by_row = {row: vector for item_id, vector in moved.items() if (row := catalog.find(item_id)) >= 0}
        self.rows: Rows = np.union1d(added + catalog.built.size, np.array(list(by_row), np.int64))
        self._vectors = np.zeros((len(self.rows), register.learned.vectors.shape[1]), np.float32)
        mapped = normalise(catalog.content.live.vectors.dense[added] @ register.learned.map)
        self._vectors[np.searchsorted(self.rows, added + catalog.built.size)] = mapped
        if by_row:
            self._vectors[np.searchsorted(self.rows, list(by_row))] = list(by_row.values())

    def __bool__(self) -> bool:
        return bool(len(self.rows))

    def nearest(self, direction: Floats, scope: Scope) -> Rows:
        allowed = scope.allowed.mask[self.rows]
        allowed[self._find(scope.skip)[1]] = False
        return self.rows[leading(self._vectors @ direction, allowed, _CANDIDATES, -np.inf)]

    def _find(self, rows: Rows) -> tuple[Rows, Rows]:
        """The places in `rows` that hold newcomers, and their places here."""
        own = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        places = np.flatnonzero(self.rows[own] == rows)
        return places, own[places]

    def set_vectors(self, rows: Rows, vectors: Floats) -> None:
        places, own = self._find(rows)
        vectors[places] = self._vectors[own]

    def placed_in(self, items: Items) -> Items:
        own_links = []
        for at in self._find(items.rows)[0].tolist():
            placed = self._register.placed(self._view, int(items.rows[at]))
            items.vectors[at], items.traits[at] = placed.vector, placed.traits
            own_links.append((at, placed.links))
        return items._replace(own_links=own_links)
