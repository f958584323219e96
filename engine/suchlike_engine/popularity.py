"""How popular each item is now: the build's figure, plus the live events since."""

import threading
from collections import Counter

import numpy as np

from suchlike_engine.catalog import Catalog
from suchlike_engine.history import weigh_events, weigh_type
from suchlike_engine.parts import Floats
from suchlike_engine.storage.store import Store
from suchlike_schemas.manifest import Manifest, Marks


class Popularity:
    """Reads only the events that it has not counted yet, and only when a request needs it."""

    def __init__(self, built: Floats, manifest: Manifest) -> None:
        self._built, self._manifest, self._since = built, manifest, manifest.marks
        self._lock = threading.Lock()
        self._start_again(manifest.marks)

    def _start_again(self, marks: Marks) -> None:
        self._counts, self._newer = self._built, Counter[str]()
        self._counted, self._forgotten = self._since.events, marks.forgotten

    def of(self, catalog: Catalog, store: Store | None, marks: Marks) -> Floats:
        with self._lock:
            if marks.forgotten > self._forgotten:
                self._start_again(marks)
            if store and marks.events > self._counted:
                self._add(catalog, store.item_counts(self._counted, marks.events, self._weigh))
                self._counted = marks.events
            if not catalog.live:
                return self._counts
            origins = catalog.origin[catalog.built.size :]
            newer = np.array([self._newer.get(item_id, 0) for item_id in catalog.live], np.float32)
            return np.concatenate([self._counts, np.where(origins >= 0, self._counts[origins], newer)])

    def _weigh(self, kind: str | None, rating: float | None) -> float:
        by_type = np.array([weigh_type(kind, self._manifest.settings.event_weights)])
        return float(weigh_events(by_type, np.array([rating], np.float64), self._manifest.rating_scale)[0][0])

    def _add(self, catalog: Catalog, counts: dict[str, int]) -> None:
        self._counts = self._counts.copy()
        for item_id, count in counts.items():
            if (row := catalog.built.ids.find(item_id)) >= 0:
                self._counts[row] += count
            else:
                self._newer[item_id] += count
