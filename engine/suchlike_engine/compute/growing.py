"""Structures that grow at their end, while readers keep the shorter ones that they were given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from suchlike_engine.arrays import Array

T = TypeVar("T")

# A full buffer is replaced by one this many times as large as is needed.
_GROWTH = 1.5
# A run is merged into the one before it, unless that is this many times as long. So there are few
# runs to search, and a row is indexed again only a few times.
_MERGE_FACTOR = 6


@dataclass(slots=True)
class _Buffer:
    room: Array
    used: int


class Growing:
    """An array that never changes. A longer one shares its memory, so to append copies nothing."""

    def __init__(self, array: Array, buffer: _Buffer | None = None) -> None:
        self.array = array
        self._buffer = buffer or _Buffer(array, len(array))

    def appended(self, more: Array) -> "Growing":
        """Return the array with these elements at its end. One thread at a time may call it."""
        start = len(self.array)
        end = start + len(more)
        buffer = self._buffer
        # The room after the array may belong to one that has already grown out of it.
        if buffer.used != start or end > len(buffer.room):
            shape = (int(end * _GROWTH), *self.array.shape[1:])
            buffer = _Buffer(np.empty(shape, self.array.dtype), start)
            buffer.room[:start] = self.array
        if end > start:
            buffer.room[start:end] = more
            buffer.used = end
        return Growing(buffer.room[:end], buffer)


class _Run(Generic[T]):
    def __init__(self, rows: slice, make: Callable[[slice], T]) -> None:
        self.rows = rows
        self._make: Callable[[slice], T] | None = make
        self._made: list[T] = []

    @property
    def index(self) -> T:
        make = self._make
        if make is not None:
            self._made.append(make(self.rows))
            self._make = None  # it may hold a buffer that has since been outgrown
        return self._made[0]


class Runs(Generic[T]):
    """An index of growing rows, in parts that each cover a run of them.

    As with Lucene's segments, new rows make a new part, and small parts are merged into larger
    ones. A part is made when it is first read.
    """

    def __init__(self, runs: tuple[_Run[T], ...] = ()) -> None:
        self._runs = runs

    def extended(self, size: int, make: Callable[[slice], T]) -> "Runs[T]":
        """Return the index of `size` rows. `make` indexes any run of them."""
        runs = list(self._runs)
        start = runs[-1].rows.stop if runs else 0
        if start == size:
            return self
        while runs and start - runs[-1].rows.start < _MERGE_FACTOR * (size - start):
            start = runs.pop().rows.start
        return Runs((*runs, _Run(slice(start, size), make)))

    def __iter__(self) -> Iterator[tuple[slice, T]]:
        """Yield each run's rows with their index, in order."""
        return ((run.rows, run.index) for run in self._runs)


def objects(values: Sequence[object]) -> Array:
    """Return a flat array of Python objects, even of those that are sequences."""
    return np.fromiter(values, object, len(values))
