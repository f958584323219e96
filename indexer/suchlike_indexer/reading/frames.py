"""Sources whose cells have types: Parquet, DataFrames and workbooks."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from suchlike_indexer.reading.header import HEAD_ROWS, find_header
from suchlike_indexer.reading.names import key
from suchlike_indexer.reading.records import has_real_numbers, table_of, texts_of
from suchlike_indexer.reading.table import TEXT, Options, Table, Texts, as_texts, check_shape, unique_names
from suchlike_schemas.errors import InvalidInput, shown, suggest


def read_parquet(data: bytes, name: str, options: Options) -> Table:
    try:
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError) as problem:
        raise InvalidInput(f"{name} is a damaged Parquet file ({problem}). Export it again.") from None
    return _table(name, zip(table.column_names, table.columns, strict=True), len(table), options)


def read_frame(frame: Any, name: str, options: Options) -> Table:
    index = frame.index
    levels = [(label or "key", index.get_level_values(level)) for level, label in enumerate(index.names)]
    unnamed_numbers = index.names == [None] and pd.api.types.is_numeric_dtype(index)
    series = [] if unnamed_numbers else [(label, values) for label, values in levels if label not in frame.columns]
    columns = [(str(label), _from_pandas(values)) for label, values in [*series, *frame.items()]]
    return _table(name, columns, len(frame), options)


def read_workbook(data: bytes, name: str, options: Options) -> Table:
    try:
        rows = _sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), name, options).to_python(skip_empty_area=False)
    except CalamineError as problem:
        raise InvalidInput(f"{name} cannot be read as a workbook ({problem}). Save it again as .xlsx or CSV.") from None
    header = find_header([texts_of(row).to_pylist() for row in rows[:HEAD_ROWS]], name, options)
    body = rows[header.start :]
    cells = {
        column: [row[place] if place < len(row) else None for row in body] for place, column in enumerate(header.names)
    }
    typed = {column for column, values in cells.items() if has_real_numbers(values)}
    columns = {column: texts_of(values) for column, values in cells.items()}
    return Table(name, columns, np.arange(len(body)) + header.start + 1, "row", typed, header.named)


def _sheet(workbook: CalamineWorkbook, name: str, options: Options) -> Any:
    names = workbook.sheet_names
    if options.sheet and not (names := [sheet for sheet in names if key(sheet) == key(options.sheet)]):
        fix = suggest(options.sheet, workbook.sheet_names)
        raise InvalidInput(f"{options.flags}sheet: {name} has no sheet {shown(options.sheet)}. {fix}")
    opened = (workbook.get_sheet_by_name(sheet, load_merged_cells=False) for sheet in names)
    sheets = [sheet for sheet in opened if sheet.height]
    if not sheets:
        raise InvalidInput(f"{name} is empty.")
    fullest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    check_shape(name, fullest.width)
    if len(sheets) > 1:
        options.notes.append(
            f"{name} has several sheets. Read the largest, {shown(fullest.name)}; {options.flags}sheet picks another."
        )
    return fullest


def _from_pandas(values: Any) -> Any:
    if values.dtype != object:
        with suppress(pa.ArrowException, TypeError):
            array = pa.array(values, from_pandas=True)
            return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    return [None if missing else value for value, missing in zip(values, pd.isna(values), strict=True)]


def _table(name: str, sources: Iterable[tuple[str, Any]], rows: int, options: Options) -> Table:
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
    return Table(name, {label: texts for label, (texts, _) in named.items()}, np.arange(rows) + 1, "row", typed_names)


def _parts(label: str, source: Any, name: str, keep_objects: bool) -> list[tuple[str, Texts, bool]]:
    """A column as text, with whether it held real numbers. A column of objects becomes several."""
    if isinstance(source, pa.ChunkedArray):
        if not pa.types.is_nested(source.type):
            with suppress(pa.ArrowException):
                return [(label, _cast(source), pa.types.is_floating(source.type) or pa.types.is_decimal(source.type))]
        source = source.to_pylist(maps_as_pydicts="lossy")
    return _python_parts(label, source, name, keep_objects)


def _python_parts(label: str, values: Sequence[object], name: str, keep_objects: bool) -> list[tuple[str, Texts, bool]]:
    if dict not in map(type, values):
        return [(label, texts_of(values, keep_objects), has_real_numbers(values))]
    table = table_of([[{} if value is None else {label: value} for value in values]], name, keep_objects=keep_objects)
    return [(column, texts, column in table.typed) for column, texts in table.columns.items()]


def _cast(array: Any) -> Texts:
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_nan(array), None, array)
        with suppress(pa.ArrowInvalid):  # whole numbers may be ids, which must not come out as 1e+10
            array = array.cast(pa.int64())
    return array.cast(TEXT).fill_null("")
