"""Rows that have one id: duplicates, variants of one product, or a mistake."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec

from suchlike_indexer.reading.table import Table, count
from suchlike_indexer.reading.values import Values
from suchlike_schemas.columns import Value
from suchlike_schemas.errors import InvalidInput, shown


@dataclass
class Repeats:
    """The rows whose id an earlier row has."""

    duplicates: list[int] = field(default_factory=list)
    conflicts: dict[int, int] = field(default_factory=dict)  # each with the first row of its id
    variants: dict[int, list[int]] = field(
        default_factory=lambda: defaultdict(list)
    )  # by the first row of their id


def find_repeats(
    ids: list[str], values: Values, title: str | None, heads: Mapping[int, int]
) -> tuple[list[int], Repeats]:
    """Sort out the rows that repeat an id, and return the head row of each id too.

    `heads` holds the head row of each row that the export links to a product. Such a row has its head's id, and is a
    variant whatever its title.
    """
    first_rows: dict[str, int] = {}
    later = []
    for row, item_id in enumerate(ids):
        if item_id and row not in heads and first_rows.setdefault(item_id, row) != row:
            later.append(row)
    later += sorted(row for row in heads if ids[row])

    repeats = Repeats()
    seen = {(first, _content(values, first)) for first in {first_rows[ids[row]] for row in later}}
    for row in later:
        first = first_rows[ids[row]]
        content = (first, _content(values, row))
        if row in heads:
            is_variant = heads[row] not in repeats.conflicts
        else:
            is_variant = title is not None and _may_be_one(values[title][row], values[title][first])
        if content in seen:
            repeats.duplicates.append(row)
        elif is_variant:
            repeats.variants[first].append(row)
        else:
            repeats.conflicts[row] = first
        seen.add(content)
    return list(first_rows.values()), repeats


def _may_be_one(title: Value, other: Value) -> bool:
    return title is None or other is None or title == other


def _content(values: Values, row: int) -> bytes:
    return msgspec.json.encode([column[row] for column in values.values()])


def report_repeats(
    table: Table, ids: list[str], repeats: Repeats, link: str | None, notes: list[str]
) -> None:
    """`link` is the column that links variants to their product, if one does."""
    if rows := repeats.duplicates:
        notes.append(
            f"{table.name}: left out {count(len(rows), 'exact duplicate')}, at {table.where(rows)}."
        )
    if rows := sorted(row for variants in repeats.variants.values() for row in variants):
        by_link = f" by {shown(link)}" if link else ""
        notes.append(
            f"{table.name}: folded {count(len(rows), 'row')} into {count(len(repeats.variants), 'product')}{by_link}, "
            f"as variants, at {table.where(rows)}."
        )
    if rows := list(repeats.conflicts):
        example = (
            f"{shown(ids[rows[0]])} is at {table.where([repeats.conflicts[rows[0]], rows[0]])}"
        )
        fix = "Give each item its own id, or name another column with --id."
        if len(rows) > max(1, len(ids) // 20):
            raise InvalidInput(
                f"{table.name} has different rows with one id, at {table.where(rows)}: {example}. {fix}"
            )
        notes.append(
            f"{table.name}: left out {count(len(rows), 'row')} whose id a different row has, at {table.where(rows)}: "
            f"{example}. {fix}"
        )
