"""Keep a query's arithmetic on the thread that asks.

A query's matrices are too small to gain from more threads, and on a busy machine waking a
library's pool takes many milliseconds.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import faiss
from threadpoolctl import ThreadpoolController

from suchlike_engine.compute.cores import ONE_THREAD_VARIABLES

F = TypeVar("F", bound=Callable[..., Any])

_lock = threading.Lock()
_running_queries = 0
# Each BLAS library that is being held to one thread, with the count that it had.
_limited: list[tuple[Any, int]] = []


def on_one_thread(function: F) -> F:
    """Run a function inside `one_thread`, unless the process has no more, as a server's workers do."""
    if ONE_THREAD_VARIABLES.items() <= os.environ.items():
        return function
    return one_thread()(function)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit FAISS and BLAS to one thread inside the block.

    FAISS's thread count belongs to the calling thread. BLAS's belongs to the process, so the first
    query to enter lowers it and the last to leave restores it.
    """
    global _running_queries
    faiss_threads = faiss.omp_get_max_threads()
    with _lock:
        if not _running_queries:
            _limit_blas()
        _running_queries += 1
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            _running_queries -= 1
            if not _running_queries:
                _restore_blas()
        faiss.omp_set_num_threads(faiss_threads)


def _limit_blas() -> None:
    for library in _blas_libraries():
        threads = library.get_num_threads()
        if threads > 1:
            _limited.append((library, threads))
    # Two libraries may share one setting, so every count is read before any is changed.
    for library, _ in _limited:
        library.set_num_threads(1)


def _restore_blas() -> None:
    for library, threads in _limited:
        library.set_num_threads(threads)
    _limited.clear()


@cache
def _blas_libraries() -> list[Any]:
    # Kernels multiply matrices with SciPy's BLAS, which may not have been loaded yet.
    import_module("scipy.linalg.cython_blas")
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
