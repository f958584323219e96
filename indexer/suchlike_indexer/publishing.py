"""Put a generation into an index folder so that a crash at any step leaves the last good one serving."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from suchlike_engine.parts import Parts
from suchlike_engine.storage import disk
from suchlike_engine.storage.folder import IndexFolder
from suchlike_engine.storage.generation import Generation, load_generation, write_generation
from suchlike_engine.storage.layout import KEYS, STAGING, STORE, before, is_address, next_name, number, writing_to
from suchlike_engine.storage.store import positions
from suchlike_schemas.errors import DamagedIndex, InvalidInput, NotAnIndex, shown, suggest
from suchlike_schemas.manifest import Manifest, Marks


@contextmanager
def building(path: Path | str) -> Iterator[IndexFolder]:
    """The index folder, made if need be, and held against other builds and rollbacks."""
    folder = IndexFolder(path)
    with folder.held():
        shutil.rmtree(folder.path / STAGING, ignore_errors=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder.path / STAGING, ignore_errors=True)


def publish(
    folder: IndexFolder,
    manifest: Manifest,
    parts: Parts,
    model_folder: Path | None,
    check: Callable[[Generation], None],
) -> Manifest:
    """`check` gets the generation as read back from the disk, and raises to stop it from being served."""
    older, served = folder.names(), _served(folder)
    name = next_name(older)
    manifest = msgspec.structs.replace(manifest, generation=name, built=datetime.now(UTC).isoformat(timespec="seconds"))
    staged = folder.path / STAGING / name
    with writing_to(folder.path):
        manifest = write_generation(staged, manifest, parts, model_folder)
    check(load_generation(staged))
    with writing_to(folder.path):
        folder.install(staged)
        folder.point_to(name)
    # After a rollback, the generation that was serving is worth more than the newer ones that were turned down.
    by_worth = [*sorted(older, key=lambda other: other == served), name]
    folder.prune(kept=by_worth[-manifest.settings.keep :])
    return manifest


def rollback(path: Path | str, name: str | None = None) -> Manifest:
    """Serve the generation of that name or number, or else the newest intact one before the current one."""
    IndexFolder(path).current()  # so that a mistyped path is not made into an index
    with building(path) as folder:
        manifest = folder.load(_find(folder, name)).manifest if name else _previous(folder)
        with writing_to(folder.path):
            folder.point_to(manifest.generation)
        return manifest


def backup(path: Path | str, to: Path | str, store: str | None = None) -> None:
    """Copy the serving generation, the live store and the keys into a new index folder, while writes go on."""
    folder = IndexFolder(path)
    generation = folder.load_servable()  # before the store, which then holds all that the generation took in
    if is_address(to) or (IndexFolder(to).path.is_dir() and _served(IndexFolder(to))):
        raise InvalidInput(f"Cannot back up to {to}. Name a new or empty folder on this machine.")
    with closing(folder.open_store(store)) as live, building(to) as copy, writing_to(copy.path):
        live.catch_up()
        folder.check_store(live, generation.manifest.marks)
        staged = copy.path / STAGING / generation.manifest.generation
        manifest = generation.manifest
        if manifest.marks.store and not any(positions(manifest.marks)):
            # It may have been built before --store was used, or in a bucket. The copy must know the store as its own.
            manifest = msgspec.structs.replace(manifest, marks=Marks(store=live.marks().store))
        write_generation(staged, manifest, generation.parts, generation.model_folder)
        live.copy_to(staged.with_name(STORE))
        disk.move(staged.with_name(STORE), copy.path / STORE)
        if (folder.path / KEYS).exists():
            shutil.copy(folder.path / KEYS, copy.path / KEYS)
            disk.sync(copy.path / KEYS)
        copy.install(staged)  # last, as only now does the copy serve
        copy.point_to(staged.name)


def _served(folder: IndexFolder) -> str | None:
    with suppress(NotAnIndex):
        return folder.current()
    return None


def _find(folder: IndexFolder, wanted: str) -> str:
    names = folder.names()
    for name in names:
        if wanted == name or wanted.lstrip("0") == str(number(name)):
            return name
    raise InvalidInput(f"{folder.location} has no generation {shown(wanted)}. {suggest(wanted, names)}")


def _previous(folder: IndexFolder) -> Manifest:
    for name in reversed(before(folder.current(), folder.names())):
        with suppress(DamagedIndex):
            return folder.load(name).manifest
    raise InvalidInput(
        f"{folder.location} has no intact generation before {folder.current()}. `suchlike generations` lists them."
    )
