"""Parse a column's cells into stored values, each distinct text once."""

import re
from collections import defaultdict

import numpy as np

from suchlike_engine.values.cells import parse_cell, tag_key
from suchlike_engine.values.dates import AmbiguousDate, ticks_per_second, to_iso
from suchlike_indexer.reading.table import Cells, Mask, TextTable, count
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import InvalidInput, shown

Values = dict[str, list[Value]]  # by column

_MILLISECONDS_PER_DAY = 86_400_000


def parse_column(table: TextTable, column: Column, cells: Cells, notes: list[str]) -> list[Value]:
    """Return a value for each row."""
    if column.role == "date":
        cells = _in_one_unit(cells)
    values = parse_distinct(table, column, cells, notes)
    if column.role == "tags":
        values = _one_spelling(values, cells.counts.tolist())
    return [values[code] for code in cells.codes.tolist()]


def parse_distinct(table: TextTable, column: Column, cells: Cells, notes: list[str]) -> list[Value]:
    """Return a value for each of the distinct texts, with None for those that cannot be read."""
    values: list[Value] = []
    unread_codes: list[int] = []
    example = ""
    for code, text in enumerate(cells.texts):
        try:
            values.append(parse_cell(column, text) if text else None)
        except AmbiguousDate as problem:
            where = table.where(np.flatnonzero(cells.codes == code))
            raise InvalidInput(f"{table.name}, {where}. {problem}") from None
        except InvalidInput as problem:
            values.append(None)
            unread_codes.append(code)
            example = example or str(problem).removeprefix(f"In {shown(column.name)}: ")
    if unread_codes:
        unread = np.isin(cells.codes, unread_codes)
        report_unread(table, column.name, unread, cells.filled, example, notes)
    return values


def _in_one_unit(cells: Cells) -> Cells:
    """Write out the whole days in a column that is mostly epoch milliseconds.

    Those around 1970 are small enough that, each by itself, they would pass for seconds.
    """
    epochs = {text: int(text) for text in cells.texts if re.fullmatch(r"-?\d{1,13}", text)}
    in_milliseconds = sum(ticks_per_second(epoch) > 1 for epoch in epochs.values())
    if not epochs or in_milliseconds < len(epochs) / 2:
        return cells
    days = {
        text: to_iso(epoch / 1_000)
        for text, epoch in epochs.items()
        if epoch % _MILLISECONDS_PER_DAY == 0
    }
    return Cells([days.get(text, text) for text in cells.texts], cells.codes)


def report_unread(
    table: TextTable, name: str, unread: Mask, filled: Mask, example: str, notes: list[str]
) -> None:
    """Note a few values that cannot be read. Refuse most, which mean that the role is wrong."""
    rows = np.flatnonzero(unread)
    summary = f"{count(len(rows), 'value')} of {shown(name)}, at {table.where(rows)}. {example}"
    if len(rows) * 2 > filled.sum():
        raise InvalidInput(f"{table.name}: cannot read {summary} Or give the column another role.")
    notes.append(f"{table.name}: left empty {summary}")


def tags_in(value: Value) -> list[str]:
    """Return a value's tags: those of a list, a lone text, or none."""
    if isinstance(value, list):
        return value
    if isinstance(value, str):
        return [value]
    return []


def _one_spelling(values: list[Value], counts: list[int]) -> list[Value]:
    """Respell each tag as it is most often written.

    `counts` holds the rows that have each value.
    """
    uses: dict[str, int] = defaultdict(int)
    for value, rows in zip(values, counts, strict=True):
        for tag in tags_in(value):
            uses[tag] += rows
    spellings_by_key = defaultdict(list)
    for tag in uses:
        spellings_by_key[tag_key(tag)].append(tag)

    def preference(tag: str) -> tuple[int, bool, bool, int, str]:
        # Between equals, "Sci-Fi" is preferred to "SCI-FI" and "sci-fi".
        return -uses[tag], tag.isupper(), tag.islower(), len(tag), tag

    preferred: dict[str, str] = {}
    for tags in spellings_by_key.values():
        best = tags[0] if len(tags) == 1 else min(tags, key=preference)
        preferred |= dict.fromkeys(tags, best)
    return [_respelled(value, preferred) for value in values]


def _respelled(value: Value, spelling: dict[str, str]) -> Value:
    if isinstance(value, list):
        return list(dict.fromkeys(map(spelling.__getitem__, value)))
    return spelling[value] if isinstance(value, str) else None
