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

# A table with no more cells than this may be as sparse as it likes.
_SMALL_TABLE_CELLS = 20_000_000
# A message names at most this many lines.
_PLACES_NAMED = 8
# Broken rows are left out, up to one for this many good ones.
_ROWS_PER_BROKEN_ROW = 50


@dataclass(frozen=True)
class FileOptions:
    """How to open one file, and where to put what the user should be told about it."""

    notes: list[str]
    flags: str = "--"  # how this file's flags begin
    encoding: str | None = None
    separator: str | None = None
    header: Sequence[str] = ()
    sheet: str | None = None
    drop: Sequence[str] = ()
    # A list of objects stays whole, as JSON, and is not reduced to the objects' names.
    keep_objects: bool = False


@dataclass(frozen=True)
class TextTable:
    """The columns of one file, as Arrow arrays of text that all have one length."""

    name: str
    columns: dict[str, Texts]
    places: Ints  # (rows,), each row's line, or its position where the file has no lines
    unit: str = "line"
    # Columns that held real numbers, so their decimal mark is certain.
    typed: set[str] = field(default_factory=set)
    named: bool = True  # the file had a header

    def __len__(self) -> int:
        return len(self.places)

    def where(self, rows: Ints | Sequence[int]) -> str:
        """Say where these rows are in the file, as in "lines 3, 7"."""
        return places_in_words(self.unit, self.places[np.asarray(rows)])

    def keep(self, wanted: Mask) -> "TextTable":
        """Return the table of the rows that `wanted`, of shape (rows,), marks."""
        if wanted.all():
            return self
        columns = {name: texts.filter(wanted) for name, texts in self.columns.items()}
        return replace(self, columns=columns, places=self.places[wanted])

    def find(self, name: str, flag: str) -> str:
        """Return the column that a setting means, whatever its case and spacing.

        `flag` names the setting in the error, if there is no such column.
        """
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
    codes: Ints  # (rows,), each row's position in `texts`

    @classmethod
    def of(cls, texts: Texts) -> "Cells":
        """Dictionary-encode a column."""
        coded = pc.dictionary_encode(texts).combine_chunks()
        return cls(coded.dictionary.to_pylist(), coded.indices.to_numpy())

    @cached_property
    def counts(self) -> Ints:
        """How many rows have each text. Shape (texts,)."""
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def filled(self) -> Mask:
        """Which rows are not blank. Shape (rows,)."""
        return self.rows_where(map(bool, self.texts))

    def rows_where(self, by_text: Iterable[bool]) -> Mask:
        """Spread a truth value for each text over the rows that have it. Shape (rows,)."""
        return np.fromiter(by_text, bool, len(self.texts))[self.codes]

    def at(self, row: int) -> str:
        """Return one row's text."""
        return self.texts[int(self.codes[row])]


def as_texts(values: Sequence[str | None]) -> Texts:
    """Make a column of Python strings, with "" for None."""
    try:
        array = pa.array(values, TEXT)
    except UnicodeEncodeError:
        # JSON can spell half of a surrogate pair, which UTF-8 cannot hold.
        valid = [value and value.encode(errors="ignore").decode() for value in values]
        array = pa.array(valid, TEXT)
    array = array.fill_null("")
    return pa.chunked_array([array]) if isinstance(array, pa.Array) else array


def joined(parts: Iterable[Texts]) -> Texts:
    """Put columns end to end, without copying them."""
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], TEXT)


def equal(texts: Texts, text: str) -> Mask:
    """Mark the rows that hold exactly this text. Shape (rows,)."""
    return np.asarray(pc.equal(texts, text), bool)


def places_in_words(unit: str, places: Ints | Sequence[int]) -> str:
    """List the first few places, as in "lines 3, 7 and 20 more"."""
    listed = ", ".join(map(str, places[:_PLACES_NAMED]))
    if len(places) > _PLACES_NAMED:
        listed += f" and {len(places) - _PLACES_NAMED:,} more"
    if len(places) > 1:
        unit += "s"
    return f"{unit} {listed}"


def count(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 row" and "2,000 rows"."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def unique_names(names: Iterable[str]) -> list[str]:
    """Tidy the names of columns, and number them until they differ by more than case."""
    taken: dict[str, str] = {}
    for position, name in enumerate(names, 1):
        base = tidy(name) or f"column_{position}"
        free = base
        number = 1
        while free.casefold() in taken:
            number += 1
            free = f"{base}_{number}"
        taken[free.casefold()] = free
    return list(taken.values())


def free_name(name: str, taken: Iterable[str]) -> str:
    """Return the name, numbered if it is taken."""
    return unique_names([*taken, name])[-1]


def is_too_sparse(cells: int, filled: int) -> bool:
    """Return whether a table of so many cells, with so few filled, is past the stated limit."""
    return cells > max(_SMALL_TABLE_CELLS, filled * limits.SPARSENESS)


def check_shape(name: str, columns: int, rows: int = 0, filled: int = 0) -> None:
    """Refuse a table that has too many columns, or is too sparse."""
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
    """Note a few broken rows, which are left out.

    Refuse many, which mean that the file is misread.
    """
    where = places_in_words(unit, places)
    if len(places) > max(1, rows // _ROWS_PER_BROKEN_ROW) or (places and not rows):
        raise InvalidInput(f"{name} has {count(len(places), 'broken row')}, at {where}: {fault}")
    if places:
        notes.append(f"{name}: left out {count(len(places), 'broken row')}, at {where}: {fault}")
