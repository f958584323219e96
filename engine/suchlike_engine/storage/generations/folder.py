"""The index folder: generations, a pointer to the current one, and the live store."""

import logging
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from suchlike_engine.storage import disk
from suchlike_engine.storage.disk import writing_to
from suchlike_engine.storage.generations.derived import DERIVED
from suchlike_engine.storage.generations.generation import (
    SEAL,
    Generation,
    load_generation,
    read_manifest,
    remove_generation,
)
from suchlike_engine.storage.generations.layout import (
    CLUTTER,
    GENERATIONS,
    LOCK,
    MARKER,
    MARKER_CONTENT,
    NAME,
    POINTER,
    STORE,
    before,
    busy,
    check_marker_format,
    in_order,
    not_an_index,
    occupied,
)
from suchlike_engine.storage.live.migrations import adopt_backup
from suchlike_engine.storage.live.sqlite_file import SqliteFile
from suchlike_engine.storage.live.sqlite_store import SqliteStore
from suchlike_engine.storage.live.store import (
    Store,
    check_built_from,
    common_offsets,
    covers,
    positions,
)
from suchlike_schemas.errors import DamagedIndex, FormatTooNew, StoreUnavailable
from suchlike_schemas.manifest import Manifest, Offsets

_POINTER_BYTES = 64  # more than any generation's name

log = logging.getLogger("suchlike")


class IndexFolder:
    """An index folder on this machine. `open_folder` opens one in a bucket too."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser().absolute()
        self.location = str(self.path)  # what to call it in a message
        self._pointer = os.fspath(self.path / POINTER)
        # The pointer's last content and the name that it gave, as one value since threads share it.
        self._seen: tuple[bytes | None, str] = (None, "")

    def current(self) -> str:
        """Return the name of the generation to serve."""
        content = _read_pointer(self._pointer)
        seen_content, name = self._seen
        if content != seen_content:
            name = self._resolve(content, last=name)
            self._seen = (content, name)
        return name

    def names(self) -> list[str]:
        """Return the name of every generation, intact or not, oldest first."""
        return self.names_on_disk()

    def names_on_disk(self) -> list[str]:
        """Return the names of the generations that this machine has, oldest first."""
        return in_order(seal.parent.name for seal in (self.path / GENERATIONS).glob(f"*/{SEAL}"))

    def manifest(self, name: str) -> Manifest:
        """Read a generation's manifest, without verifying its other files."""
        return read_manifest(self.path / GENERATIONS / name)

    def load(self, name: str | None = None) -> Generation:
        """Verify and load a generation, by default the current one."""
        return load_generation(self.path / GENERATIONS / (name or self.current()))

    def load_servable(self) -> Generation:
        """Load the current generation, or else the newest intact one before it."""
        name = self.current()
        try:
            return self.load(name)
        except (DamagedIndex, FormatTooNew) as problem:
            if self.current() != name:  # it was pruned while it loaded
                return self.load_servable()
            for older in reversed(before(name, self.names_on_disk())):
                with suppress(DamagedIndex, FormatTooNew):
                    generation = self.load(older)
                    log.warning("%s Using generation %s instead.", problem, older)
                    return generation
            raise

    def open_store(self, url: str | None = None) -> Store:
        """Open the PostgreSQL database at `url`, or else the folder's own store."""
        if not url:
            store = self._open_own_store()
            store.check_not_moved()
            return store
        from suchlike_engine.storage.live.postgres_store import PostgresStore

        shared = PostgresStore(url, self.location)
        if not covers(shared.offsets(), self._unmoved_writes()):
            shared.close()
            raise StoreUnavailable(
                f"{self.path / STORE} holds live writes that --store lacks. Bring them over with "
                f"`suchlike move-store {self.location} URL`, or delete that file to do without them."
            )
        return shared

    def _unmoved_writes(self) -> Offsets:
        """Return the offsets of the folder's own store, unless it has moved or is missing."""
        if not (self.path / STORE).exists():
            return Offsets()
        with closing(self._open_own_store()) as own:
            return Offsets() if own.moved_to() else own.offsets()

    def check_store(self, store: Store, built: Offsets) -> None:
        """Refuse a store that cannot serve a generation that was built at these offsets."""
        has_no_writes = not any(positions(built))
        if store.is_local and has_no_writes and common_offsets(store.offsets(), built) is None:
            # A rollback may have gone past the build that accepted a new store.
            built = Offsets(store=self._last_build_offsets().store)
        check_built_from(store, built)

    def own_store(self) -> SqliteStore:
        """Open the folder's own store, even if it has moved, if it is the last build's."""
        store = self._open_own_store()
        check_built_from(store, Offsets(store=self._last_build_offsets().store))
        return store

    def _last_build_offsets(self) -> Offsets:
        """Return the offsets of the newest generation whose manifest is intact."""
        for name in reversed(self.names_on_disk()):
            with suppress(DamagedIndex, FormatTooNew):
                return read_manifest(self.path / GENERATIONS / name).offsets
        return Offsets()

    def _open_own_store(self) -> SqliteStore:
        self.check_marker()
        built = self._last_build_offsets()
        if built.store and not any(positions(built)):
            with closing(SqliteFile(self.path / STORE)) as file:
                adopt_backup(file, built.store)
        return SqliteStore(self.path / STORE)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder if need be, and hold it against other builds and rollbacks."""
        with ExitStack() as stack:
            with writing_to(self.path):
                self._create()
                try:
                    stack.enter_context(disk.locked(self.path / LOCK, patience=0))
                except TimeoutError:
                    raise busy(self.location) from None
            yield

    @contextmanager
    def editing_keys(self) -> Iterator[Path]:
        """Yield the folder in which to change keys.json."""
        yield self.path

    def install(self, staged: Path) -> None:
        """Take in a generation that has been written in full. It is not served yet."""
        (self.path / GENERATIONS).mkdir(exist_ok=True)
        disk.move(staged, self.path / GENERATIONS / staged.name)

    def point_to(self, name: str) -> None:
        """Make this generation the current one."""
        disk.write_whole(self.path / POINTER, f"{name}\n".encode())

    def prune(self, kept: Collection[str]) -> None:
        """Remove every other generation, with its derived files."""
        for name in in_order(path.name for path in (self.path / GENERATIONS).iterdir()):
            if name not in kept:
                with suppress(OSError):  # the next build tries again
                    remove_generation(self.path / GENERATIONS / name)
        for name in in_order(path.name for path in (self.path / DERIVED).glob("*")):
            if name not in kept:
                shutil.rmtree(self.path / DERIVED / name, ignore_errors=True)

    def close(self) -> None:
        """Stop following, where there is something remote to follow."""

    def check_marker(self) -> None:
        """Refuse a folder that is not an index, or that a later release has laid out."""
        try:
            content = (self.path / MARKER).read_bytes()
        except OSError as problem:
            reason = str(problem.strerror)
            if isinstance(problem, FileNotFoundError) and self.path.is_dir():
                reason = f"it has no {MARKER}"
            raise not_an_index(self.location, reason) from None
        check_marker_format(self.location, content)

    def _create(self) -> None:
        """Make an index of a folder that is missing or empty, and refuse any other but an index."""
        if not (self.path / MARKER).exists():
            names = {entry.name for entry in self.path.glob("*")}
            if self.path.is_file() or names - CLUTTER:
                raise occupied(self.location)
            self.path.mkdir(parents=True, exist_ok=True)
            (self.path / MARKER).write_bytes(MARKER_CONTENT)
            disk.sync_tree(self.path)
        self.check_marker()

    def _resolve(self, content: bytes, last: str) -> str:
        """Return the generation that the pointer names, or else `last`, or else the newest."""
        self.check_marker()
        name = content.decode(errors="replace").strip()
        if NAME.fullmatch(name) and (self.path / GENERATIONS / name).is_dir():
            return name
        names = self.names_on_disk()
        if not names:
            raise not_an_index(self.location, "it has no generation yet")
        name = last if last in names else names[-1]
        log.warning(
            "%s names no generation, so %s is used. The next build or rollback mends it.",
            self._pointer,
            name,
        )
        return name


def _read_pointer(path: str) -> bytes:
    """Return a small file's content, or nothing, in three system calls: every request does it."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, _POINTER_BYTES)
        finally:
            os.close(descriptor)
    except OSError:
        return b""
