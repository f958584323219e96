"""Writes that survive a crash, and locks that end with the process that holds them."""

import os
import secrets
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from suchlike_schemas.errors import BuildRefused

_LOCK_POLL_SECONDS = 0.001  # between attempts to take a lock that another process holds
_LOCK_FILE_FLAGS = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)
_LOCK_FILE_MODE = 0o666  # less the umask, as for any other file


def cache_folder() -> Path:
    """Return the folder for downloaded models and for this machine's copies of remote data."""
    if chosen := os.environ.get("SUCHLIKE_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "suchlike"


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a failure to write into an error that names this path."""
    try:
        yield
    except OSError as problem:
        raise BuildRefused(
            f"Cannot write to {path}: {problem.strerror or problem}. Check its free space and permissions."
        ) from None


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to the disk."""
    if sys.platform == "win32" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_tree(folder: Path) -> None:
    """Flush a folder and everything in it to the disk."""
    for path in [*folder.rglob("*"), folder]:
        sync(path)


def move(source: Path, target: Path) -> None:
    """Rename a file or a folder in one step, and flush the new name to the disk."""
    source.replace(target)
    sync(target.parent)


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file's content in one step."""
    with drafting(path) as draft:
        draft.write_bytes(content)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a temporary file to write, which then takes the place of `path`.

    A reader sees the old content or the new, and never half of it.
    """
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        yield draft
        sync(draft)
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    """Hold a lock among threads and processes, or raise TimeoutError after `patience` seconds."""
    from filelock import FileLock  # slow to import, and reading never needs it

    with FileLock(path).acquire(timeout=patience, poll_interval=_LOCK_POLL_SECONDS):
        yield


@contextmanager
def locked_briefly(path: Path, patience: float) -> Iterator[None]:
    """Hold the same lock as `locked` does, in a folder that exists, for a block that does not fork.

    `locked` also keeps a forked child from inheriting the lock, and for that and its other checks
    it takes about as long as a write to the live store does.
    """
    from filelock import lock_descriptor, unlock_descriptor

    deadline = time.monotonic() + patience
    descriptor = os.open(path, _LOCK_FILE_FLAGS, _LOCK_FILE_MODE)
    try:
        while not lock_descriptor(descriptor, blocking=False):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{path} is locked.")
            time.sleep(_LOCK_POLL_SECONDS)
        try:
            yield
        finally:
            unlock_descriptor(descriptor)
    finally:
        os.close(descriptor)


def take_turn(stamp: Path, seconds: float) -> bool:
    """Return True to one caller every `seconds`, among the processes that share a stamp file."""
    try:
        with locked(stamp.with_suffix(".lock"), patience=0):
            # The age may be below 0, as the clock may be set back.
            if stamp.exists() and abs(time.time() - stamp.stat().st_mtime) < seconds:
                return False
            stamp.touch()
    except TimeoutError:
        return False
    except OSError:
        # Where turns cannot be recorded, as on a full disk, each process keeps its own time.
        time.sleep(seconds)
    return True


def lease(folder: Path, holder: object) -> None:
    """Make `is_leased(folder)` true in every process for as long as `holder` lives.

    It needs no write access.
    """
    if sys.platform != "win32":
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        weakref.finalize(holder, os.close, descriptor)
        _try_lock(descriptor, fcntl.LOCK_SH)


def is_leased(folder: Path) -> bool:
    """Return whether any process holds a `lease` on the folder."""
    if sys.platform == "win32" or not folder.is_dir():
        return False
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return not _try_lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, mode: int) -> bool:
    """Lock a file, and return False only if another holder is in the way."""
    import fcntl

    try:
        fcntl.flock(descriptor, mode)
    except OSError as problem:
        # Some network file systems lock no folders, which is no reason not to serve.
        return not isinstance(problem, BlockingIOError)
    return True
