"""Cold-start items: those added since the build, and rarely seen ones that have live events.

Folding one in takes a few milliseconds. This module decides when to, and keeps the result.
Its constants bound a worker's time and memory, so they are not stored with the model.
"""

import threading
import time
from collections import deque
from itertools import islice
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.behaviour.fold_in import FoldedItem, LiveData, fold_in
from suchlike_engine.behaviour.items import ItemBatch
from suchlike_engine.behaviour.model import BehaviourModel
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.compute.unit_length import normalise
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.users.audience import MIN_PEOPLE, Audience

# Up to this many waiting items are folded in by the next request.
_MAX_AT_ONCE = 25
# A longer backlog is worked off this many at a time.
_BACKLOG_STEP = 3
# The pause between two such steps.
_BACKLOG_PAUSE_SECONDS = 0.25
# No more built items than this follow live events. The rest wait for the next build.
_MAX_BUILT_ITEMS = 1_000
# The cache drops its oldest entry past this many.
_MAX_CACHED = 12_000
# One request may meet thousands of new items, so public ones fold in no more than this a second.
_MAX_PUBLIC_PER_SECOND = 20


class _CachedItem(NamedTuple):
    version: object  # the live item that was folded in, or None for a built one
    people: int  # in its live audience, or 0 if they were too few to count
    withdrawals: int  # from that audience until then
    folded: FoldedItem

    def stands_for(self, people: int, withdrawals: int, growth: float) -> bool:
        """Return whether the audience has since neither grown nor lost more than that factor allows."""
        withdrawn = withdrawals - self.withdrawals
        if self.people and withdrawn > (growth - 1) * self.people:
            return False
        return self.people - withdrawn <= people <= growth * self.people


class FoldInCache:
    """The items folded into one model. It outlives snapshots, so a write costs only its items."""

    def __init__(self, model: BehaviourModel) -> None:
        self.model = model
        self._lock = threading.RLock()
        self._cached: dict[str, _CachedItem] = {}
        self._waiting: dict[str, None] = {}  # an ordered set of the ids whose audience has changed
        self._followed: set[str] = set()  # the built items that follow live events
        self._audience_version = 0  # as last seen
        self._withdrawals = 0  # as last seen
        self._revision = 0
        self._resume_at = 0.0  # when the next step of a backlog is due; 0 if there is no backlog
        self._public_times: deque[float] = deque(maxlen=_MAX_PUBLIC_PER_SECOND)

    def catch_up(self, live: LiveData) -> int:
        """Take in the live events. Return a number that changes whenever they move an item."""
        audience = live.audience
        if self._waiting or audience.version > self._audience_version:
            with self._lock:
                self._queue_changed(live, audience)
                for item_id in list(islice(self._waiting, self._take_allowance())):
                    row = live.catalog.find(item_id)
                    if row >= 0:
                        self.folded(live, row)
                    del self._waiting[item_id]
        return self._revision

    def _take_allowance(self) -> int:
        """Return how many waiting items this request is to fold in."""
        if len(self._waiting) <= _MAX_AT_ONCE and not self._resume_at:
            return _MAX_AT_ONCE
        now = time.monotonic()
        if now < self._resume_at:
            return 0
        if len(self._waiting) > _BACKLOG_STEP:
            self._resume_at = now + _BACKLOG_PAUSE_SECONDS
        else:
            self._resume_at = 0.0
        return _BACKLOG_STEP

    def _queue_changed(self, live: LiveData, audience: Audience) -> None:
        """Queue the cold-start items whose audience has changed, those with most people first."""
        if audience.withdrawals > self._withdrawals:
            # A forgotten person's items are checked whenever they are scored. Those that no request
            # meets can wait, as a backlog does.
            self._resume_at = self._resume_at or time.monotonic() + _BACKLOG_PAUSE_SECONDS
            self._withdrawals = audience.withdrawals
        version = audience.version
        changed = audience.crowded_since(self._audience_version)
        max_events = self.model.config.cold_start.max_built_events
        for item_id in sorted(changed, key=audience.size, reverse=True):
            built_row = live.catalog.built.ids.find(item_id)
            is_rare = built_row >= 0 and self.model.items.counts[built_row] < max_events
            if is_rare and len(self._followed) < _MAX_BUILT_ITEMS:
                self._followed.add(item_id)
            if built_row < 0 or item_id in self._followed:
                self._waiting[item_id] = None
        self._audience_version = version

    def cold_start_items(self, live: LiveData) -> "ColdStartItems | None":
        """Return the cold-start items of this moment, or None if there can be none."""
        with self._lock:
            moved = {
                item_id: cached.folded.vector
                for item_id, cached in self._cached.items()
                if cached.people
            }
        if not moved and not live.catalog.live:
            return None
        return ColdStartItems(self, live, moved)

    def may_fold_in(self, live: LiveData, row: int) -> bool:
        """Return whether a request may call `folded` now, and count it against the public rate."""
        if not self.model.is_public:
            return True
        item_id = live.catalog.id(row)
        with self._lock:
            cached = self._cached.get(item_id)
            if cached and cached.version is live.catalog.live.get(item_id):
                return True
            now = time.monotonic()
            is_full = len(self._public_times) == _MAX_PUBLIC_PER_SECOND
            if is_full and now - self._public_times[0] < 1:
                return False
            self._public_times.append(now)
            return True

    def folded(self, live: LiveData, row: int) -> FoldedItem:
        """Return an item as folded in, and do that first if the cache has nothing up to date."""
        item_id = live.catalog.id(row)
        version = live.catalog.live.get(item_id)
        growth = self.model.config.cold_start.audience_growth
        with self._lock:
            people = live.audience.size(item_id, self.model.is_public)
            if people < MIN_PEOPLE:
                people = 0
            withdrawals = live.audience.withdrawals_from[item_id]
            cached = self._cached.get(item_id)
            if (
                cached is not None
                and cached.version is version
                and cached.stands_for(people, withdrawals, growth)
            ):
                return cached.folded
            if people or (cached and cached.people):
                self._revision += 1
            folded = fold_in(live, self.model, row, people)
            self._cached[item_id] = _CachedItem(version, people, withdrawals, folded)
            if len(self._cached) > _MAX_CACHED:
                del self._cached[next(iter(self._cached))]
            return folded


class ColdStartItems:
    """Those of one moment. A rough vector finds each, and it is folded in when first met."""

    def __init__(self, cache: FoldInCache, live: LiveData, moved: dict[str, Floats]) -> None:
        """`moved` has the vectors of the items that live events have moved, by id."""
        self._cache = cache
        # The model keeps this object, and a cycle would keep the generation mapped after a swap.
        self._live = live.without_behaviour()
        catalog = live.catalog
        added_rows = catalog.layout.added
        added = added_rows - catalog.built.size  # among the live rows
        moved_by_row = {}
        for item_id, vector in moved.items():
            row = catalog.find(item_id)
            if row >= 0:
                moved_by_row[row] = vector
        moved_rows = np.array(list(moved_by_row), np.int64)

        self.rows: Rows = np.union1d(added_rows, moved_rows)
        self._vectors = np.zeros((len(self.rows), cache.model.vectors.shape[1]), np.float32)
        projected = normalise(catalog.content.live.vectors.dense[added] @ cache.model.projection)
        self._vectors[np.searchsorted(self.rows, added_rows)] = projected
        if moved_by_row:
            self._vectors[np.searchsorted(self.rows, moved_rows)] = list(moved_by_row.values())

    def __bool__(self) -> bool:
        return len(self.rows) > 0

    def nearest(self, query_vector: Floats, scope: Scope, count: int) -> Rows:
        """Return the `count` of these items in scope that lie closest to a behaviour vector."""
        allowed = scope.allowed.mask[self.rows]
        _, skipped = self._find(scope.skip)
        allowed[skipped] = False
        return self.rows[top_allowed(self._vectors @ query_vector, allowed, count, -np.inf)]

    def set_rough_vectors(self, rows: Rows, vectors: Floats) -> None:
        """Overwrite `vectors`, (rows, rank), for those of the rows that are cold-start items."""
        places, own_places = self._find(rows)
        vectors[places] = self._vectors[own_places]

    def fold_into(self, items: ItemBatch) -> ItemBatch:
        """Return the batch with its cold-start items folded in. Its arrays are changed in place."""
        live_links = []
        places, own_places = self._find(items.rows)
        for at, own_place in zip(places.tolist(), own_places.tolist(), strict=True):
            row = int(items.rows[at])
            if not self._cache.may_fold_in(self._live, row):
                items.vectors[at] = self._vectors[own_place]
                continue
            folded = self._cache.folded(self._live, row)
            items.vectors[at] = folded.vector
            items.features[at] = folded.features
            live_links.append((at, folded.links))
        return items._replace(live_links=live_links)

    def _find(self, rows: Rows) -> tuple[Rows, Rows]:
        """Return the places in `rows` of cold-start items, and their places in `self.rows`."""
        own_places = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        places = np.flatnonzero(self.rows[own_places] == rows)
        return places, own_places[places]
