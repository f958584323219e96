"""One generation with the live writes up to one moment. A request sees exactly one."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, reduce
from itertools import chain
from pathlib import Path

import numpy as np

from suchlike_engine.arrays import Arrays, Floats, Rows, load, under
from suchlike_engine.behaviour.serving import Behaviour, load_behaviour
from suchlike_engine.behaviour.signals import SignalContext
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.catalog.built import Built
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.live_changes import Overlay
from suchlike_engine.content.space import Content
from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.similar.prepared import SimilarModel
from suchlike_engine.storage.live.store import Store, user_key
from suchlike_engine.storage.saved import Saved, SynonymGroups
from suchlike_engine.stored import GenerationArrays
from suchlike_engine.users.audience import Audience
from suchlike_engine.users.event_table import EventTable
from suchlike_engine.users.histories import History
from suchlike_engine.users.undoing import settle
from suchlike_engine.users.visitors import Visitors
from suchlike_engine.users.weighing import weigh_stored
from suchlike_schemas.errors import FormatTooOld
from suchlike_schemas.manifest import FORMAT, Manifest, Offsets
from suchlike_schemas.scenarios import Scenario
from suchlike_schemas.visitor_ids import is_visitor_id


class Snapshot:
    """The catalog, the histories and the models as of some offsets into the live store."""

    def __init__(
        self,
        manifest: Manifest,
        arrays: GenerationArrays,
        model_folder: Path | None = None,
        store: Store | None = None,
        threads: int | None = None,
    ) -> None:
        """Start from a generation as it was built. `threads` are those of the text model."""
        self.manifest = manifest
        self.arrays = arrays
        self.store = store
        self.offsets = manifest.offsets
        self.model = TextModel(model_folder, threads) if model_folder else None
        built = Built(manifest, arrays.catalog)
        self.similar = SimilarModel(arrays.similar)
        ratings = self.similar.refinements.ratings if self.similar.refinements else None
        self.overlay = Overlay.start(
            built,
            Content(arrays.content),
            arrays.search,
            self.model,
            also_indexed=ratings.scheme.columns if ratings else [],
        )
        self.catalog: Catalog = self.overlay.catalog
        self.histories = arrays.users.histories
        self.visitors = self._new_visitors()
        self.saved = Saved().after(store.settings(0, self.offsets.settings) if store else {})
        self.behaviour: Behaviour | None = None
        if arrays.behaviour is not None:
            self.behaviour = Behaviour(arrays.behaviour)
        self._audience = Audience(manifest, built, arrays.users, arrays.popularity)
        self._checkpoint = self._audience.checkpoint(self.offsets)
        self._forgotten: dict[str, float] = {}  # since the build, which left out those before it

    @classmethod
    def load(
        cls,
        manifest: Manifest,
        stored: Arrays,
        model_folder: Path | None,
        store: Store | None = None,
        threads: int | None = None,
    ) -> "Snapshot":
        """Start from a generation's arrays by name, or refuse those that this code cannot use."""
        if manifest.format < FORMAT:
            raise FormatTooOld(
                f"Generation {manifest.generation} has an older format. Run `suchlike migrate DIR`."
            )
        # The behaviour model is loaded last, since the features that it must have depend on the
        # catalog's blocks.
        others = {name: stored[name] for name in stored if not name.startswith("behaviour.")}
        snapshot = cls(manifest, load(GenerationArrays, others), model_folder, store, threads)
        if len(others) < len(stored):
            context = SignalContext(snapshot.catalog)
            learned = load_behaviour(under("behaviour", stored), context)
            snapshot.arrays = replace(snapshot.arrays, behaviour=learned)
            snapshot.behaviour = Behaviour(learned)
        return snapshot

    def at(self, offsets: Offsets) -> "Snapshot":
        """Return the same generation with the writes up to `offsets`."""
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
        if (offsets.merges, offsets.forgotten) != (self.offsets.merges, self.offsets.forgotten):
            snapshot.visitors = snapshot._new_visitors()
        if offsets.settings > self.offsets.settings:
            settings = self.store.settings(self.offsets.settings, offsets.settings)
            snapshot.saved = self.saved.after(settings)
        snapshot._checkpoint = self._audience.checkpoint(offsets)
        self._audience.keep_up(self.store, offsets)
        return snapshot

    def _new_visitors(self) -> Visitors:
        return Visitors(self.arrays.users.visitors, self.store if self.offsets.merges else None)

    @property
    def scenarios(self) -> Mapping[str, Scenario]:
        """The saved scenarios, by name."""
        return self.saved.scenarios

    @property
    def synonyms(self) -> SynonymGroups:
        """The saved groups of synonyms. It is the same object until they change."""
        return self.saved.synonyms

    @cached_property
    def secret(self) -> bytes:
        """The store's random bytes. They never change, so later snapshots keep them."""
        assert self.store is not None
        return self.store.secret()

    def forgotten_at(self, user: str) -> float | None:
        """Return when an id was last forgotten, in epoch seconds, if it ever was."""
        return self.store.forgotten_at(user) if self.store and self.offsets.forgotten else None

    def without_behaviour(self) -> "Snapshot":
        """Return a copy that the behaviour model may keep without making a reference cycle."""
        snapshot = copy(self)
        snapshot.behaviour = None
        return snapshot

    @property
    def has_live_events(self) -> bool:
        """Whether any event has come since the build."""
        return self.offsets.events > self.manifest.offsets.events

    @property
    def audience(self) -> Audience:
        """Who has had each item since the build."""
        self._audience.catch_up(self.store, self.offsets)
        return self._audience

    @cached_property
    def popularity(self) -> Floats:
        """Each item's popularity, with the live events counted: (rows,)."""
        return self.audience.popularity(self.catalog, self._checkpoint)

    def behaviour_space(self, is_public: bool = False) -> BehaviourSpace:
        """Return the behaviour model for a secret or a public key, over the present items."""
        assert self.behaviour is not None
        return self.behaviour.space(self, is_public)

    def users(self) -> list[str]:
        """Return everyone with an event beyond impressions, but for the anonymous and forgotten."""
        anonymous = dict(zip(self.histories.users, self.histories.anonymous.tolist(), strict=True))
        built = (user for user in anonymous if not self._is_forgotten(user))
        chunks = self.store.events(self.offsets.events) if self.store else ()
        live = (event.user for chunk in chunks for event in chunk if not event.impression)
        joined = self.visitors.everyone_joined()
        users = (joined.get(named, [named])[0] for named in chain(built, live))
        return [
            user
            for user in dict.fromkeys(users)
            if not (anonymous.get(user) or is_visitor_id(user))
        ]

    def _is_forgotten(self, user: str) -> bool:
        return bool(self._forgotten) and user_key(user) in self._forgotten

    def history(self, user: str) -> History:
        """Return a person's built and live events on the present items. The id is trimmed."""
        built = []
        others = []
        for named in self.visitors.all_ids(user.strip()):
            if not self._is_forgotten(named):
                built.append(self._built_events(named))
                others += self._stray_events(named)
            if self.has_live_events:
                others += self._live_events(named, self.manifest.offsets.events)
        if len(built) == 1 and not others:
            return History.from_events(built[0])
        return _settled(built + others)

    def _built_events(self, user: str) -> EventTable:
        built = self.histories.events.take(self.histories.span(user))
        if self.catalog.is_changed:
            return built.on_rows(self.catalog.current[built.rows])
        return built

    def _stray_events(self, user: str) -> list[EventTable]:
        """Return the user's logged events on items that upserts may have brought."""
        if not self.catalog.live:
            return []
        stored = self.arrays.users.strays
        strays = stored.events.take(stored.span(user))
        if not len(strays.rows):
            return []
        item_ids = (stored.ids[stray] for stray in strays.rows.tolist())
        return [strays.on_rows(self._rows_of(item_ids))]

    def _live_events(self, user: str, after: int) -> list[EventTable]:
        """Return the user's events after that position in the store, if there are any."""
        if not self.store:
            return []
        stored = self.store.user_events(user, after, self.offsets.events)
        if not stored:
            return []
        rows = self._rows_of(event.item for event in stored)
        return [weigh_stored(stored, rows, self.manifest).on_rows(rows)]

    def _rows_of(self, item_ids: Iterable[str]) -> Rows:
        return np.array([self.catalog.find(item_id) for item_id in item_ids], np.int64)


def _settled(tables: list[EventTable]) -> History:
    """Join one user's events from several sources into one history."""
    tables = [table for table in tables if len(table.rows)]
    if not tables:
        return History()
    events = reduce(EventTable.then, tables).by_time()
    return History.from_events(settle(events, events.rows))
