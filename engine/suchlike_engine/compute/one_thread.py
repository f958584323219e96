"""Keep a query's arithmetic on the thread that asks.

Its matrices are too small to gain from more, and on a busy machine waking a library's pool takes many milliseconds.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import faiss
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_running = 0
_before: list[tuple[Any, int]] = []


@cache
def _libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def one_thread() -> Iterator[None]:
    """FAISS's count belongs to the calling thread. BLAS's belongs to the process, so the last query out restores it."""
    global _running, _before
    faiss_threads = faiss.omp_get_max_threads()
    with _lock:
        if not _running:
            _before = [
                (library, count)
                for library in _libraries()
                if (count := library.get_num_threads()) > 1
            ]
            for library, _ in _before:
                library.set_num_threads(1)
        _running += 1
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            for library, count in () if _running else _before:
                library.set_num_threads(count)
        faiss.omp_set_num_threads(faiss_threads)
