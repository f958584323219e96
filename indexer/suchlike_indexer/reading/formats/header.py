"""Find where a table starts in a sheet or a CSV file, and what its columns are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from suchlike_indexer.reading.names import is_known, key
from suchlike_indexer.reading.table import FileOptions, check_shape, count, unique_names
from suchlike_schemas.errors import InvalidInput

# The header is judged from this many rows at the top.
HEAD_ROWS = 200
Row = Sequence[str]

# The header is among this many rows that are not blank.
_PREAMBLE_ROWS = 30
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,/: TZ-]*")
# A link or a long text, which no column is called.
_NO_NAME = re.compile(r"https?://.*|.{120,}", re.DOTALL)


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and where its data starts."""

    names: list[str]
    start: int  # the first row of data
    named: bool  # the names come from the file or the settings, and are not made up


def find_header(head: Sequence[Row], name: str, options: FileOptions) -> Header:
    """Find the header among a file's first rows, or make one up, and note any doubt."""
    rows = [(number, _trimmed(row)) for number, row in enumerate(head) if "".join(row).strip()]
    if not rows:
        raise InvalidInput(f"{name} is empty.")
    check_shape(name, max(len(row) for _, row in rows))
    skipped = _preamble(rows)
    start, first = rows[skipped]
    below = [row for _, row in rows[skipped + 1 :]]
    width = _usual([len(row) for row in below] or [len(first)])
    if skipped:
        options.notes.append(f"{name}: skipped {count(skipped, 'row')} above the table.")
    if options.header:
        return _given(first, start, width, name, options)
    if _is_data(first, below):
        options.notes.append(
            f"{name} has no header row. Name its columns with {options.flags}header NAME,NAME,…"
        )
        return Header(unique_names([""] * max(width, len(head[start]))), start, named=False)
    if not any(map(is_known, first)):
        options.notes.append(
            f"{name}: took the first row for the header. If it is data, pass {options.flags}header."
        )
    return Header(unique_names(head[start]), start + 1, named=True)


def _trimmed(row: Row) -> list[str]:
    """Strip the cells of a row that is not blank, and drop the empty ones at its end."""
    cells = [cell.strip() for cell in row]
    while not cells[-1]:
        cells.pop()
    return cells


def _usual(sizes: list[int]) -> int:
    """Return the upper quartile, which neither sparse rows nor a few broken ones change."""
    return sorted(sizes)[len(sizes) * 3 // 4]


def _preamble(rows: list[tuple[int, list[str]]]) -> int:
    """Count the titles and remarks above the table.

    `rows` are not blank, and have their numbers.
    """
    filled = [len(row) - row.count("") for _, row in rows]
    known = [sum(map(is_known, row)) for _, row in rows[:_PREAMBLE_ROWS]]
    full = _usual(filled)

    def is_remark(position: int) -> bool:
        number, row = rows[position]
        below = position + 1
        if row[0].startswith("# "):
            return True
        if known[position] < filled[position] and known[below] == filled[below] > 1:
            return True  # the next row has nothing but known names
        if filled[position] < full and max(known[below:]) > known[position]:
            return True  # a fuller row further down reads more like a header
        if known[position]:
            return False
        next_number, _ = rows[below]
        if next_number > number + 1:  # a blank row sets it apart
            return filled[position] < full or known[below] > 0
        return filled[position] <= full / 2 or known[below] >= max(2, full / 2)

    last = len(known) - 1
    return next((position for position in range(last) if not is_remark(position)), last)


def _is_data(first: Row, below: list[list[str]]) -> bool:
    """Return whether more of the first row's cells look like values than like names."""
    others = [row for row in below if row != first]
    like_names = 0
    like_values = 0
    for position, cell in enumerate(first):
        recurs = cell != "" and any(position < len(row) and row[position] == cell for row in others)
        if recurs:
            like_values += 1
        elif is_known(cell):
            like_names += 1
        if _NO_NAME.fullmatch(cell):
            like_values += 1
    # Years or positions may well be names, but not that of the first column.
    if _NUMBER.fullmatch(first[0]) or not like_names:
        like_values += len([cell for cell in first if _NUMBER.fullmatch(cell)])
    return like_values > like_names


def _given(first: Row, start: int, width: int, name: str, options: FileOptions) -> Header:
    """Use the names that the settings give, and skip a first row that only repeats them."""
    if len(options.header) < width:
        raise InvalidInput(
            f"{options.flags}header has {count(len(options.header), 'name')}, but {name} has {width} columns."
        )
    if list(map(key, first)) == list(map(key, options.header)):
        start += 1
    return Header(unique_names(options.header), start, named=True)
