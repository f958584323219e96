"""Keep a snapshot current: with the folder's newest generation, and every acknowledged write."""

import logging
import threading
import time
from collections.abc import Callable

from msgspec.structs import replace

from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.storage.live.store import Store, common_offsets, covers, has_diverged
from suchlike_schemas.errors import Error, StoreUnavailable
from suchlike_schemas.manifest import Offsets

# A generation that could not be opened during an outage is tried again after this long.
_RETRY_SECONDS = 10.0
# A server looks for a new generation this often. It takes longer than that to load one.
_LOOK_SECONDS = 0.05

log = logging.getLogger("suchlike")


class Reloader:
    """Gives each request the newest snapshot.

    With `warm_up`, a new generation is loaded and warmed in the background while the old one
    answers. Without, the request that finds it loads it.
    """

    def __init__(
        self, folder: IndexFolder, store: Store, warm_up: Callable[[Snapshot], None] | None
    ) -> None:
        self._folder = folder
        self._store = store
        self._warm_up = warm_up
        self._lock = threading.Lock()  # held to replace the snapshot
        self._loading = threading.Lock()  # held to load a generation
        self._tried = folder.current()  # the last generation that was loaded, or failed to be
        self._not_before = 0.0  # when next to look for a new generation
        self._generation = folder.load_servable()  # held, so that its model outlasts pruning
        self._snapshot = self._open(self._generation)

    def snapshot(self) -> Snapshot:
        """Return a snapshot that has every write that the store has acknowledged."""
        if self._has_new_generation():
            if self._warm_up is None:
                with self._loading:
                    self._reload()
            elif self._loading.acquire(blocking=False):
                threading.Thread(target=self._reload_in_background, daemon=True).start()
        snapshot = self._snapshot
        if self._store.offsets() == snapshot.offsets:
            return snapshot
        with self._lock:
            offsets = self._store.offsets()
            if covers(offsets, self._snapshot.offsets):
                self._snapshot = self._snapshot.at(offsets)
            else:
                # The store has lost writes that the snapshot has, and `at` only moves forward.
                self._snapshot = self._start(self._generation, offsets)
            return self._snapshot

    @property
    def model(self) -> TextModel | None:
        """The text model of the generation that is being served. It reads neither disk nor store."""
        return self._snapshot.model

    def _has_new_generation(self) -> bool:
        now = time.monotonic()
        if now < self._not_before:
            return False
        if self._warm_up:
            self._not_before = now + _LOOK_SECONDS
        try:
            return self._folder.current() != self._tried
        except Error:  # the folder is gone or unreadable, but what is loaded still answers
            return False

    def _open(self, generation: Generation) -> Snapshot:
        """Return a generation's first snapshot, unless the store is not the one for it."""
        built = generation.manifest.offsets
        if not covers(self._store.offsets(), built):
            self._store.catch_up()
        offsets = self._store.offsets()
        if not has_diverged(offsets, built):
            self._folder.check_store(self._store, built)
            offsets = self._store.offsets()
        return self._start(generation, offsets)

    def _start(self, generation: Generation, offsets: Offsets) -> Snapshot:
        """Return a new snapshot of a generation, with each later write up to `offsets`."""
        manifest = generation.manifest
        if not covers(offsets, manifest.offsets):
            log.warning(
                "Generation %s holds writes that the live store has lost. It answers with them, and with every later "
                "write. Send them again, then run `suchlike rebuild --force`.",
                manifest.generation,
            )
            common = common_offsets(offsets, manifest.offsets) or Offsets()
            manifest = replace(manifest, offsets=common)
        threads = 1 if self._warm_up else None
        built = Snapshot.load(
            manifest, generation.arrays, generation.model_folder, self._store, threads
        )
        return built.at(offsets)

    def _reload_in_background(self) -> None:
        try:
            self._reload()
        finally:
            self._loading.release()

    def _reload(self) -> None:
        """Switch to the folder's current generation. If that fails, the old one goes on."""
        name = self._folder.current()
        if name == self._tried:
            return
        try:
            generation = self._folder.load(name)
            snapshot = self._open(generation)
            if self._warm_up:
                self._warm_up(snapshot)
            with self._lock:
                self._generation = generation
                self._snapshot = snapshot
        except Error as problem:
            log.error(
                "%s Generation %s goes on answering.", problem, self._snapshot.manifest.generation
            )
            if isinstance(problem, StoreUnavailable):
                # An outage passes, so this generation gets another try.
                name = self._tried
                self._not_before = time.monotonic() + _RETRY_SECONDS
        finally:
            self._tried = name
