"""Remember what was looked up about single words, which repeat far more often than queries do."""

import sys
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# A memo is emptied when its small values take this much. The common words are soon back in it.
_MAX_SMALL_BYTES = 20_000_000
# Long lists of places have a budget of their own, since each would push out many small values that
# took as long to look up.
_LARGE_FROM_BYTES = 1_000
_MAX_LARGE_BYTES = 20_000_000
# A value that is larger than this is not kept at all.
_MAX_VALUE_BYTES = 1_000_000
# About what a key's tuple, a dict's slot and a value with nothing in it take.
_ENTRY_BYTES = 250


class Memo(dict[Hashable, Any]):
    """A dict that holds a bounded number of bytes. Threads may share it."""

    def __init__(self) -> None:
        self._small_bytes = 0
        self._large_bytes = 0
        self._large_keys: list[Hashable] = []

    def keep(self, key: tuple[Hashable, ...], value: object) -> None:
        """Add an entry, unless it is too large."""
        size = _ENTRY_BYTES + sum([len(part) for part in key if isinstance(part, str)])
        size += value.nbytes if isinstance(value, np.ndarray) else sys.getsizeof(value)
        if size > _MAX_VALUE_BYTES:
            return
        if size < _LARGE_FROM_BYTES:
            if self._small_bytes + size > _MAX_SMALL_BYTES:
                self.clear()
                self._small_bytes = 0
            self._small_bytes += size
        else:
            if self._large_bytes + size > _MAX_LARGE_BYTES:
                self._drop_large()
            self._large_bytes += size
            self._large_keys.append(key)
        self[key] = value

    def _drop_large(self) -> None:
        keys = self._large_keys
        self._large_keys = []
        self._large_bytes = 0
        for key in keys:
            self.pop(key, None)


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
