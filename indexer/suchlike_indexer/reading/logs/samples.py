"""Sample the first rows of a log's columns, which are enough to tell what the columns hold."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from suchlike_indexer.reading.inference.profiles import ColumnProfile
from suchlike_indexer.reading.table import Cells, Ints, Texts, TextTable, equal

_SAMPLE_ROWS = 2_000  # rows; examining one costs some tens of microseconds


def has_values(table: TextTable, name: str) -> bool:
    """Return whether any row fills the column."""
    return bool(pc.any(pc.not_equal(table.columns[name], "")).as_py())


def profile_of(table: TextTable, name: str) -> ColumnProfile:
    """Return the profile of a column's first values."""
    return ColumnProfile(name, Cells.of(texts_at(table, name, _first_filled(table, [name]))))


def head(table: TextTable, names: list[str]) -> Any:
    """Return a DataFrame of the first rows that fill all these columns, indexed by row."""
    rows = _first_filled(table, names)
    return pd.DataFrame(
        {name: texts_at(table, name, rows).to_pylist() for name in names}, index=rows
    )


def texts_at(table: TextTable, name: str, rows: Ints) -> Texts:
    """Return a column's cells in a few early rows.

    Without the slice, Arrow would first copy the whole column.
    """
    return table.columns[name][: rows.max(initial=0) + 1].take(rows)


def _first_filled(table: TextTable, names: list[str]) -> Ints:
    """Return the first rows that fill all these columns."""
    blank = np.logical_or.reduce([equal(table.columns[name], "") for name in names])
    if not blank[:_SAMPLE_ROWS].any():
        return np.arange(min(_SAMPLE_ROWS, len(table)))
    return np.flatnonzero(~blank)[:_SAMPLE_ROWS]
