"""A column as filters see it: each value is one number, which for text is a hash."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Arrays, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.strings import hash_text
from suchlike_engine.search.analyser import fold
from suchlike_engine.values.cells import tag_key, to_seconds
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import UnknownField, shown, suggest


class Field(NamedTuple):
    owners: Array  # the row of each value, rising; a missing value has no entry
    keys: Array

    @classmethod
    def of(cls, column: Column, values: Sequence[Value]) -> "Field":
        cells = [
            [] if value is None else value if isinstance(value, list) else [value]
            for value in values
        ]
        owners = np.repeat(
            np.arange(len(cells), dtype=np.int32), np.fromiter(map(len, cells), int, len(cells))
        )

        def key(value: str | float) -> float:
            return key_of(column, value)

        keys = map(
            cache(key) if column.role in ("tags", "date") else key,
            (one for cell in cells for one in cell),
        )
        return cls(owners, np.fromiter(keys, np.float64, len(owners)))

    @classmethod
    def load(cls, arrays: Arrays, position: int) -> "Field":
        return cls(arrays[f"{position}.owners"], arrays[f"{position}.keys"])

    def arrays(self, position: int) -> dict[str, Array]:
        return {f"{position}.owners": self.owners, f"{position}.keys": self.keys}

    def mask(self, entries: Mask | slice, size: int) -> Mask:
        """The rows that own any of those entries."""
        mask = np.zeros(size, bool)
        mask[self.owners[entries]] = True
        return mask

    def joined(self, later: "Field", first: int) -> "Field":
        return Field(
            np.concatenate([self.owners, later.owners + first]),
            np.concatenate([self.keys, later.keys]),
        )

    def sharing(self, rows: Rows, size: int) -> Mask:
        """Return the rows that have a value in common with any of these."""
        return _sharing(self, rows, size)

    def one_each(self, rows: Rows, earlier: Rows, count: int) -> Rows:
        """Return the places of the first `count` rows that share no value with one kept before, or with `earlier`.

        A row with no value clashes with none.
        """
        return _one_each(self, rows, earlier, count)

    def tally(self, visible: Mask) -> tuple[Rows, Rows]:
        """Return each value's first entry and its number of entries, among the visible rows and in their order."""
        return _tally(self, visible)


@kernel
def _keys_of(field: Field, row: int) -> Array:
    start = np.searchsorted(field.owners, row)
    end = start
    while end < len(field.owners) and field.owners[end] == row:
        end += 1
    return field.keys[start:end]


@kernel
def _all_keys_of(field: Field, rows: Rows) -> set[float]:
    keys = {np.inf}  # no key is infinite; it tells Numba the set's type
    for row in rows:
        for key in _keys_of(field, row):
            keys.add(key)
    return keys


@kernel
def _sharing(field: Field, rows: Rows, size: int) -> Mask:
    taken = _all_keys_of(field, rows)
    mask = np.zeros(size, np.bool_)
    for entry, key in enumerate(field.keys):
        if key in taken:
            mask[field.owners[entry]] = True
    return mask


@kernel
def _one_each(field: Field, rows: Rows, earlier: Rows, count: int) -> Rows:
    taken = _all_keys_of(field, earlier)
    kept = np.empty(count, np.int64)
    size = 0
    for place, row in enumerate(rows):
        if size == count:
            break
        keys = _keys_of(field, row)
        clashes = False
        for key in keys:
            clashes |= key in taken
        if not clashes:
            for key in keys:
                taken.add(key)
            kept[size] = place
            size += 1
    return kept[:size]


@kernel
def _tally(field: Field, visible: Mask) -> tuple[Rows, Rows]:
    places = {
        np.inf: 0
    }  # each key's place in the result; no key is infinite, so this only gives Numba the types
    firsts = np.empty(len(field.keys), np.int64)
    counts = np.zeros(len(field.keys), np.int64)
    size = 0
    for entry, key in enumerate(field.keys):
        if visible[field.owners[entry]]:
            if key not in places:
                places[key] = size
                firsts[size] = entry
                size += 1
            counts[places[key]] += 1
    return firsts[:size], counts[:size]


def key_of(column: Column, value: str | float) -> float:
    if not isinstance(value, str):
        return value
    if column.role == "date":
        return to_seconds(value)
    return hash_text(value if column.role == "id" else tag_key(value))


def find_column(name: str, columns: Mapping[str, Column]) -> Column:
    """By its exact name, or by one that differs only in case, accents and spaces."""
    if name in columns:
        return columns[name]
    folded = fold(name)
    alike = [column for column in columns.values() if fold(column.name) == folded]
    if len(alike) != 1:
        raise UnknownField(f"There is no field {shown(name)}. {suggest(name, columns)}")
    return alike[0]
