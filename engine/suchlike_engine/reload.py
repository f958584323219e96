"""Keep a view of an index folder current: with its newest generation, and with every acknowledged write."""

import logging
import threading
import time
from collections.abc import Callable

from msgspec.structs import replace

from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.generations.folder import Generation, IndexFolder
from suchlike_engine.storage.live.store import Store, common_offsets, covers, has_diverged
from suchlike_schemas.errors import Error, StoreUnavailable
from suchlike_schemas.manifest import Offsets

_RETRY_SECONDS = 10.0

log = logging.getLogger("suchlike")


class Reloader:
    """With `warm_up`, a new generation is loaded and warmed in the background while the old one answers."""

    def __init__(
        self, folder: IndexFolder, store: Store, warm_up: Callable[[Snapshot], None] | None
    ) -> None:
        self._folder, self._store, self._warm_up = folder, store, warm_up
        self._lock, self._loading = threading.Lock(), threading.Lock()
        self._tried, self._not_before = folder.current(), 0.0
        self._generation = folder.load_servable()  # held, so that its model outlasts pruning
        self._snapshot = self._open(self._generation)

    def snapshot(self) -> Snapshot:
        if self._has_moved():
            if self._warm_up is None:
                with self._loading:
                    self._move()
            elif self._loading.acquire(blocking=False):
                threading.Thread(target=self._move_in_background, daemon=True).start()
        snapshot = self._snapshot
        if self._store.offsets() == snapshot.offsets:
            return snapshot
        with self._lock:
            offsets = self._store.offsets()
            if covers(offsets, self._snapshot.offsets):
                self._snapshot = self._snapshot.at(offsets)
            else:  # the store has lost writes that the view took in, and a view only moves forward
                self._snapshot = self._start(self._generation, offsets)
            return self._snapshot

    def _has_moved(self) -> bool:
        try:
            return self._folder.current() != self._tried and time.monotonic() >= self._not_before
        except Error:  # the folder is gone or unreadable, but what is loaded still answers
            return False

    def _open(self, generation: Generation) -> Snapshot:
        built = generation.manifest.offsets
        if not covers(self._store.offsets(), built):
            self._store.catch_up()
        offsets = self._store.offsets()
        if not has_diverged(offsets, built):
            self._folder.check_store(self._store, built)
            offsets = self._store.offsets()
        return self._start(generation, offsets)

    def _start(self, generation: Generation, offsets: Offsets) -> Snapshot:
        """A new view of the generation, with each write up to `marks` that it did not take in."""
        manifest = generation.manifest
        if not covers(offsets, manifest.offsets):
            log.warning(
                "Generation %s holds writes that the live store has lost. It answers with them, and with every later "
                "write. Send them again, then run `suchlike rebuild --force`.",
                manifest.generation,
            )
            manifest = replace(
                manifest, offsets=common_offsets(offsets, manifest.offsets) or Offsets()
            )
        threads = 1 if self._warm_up else None
        return Snapshot(
            manifest, generation.arrays, generation.model_folder, self._store, threads
        ).at(offsets)

    def _move_in_background(self) -> None:
        try:
            self._move()
        finally:
            self._loading.release()

    def _move(self) -> None:
        name = self._folder.current()
        if name == self._tried:
            return
        try:
            generation = self._folder.load(name)
            snapshot = self._open(generation)
            if self._warm_up:
                self._warm_up(snapshot)
            with self._lock:
                self._generation, self._snapshot = generation, snapshot
        except Error as problem:
            log.error(
                "%s Generation %s goes on answering.", problem, self._snapshot.manifest.generation
            )
            if isinstance(
                problem, StoreUnavailable
            ):  # an outage passes, so this generation gets another try
                name, self._not_before = self._tried, time.monotonic() + _RETRY_SECONDS
        finally:
            self._tried = name
