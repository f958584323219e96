"""CSV and its relatives."""

import re
from typing import Any

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from suchlike_indexer.reading.formats.csv_rows import Rows
from suchlike_indexer.reading.formats.header import HEAD_ROWS, Header, find_header
from suchlike_indexer.reading.table import (
    TEXT,
    Options,
    Table,
    check_shape,
    places_in_words,
    report_broken,
)
from suchlike_schemas.errors import InvalidInput, shown

_SEPARATORS = [",", ";", "\t", "|", "~", "^", "\x01"]
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_STAND_IN = "\x1f"  # for a separator that Arrow cannot take, such as "::"
_SAMPLE_BYTES = 64_000
_EXCEL_HINT = re.compile(rb'\A"?sep=(.)"?[ ,;\t]*(?=[\r\n])')
# Arrow parses a block at a time, and a row must fit in one.
_MIN_BLOCK_BYTES = 2**24
_MAX_BLOCK_BYTES = 2**30

# A row with too few or too many fields: its position among the rows that are not blank, its width, and its text.
Uneven = tuple[int, int, str]


def read_delimited(data: bytes, name: str, options: Options) -> Table:
    """Read UTF-8 text with a separator between its fields."""
    rows = Rows.of(*_with_separator(data, options))
    try:
        header = find_header(_head(rows, name), name, options)
        if len(header.names) == 1 and not options.separator and set(header.names[0]) & set(",;\t|"):
            raise InvalidInput(
                f"Cannot tell what separates the fields of {name}. Pass {options.flags}separator."
            )
        table = _body(rows, header, name, options)
    except InvalidInput as problem:
        if not rows.stray_quotes:
            raise
        where = places_in_words("line", rows.stray_quotes)
        raise InvalidInput(
            f"{problem} The cause may be its unbalanced quotes, at {where}."
        ) from None
    _note(name, rows.stray_quotes, "a quote that does not pair up was read as text", options)
    swallowing = rows.swallowing(len(header.names))
    _note(
        name,
        swallowing,
        "a quoted field runs over lines that look like rows; check for a stray quote",
        options,
    )
    return table


def _with_separator(data: bytes, options: Options) -> tuple[bytes, str]:
    separator = _SPELLED.get(options.separator or "", options.separator)
    if hint := _EXCEL_HINT.match(data):
        data = data[hint.end() :]
        separator = separator or hint[1].decode(errors="replace")
    separator = separator or _sniffed(data)
    if set(separator) & set('"\r\n'):
        raise InvalidInput(
            f"{options.flags}separator: {shown(separator)} cannot separate fields. Try , or ; or tab."
        )
    if len(separator.encode()) > 1:
        return data.replace(separator.encode(), _STAND_IN.encode()), _STAND_IN
    return data, separator


def _sniffed(data: bytes) -> str:
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else _STAND_IN


def _head(rows: Rows, name: str) -> list[list[str]]:
    """The fields of the first rows, each row with as many as it has."""
    stop = min(HEAD_ROWS, len(rows))
    filled = np.flatnonzero(rows.filled(0, stop))
    widths = [1] * len(filled)
    for position, width, _ in _parse(rows.buffer(0, stop), 1, rows)[1]:
        widths[position] = width
    check_shape(name, max(widths, default=0))
    table, _ = _evened(rows.buffer(0, stop), max(widths, default=1), rows)
    cells = zip(*(column.to_pylist() for column in table.columns), strict=True)
    head: list[list[str]] = [[] for _ in range(stop)]
    for row, width, fields in zip(filled, widths, cells, strict=True):
        head[row] = list(fields[:width])
    return head


def _body(rows: Rows, header: Header, name: str, options: Options) -> Table:
    width = len(header.names)
    lines = rows.lines[header.start : -1][rows.filled(header.start, len(rows))]
    # Short rows are padded, so a wide header could multiply the file. No row has more fields than bytes.
    check_shape(name, width, len(lines), len(rows.data))
    table, uneven = _evened(rows.buffer(header.start, len(rows)), width, rows)
    long = [
        row
        for row, found, text in uneven
        if found > width and _resized(text, found, width, rows) is None
    ]
    short = [
        row for row, found, text in uneven if found < width and text.strip(rows.separator + " \t")
    ]
    fix = f"more fields than the header's {width}. Quote fields with separators, or pass {options.flags}separator."
    report_broken(name, lines[long].tolist(), len(lines) - len(long), fix, options.notes)
    _note(
        name,
        lines[short].tolist(),
        "fewer fields than the header; the last ones were taken to be empty",
        options,
    )
    return Table(
        name, dict(zip(header.names, table.columns, strict=True)), lines, named=header.named
    )


def _evened(buffer: pa.Buffer, width: int, rows: Rows) -> tuple[Any, list[Uneven]]:
    """Parse every row as `width` fields. One with too many values comes out empty, and is dropped in cleaning."""
    table, uneven = _parse(buffer, width, rows)
    if not uneven:
        return table, uneven
    empty_row = '""' + rows.separator * (width - 1)
    text = "".join(
        (_resized(text, found, width, rows) or empty_row) + "\n" for _, found, text in uneven
    )
    resized, _ = _parse(pa.py_buffer(text.encode()), width, rows)
    is_uneven = np.zeros(len(table) + len(resized), bool)
    is_uneven[[position for position, _, _ in uneven]] = True
    positions = np.concatenate([np.flatnonzero(~is_uneven), np.flatnonzero(is_uneven)])
    return pa.concat_tables([table, resized]).take(positions.argsort(kind="stable")), uneven


def _resized(text: str, found: int, width: int, rows: Rows) -> str | None:
    """Add or remove empty fields at the end of a row. Return None if that would lose a value."""
    if found < width:
        return text + rows.separator * (width - found)
    kept, *extra = text.rsplit(rows.separator, found - width)
    return kept if all(field.strip() in ("", '""') for field in extra) else None


def _parse(buffer: pa.Buffer, width: int, rows: Rows) -> tuple[Any, list[Uneven]]:
    """Split the rows of `width` fields into an Arrow table, and set the others aside. Blank rows are skipped."""
    names = list(map(str, range(width)))
    uneven: list[Uneven] = []
    if not buffer.size:
        return pa.table({name: pa.array([], TEXT) for name in names}), uneven

    def set_aside(row: Any) -> str:
        uneven.append((row.number - 1, row.actual_columns, row.text))
        return "skip"

    block_size = min(max(_MIN_BLOCK_BYTES, 2 * rows.longest), _MAX_BLOCK_BYTES)
    table = pyarrow.csv.read_csv(
        pa.BufferReader(buffer),
        # Arrow numbers the rows only when it runs on one thread.
        pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=rows.separator, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
    )
    return table, uneven


def _note(name: str, lines: list[int], doubt: str, options: Options) -> None:
    if lines:
        options.notes.append(f"{name}, {places_in_words('line', lines)}: {doubt}.")
