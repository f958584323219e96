"""A pool whose tasks run on a Dask cluster.

The scheduler keeps every task's inputs, so a lost worker loses no work.
"""

import shutil
import tempfile
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar, cast

import xxhash

from suchlike_engine.storage import disk
from suchlike_indexer.workers.pool import Pool
from suchlike_schemas.errors import BuildRefused, InvalidInput, shown

T = TypeVar("T")

CONNECT_SECONDS = 10
WORKER_SECONDS = 120  # for a cluster that starts its workers on demand, or replaces dead ones
POLL_SECONDS = 1  # how often a build that waits for a task checks that there is still a worker
TASKS_PER_THREAD = 3  # sent ahead, so that no worker waits for its next one


@dataclass
class PackedFolder:
    """A folder on its way to a worker."""

    digest: str  # of the names and contents
    contents: dict[str, bytes]  # by relative path

    def unpack(self) -> Path:
        """Write the files to this machine's cache unless they are there, and return the folder."""
        folder = disk.cache_folder() / "shared" / self.digest
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=folder.parent))
            for name, content in self.contents.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
            disk.sync_tree(draft)
            with suppress(OSError):  # another thread or process was quicker
                draft.rename(folder)
            shutil.rmtree(draft, ignore_errors=True)
        return folder


class ClusterPool(Pool):
    """Runs each task on a worker of a Dask cluster."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._executor = client.get_executor(pure=False)

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        """Send a task to the scheduler."""
        with _large_inputs_allowed():
            return cast(Future[T], self._executor.submit(_run, fn, *args, **kwargs))

    def map(self, fn: Callable[..., T], *iterables: Iterable[Any], **_: Any) -> Iterator[T]:
        """Yield the results in order, with only a few tasks sent ahead for each worker thread."""
        running: deque[Future[T]] = deque()
        for arguments in zip(*iterables, strict=False):
            running.append(self.submit(fn, *arguments))
            while len(running) > self._max_running():
                yield self._result(running.popleft())
        while running:
            yield self._result(running.popleft())

    def _max_running(self) -> int:
        threads: int = sum(self._client.nthreads().values())
        return TASKS_PER_THREAD * max(1, threads)

    def _result(self, task: Future[T]) -> T:
        """Wait for a task while there are workers. With none, Dask would queue it for ever."""
        while not wait([task], timeout=POLL_SECONDS).done:
            _wait_for_worker(self._client, self._address)
        return task.result()

    def share(self, value: T) -> T:
        """Share a value as a task's result, which the scheduler can make again.

        Data that Dask has scattered would die with the workers that hold it.
        """
        with _large_inputs_allowed():
            return cast(T, self._client.submit(_Constant(value), pure=False))

    def share_folder(self, folder: Path) -> Path:
        """Share a folder's files, which each worker unpacks before its first task."""
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        contents = {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
        digest = xxhash.xxh3_128()
        for name, content in contents.items():
            digest.update(name.encode() + xxhash.xxh3_128_digest(content))
        return cast(Path, self.share(PackedFolder(digest.hexdigest(), contents)))


@dataclass
class _Constant:
    """Hides a value from Dask, which would search a list or a dict for tasks."""

    value: object

    def __call__(self) -> object:
        return self.value


@contextmanager
def connect(address: str) -> Iterator[Pool]:
    """Open a pool on a Dask scheduler, and turn the cluster's failures into our own errors."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise InvalidInput(
            "--cluster needs the cluster extra. Run `pip install 'suchlike[cluster]'`."
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InvalidInput(
            f"No Dask scheduler answers at {shown(address)}. Give it as tcp://HOST:8786, or build without --cluster."
        ) from None
    try:
        _check_workers(client, address)
        yield ClusterPool(client, address)
    except (CancelledError, CommClosedError, KilledWorker) as problem:
        raise BuildRefused(
            f"The cluster at {address} failed: {problem}. Check its scheduler and its workers' memory, and build again."
        ) from None
    finally:
        client.close()


def _wait_for_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise BuildRefused(
            f"The cluster has had no workers for {WORKER_SECONDS} seconds. If they died, their logs say why. "
            f"Start some with `dask worker {address}`, and build again."
        ) from None


def _check_workers(client: Any, address: str) -> None:
    """Refuse a cluster unless it has workers, all with this version of suchlike."""
    _wait_for_worker(client, address)
    version = metadata.version("suchlike")
    for worker, found in client.run(metadata.version, "suchlike", on_error="return").items():
        has_just_died = isinstance(found, OSError)
        if found != version and not has_just_died:
            raise BuildRefused(
                f"The Dask worker {worker} needs `pip install 'suchlike[cluster]=={version}'`."
            )


@contextmanager
def _large_inputs_allowed() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _run(task: Callable[..., T], /, *arguments: Any, **keywords: Any) -> T:
    """Run a task on a worker, with a local path in place of each packed folder."""
    unpacked = [value.unpack() if isinstance(value, PackedFolder) else value for value in arguments]
    return task(*unpacked, **keywords)
