"""The process that `suchlike serve --rebuild-every` starts for each check.

It is run as `python -m suchlike.scheduled_rebuild INDEX SHARED_FOLDER`. The service's `rebuilds.py`
keeps the schedule, and reads the outcome from the shared folder.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from suchlike.settings import from_environment
from suchlike_engine.storage import disk
from suchlike_engine.storage.generations.bucket import Bucket
from suchlike_engine.storage.generations.bucket_lock import BucketLock
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.layout import busy, is_address
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.storage.live.store import covers
from suchlike_indexer.source_digest import source_digest, source_files
from suchlike_schemas.errors import BuildRefused, DamagedIndex, Error, FolderBusy
from suchlike_schemas.manifest import Manifest
from suchlike_service import rebuilds
from suchlike_service.messages import Rebuilds

# A catalog that has changed this recently may be half uploaded. A log may never stand still.
_SETTLE_SECONDS = 10
# How long the build gets to clear up once the server has gone.
_ORPHAN_SECONDS = 5


def check(location: str, store_url: str | None, shared: Path) -> None:
    """Rebuild if that is due and something has changed, and record the outcome."""
    state = rebuilds.read_state(shared)
    assert state is not None
    try:
        with closing(open_folder(location)) as folder, _one_replica(folder):
            state = _rebuild_if_needed(folder, store_url, state, shared)
    except FolderBusy:
        state = rebuilds.checked(state, "Another build was running.")
    except Error as problem:
        state = rebuilds.failed(state, str(problem))
    rebuilds.write_state(shared, state)


@contextmanager
def _one_replica(folder: IndexFolder) -> Iterator[None]:
    """Keep other servers out from the check to the end of the build, or raise FolderBusy.

    The build takes its own lock only once it has read the files, which is too late for that.
    """
    with ExitStack() as held:
        if is_address(folder.location):
            held.enter_context(BucketLock(Bucket(folder.location), "scheduled rebuild"))
        else:
            with disk.writing_to(folder.path):
                try:
                    held.enter_context(disk.locked(folder.path / "rebuild.lock", patience=0))
                except TimeoutError:
                    raise busy(folder.location) from None
        yield


def _rebuild_if_needed(
    folder: IndexFolder, store_url: str | None, state: Rebuilds, shared: Path
) -> Rebuilds:
    """Return the state after one check."""
    served = folder.manifest(folder.current())
    newest = _newest(folder) or served
    # The interval runs from the last build by anyone, so that replicas do not each make their own.
    age = time.time() - datetime.fromisoformat(newest.built).timestamp()
    if 0 <= age < state.every_seconds:
        detail = f"Generation {newest.generation} is recent enough."
        return rebuilds.checked(replace(state, error=None), detail, state.every_seconds - age)

    settle_seconds = min(_SETTLE_SECONDS, state.every_seconds)
    if _was_written_within(served.sources.catalog, settle_seconds):
        return rebuilds.checked(state, "The catalog is still being written.", settle_seconds)

    if source_digest(served.sources) == newest.sources.digest:
        if served.sources.digest != newest.sources.digest:
            raise BuildRefused(
                f"Generation {newest.generation} was rolled back, and its files are as they were. "
                "Mend them, or run `suchlike rebuild` to use them as they are."
            )
        if not _has_new_writes(folder, store_url, newest):
            return rebuilds.checked(replace(state, error=None), "Nothing has changed.")

    from suchlike_indexer.build import rebuild  # slow to import, and most checks do without it

    rebuilds.write_state(shared, replace(state, running=True))
    manifest = rebuild(folder.location, store_url)
    detail = f"Published generation {manifest.generation}."
    return rebuilds.checked(replace(state, error=None), detail)


def _newest(folder: IndexFolder) -> Manifest | None:
    """Return the manifest of the last build, which after a rollback is not the one served."""
    try:
        return folder.manifest(folder.names()[-1])
    except DamagedIndex:
        return None


def _was_written_within(source: str | None, seconds: float) -> bool:
    try:
        files = source_files(Path(source)) if source else []
        return any(0 <= time.time() - file.stat().st_mtime < seconds for file in files)
    except OSError:  # the build says what is wrong
        return False


def _has_new_writes(folder: IndexFolder, store_url: str | None, built: Manifest) -> bool:
    with closing(folder.open_store(store_url)) as store:
        store.catch_up()
        # No generation holds the scenarios, the synonyms or the counts of served lists.
        return not covers(built.offsets, replace(store.offsets(), settings=0, lists=0))


def _stop_with_server() -> None:
    """Wait for standard input to end, as it does when the server is killed, and then stop."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    # A compiled loop hears no signal until it returns.
    time.sleep(_ORPHAN_SECONDS)
    os._exit(1)


def main() -> None:
    """Run one check, with the store in SUCHLIKE_STORE."""
    location, shared = sys.argv[1:]
    # As an exception, it lets the build remove its files and release its locks.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("it was told to stop."))
    # These may be sent to the server's whole process group, and the server decides.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    threading.Thread(target=_stop_with_server, daemon=True).start()
    check(location, from_environment("store"), Path(shared))


if __name__ == "__main__":
    main()
