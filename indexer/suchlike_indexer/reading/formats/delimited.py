"""Read CSV and its relatives."""

import re
from typing import Any, NamedTuple

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from suchlike_indexer.reading.formats.csv_rows import CsvRows
from suchlike_indexer.reading.formats.header import HEAD_ROWS, Header, find_header
from suchlike_indexer.reading.table import (
    TEXT,
    FileOptions,
    TextTable,
    check_shape,
    places_in_words,
    report_broken,
)
from suchlike_schemas.errors import InvalidInput, shown

_SEPARATORS = [",", ";", "\t", "|", "~", "^", "\x01"]
# Separators that are hard to type on a command line.
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_STAND_IN = "\x1f"  # for a separator that Arrow cannot take, such as "::"
# The separator is detected from this much of the file.
_SAMPLE_BYTES = 64_000
# Excel takes a first line such as "sep=;" to name the separator.
_EXCEL_HINT = re.compile(rb'\A"?sep=(.)"?[ ,;\t]*(?=[\r\n])')
# Arrow parses a block at a time, and a row must fit in one.
_MIN_BLOCK_BYTES = 2**24
_MAX_BLOCK_BYTES = 2**30


class UnevenRow(NamedTuple):
    """A row with too few or too many fields."""

    position: int  # among the rows that are not blank
    width: int
    text: str


def read_delimited(data: bytes, name: str, options: FileOptions) -> TextTable:
    """Read UTF-8 text with a separator between its fields."""
    rows = CsvRows.of(*_with_separator(data, options))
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


def _with_separator(data: bytes, options: FileOptions) -> tuple[bytes, str]:
    """Return the text and its separator, which is replaced if it is longer than one byte."""
    separator = _SPELLED.get(options.separator or "", options.separator)
    hint = _EXCEL_HINT.match(data)
    if hint:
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
    """Detect the separator. A file of one column gets a separator that it does not contain."""
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else _STAND_IN


def _head(rows: CsvRows, name: str) -> list[list[str]]:
    """Return the fields of the first rows, each row with as many as it has."""
    stop = min(HEAD_ROWS, len(rows))
    filled = np.flatnonzero(rows.filled(0, stop))
    widths = [1] * len(filled)
    # Parsed as one column, every wider row is set aside with its width.
    _, wider = _parse(rows.buffer(0, stop), 1, rows)
    for uneven in wider:
        widths[uneven.position] = uneven.width
    check_shape(name, max(widths, default=0))
    table, _ = _evened(rows.buffer(0, stop), max(widths, default=1), rows)
    cells = zip(*(column.to_pylist() for column in table.columns), strict=True)
    head: list[list[str]] = [[] for _ in range(stop)]
    for row, width, fields in zip(filled, widths, cells, strict=True):
        head[row] = list(fields[:width])
    return head


def _body(rows: CsvRows, header: Header, name: str, options: FileOptions) -> TextTable:
    """Parse the rows below the header, and report those that have too many or too few fields."""
    width = len(header.names)
    lines = rows.lines[header.start : -1][rows.filled(header.start, len(rows))]
    # Short rows are padded, so a wide header could multiply the file. No row has more fields than
    # bytes.
    check_shape(name, width, len(lines), len(rows.data))
    table, uneven = _evened(rows.buffer(header.start, len(rows)), width, rows)
    long = []
    short = []
    for row in uneven:
        if row.width > width and _resized(row, width, rows.separator) is None:
            long.append(row.position)
        elif row.width < width and row.text.strip(rows.separator + " \t"):
            short.append(row.position)
    fix = f"more fields than the header's {width}. Quote fields with separators, or pass {options.flags}separator."
    report_broken(name, lines[long].tolist(), len(lines) - len(long), fix, options.notes)
    _note(
        name,
        lines[short].tolist(),
        "fewer fields than the header; the last ones were taken to be empty",
        options,
    )
    return TextTable(
        name, dict(zip(header.names, table.columns, strict=True)), lines, named=header.named
    )


def _evened(buffer: pa.Buffer, width: int, rows: CsvRows) -> tuple[Any, list[UnevenRow]]:
    """Parse every row as `width` fields, and also return the rows that had another number.

    A row with too many values comes out empty, and is dropped in cleaning.
    """
    table, uneven = _parse(buffer, width, rows)
    if not uneven:
        return table, uneven
    empty_row = '""' + rows.separator * (width - 1)
    text = "".join((_resized(row, width, rows.separator) or empty_row) + "\n" for row in uneven)
    resized, _ = _parse(pa.py_buffer(text.encode()), width, rows)

    # Put the resized rows back where they stood.
    is_uneven = np.zeros(len(table) + len(resized), bool)
    is_uneven[[row.position for row in uneven]] = True
    positions = np.concatenate([np.flatnonzero(~is_uneven), np.flatnonzero(is_uneven)])
    return pa.concat_tables([table, resized]).take(positions.argsort(kind="stable")), uneven


def _resized(row: UnevenRow, width: int, separator: str) -> str | None:
    """Add or remove empty fields at the end of a row. Return None if that would lose a value."""
    if row.width < width:
        return row.text + separator * (width - row.width)
    kept, *extra = row.text.rsplit(separator, row.width - width)
    return kept if all(field.strip() in ("", '""') for field in extra) else None


def _parse(buffer: pa.Buffer, width: int, rows: CsvRows) -> tuple[Any, list[UnevenRow]]:
    """Split the rows of `width` fields into an Arrow table, and set the others aside.

    Blank rows are skipped.
    """
    names = list(map(str, range(width)))
    uneven: list[UnevenRow] = []
    if not buffer.size:
        return pa.table({name: pa.array([], TEXT) for name in names}), uneven

    def set_aside(row: Any) -> str:
        uneven.append(UnevenRow(row.number - 1, row.actual_columns, row.text))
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


def _note(name: str, lines: list[int], doubt: str, options: FileOptions) -> None:
    """Tell the user of a doubt about these lines, if there are any."""
    if lines:
        options.notes.append(f"{name}, {places_in_words('line', lines)}: {doubt}.")
