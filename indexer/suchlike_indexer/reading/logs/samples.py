"""The first rows of a log's columns, which are enough to tell what the columns hold."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from suchlike_indexer.reading.inference.profiles import ColumnProfile
from suchlike_indexer.reading.table import Cells, Ints, Table, Texts, equal

_HEAD = 2_000  # rows; examining one costs some tens of microseconds


def has_values(table: Table, name: str) -> bool:
    return bool(pc.any(pc.not_equal(table.columns[name], "")).as_py())


def profile_of(table: Table, name: str) -> ColumnProfile:
    """The profile of a column's first values."""
    return ColumnProfile(name, Cells.of(texts_at(table, name, _first_filled(table, [name]))))


def head(table: Table, names: list[str]) -> Any:
    """A DataFrame of the first rows that fill all these columns, indexed by row."""
    rows = _first_filled(table, names)
    return pd.DataFrame(
        {name: texts_at(table, name, rows).to_pylist() for name in names}, index=rows
    )


def texts_at(table: Table, name: str, rows: Ints) -> Texts:
    """A column's cells in a few early rows. Without the slice, Arrow would first copy the whole column."""
    return table.columns[name][: rows.max(initial=0) + 1].take(rows)


def _first_filled(table: Table, names: list[str]) -> Ints:
    blank = np.logical_or.reduce([equal(table.columns[name], "") for name in names])
    if not blank[:_HEAD].any():
        return np.arange(min(_HEAD, len(table)))
    return np.flatnonzero(~blank)[:_HEAD]
