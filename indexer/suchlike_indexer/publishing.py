"""Put a generation into an index folder so that a crash at any step leaves the last good one serving."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from suchlike_engine import disk
from suchlike_engine.folder import FORMAT, GENERATIONS, MARKER, POINTER, IndexFolder, in_order, next_name
from suchlike_engine.generation import MODEL, PARTS, SEAL, Generation, Versioned, load_generation, write_generation
from suchlike_engine.parts import Parts
from suchlike_schemas.errors import BuildRefused, NotAnIndex
from suchlike_schemas.manifest import Manifest

STAGING = "staging"
LOCK = "build.lock"
CLUTTER = {LOCK, "lost+found", ".DS_Store"}


@contextmanager
def building(path: Path | str) -> Iterator[IndexFolder]:
    """The index folder, made if need be, and held against other builds and rollbacks."""
    folder = IndexFolder(path)
    with ExitStack() as stack:
        with _writing_to(folder.path):
            _claim(folder)
            try:
                stack.enter_context(disk.locked(folder.path / LOCK, patience=0))
            except TimeoutError:
                raise BuildRefused(f"Another build is writing to {folder.path}. Wait for it to end.") from None
        shutil.rmtree(folder.path / STAGING, ignore_errors=True)
        stack.callback(shutil.rmtree, folder.path / STAGING, ignore_errors=True)
        yield folder


def publish(
    folder: IndexFolder,
    manifest: Manifest,
    parts: Parts,
    model_folder: Path | None,
    check: Callable[[Generation], None],
) -> Manifest:
    """`check` gets the generation as read back from the disk, and raises to stop it from being served."""
    name = next_name(folder.names())
    manifest = msgspec.structs.replace(manifest, generation=name, built=datetime.now(UTC).isoformat(timespec="seconds"))
    staged = folder.path / STAGING / name
    with _writing_to(folder.path):
        manifest = write_generation(staged, manifest, parts, model_folder)
    check(load_generation(staged))
    served = _served(folder)
    with _writing_to(folder.path):
        (folder.path / GENERATIONS).mkdir(exist_ok=True)
        disk.move(staged, folder.path / GENERATIONS / name)
        disk.write_whole(folder.path / POINTER, f"{name}\n".encode())
    _prune(folder, manifest.settings.keep, favoured=[*served, name])
    return manifest


def _claim(folder: IndexFolder) -> None:
    if not (folder.path / MARKER).exists():
        if folder.path.is_file() or any(entry.name not in CLUTTER | {MARKER} for entry in folder.path.glob("*")):
            raise BuildRefused(f"{folder.path} is not an index and is not empty. Name a new or empty folder.")
        folder.path.mkdir(parents=True, exist_ok=True)
        (folder.path / MARKER).write_bytes(msgspec.json.encode(Versioned(FORMAT)))
        disk.sync_tree(folder.path)
    folder.check_marker()


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        raise BuildRefused(
            f"Cannot write to {path}: {problem.strerror or problem}. Check its free space and permissions."
        ) from None


def _served(folder: IndexFolder) -> list[str]:
    with suppress(NotAnIndex):
        return [folder.current()]
    return []


def _prune(folder: IndexFolder, keep: int, favoured: list[str]) -> None:
    """After a rollback the generation that was serving is kept before newer ones, which were turned down."""
    kept = [*(name for name in folder.names() if name not in favoured), *favoured][-keep:]
    for name in in_order(path.name for path in (folder.path / GENERATIONS).iterdir()):
        if name not in kept:
            with suppress(OSError):  # the next build tries again
                _remove(folder.path / GENERATIONS / name)


def _remove(path: Path) -> None:
    """Parts are mapped, so a running worker needs no file of theirs. It may yet need the model's."""
    (path / SEAL).unlink(missing_ok=True)
    shutil.rmtree(path / PARTS if disk.is_leased(path / MODEL) else path)
