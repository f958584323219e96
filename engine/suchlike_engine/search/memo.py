"""Remember what was looked up about single words, which repeat far more often than queries do."""

import sys
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# A memo is emptied when it holds this much. The common words are soon back in it.
_MAX_BYTES = 40_000_000
# A larger value is not kept, since it would push out thousands of others.
_MAX_VALUE_BYTES = 1_000_000
# About what a key's tuple and a dict's slot take.
_ENTRY_BYTES = 100


class Memo(dict[Hashable, Any]):
    """A dict that holds a bounded number of bytes. Threads may share it."""

    _bytes = 0

    def keep(self, key: tuple[Hashable, ...], value: object) -> None:
        """Add an entry, unless it is too large."""
        size = _ENTRY_BYTES + sum(map(sys.getsizeof, key)) + sys.getsizeof(value)
        if isinstance(value, np.ndarray):
            size += value.nbytes
        if size > _MAX_VALUE_BYTES:
            return
        if self._bytes + size > _MAX_BYTES:
            self.clear()
            self._bytes = 0
        self._bytes += size
        self[key] = value


def remembered(look_up: F) -> F:
    """Keep a function's results in the `memo` of its first argument, a `Corpus`.

    The other arguments are the key, and must be given by position. Callers share a result, so
    none may change it.
    """

    @wraps(look_up)
    def recall(corpus: Any, *arguments: Hashable) -> Any:
        key = look_up, *arguments
        value = corpus.memo.get(key)
        if value is None:
            value = look_up(corpus, *arguments)
            corpus.memo.keep(key, value)
        return value

    return cast(F, recall)
