"""A file's cells as text, with where each row came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from suchlike_engine.values.markup import tidy
from suchlike_indexer.reading.names import key
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput, shown, suggest

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Texts = Any  # a pyarrow array of TEXT, with "" for a missing value
TEXT = pa.large_string()
CHUNK = 20_000  # rows held as Python objects at once

_SMALL_TABLE = 20_000_000
_PLACES_NAMED = 8


@dataclass(frozen=True)
class Options:
    """How to open one file, and where to put what the user should be told about it."""

    notes: list[str]
    flags: str = "--"  # how this file's flags begin
    encoding: str | None = None
    separator: str | None = None
    header: Sequence[str] = ()
    sheet: str | None = None
    drop: Sequence[str] = ()
    keep_objects: bool = (
        False  # a list of objects stays whole, as JSON, and is not reduced to the objects' names
    )


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, Texts]
    places: Ints  # each row's line, or its position where the file has no lines
    unit: str = "line"
    typed: set[str] = field(
        default_factory=set
    )  # columns that held real numbers, so their decimal mark is certain
    named: bool = True  # the file had a header

    def __len__(self) -> int:
        return len(self.places)

    def where(self, rows: Ints | Sequence[int]) -> str:
        return places_in_words(self.unit, self.places[np.asarray(rows)])

    def keep(self, wanted: Mask) -> "Table":
        if wanted.all():
            return self
        columns = {name: texts.filter(wanted) for name, texts in self.columns.items()}
        return replace(self, columns=columns, places=self.places[wanted])

    def find(self, name: str, flag: str) -> str:
        """The column that a setting means, whatever its case and spacing."""
        if name in self.columns:
            return name
        for column in self.columns:
            if key(column) == key(name):
                return column
        raise InvalidInput(
            f"{flag}: {self.name} has no column {shown(name)}. {suggest(name, self.columns)}"
        )


@dataclass(frozen=True)
class Cells:
    """A column as its distinct texts, so that each is examined once."""

    texts: list[str]
    codes: Ints  # each row's place in `texts`

    @classmethod
    def of(cls, texts: Texts) -> "Cells":
        coded = pc.dictionary_encode(texts).combine_chunks()
        return cls(coded.dictionary.to_pylist(), coded.indices.to_numpy())

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def filled(self) -> Mask:
        return self.rows_where(map(bool, self.texts))

    def rows_where(self, by_text: Iterable[bool]) -> Mask:
        return np.fromiter(by_text, bool, len(self.texts))[self.codes]

    def at(self, row: int) -> str:
        return self.texts[int(self.codes[row])]


def as_texts(values: Sequence[str | None]) -> Texts:
    try:
        array = pa.array(values, TEXT)
    except UnicodeEncodeError:  # half of a surrogate pair, which JSON can spell
        array = pa.array(
            [value and value.encode(errors="ignore").decode() for value in values], TEXT
        )
    return pa.chunked_array(
        [array.fill_null("")] if isinstance(array, pa.Array) else array.fill_null("")
    )


def joined(parts: Iterable[Texts]) -> Texts:
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], TEXT)


def equal(texts: Texts, text: str) -> Mask:
    return np.asarray(pc.equal(texts, text), bool)


def places_in_words(unit: str, places: Ints | Sequence[int]) -> str:
    listed = ", ".join(map(str, places[:_PLACES_NAMED]))
    more = f" and {len(places) - _PLACES_NAMED:,} more" if len(places) > _PLACES_NAMED else ""
    return f"{unit}{'s' if len(places) > 1 else ''} {listed}{more}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unique_names(names: Iterable[str]) -> list[str]:
    """Tidy column names that differ from each other by more than case."""
    taken: dict[str, str] = {}
    for position, name in enumerate(names, 1):
        base = tidy(name) or f"column_{position}"
        free, number = base, 1
        while free.casefold() in taken:
            number += 1
            free = f"{base}_{number}"
        taken[free.casefold()] = free
    return list(taken.values())


def free_name(name: str, taken: Iterable[str]) -> str:
    return unique_names([*taken, name])[-1]


def is_too_sparse(cells: int, filled: int) -> bool:
    return cells > max(_SMALL_TABLE, filled * limits.SPARSENESS)


def check_shape(name: str, columns: int, rows: int = 0, filled: int = 0) -> None:
    fix = "Leave some out; --drop NAME leaves out a nested object whole."
    if columns > limits.COLUMNS:
        raise InvalidInput(f"{name} has over {limits.COLUMNS:,} columns, which is the limit. {fix}")
    if is_too_sparse(columns * rows, filled):
        raise InvalidInput(
            f"{name} has {columns:,} columns and fills under 1 cell in {limits.SPARSENESS}. {fix}"
        )


def report_broken(
    name: str, places: Sequence[int], rows: int, fault: str, notes: list[str], unit: str = "line"
) -> None:
    """A few broken rows are left out and named. Many mean that the file is being misread."""
    where = places_in_words(unit, places)
    if len(places) > max(1, rows // 50) or (places and not rows):
        raise InvalidInput(f"{name} has {count(len(places), 'broken row')}, at {where}: {fault}")
    if places:
        notes.append(f"{name}: left out {count(len(places), 'broken row')}, at {where}: {fault}")
