"""Where the heavy steps of a build run: in this process, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


class Pool(Executor):
    """Runs each task in this process. Tasks are top-level functions that depend on nothing but their arguments."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(fn(*args, **kwargs))
        return future

    def map(self, fn: Callable[..., T], *iterables: Iterable[Any], **_: Any) -> Iterator[T]:
        """Lazy, so that progress shows and results do not pile up."""
        return map(fn, *iterables)

    def share(self, value: T) -> T:
        """Send a large input once. What comes back stands for it, but only as an argument of its own to a task."""
        return value

    def share_folder(self, folder: Path) -> Path:
        """Like `share`, for workers that have no common disk. Each gets the path of a copy of its own."""
        return folder


@contextmanager
def executor(cluster: str | None) -> Iterator[Pool]:
    if cluster:
        from suchlike_indexer.workers.cluster import connect

        with connect(cluster) as pool:
            yield pool
    else:
        yield Pool()
