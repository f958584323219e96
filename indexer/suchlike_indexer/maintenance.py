"""Look after an index folder: go back to an earlier generation, and make a backup."""

import shutil
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from suchlike_engine.storage import disk
from suchlike_engine.storage.disk import writing_to
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.generation import Generation, write_generation
from suchlike_engine.storage.generations.layout import (
    KEYS,
    STAGING,
    STORE,
    before,
    is_address,
    number,
)
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.storage.live.store import positions
from suchlike_indexer.migration.run import migrate, migrated
from suchlike_indexer.publish import building, served_name
from suchlike_schemas.errors import DamagedIndex, InvalidInput, shown, suggest
from suchlike_schemas.manifest import FORMAT, Manifest, Offsets


def rollback(path: Path | str, name: str | None = None) -> Manifest:
    """Serve the generation of that name or number, or else the newest intact earlier one."""
    open_folder(path).current()  # so that a mistyped path is not made into an index
    with building(path) as folder:
        generation = folder.load(_find(folder, name)) if name else _previous(folder)
        manifest = migrated(folder, generation).manifest
        with writing_to(folder.path):
            folder.point_to(manifest.generation)
        return manifest


def backup(path: Path | str, to: Path | str, store: str | None = None) -> None:
    """Copy the served generation, the live store and the keys to a new folder, under writes."""
    folder = open_folder(path)
    # Before the store, which then holds all that the generation took in.
    generation = folder.load_servable()
    if generation.manifest.format < FORMAT:
        generation = folder.load(migrate(path, store))
    if is_address(to) or (open_folder(to).path.is_dir() and served_name(open_folder(to))):
        raise InvalidInput(f"Cannot back up to {to}. Name a new or empty folder on this machine.")
    with closing(folder.open_store(store)) as live, building(to) as copy, writing_to(copy.path):
        live.catch_up()
        folder.check_store(live, generation.manifest.offsets)
        staged = copy.path / STAGING / generation.manifest.generation
        manifest = generation.manifest
        if manifest.offsets.store and not any(positions(manifest.offsets)):
            # It may have been built before --store was used, or in a bucket. The copy must know the
            # store as its own.
            manifest = msgspec.structs.replace(
                manifest, offsets=Offsets(store=live.offsets().store)
            )
        write_generation(staged, manifest, generation.arrays, generation.model_folder)
        live.copy_to(staged.with_name(STORE))
        disk.move(staged.with_name(STORE), copy.path / STORE)
        if (folder.path / KEYS).exists():
            shutil.copy(folder.path / KEYS, copy.path / KEYS)
            disk.sync(copy.path / KEYS)
        copy.install(staged)  # last, as only now does the copy serve
        copy.point_to(staged.name)


def _find(folder: IndexFolder, wanted: str) -> str:
    names = folder.names()
    for name in names:
        if wanted == name or wanted.lstrip("0") == str(number(name)):
            return name
    raise InvalidInput(
        f"{folder.location} has no generation {shown(wanted)}. {suggest(wanted, names)}"
    )


def _previous(folder: IndexFolder) -> Generation:
    for name in reversed(before(folder.current(), folder.names())):
        with suppress(DamagedIndex):
            return folder.load(name)
    raise InvalidInput(
        f"{folder.location} has no intact generation before {folder.current()}. `suchlike generations` lists them."
    )
