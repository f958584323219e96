"""A pool whose tasks run on a Dask cluster. The scheduler keeps every task's inputs, so a lost worker loses no work."""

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
class Files:
    digest: str
    contents: dict[str, bytes]

    def unpack(self) -> Path:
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
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._executor = client.get_executor(pure=False)

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        with _large_inputs_allowed():
            return cast(Future[T], self._executor.submit(_run, fn, *args, **kwargs))

    def map(self, fn: Callable[..., T], *iterables: Iterable[Any], **_: Any) -> Iterator[T]:
        running: deque[Future[T]] = deque()
        for arguments in zip(*iterables, strict=False):
            running.append(self.submit(fn, *arguments))
            while len(running) > TASKS_PER_THREAD * max(1, sum(self._client.nthreads().values())):
                yield self._result(running.popleft())
        while running:
            yield self._result(running.popleft())

    def _result(self, task: Future[T]) -> T:
        """Wait for a task while there are workers. With none, Dask would keep it queued for ever."""
        while not wait([task], timeout=POLL_SECONDS).done:
            _wait_for_worker(self._client, self._address)
        return task.result()

    def share(self, value: T) -> T:
        """As a task's result, which the scheduler can make again. Scattered data dies with the workers that hold it."""
        with _large_inputs_allowed():
            return cast(T, self._client.submit(_Constant(value), pure=False))

    def share_folder(self, folder: Path) -> Path:
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        contents = {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
        digest = xxhash.xxh3_128()
        for name, content in contents.items():
            digest.update(name.encode() + xxhash.xxh3_128_digest(content))
        return cast(Path, self.share(Files(digest.hexdigest(), contents)))


@dataclass
class _Constant:
    """Hides a value from Dask, which would search a list or a dict for tasks."""

    value: object

    def __call__(self) -> object:
        return self.value


@contextmanager
def connect(address: str) -> Iterator[Pool]:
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
    _wait_for_worker(client, address)
    version = metadata.version("suchlike")
    for worker, found in client.run(metadata.version, "suchlike", on_error="return").items():
        if found != version and not isinstance(
            found, OSError
        ):  # one that has just died is no obstacle
            raise BuildRefused(
                f"The Dask worker {worker} needs `pip install 'suchlike[cluster]=={version}'`."
            )


@contextmanager
def _large_inputs_allowed() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _run(task: Callable[..., T], /, *arguments: Any, **keywords: Any) -> T:
    return task(
        *(value.unpack() if isinstance(value, Files) else value for value in arguments), **keywords
    )
