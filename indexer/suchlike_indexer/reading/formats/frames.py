"""Columns whose cells have types, from a DataFrame or from Arrow."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from suchlike_indexer.reading.formats.records import has_real_numbers, table_of, texts_of
from suchlike_indexer.reading.names import key
from suchlike_indexer.reading.table import (
    TEXT,
    Options,
    Table,
    Texts,
    as_texts,
    check_shape,
    unique_names,
)


def read_frame(frame: Any, name: str, options: Options) -> Table:
    index = frame.index
    levels = [
        (label or "key", index.get_level_values(level)) for level, label in enumerate(index.names)
    ]
    unnamed_numbers = index.names == [None] and pd.api.types.is_numeric_dtype(index)
    series = (
        []
        if unnamed_numbers
        else [(label, values) for label, values in levels if label not in frame.columns]
    )
    columns = [(str(label), _from_pandas(values)) for label, values in [*series, *frame.items()]]
    return table_of_columns(name, columns, len(frame), options)


def _from_pandas(values: Any) -> Any:
    if values.dtype != object:
        with suppress(pa.ArrowException, TypeError):
            array = pa.array(values, from_pandas=True)
            return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    return [
        None if missing else value for value, missing in zip(values, pd.isna(values), strict=True)
    ]


def table_of_columns(
    name: str, sources: Iterable[tuple[str, Any]], rows: int, options: Options
) -> Table:
    """Make a table of labelled columns, each an Arrow array or a list of Python values."""
    labels: list[str] = []
    columns: list[tuple[Texts, bool]] = []
    dropped = set(map(key, options.drop))
    for label, source in sources:
        if key(label) in dropped:
            parts = [(label, as_texts([""] * rows), False)]
        else:
            parts = _parts(label, source, name, options.keep_objects)
        labels += [label for label, _, _ in parts]
        columns += [(texts, typed) for _, texts, typed in parts]
        check_shape(name, len(labels))
    named = dict(zip(unique_names(labels), columns, strict=True))
    typed_names = {label for label, (_, typed) in named.items() if typed}
    return Table(
        name,
        {label: texts for label, (texts, _) in named.items()},
        np.arange(rows) + 1,
        "row",
        typed_names,
    )


def _parts(label: str, source: Any, name: str, keep_objects: bool) -> list[tuple[str, Texts, bool]]:
    """A column as text, with whether it held real numbers. A column of objects becomes several."""
    if isinstance(source, pa.ChunkedArray):
        if not pa.types.is_nested(source.type):
            with suppress(pa.ArrowException):
                return [
                    (
                        label,
                        _cast(source),
                        pa.types.is_floating(source.type) or pa.types.is_decimal(source.type),
                    )
                ]
        source = source.to_pylist(maps_as_pydicts="lossy")
    return _python_parts(label, source, name, keep_objects)


def _python_parts(
    label: str, values: Sequence[object], name: str, keep_objects: bool
) -> list[tuple[str, Texts, bool]]:
    if dict not in map(type, values):
        return [(label, texts_of(values, keep_objects), has_real_numbers(values))]
    table = table_of(
        [[{} if value is None else {label: value} for value in values]],
        name,
        keep_objects=keep_objects,
    )
    return [(column, texts, column in table.typed) for column, texts in table.columns.items()]


def _cast(array: Any) -> Texts:
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_nan(array), None, array)
        with suppress(
            pa.ArrowInvalid
        ):  # whole numbers may be ids, which must not come out as 1e+10
            array = array.cast(pa.int64())
    return array.cast(TEXT).fill_null("")
