"""Rows into items: duplicates go, and the variants of a product are folded into one."""

from collections import defaultdict
from dataclasses import dataclass, field

import msgspec

from suchlike_indexer.reading.names import PRICE_WORDS, mentions, vocabulary
from suchlike_indexer.reading.table import Table, count
from suchlike_indexer.reading.values import tags_in
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import InvalidInput, shown

Values = dict[str, list[Value]]

_STOCK = vocabulary("qty quantity stock inventory")


@dataclass
class Repeats:
    """The rows whose id an earlier row has."""

    duplicates: list[int] = field(default_factory=list)
    conflicts: dict[int, int] = field(default_factory=dict)  # each with the first row of its id
    variants: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))  # by the first row of their id


def find_repeats(ids: list[str], values: Values, title: str | None) -> tuple[list[int], Repeats]:
    """Also returns the first row of each id."""
    first_rows: dict[str, int] = {}
    later = [(row, first) for row, id in enumerate(ids) if id and (first := first_rows.setdefault(id, row)) != row]
    repeats = Repeats()
    seen = {(first, _content(values, first)) for first in {first for _, first in later}}
    for row, first in later:
        content = (first, _content(values, row))
        if content in seen:
            repeats.duplicates.append(row)
        elif title and (values[title][row] in (None, values[title][first]) or values[title][first] is None):
            repeats.variants[first].append(row)
        else:
            repeats.conflicts[row] = first
        seen.add(content)
    return list(first_rows.values()), repeats


def _content(values: Values, row: int) -> bytes:
    return msgspec.json.encode([column[row] for column in values.values()])


def report_repeats(table: Table, ids: list[str], repeats: Repeats, notes: list[str]) -> None:
    if rows := repeats.duplicates:
        notes.append(f"{table.name}: left out {count(len(rows), 'exact duplicate')}, at {table.where(rows)}.")
    if rows := sorted(row for variants in repeats.variants.values() for row in variants):
        notes.append(
            f"{table.name}: folded {count(len(rows), 'row')} into an earlier one with the same id, as its variants, "
            f"at {table.where(rows)}. The first is a variant of {table.where([next(iter(repeats.variants))])}."
        )
    if rows := list(repeats.conflicts):
        example = f"{shown(ids[rows[0]])} is at {table.where([repeats.conflicts[rows[0]], rows[0]])}"
        fix = "Give each item its own id, or name another column with --id."
        if len(rows) > max(1, len(ids) // 20):
            raise InvalidInput(f"{table.name} has different rows with one id, at {table.where(rows)}: {example}. {fix}")
        notes.append(
            f"{table.name}: left out {count(len(rows), 'row')} whose id a different row has, at {table.where(rows)}: "
            f"{example}. {fix}"
        )


def fold_column(
    column: Column, values: list[Value], kept: list[int], variants: dict[int, list[int]]
) -> tuple[Column, list[Value]]:
    """One value for each kept row. A column of tags may come to hold lists."""
    folded = {first: _merged(column, [values[row] for row in (first, *rows)]) for first, rows in variants.items()}
    items = [folded.get(row, values[row]) for row in kept] if len(kept) < len(values) else values
    if column.many or not any(isinstance(value, list) for value in folded.values()):
        return column, items
    return msgspec.structs.replace(column, many=True), [tags_in(value) or None for value in items]


def _merged(column: Column, values: list[Value]) -> Value:
    """Every tag, the lowest price, the whole stock, and otherwise the first value."""
    present = [value for value in values if value is not None]
    if not present:
        return None
    if column.role == "tags":
        tags = list(dict.fromkeys(tag for value in present for tag in tags_in(value)))
        return tags if column.many or len(tags) > 1 else tags[0]
    if column.role == "flag" and mentions(column.name, _STOCK):
        return any(present)
    numbers = [value for value in present if isinstance(value, int | float) and column.role == "number"]
    if numbers and mentions(column.name, PRICE_WORDS):
        return min(numbers)
    return sum(numbers) if numbers and mentions(column.name, _STOCK) else present[0]
