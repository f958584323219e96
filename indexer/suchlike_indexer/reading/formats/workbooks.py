"""Read Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from suchlike_indexer.reading.formats.file_limits import Allowance
from suchlike_indexer.reading.formats.header import HEAD_ROWS, find_header
from suchlike_indexer.reading.formats.records import has_real_numbers, texts_of
from suchlike_indexer.reading.names import key
from suchlike_indexer.reading.table import FileOptions, TextTable, check_shape, is_too_sparse
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput, shown, suggest

_SHARED_STRINGS = "xl/sharedStrings.xml"
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
# A cell of an .xlsx sheet that is not empty. One of type "s" holds the number of a shared string.
_CELL = re.compile(
    rb'<c r="(?P<column>[A-Z]{1,3})(?P<row>\d{1,7})"'
    rb'(?:[^<>]* t="s"[^<>]*><v>(?P<string>\d{1,9})|[^<>]*[^/<>]>|>)'
)


def read_workbook(data: bytes, allowance: Allowance, options: FileOptions) -> TextTable:
    """Read the largest sheet of a workbook, or the one that `sheet` names."""
    name = allowance.name
    try:
        size = _checked_size(data, allowance) if data.startswith(b"PK") else len(data)
        sheet = _sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), name, options)
        _check_span(name, sheet.total_height + 1, sheet.total_width + 1, size)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as problem:
        raise InvalidInput(
            f"{name} cannot be read as a workbook ({problem}). Save it again as .xlsx or CSV."
        ) from None
    header = find_header([texts_of(row).to_pylist() for row in rows[:HEAD_ROWS]], name, options)
    body = rows[header.start :]
    cells = {
        column: [row[place] if place < len(row) else None for row in body]
        for place, column in enumerate(header.names)
    }
    typed = {column for column, values in cells.items() if has_real_numbers(values)}
    columns = {column: texts_of(values) for column, values in cells.items()}
    return TextTable(
        name, columns, np.arange(len(body)) + header.start + 1, "row", typed, header.named
    )


def _sheet(workbook: CalamineWorkbook, name: str, options: FileOptions) -> Any:
    """Choose the sheet to read."""
    names = workbook.sheet_names
    if options.sheet:
        names = [sheet for sheet in names if key(sheet) == key(options.sheet)]
    if options.sheet and not names:
        fix = suggest(options.sheet, workbook.sheet_names)
        raise InvalidInput(
            f"{options.flags}sheet: {name} has no sheet {shown(options.sheet)}. {fix}"
        )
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


def _checked_size(data: bytes, allowance: Allowance) -> int:
    """Return a zipped workbook's unpacked size, or refuse one that would take too much memory.

    calamine fills a sheet's whole rectangle, and copies a shared string into each cell that uses
    it. It ends the process when memory runs out, so both are measured first.
    """
    archive = zipfile.ZipFile(io.BytesIO(data))
    unpacked = sum(member.file_size for member in archive.infolist())
    allowance.check_table(unpacked)
    shared = archive.read(_SHARED_STRINGS) if _SHARED_STRINGS in archive.namelist() else b""
    string_sizes = dict(enumerate(map(len, shared.split(b"</si>"))))
    text_size = 0
    for sheet in filter(_SHEET.fullmatch, archive.namelist()):
        filled = 0
        height = 0
        columns = set()
        for cell in _CELL.finditer(archive.read(sheet)):
            filled += 1
            height = max(height, int(cell["row"]))
            columns.add(cell["column"])
            if cell["string"]:
                text_size += string_sizes.get(int(cell["string"]), 0)
        _check_span(allowance.name, height, max(map(_column_number, columns), default=0), filled)
    allowance.check_table(text_size)
    return unpacked


def _column_number(letters: bytes) -> int:
    """Count a spreadsheet's columns: A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _check_span(name: str, height: int, width: int, filled: int) -> None:
    """Refuse a sheet whose rectangle is nearly all empty."""
    if is_too_sparse(height * width, filled):
        raise InvalidInput(
            f"{name} has a sheet of {height:,} rows and {width:,} columns that fills under 1 cell in "
            f"{limits.SPARSENESS}, which is the limit. Delete the cells that lie far from the table."
        )
