"""Put a generation into an index folder, so that a crash leaves the last good one serving."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from suchlike_engine.arrays import Arrays
from suchlike_engine.storage.disk import writing_to
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.generation import (
    Generation,
    load_generation,
    write_generation,
)
from suchlike_engine.storage.generations.layout import STAGING, next_name
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_schemas.errors import NotAnIndex
from suchlike_schemas.manifest import Manifest


@contextmanager
def building(path: Path | str) -> Iterator[IndexFolder]:
    """Make the index folder if need be, and hold it against other builds and rollbacks."""
    folder = open_folder(path)
    with folder.held():
        shutil.rmtree(folder.path / STAGING, ignore_errors=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder.path / STAGING, ignore_errors=True)


def publish(
    folder: IndexFolder,
    manifest: Manifest,
    arrays: Arrays,
    model_folder: Path | None,
    check: Callable[[Generation], None],
) -> Manifest:
    """Serve a new generation under the next number, and prune the oldest."""
    older = folder.names()
    served = served_name(folder)
    name = next_name(older)
    manifest = msgspec.structs.replace(
        manifest, generation=name, built=datetime.now(UTC).isoformat(timespec="seconds")
    )
    manifest = switch_to(folder, manifest, arrays, model_folder, check)
    # After a rollback, the generation that was serving is worth more than the newer ones that were
    # turned down.
    by_worth = [*sorted(older, key=lambda other: other == served), name]
    folder.prune(kept=by_worth[-manifest.settings.keep :])
    return manifest


def switch_to(
    folder: IndexFolder,
    manifest: Manifest,
    arrays: Arrays,
    model_folder: Path | None,
    check: Callable[[Generation], None],
) -> Manifest:
    """Write a generation and make it current.

    `check` is given it as read back from the disk, and raises to keep it from being served.
    """
    staged = folder.path / STAGING / manifest.generation
    with writing_to(folder.path):
        manifest = write_generation(staged, manifest, arrays, model_folder)
    check(load_generation(staged))
    with writing_to(folder.path):
        folder.install(staged)
        folder.point_to(manifest.generation)
    return manifest


def served_name(folder: IndexFolder) -> str | None:
    """Return the name of the current generation, or None if the folder has none."""
    with suppress(NotAnIndex):
        return folder.current()
    return None
