"""A column as filters see it: each value is one number, which for text is a hash."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from suchlike_engine.parts import Array, Mask, Parts, Rows
from suchlike_engine.strings import hash_text
from suchlike_engine.text.words import fold
from suchlike_engine.values.cells import tag_key, to_seconds
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import UnknownField, shown, suggest


class Field(NamedTuple):
    owners: Array  # the row of each value, rising; a missing value has no entry
    keys: Array

    @classmethod
    def of(cls, column: Column, values: Sequence[Value]) -> "Field":
        cells = [[] if value is None else value if isinstance(value, list) else [value] for value in values]
        owners = np.repeat(np.arange(len(cells), dtype=np.int32), np.fromiter(map(len, cells), int, len(cells)))

        def key(value: str | float) -> float:
            return key_of(column, value)

        keys = map(cache(key) if column.role in ("tags", "date") else key, (one for cell in cells for one in cell))
        return cls(owners, np.fromiter(keys, np.float64, len(owners)))

    @classmethod
    def load(cls, parts: Parts, position: int) -> "Field":
        return cls(parts[f"{position}.owners"], parts[f"{position}.keys"])

    def parts(self, position: int) -> dict[str, Array]:
        return {f"{position}.owners": self.owners, f"{position}.keys": self.keys}

    def mask(self, entries: Mask | slice, size: int) -> Mask:
        """The rows that own any of those entries."""
        mask = np.zeros(size, bool)
        mask[self.owners[entries]] = True
        return mask

    def joined(self, later: "Field", first: int) -> "Field":
        return Field(np.concatenate([self.owners, later.owners + first]), np.concatenate([self.keys, later.keys]))

    def keys_of(self, rows: Rows) -> list[list[float]]:
        rows32 = rows.astype(np.int32)
        starts, ends = self.owners.searchsorted(rows32), self.owners.searchsorted(rows32, "right")
        return [self.keys[start:end].tolist() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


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
    alike = [column for column in columns.values() if fold(column.name) == fold(name)]
    if len(alike) != 1:
        raise UnknownField(f"There is no field {shown(name)}. {suggest(name, columns)}")
    return alike[0]
