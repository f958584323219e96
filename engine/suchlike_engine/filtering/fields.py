"""A column as filters see it: each value is one number, which for text is a hash."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import first_entry
from suchlike_engine.compute.strings import hash_text
from suchlike_engine.values.cells import tag_key, to_seconds
from suchlike_engine.values.folding import fold
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import UnknownField, shown, suggest

# A tally finds this many keys without a dictionary. Most facets have fewer values.
_RECENT_KEYS = 2_048


class Field(NamedTuple):
    """One column's values, with an entry for each. A missing value has none, and tags several."""

    owners: Array  # (entries,), int32: the row of each value, rising
    keys: Array  # (entries,), float64: each value's `key_of`

    @classmethod
    def of(cls, column: Column, values: Sequence[Value]) -> "Field":
        """Return the field of a column that has these values, by row."""
        cells = [cell_values(value) for value in values]
        sizes = np.fromiter(map(len, cells), int, len(cells))
        owners = np.repeat(np.arange(len(cells), dtype=np.int32), sizes)
        key: Callable[[str | float], float] = partial(key_of, column)
        if column.role in ("tags", "date"):
            key = cache(key)  # these repeat, and are slow to work out
        keys = map(key, chain.from_iterable(cells))
        return Field(owners, np.fromiter(keys, np.float64, len(owners)))

    def mask(self, entries: Mask, size: int) -> Mask:
        """Return which rows (size,) own any of the entries under a mask (entries,)."""
        return _owning(self.owners, entries, size)

    def has_rows_from(self, row: int) -> bool:
        """Return whether this row or a later one has a value."""
        return len(self.owners) > 0 and bool(self.owners[-1] >= row)

    def joined(self, later: "Field", first: int) -> "Field":
        """Return this field's rows before `first`, followed by those of another."""
        end = self.owners.searchsorted(np.int32(first))
        return Field(
            np.concatenate([self.owners[:end], later.owners + np.int32(first)]),
            np.concatenate([self.keys[:end], later.keys]),
        )

    def replaced(self, rows: Array, other: "Field") -> "Field":
        """Return this field with the values of another in these rows, which are int32 and rise."""
        starts = self.owners.searchsorted(rows)
        sizes = self.owners.searchsorted(rows, "right") - starts
        # Each row's run of entries, laid end to end.
        entries = np.repeat(starts - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
        new_owners = rows[other.owners]
        if np.array_equal(self.owners[entries], new_owners):
            keys = self.keys.copy()
            keys[entries] = other.keys
            return Field(self.owners, keys)
        owners = np.delete(self.owners, entries)
        places = owners.searchsorted(new_owners)
        return Field(
            np.insert(owners, places, new_owners),
            np.insert(np.delete(self.keys, entries), places, other.keys),
        )

    def sharing(self, rows: Rows, size: int) -> Mask:
        """Return which rows (size,) have a value in common with any of these."""
        return _sharing(self, rows, size)

    def one_each(self, rows: Rows, earlier: Rows, count: int) -> Rows:
        """Return the positions in `rows` of the first `count` that repeat no value.

        A row is passed over if it shares a value with one that was kept before it, or with
        `earlier`. A row with no value clashes with none.
        """
        return _one_each(self, rows, earlier, count)

    def entries_of(self, rows: Rows) -> Rows:
        """Return the entries of these rows, which rise."""
        return _entries_of(self.owners, rows)

    def tally(self, rows: Rows) -> tuple[Rows, Rows]:
        """Return each distinct value's first entry and its number of entries, in rows that rise.

        Both have the shape (values,), and are in the order of the first entries.
        """
        return _tally(self.keys, self.entries_of(rows))


def cell_values(value: Value) -> Sequence[str | float]:
    """Return what a cell holds as a list, which is empty if the value is missing."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


@kernel
def _owning(owners: Array, entries: Mask, size: int) -> Mask:
    mask = np.zeros(size, np.bool_)
    for entry in range(len(owners)):
        mask[np.uint32(owners[entry])] |= entries[entry]
    return mask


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
    for position, row in enumerate(rows):
        if size == count:
            break
        keys = _keys_of(field, row)
        clashes = False
        for key in keys:
            clashes |= key in taken
        if not clashes:
            for key in keys:
                taken.add(key)
            kept[size] = position
            size += 1
    return kept[:size]


@kernel
def _entries_of(owners: Array, rows: Rows) -> Rows:
    """Find each row's entries by a galloping search from the last one's."""
    entries = np.empty(len(owners), np.int64)
    size = 0
    entry = 0
    last_row = -1
    for row in rows:
        # Where every row has one value, this is the row's entry.
        guess = entry + row - last_row - 1
        last_row = row
        if 0 < guess < len(owners) and owners[guess] == row and owners[guess - 1] < row:
            entry = guess
        else:
            step = 1
            while entry + step < len(owners) and owners[entry + step] < row:
                entry += step
                step *= 2
            entry = first_entry(owners, entry, min(entry + step, len(owners)), row)
        while entry < len(owners) and owners[entry] == row:
            entries[size] = entry
            size += 1
            entry += 1
    return entries[:size]


@kernel
def _tally(keys: Array, entries: Rows) -> tuple[Rows, Rows]:
    # Each key's position in the result. No key is infinite, so this only gives Numba the types.
    positions = {np.inf: 0}
    firsts = np.empty(len(entries), np.int64)
    counts = np.empty(len(entries), np.int64)
    # A look-up there is slow, so the latest position of each key is also kept by its low bits.
    recent_keys = np.full(_RECENT_KEYS, np.inf)
    recent_positions = np.empty(_RECENT_KEYS, np.int64)
    size = 0
    for entry in entries:
        key = keys[entry]
        slot = np.uint64(key) % np.uint64(_RECENT_KEYS)
        if recent_keys[slot] != key:
            recent_keys[slot] = key
            recent_positions[slot] = positions.setdefault(key, size)
            if recent_positions[slot] == size:
                firsts[size] = entry
                counts[size] = 0
                size += 1
        counts[recent_positions[slot]] += 1
    return firsts[:size], counts[:size]


def key_of(column: Column, value: str | float) -> float:
    """Return the number that stands for a value: itself, a date's epoch seconds, or a hash."""
    if not isinstance(value, str):
        return value
    if column.role == "date":
        return to_seconds(value)
    return hash_text(value if column.role == "id" else tag_key(value))


def find_column(name: str, columns: Mapping[str, Column]) -> Column:
    """Return the column of this name, or the only one that differs in case, accents and spaces."""
    if name in columns:
        return columns[name]
    folded = fold(name)
    alike = [column for column in columns.values() if fold(column.name) == folded]
    if len(alike) != 1:
        raise UnknownField(f"There is no field {shown(name)}. {suggest(name, columns)}")
    return alike[0]
