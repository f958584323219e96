"""One generation with the live writes up to one moment. A request sees exactly one."""

from copy import copy
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from suchlike_engine.behaviour import Behaviour
from suchlike_engine.catalog import Built, Catalog
from suchlike_engine.content.space import Content
from suchlike_engine.history import Histories, Taste, weigh_events, weigh_type
from suchlike_engine.live_items import Overlay
from suchlike_engine.parts import Array, Floats, Parts, under
from suchlike_engine.popularity import Popularity
from suchlike_engine.storage.store import Store, user_key
from suchlike_engine.strings import Strings
from suchlike_engine.text.text_model import TextModel
from suchlike_schemas.manifest import Manifest, Marks
from suchlike_schemas.writes import StoredEvent


class View:
    def __init__(
        self,
        manifest: Manifest,
        parts: Parts,
        model_folder: Path | None = None,
        store: Store | None = None,
        threads: int | None = None,
    ) -> None:
        self.manifest, self.parts, self.store = manifest, parts, store
        self.marks = manifest.marks
        self.model = TextModel(model_folder, threads) if model_folder else None
        content = Content(under("content", parts))
        self.overlay = Overlay.start(Built(manifest, parts), content, self.model)
        self.catalog: Catalog = self.overlay.catalog
        self.histories = Histories.load(under("histories", parts))
        self._strays, self._stray_ids = Histories.load(under("strays", parts)), Strings(under("strays.ids", parts))
        self.behaviour = Behaviour(learned, content) if (learned := under("behaviour", parts)) else None
        self.prepared = Strings(prepared) if (prepared := under("prepared", parts)) else None
        self._popularity = Popularity(parts["popularity"], manifest)
        self._forgotten = store.forgotten() if store else {}

    def at(self, marks: Marks) -> "View":
        """The same generation, with the writes up to `marks`."""
        assert self.store is not None
        view = copy(self)
        view.__dict__.pop("popularity", None)
        view.marks = marks
        if marks.items > self.marks.items:
            view.overlay = self.overlay.after(self.store.changes(self.marks.items, marks.items))
            view.catalog = view.overlay.catalog
        if marks.forgotten != self.marks.forgotten:
            view._forgotten = self.store.forgotten()
        return view

    @property
    def has_live_events(self) -> bool:
        return self.marks.events > self.manifest.marks.events

    @cached_property
    def popularity(self) -> Floats:
        return self._popularity.of(self.catalog, self.store, self.marks)

    def users(self) -> list[str]:
        """Everyone with a built or a live event, but for those forgotten."""
        built = (user for user in self.histories.users if not self._is_forgotten(user))
        chunks = self.store.events(self.marks.events) if self.store else ()
        return list(dict.fromkeys(chain(built, (event.user for chunk in chunks for event in chunk))))

    def _is_forgotten(self, user: str) -> bool:
        return bool(self._forgotten) and user_key(user) in self._forgotten

    def taste(self, user: str) -> Taste:
        """The user's built and live events, on the items that there are now."""
        if self.store and self._is_forgotten(user):
            return self._live_taste(self.store.user_events(user, 0))
        taste = self.histories.of(user)
        taste = _on_rows(taste, self.catalog.current[taste.rows] if self.catalog.is_changed else taste.rows)
        if self.catalog.live and len((strays := self._strays.of(user)).rows):
            rows = [self.catalog.find(self._stray_ids[stray]) for stray in strays.rows.tolist()]
            taste = _by_time(taste.then(_on_rows(strays, np.array(rows))))
        if self.store and self.has_live_events and (events := self.store.user_events(user, self.manifest.marks.events)):
            taste = _by_time(taste.then(self._live_taste(events)))
        return taste

    def _live_taste(self, events: list[StoredEvent]) -> Taste:
        custom = self.manifest.settings.event_weights
        types = {name: weigh_type(name, custom) for name in {event.type for event in events}}
        by_type = np.array([types[event.type] for event in events]).reshape(-1, 2)
        ratings = np.array([event.rating for event in events], np.float64)
        weights, stated = weigh_events(by_type, ratings, self.manifest.rating_scale)
        rows = np.array([self.catalog.find(event.item) for event in events], np.int64)
        return _by_time(_on_rows(Taste(rows, weights, np.array([event.time for event in events]), stated), rows))


def _on_rows(taste: Taste, rows: Array) -> Taste:
    """An event whose row is -1 is dropped."""
    taste = Taste(rows.astype(np.int64), *taste[1:])
    return taste if rows.min(initial=0) >= 0 else taste.take(rows >= 0)


def _by_time(taste: Taste) -> Taste:
    """Events with no time stay first, in their order."""
    return taste.take(np.argsort(np.nan_to_num(taste.times, nan=-np.inf), kind="stable"))
