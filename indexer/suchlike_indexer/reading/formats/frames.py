"""Read columns whose cells have types, from a DataFrame or from Arrow."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from suchlike_indexer.reading.formats.records import has_real_numbers, table_of, texts_of
from suchlike_indexer.reading.names import key
from suchlike_indexer.reading.table import (
    TEXT,
    FileOptions,
    Texts,
    TextTable,
    as_texts,
    check_shape,
    unique_names,
)


class _TextColumn(NamedTuple):
    name: str
    texts: Texts
    is_typed: bool  # it held real numbers, so its decimal mark is certain


def read_frame(frame: Any, name: str, options: FileOptions) -> TextTable:
    """Read a DataFrame. Its index becomes columns, unless it only numbers the rows."""
    index = frame.index
    series = []
    only_numbers_rows = index.names == [None] and pd.api.types.is_numeric_dtype(index)
    if not only_numbers_rows:
        for level, level_name in enumerate(index.names):
            label = level_name or "key"
            if label not in frame.columns:
                series.append((label, index.get_level_values(level)))
    series += frame.items()
    columns = [(str(label), _from_pandas(values)) for label, values in series]
    return table_of_columns(name, columns, len(frame), options)


def _from_pandas(values: Any) -> Any:
    """Return a Series as an Arrow array, or else as a list with None where a value is missing."""
    if values.dtype != object:
        with suppress(pa.ArrowException, TypeError):
            array = pa.array(values, from_pandas=True)
            return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    return [
        None if missing else value for value, missing in zip(values, pd.isna(values), strict=True)
    ]


def table_of_columns(
    name: str, sources: Iterable[tuple[str, Any]], rows: int, options: FileOptions
) -> TextTable:
    """Make a table of labelled columns, each an Arrow array or a list of Python values."""
    dropped = set(map(key, options.drop))
    found: list[_TextColumn] = []
    for label, source in sources:
        if key(label) in dropped:
            found.append(_TextColumn(label, as_texts([""] * rows), is_typed=False))
        else:
            found += _text_columns(label, source, name, options.keep_objects)
        check_shape(name, len(found))
    by_name = dict(zip(unique_names(column.name for column in found), found, strict=True))
    columns = {label: column.texts for label, column in by_name.items()}
    typed = {label for label, column in by_name.items() if column.is_typed}
    return TextTable(name, columns, np.arange(rows) + 1, "row", typed)


def _text_columns(label: str, source: Any, name: str, keep_objects: bool) -> list[_TextColumn]:
    """Convert a column to text, within Arrow where it can. A column of objects becomes several."""
    if isinstance(source, pa.ChunkedArray):
        if not pa.types.is_nested(source.type):
            is_typed = pa.types.is_floating(source.type) or pa.types.is_decimal(source.type)
            with suppress(pa.ArrowException):
                return [_TextColumn(label, _cast(source), is_typed)]
        source = source.to_pylist(maps_as_pydicts="lossy")
    return _python_text_columns(label, source, name, keep_objects)


def _python_text_columns(
    label: str, values: Sequence[object], name: str, keep_objects: bool
) -> list[_TextColumn]:
    """Convert a column of Python values to text, with a column for each field of its objects."""
    if dict not in map(type, values):
        return [_TextColumn(label, texts_of(values, keep_objects), has_real_numbers(values))]
    records = [{} if value is None else {label: value} for value in values]
    table = table_of([records], name, keep_objects=keep_objects)
    return [
        _TextColumn(column, texts, column in table.typed) for column, texts in table.columns.items()
    ]


def _cast(array: Any) -> Texts:
    """Write a flat Arrow array as text, with "" for nulls and NaN."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_nan(array), None, array)
        # Whole numbers may be ids, which must not come out as 1e+10.
        with suppress(pa.ArrowInvalid):
            array = array.cast(pa.int64())
    return array.cast(TEXT).fill_null("")
