"""An index in a bucket, served from a local copy that is an index folder itself.

Only a generation that has been downloaded and verified becomes the copy's current one, so reads
never depend on S3.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from suchlike_engine.storage import disk
from suchlike_engine.storage.generations import layout
from suchlike_engine.storage.generations.bucket import Bucket
from suchlike_engine.storage.generations.bucket_lock import BucketLock
from suchlike_engine.storage.generations.derived import DERIVED
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.generation import (
    MANIFEST,
    SEAL,
    Generation,
    damaged,
    parse_manifest,
    read_manifest,
    verify,
)
from suchlike_engine.storage.generations.layout import GENERATIONS, KEYS, MARKER, POINTER
from suchlike_engine.storage.live.sqlite_store import SqliteStore
from suchlike_engine.storage.live.store import digest
from suchlike_engine.storage.poller import Poller
from suchlike_schemas.errors import DamagedIndex, FormatTooNew, NotAnIndex, StoreUnavailable
from suchlike_schemas.manifest import Manifest

# Seconds between one machine's looks at the bucket, which are two requests each.
POLL_SECONDS = 5.0
# Each worker checks this often whether a look is due.
TURN_SECONDS = 0.5
# Attempts at the first request of a replica that could start from its copy instead.
START_ATTEMPTS = 3
# Seconds before a generation that came down damaged is downloaded again.
RETRY_SECONDS = 60.0
# Seconds to wait for another process on this machine that is downloading.
DOWNLOAD_PATIENCE = 3600.0


class BucketFolder(IndexFolder):
    """An index in a bucket. Its `path` is that of this machine's copy."""

    def __init__(self, path: Path | str) -> None:
        self._bucket = Bucket(path)
        server = os.environ.get("AWS_ENDPOINT_URL", "")
        copy_name = digest(f"{server} {self._bucket.url}").hex()
        super().__init__(disk.cache_folder() / "indexes" / copy_name)
        self.location = self._bucket.url
        self._copy = IndexFolder(self.path)
        is_due = partial(disk.take_turn, self.path / "looked", POLL_SECONDS)
        self._poller = Poller(self._follow, TURN_SECONDS, self.location, is_due)
        self._lock: BucketLock | None = None
        self._started = False
        self._damaged_name = ""  # the last generation that came down damaged
        self._retry_at = 0.0

    def current(self) -> str:
        """Return the name of the generation to serve, and keep following the bucket."""
        if not self._started:
            self._start()
        if not self._lock:
            self._poller.ensure_running()
        return self._copy.current()

    def names(self) -> list[str]:
        """Return the names of the generations in the bucket, oldest first."""
        seals = (file.removesuffix(f"/{SEAL}") for file in self._bucket.names(GENERATIONS))
        return layout.in_order(seals)

    def manifest(self, name: str) -> Manifest:
        """Read a generation's manifest from the bucket."""
        content = self._bucket.read(f"{GENERATIONS}/{name}/{MANIFEST}") or b""
        seal = self._bucket.read(f"{GENERATIONS}/{name}/{SEAL}") or b""
        return parse_manifest(name, content, seal)

    def load(self, name: str | None = None) -> Generation:
        """Load a generation from the copy, after a download if it is missing or damaged there."""
        name = name or self.current()
        try:
            return self._copy.load(name)
        except DamagedIndex as problem:
            try:
                with self._changing_copy():
                    self._download(name)
            except StoreUnavailable:
                raise problem from None
        return self._copy.load(name)

    def _open_own_store(self) -> SqliteStore:
        """Return a store that refuses writes, as those kept on one replica would go with it."""
        self._make_copy()
        refusal = f"{self.location} has no live store of its own. To accept writes, pass --store postgresql://…"
        return SqliteStore(self.path / layout.STORE, refusal)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the index if need be, and hold it against other builds and rollbacks."""
        marker = self._bucket.read(MARKER)
        if marker is None:
            if set(self._bucket.names()) - layout.CLUTTER:
                raise layout.occupied(self.location)
            marker = layout.MARKER_CONTENT
            self._bucket.write(MARKER, marker)
        layout.check_marker_format(self.location, marker)
        with BucketLock(self._bucket, "build") as self._lock:
            try:
                with suppress(NotAnIndex, DamagedIndex):  # a build needs nothing of the last one
                    self._follow()
                yield
            finally:
                self._lock = None

    @contextmanager
    def editing_keys(self) -> Iterator[Path]:
        """Yield a folder with a copy of keys.json, and upload that afterwards."""
        with BucketLock(self._bucket, "key change"), tempfile.TemporaryDirectory() as scratch:
            self._bucket.download(KEYS, Path(scratch) / KEYS)
            yield Path(scratch)
            self._bucket.upload(Path(scratch) / KEYS, KEYS)
        self._follow_keys()

    def install(self, staged: Path) -> None:
        """Upload a generation. The seal goes last, as it makes a generation of the files."""
        for file in (*read_manifest(staged).checksums, MANIFEST, SEAL):
            self._bucket.upload(staged / file, f"{GENERATIONS}/{staged.name}/{file}")
        with self._changing_copy():
            self._copy.install(staged)

    def point_to(self, name: str) -> None:
        """Publish a generation. The caller must be inside `held`."""
        assert self._lock
        self._lock.check()
        self._bucket.write(POINTER, f"{name}\n".encode())
        # It is published, whether or not this machine has followed.
        with suppress(StoreUnavailable):
            self._follow()

    def prune(self, kept: Collection[str]) -> None:
        """Remove every other generation from the bucket, half-uploaded ones too."""
        with suppress(StoreUnavailable):  # the next build tries again
            for folder in (GENERATIONS, DERIVED):
                files = self._bucket.names(folder)
                # Seals go first, so that what an interruption leaves is no generation.
                for file in sorted(files, key=lambda file: not file.endswith(SEAL)):
                    name = file.partition("/")[0]
                    if layout.NAME.fullmatch(name) and name not in kept:
                        self._bucket.remove(f"{folder}/{file}")

    def close(self) -> None:
        """Stop following the bucket."""
        self._poller.stop()

    def _start(self) -> None:
        """Follow the bucket for the first time. If that fails, settle for an older generation."""
        try:
            if self._copy.names():
                # This has few attempts, so that an outage is found quickly.
                Bucket(self.location, START_ATTEMPTS).read(POINTER)
            self._follow()
        except StoreUnavailable as problem:
            if not self._copy.names():
                raise
            self._poller.note(problem)
        except (DamagedIndex, FormatTooNew) as problem:
            if not self._copy.names() and not self._adopt_older():
                raise
            self._poller.note(problem)
        self._started = True

    def _follow(self) -> None:
        """Bring the copy's keys and its current generation up to the bucket's."""
        self._follow_keys()  # first, so that an index with keys is never served without them
        if self._wanted() != self._adopted():
            with self._changing_copy():
                # It is asked again under the lock, or a slow process could turn the copy back.
                self._adopt(self._wanted())

    def _wanted(self) -> str:
        """Return the name of the generation that the bucket says to serve."""
        name = (self._bucket.read(POINTER) or b"").decode(errors="replace").strip()
        if layout.NAME.fullmatch(name):
            return name
        names = self.names()
        if not names:
            raise layout.not_an_index(self.location, "it has no generation")
        return self._adopted() or names[-1]

    def _adopted(self) -> str | None:
        """Return the name of the generation that the copy serves, if it has one."""
        if (self.path / POINTER).exists() and self._copy.names():
            return self._copy.current()
        return None

    def _adopt(self, name: str) -> None:
        """Make the copy serve this generation, and keep the one before it."""
        last = self._adopted()
        if name != last:
            layout.check_marker_format(self.location, self._bucket.read(MARKER) or b"")
            if name not in self._copy.names():
                self._download(name)
            self._copy.point_to(name)
            self._copy.prune(kept=[name, last or name])

    def _adopt_older(self) -> bool:
        """Adopt the newest readable generation before the wanted one, and say if there is one."""
        for name in reversed(layout.before(self._wanted(), self.names())):
            with suppress(DamagedIndex, FormatTooNew), self._changing_copy():
                self._adopt(name)
                return True
        return False

    def _download(self, name: str) -> None:
        """Download a generation, verify it, and install it in the copy."""
        if name == self._damaged_name and time.monotonic() < self._retry_at:
            raise damaged(
                name, f"its files in {self.location} are missing or do not match their checksums"
            )
        staged = self.path / "downloading" / name
        shutil.rmtree(staged.parent, ignore_errors=True)
        try:
            for file in (*self.manifest(name).checksums, MANIFEST, SEAL):
                if not self._bucket.download(f"{GENERATIONS}/{name}/{file}", staged / file):
                    raise damaged(name, f"{file} is missing from {self.location}")
            verify(staged, read_manifest(staged))
        except DamagedIndex:
            self._damaged_name = name
            self._retry_at = time.monotonic() + RETRY_SECONDS
            raise
        disk.sync_tree(staged)
        shutil.rmtree(self.path / GENERATIONS / name, ignore_errors=True)
        self._copy.install(staged)

    def _follow_keys(self) -> None:
        """Copy the bucket's keys.

        Keys that vanish from the bucket stay in force, as an index without keys may be open to
        more.
        """
        file = self.path / KEYS
        keys = self._bucket.read(KEYS)
        if keys is None:
            return
        if not file.exists() or file.read_bytes() != keys:
            self._make_copy()
            with disk.writing_to(self.path):
                disk.write_whole(file, keys)

    @contextmanager
    def _changing_copy(self) -> Iterator[None]:
        """Hold the copy against the other processes on this machine."""
        self._make_copy()
        with (
            disk.writing_to(self.path),
            disk.locked(self.path / "download.lock", DOWNLOAD_PATIENCE),
        ):
            yield

    def _make_copy(self) -> None:
        if not (self.path / MARKER).exists():
            with disk.writing_to(self.path):
                self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
                disk.write_whole(self.path / MARKER, layout.MARKER_CONTENT)
