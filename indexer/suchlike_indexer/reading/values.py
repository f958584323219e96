"""A column's cells into stored values."""

import re
from collections import defaultdict

import numpy as np

from suchlike_engine.values.cells import parse_cell, tag_key
from suchlike_engine.values.dates import AmbiguousDate, ticks_per_second, to_iso
from suchlike_indexer.reading.table import Cells, Mask, Table, count
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import InvalidInput, shown

Values = dict[str, list[Value]]  # by column


def parse_column(table: Table, column: Column, cells: Cells, notes: list[str]) -> list[Value]:
    """A value for each row."""
    values = parse_distinct(
        table, column, _in_one_unit(cells) if column.role == "date" else cells, notes
    )
    if column.role == "tags":
        values = _one_spelling(values, cells.counts.tolist())
    return [values[code] for code in cells.codes.tolist()]


def parse_distinct(table: Table, column: Column, cells: Cells, notes: list[str]) -> list[Value]:
    """A value for each of the distinct texts."""
    values: list[Value] = []
    problems: dict[int, str] = {}
    for code, text in enumerate(cells.texts):
        try:
            values.append(parse_cell(column, text) if text else None)
        except AmbiguousDate as problem:
            raise InvalidInput(
                f"{table.name}, {table.where(np.flatnonzero(cells.codes == code))}. {problem}"
            ) from None
        except InvalidInput as problem:
            values.append(None)
            problems[code] = (
                "" if problems else str(problem).removeprefix(f"In {shown(column.name)}: ")
            )
    if problems:
        unread = np.isin(cells.codes, list(problems))
        report_unread(
            table, column.name, unread, cells.filled, next(iter(problems.values())), notes
        )
    return values


def _in_one_unit(cells: Cells) -> Cells:
    """In a column of epoch milliseconds, the days around 1970 are small enough to pass for seconds."""
    epochs = {text: int(text) for text in cells.texts if re.fullmatch(r"-?\d{1,13}", text)}
    if sum(ticks_per_second(epoch) > 1 for epoch in epochs.values()) * 2 < max(len(epochs), 1):
        return cells
    days = {
        text: to_iso(epoch / 1_000) for text, epoch in epochs.items() if epoch % 86_400_000 == 0
    }
    return Cells([days.get(text, text) for text in cells.texts], cells.codes)


def report_unread(
    table: Table, name: str, unread: Mask, filled: Mask, example: str, notes: list[str]
) -> None:
    """A few values that cannot be read are left empty and named. Many mean that the column has the wrong role."""
    rows = np.flatnonzero(unread)
    summary = f"{count(len(rows), 'value')} of {shown(name)}, at {table.where(rows)}. {example}"
    if len(rows) * 2 > filled.sum():
        raise InvalidInput(f"{table.name}: cannot read {summary} Or give the column another role.")
    notes.append(f"{table.name}: left empty {summary}")


def tags_in(value: Value) -> list[str]:
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []


def _one_spelling(values: list[Value], counts: list[int]) -> list[Value]:
    """Each tag as it is most often written. Between equals, "Sci-Fi" is preferred to "SCI-FI" and "sci-fi"."""
    uses: dict[str, int] = defaultdict(int)
    for value, rows in zip(values, counts, strict=True):
        for tag in tags_in(value):
            uses[tag] += rows
    rivals = defaultdict(list)
    for tag in uses:
        rivals[tag_key(tag)].append(tag)
    spelling: dict[str, str] = {}
    for tags in rivals.values():
        best = (
            min(tags, key=lambda tag: (-uses[tag], tag.isupper(), tag.islower(), len(tag), tag))
            if tags[1:]
            else tags[0]
        )
        spelling |= dict.fromkeys(tags, best)
    return [_respelled(value, spelling) for value in values]


def _respelled(value: Value, spelling: dict[str, str]) -> Value:
    if isinstance(value, list):
        return list(dict.fromkeys(map(spelling.__getitem__, value)))
    return spelling[value] if isinstance(value, str) else None
