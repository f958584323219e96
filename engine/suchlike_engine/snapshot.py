"""One generation with the live writes up to one moment. A request sees exactly one."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property, reduce
from itertools import chain
from pathlib import Path

import numpy as np

from suchlike_engine.arrays import Arrays, Floats, Rows, load, under
from suchlike_engine.behaviour.serving import Behaviour
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.catalog.items import Built, Catalog
from suchlike_engine.catalog.live_changes import Overlay
from suchlike_engine.compute.strings import Strings
from suchlike_engine.content.space import Content
from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.storage.live.store import Store, user_key
from suchlike_engine.users.audience import Audience
from suchlike_engine.users.event_table import EventTable
from suchlike_engine.users.histories import Histories, History
from suchlike_engine.users.undoing import settle
from suchlike_engine.users.visitors import Visitors
from suchlike_engine.users.weighing import weigh_stored
from suchlike_schemas.errors import FormatTooOld
from suchlike_schemas.manifest import FORMAT, Manifest, Offsets


class Snapshot:
    def __init__(
        self,
        manifest: Manifest,
        arrays: Arrays,
        model_folder: Path | None = None,
        store: Store | None = None,
        threads: int | None = None,
    ) -> None:
        if manifest.format < FORMAT:
            raise FormatTooOld(
                f"Generation {manifest.generation} has an older format. Run `suchlike migrate DIR`."
            )
        self.manifest, self.arrays, self.store = manifest, arrays, store
        self.offsets = manifest.offsets
        self.model = TextModel(model_folder, threads) if model_folder else None
        content = Content(under("content", arrays))
        self.overlay = Overlay.start(Built(manifest, arrays), content, self.model)
        self.catalog: Catalog = self.overlay.catalog
        self.histories = Histories.load(under("histories", arrays))
        self._strays, self._stray_ids = (
            Histories.load(under("strays", arrays)),
            load(Strings, under("strays.ids", arrays)),
        )
        self.behaviour = Behaviour(learned) if (learned := under("behaviour", arrays)) else None
        self.prepared = load(Strings, prepared) if (prepared := under("prepared", arrays)) else None
        self.typicality: Floats = arrays["typical"]
        self.visitors = Visitors(under("visitors", arrays))
        self._audience = Audience(
            manifest, self.catalog.built, self.histories, arrays["popularity"]
        )
        self._forgotten = store.forgotten() if store else {}

    def at(self, offsets: Offsets) -> "Snapshot":
        """The same generation, with the writes up to `marks`."""
        assert self.store is not None
        snapshot = copy(self)
        snapshot.__dict__.pop("popularity", None)
        snapshot.offsets = offsets
        if offsets.items > self.offsets.items:
            snapshot.overlay = self.overlay.after(
                self.store.changes(self.offsets.items, offsets.items)
            )
            snapshot.catalog = snapshot.overlay.catalog
        if offsets.forgotten != self.offsets.forgotten:
            snapshot._forgotten = self._forgotten | self.store.forgotten(self.offsets.forgotten)
        self._audience.keep_up(self.store, offsets)
        return snapshot

    @property
    def has_live_events(self) -> bool:
        return self.offsets.events > self.manifest.offsets.events

    @property
    def audience(self) -> Audience:
        """Who has taken to each item since the build."""
        self._audience.catch_up(self.store, self.offsets)
        return self._audience

    @cached_property
    def popularity(self) -> Floats:
        return self.audience.popularity(self.catalog)

    def behaviour_space(self, is_public: bool = False) -> BehaviourSpace:
        """Return the behaviour model for a secret or a public key, over the items that there are now."""
        assert self.behaviour is not None
        return self.behaviour.space(self, is_public)

    def users(self) -> list[str]:
        """Everyone with a built or a live event, but for the anonymous, the forgotten and mere impressions."""
        anonymous = dict(zip(self.histories.users, self.histories.anonymous.tolist(), strict=True))
        built = (user for user in anonymous if not self._is_forgotten(user))
        chunks = self.store.events(self.offsets.events) if self.store else ()
        live = (
            self.visitors.user(event.user)
            for chunk in chunks
            for event in chunk
            if not event.impression
        )
        return [user for user in dict.fromkeys(chain(built, live)) if not anonymous.get(user)]

    def _is_forgotten(self, user: str) -> bool:
        return bool(self._forgotten) and user_key(user) in self._forgotten

    def history(self, user: str) -> History:
        """The user's built and live events, on the items that there are now. The id is trimmed, as in a write."""
        user = self.visitors.user(user.strip())
        if self._is_forgotten(user):
            return _settled(self._live_events(user, 0))
        built = self.histories.events.take(self.histories.span(user))
        if self.catalog.is_changed:
            built = built.on_rows(self.catalog.current[built.rows])
        others = self._stray_events(user)
        if self.has_live_events:
            others += self._live_events(user, self.manifest.offsets.events)
        return _settled([built, *others]) if others else History.from_events(built)

    def _stray_events(self, user: str) -> list[EventTable]:
        """The user's logged events on items that upserts have brought since the build, if there may be any."""
        if not self.catalog.live or not len(
            (strays := self._strays.events.take(self._strays.span(user))).rows
        ):
            return []
        return [
            strays.on_rows(self._rows_of(self._stray_ids[stray] for stray in strays.rows.tolist()))
        ]

    def _live_events(self, user: str, after: int) -> list[EventTable]:
        """The user's events after that position in the store, if there are any."""
        if not self.store or not (
            stored := self.store.user_events(user, after, self.offsets.events)
        ):
            return []
        rows = self._rows_of(event.item for event in stored)
        return [weigh_stored(stored, rows, self.manifest).on_rows(rows)]

    def _rows_of(self, item_ids: Iterable[str]) -> Rows:
        return np.array([self.catalog.find(item_id) for item_id in item_ids], np.int64)


def _settled(tables: list[EventTable]) -> History:
    """One user's events from several sources, as one history."""
    tables = [table for table in tables if len(table.rows)]
    if not tables:
        return History()
    events = reduce(EventTable.then, tables).by_time()
    return History.from_events(settle(events, events.rows))
