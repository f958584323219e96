"""Where the heavy steps of a build run: in this process, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


class Pool(Executor):
    """Runs each task in this process. `ClusterPool` runs the same tasks on a cluster.

    So a task must be a top-level function that depends on nothing but its arguments.
    """

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        """Run a task at once, and return its finished future."""
        future: Future[T] = Future()
        future.set_result(fn(*args, **kwargs))
        return future

    def map(self, fn: Callable[..., T], *iterables: Iterable[Any], **_: Any) -> Iterator[T]:
        """Yield the results in order. It is lazy, so that progress shows and none pile up."""
        return map(fn, *iterables)

    def share(self, value: T) -> T:
        """Send a large input to the workers once, and return a stand-in for it.

        The stand-in works only as a whole argument of a task, not inside a list or an object.
        """
        return value

    def share_folder(self, folder: Path) -> Path:
        """Share a folder with workers that have no common disk. Each gets the path of a copy."""
        return folder
