"""Where a table starts in a sheet or a CSV file, and what its columns are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from suchlike_indexer.reading.names import is_known, key
from suchlike_indexer.reading.table import Options, check_shape, count, unique_names
from suchlike_schemas.errors import InvalidInput

HEAD_ROWS = 200
Row = Sequence[str]

_PREAMBLE_ROWS = 30
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,/: TZ-]*")
_NO_NAME = re.compile(r"https?://.*|.{120,}", re.DOTALL)


@dataclass(frozen=True)
class Header:
    names: list[str]
    start: int  # the first row of data
    named: bool


def find_header(head: Sequence[Row], name: str, options: Options) -> Header:
    rows = [(number, _trimmed(row)) for number, row in enumerate(head) if "".join(row).strip()]
    if not rows:
        raise InvalidInput(f"{name} is empty.")
    check_shape(name, max(len(row) for _, row in rows))
    skipped = _preamble(rows)
    start, first, below = (
        rows[skipped][0],
        rows[skipped][1],
        [row for _, row in rows[skipped + 1 :]],
    )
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
    cells = [cell.strip() for cell in row]
    while not cells[-1]:
        cells.pop()
    return cells


def _usual(sizes: list[int]) -> int:
    """The size of a full row, which neither sparse rows nor a few broken ones change."""
    return sorted(sizes)[len(sizes) * 3 // 4]


def _preamble(rows: list[tuple[int, list[str]]]) -> int:
    """How many rows of titles and remarks stand above the table."""
    filled = [sum(map(bool, row)) for _, row in rows]
    known = [sum(map(is_known, row)) for _, row in rows[:_PREAMBLE_ROWS]]
    full = _usual(filled)

    def is_remark(place: int) -> bool:
        (number, row), below = rows[place], place + 1
        set_apart = rows[below][0] > number + 1
        if row[0].startswith("# ") or (
            known[place] < filled[place] and known[below] == filled[below] > 1
        ):
            return True
        if filled[place] < full and max(known[below:]) > known[place]:
            return True  # a fuller row further down reads more like a header
        if known[place]:
            return False
        if set_apart:
            return filled[place] < full or known[below] > 0
        return filled[place] * 2 <= full or known[below] >= max(2, full / 2)

    return next((place for place in range(len(known) - 1) if not is_remark(place)), len(known) - 1)


def _is_data(first: Row, below: list[list[str]]) -> bool:
    others = [row for row in below if row != first]
    recurs = [
        bool(cell) and any(row[place : place + 1] == [cell] for row in others)
        for place, cell in enumerate(first)
    ]
    known = sum(is_known(cell) and not again for cell, again in zip(first, recurs, strict=True))
    numbers = [
        bool(_NUMBER.fullmatch(cell)) for cell in first
    ]  # years or positions may well be names
    proofs = sum(recurs) + sum(bool(_NO_NAME.fullmatch(cell)) for cell in first)
    return proofs + (sum(numbers) if numbers[0] or not known else 0) > known


def _given(first: Row, start: int, width: int, name: str, options: Options) -> Header:
    if len(options.header) < width:
        raise InvalidInput(
            f"{options.flags}header has {count(len(options.header), 'name')}, but {name} has {width} columns."
        )
    repeated = list(map(key, first)) == list(map(key, options.header))
    return Header(unique_names(options.header), start + repeated, named=True)
