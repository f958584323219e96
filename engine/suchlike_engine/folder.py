"""The index folder: generations, a pointer to the current one, and the live store."""

import logging
import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from suchlike_engine.generation import SEAL, Versioned, check_format, load_generation, read_manifest
from suchlike_engine.generation import Generation as Generation
from suchlike_engine.sqlite_store import SqliteStore
from suchlike_engine.store import Store
from suchlike_schemas.errors import DamagedIndex, FormatTooNew, NotAnIndex
from suchlike_schemas.manifest import Manifest

FORMAT = 1
MARKER = "suchlike-index.json"
POINTER = "current"
GENERATIONS = "generations"
STORE = "live.sqlite"
KEYS = "keys.json"

NAME = re.compile(r"[0-9]{4,}-[0-9a-f]{8}")

log = logging.getLogger("suchlike")


class IndexFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser().absolute()
        self._pointer = os.fspath(self.path / POINTER)
        self._seen: tuple[bytes | None, str] = (None, "")

    def current(self) -> str:
        """The name of the generation to serve."""
        content = _read_small(self._pointer)
        seen = self._seen
        if content != seen[0]:
            seen = self._seen = content, self._resolve(content, last=seen[1])
        return seen[1]

    def names(self) -> list[str]:
        """Of every generation, intact or not, oldest first."""
        return in_order(seal.parent.name for seal in (self.path / GENERATIONS).glob(f"*/{SEAL}"))

    def manifest(self, name: str) -> Manifest:
        return read_manifest(self.path / GENERATIONS / name)

    def generations(self) -> list[Manifest]:
        """Oldest first, without those whose manifest cannot be read."""
        manifests = []
        for name in self.names():
            with suppress(DamagedIndex, FormatTooNew):
                manifests.append(self.manifest(name))
        return manifests

    def load(self, name: str | None = None) -> Generation:
        return load_generation(self.path / GENERATIONS / (name or self.current()))

    def load_servable(self) -> Generation:
        """The current generation, or else the newest intact one before it."""
        name = self.current()
        try:
            return self.load(name)
        except (DamagedIndex, FormatTooNew) as problem:
            if self.current() != name:  # it was pruned while it loaded
                return self.load_servable()
            for older in reversed(self.names_before(name)):
                with suppress(DamagedIndex, FormatTooNew):
                    generation = self.load(older)
                    log.warning("%s Using generation %s instead.", problem, older)
                    return generation
            raise

    def names_before(self, name: str) -> list[str]:
        return [other for other in self.names() if number(other) < number(name)]

    def open_store(self, url: str | None = None) -> Store:
        self.check_marker()
        return SqliteStore(self.path / STORE)

    def check_marker(self) -> None:
        try:
            content = (self.path / MARKER).read_bytes()
        except OSError as problem:
            reason = f"it has no {MARKER}" if os.path.isdir(self.path) else problem.strerror  # noqa: PTH112
            reason = problem.strerror if isinstance(problem, PermissionError) else reason
            raise NotAnIndex(
                f"{self.path} is not an index ({reason}). Make one with `suchlike build CATALOG --out {self.path}`."
            ) from None
        with suppress(msgspec.DecodeError, UnicodeError):  # each generation states its own format too
            check_format(f"The index {self.path}", msgspec.json.decode(content, type=Versioned).format, FORMAT)

    def _resolve(self, content: bytes, last: str) -> str:
        self.check_marker()
        name = content.decode(errors="replace").strip()
        if NAME.fullmatch(name) and (self.path / GENERATIONS / name).is_dir():
            return name
        if not (names := self.names()):
            raise NotAnIndex(f"{self.path} has no generation yet. Run `suchlike build CATALOG --out {self.path}`.")
        name = last if last in names else names[-1]
        log.warning("%s names no generation, so %s is used. The next build or rollback mends it.", self._pointer, name)
        return name


def number(name: str) -> int:
    return int(name.partition("-")[0])


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(filter(NAME.fullmatch, names), key=lambda name: (number(name), name))


def next_name(names: list[str]) -> str:
    """The number orders generations. The rest keeps a name from coming back when a folder is deleted or restored."""
    return f"{max(map(number, names), default=0) + 1:04}-{secrets.token_hex(4)}"


def _read_small(path: str) -> bytes:
    """Three system calls, as this runs on every request."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 64)
        finally:
            os.close(descriptor)
    except OSError:
        return b""
