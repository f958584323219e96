"""Keep a column's field up with the live changes, and do the work only once it is read."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
from rpds import HashTrieSet

from suchlike_engine.filtering.fields import Field
from suchlike_schemas.columns import Column, Value

_versions = count()


class _Known(NamedTuple):
    """A field as it was when it was last read."""

    field: Field
    size: int  # it says nothing of the rows from here on
    stale: "HashTrieSet[int]"  # nor of these


class LiveField:
    """One column of one catalog. Catalogs share it for as long as its rows and values stand."""

    def __init__(self, column: Column, known: _Known) -> None:
        self.version = next(_versions)  # no other has the same
        self._column = column
        self._known = known  # one value, so that threads need no lock

    @classmethod
    def of(cls, column: Column, field: Field, size: int) -> "LiveField":
        """Start from the field of this many rows."""
        return cls(column, _Known(field, size, HashTrieSet()))

    def patched(self, rows: Iterable[int]) -> "LiveField":
        """Return the column once these rows have other values."""
        known = self._known
        return LiveField(self._column, known._replace(stale=known.stale.update(rows)))

    def changed_from(self, row: int) -> "LiveField":
        """Return the column once the rows from this one on are new."""
        known = self._known
        return LiveField(self._column, known._replace(size=min(known.size, row)))

    def field(self, size: int, value: Callable[[int, str], Value]) -> Field:
        """Return the field of the catalog's `size` rows. `value` reads a row's cell by name."""
        field, known_size, stale = self._known
        if known_size == size and not stale and not field.has_rows_from(size):
            return field
        column = self._column
        rows = sorted(row for row in stale if row < known_size)
        if rows:
            patches = Field.of(column, [value(row, column.name) for row in rows])
            field = field.replaced(np.array(rows, np.int32), patches)
        if known_size < size or field.has_rows_from(size):
            added = [value(row, column.name) for row in range(known_size, size)]
            field = field.joined(Field.of(column, added), known_size)
        self._known = _Known(field, size, HashTrieSet())
        return field
