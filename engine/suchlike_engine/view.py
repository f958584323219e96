"""One generation with the live writes up to one moment. A request sees exactly one."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property, reduce
from itertools import chain
from pathlib import Path

import numpy as np

from suchlike_engine.behaviour import Behaviour
from suchlike_engine.catalog import Built, Catalog
from suchlike_engine.content.space import Content
from suchlike_engine.events.audience import Audience
from suchlike_engine.events.table import EventTable
from suchlike_engine.events.undoing import settle
from suchlike_engine.events.visitors import Visitors
from suchlike_engine.events.weighing import weigh_stored
from suchlike_engine.history import Histories, Taste
from suchlike_engine.live_items import Overlay
from suchlike_engine.parts import Floats, Parts, Rows, under
from suchlike_engine.storage.store import Store, user_key
from suchlike_engine.strings import Strings
from suchlike_engine.text.text_model import TextModel
from suchlike_schemas.errors import FormatTooOld
from suchlike_schemas.manifest import FORMAT, Manifest, Marks


class View:
    def __init__(
        self,
        manifest: Manifest,
        parts: Parts,
        model_folder: Path | None = None,
        store: Store | None = None,
        threads: int | None = None,
    ) -> None:
        if manifest.format < FORMAT:
            raise FormatTooOld(f"Generation {manifest.generation} has an older format. Run `suchlike migrate DIR`.")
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
        self.visitors = Visitors(under("visitors", parts))
        self._audience = Audience(manifest, self.catalog.built, self.histories, parts["popularity"])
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
            view._forgotten = self._forgotten | self.store.forgotten(self.marks.forgotten)
        self._audience.keep_up(self.store, marks)
        return view

    @property
    def has_live_events(self) -> bool:
        return self.marks.events > self.manifest.marks.events

    @property
    def audience(self) -> Audience:
        """Who has taken to each item since the build."""
        self._audience.catch_up(self.store, self.marks)
        return self._audience

    @cached_property
    def popularity(self) -> Floats:
        return self.audience.popularity(self.catalog)

    def users(self) -> list[str]:
        """Everyone with a built or a live event, but for the anonymous, the forgotten and mere impressions."""
        anonymous = dict(zip(self.histories.users, self.histories.anonymous.tolist(), strict=True))
        built = (user for user in anonymous if not self._is_forgotten(user))
        chunks = self.store.events(self.marks.events) if self.store else ()
        live = (self.visitors.user(event.user) for chunk in chunks for event in chunk if not event.impression)
        return [user for user in dict.fromkeys(chain(built, live)) if not anonymous.get(user)]

    def _is_forgotten(self, user: str) -> bool:
        return bool(self._forgotten) and user_key(user) in self._forgotten

    def taste(self, user: str) -> Taste:
        """The user's built and live events, on the items that there are now. The id is trimmed, as in a write."""
        user = self.visitors.user(user.strip())
        if self._is_forgotten(user):
            return _settled(self._live_events(user, 0))
        built = self.histories.events.take(self.histories.span(user))
        if self.catalog.is_changed:
            built = built.on_rows(self.catalog.current[built.rows])
        others = self._stray_events(user)
        if self.has_live_events:
            others += self._live_events(user, self.manifest.marks.events)
        return _settled([built, *others]) if others else Taste.from_events(built)

    def _stray_events(self, user: str) -> list[EventTable]:
        """The user's logged events on items that upserts have brought since the build, if there may be any."""
        if not self.catalog.live or not len((strays := self._strays.events.take(self._strays.span(user))).rows):
            return []
        return [strays.on_rows(self._rows_of(self._stray_ids[stray] for stray in strays.rows.tolist()))]

    def _live_events(self, user: str, after: int) -> list[EventTable]:
        """The user's events after that position in the store, if there are any."""
        if not self.store or not (stored := self.store.user_events(user, after, self.marks.events)):
            return []
        rows = self._rows_of(event.item for event in stored)
        return [weigh_stored(stored, rows, self.manifest).on_rows(rows)]

    def _rows_of(self, item_ids: Iterable[str]) -> Rows:
        return np.array([self.catalog.find(item_id) for item_id in item_ids], np.int64)


def _settled(tables: list[EventTable]) -> Taste:
    """One user's events from several sources, as one history."""
    tables = [table for table in tables if len(table.rows)]
    if not tables:
        return Taste()
    events = reduce(EventTable.then, tables).by_time()
    return Taste.from_events(settle(events, events.rows))
