"""Sort out rows that have one id: duplicates, variants of one product, or a mistake."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec

from suchlike_indexer.reading.inference.parsing import Values
from suchlike_indexer.reading.table import TextTable, count
from suchlike_schemas.columns import Value
from suchlike_schemas.errors import InvalidInput, shown

# Different rows with one id are left out, up to one row in this many. More mean a wrong id column.
_ROWS_PER_CONFLICT = 20


@dataclass
class Repeats:
    """The rows whose id an earlier row has."""

    duplicates: list[int] = field(default_factory=list)
    conflicts: dict[int, int] = field(default_factory=dict)  # each with the first row of its id
    # By the first row of their id.
    variants: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


def find_repeats(
    ids: list[str], values: Values, title: str | None, heads: Mapping[int, int]
) -> tuple[list[int], Repeats]:
    """Sort out the rows that repeat an id, and return the head row of each id too.

    `heads` holds the head row of each row that the export links to a product. Such a row has its
    head's id, and is a variant whatever its title.
    """
    first_rows: dict[str, int] = {}
    later = []
    for row, item_id in enumerate(ids):
        if item_id and row not in heads and first_rows.setdefault(item_id, row) != row:
            later.append(row)
    later += sorted(row for row in heads if ids[row])

    repeats = Repeats()
    repeated = {first_rows[ids[row]] for row in later}
    seen = {(first, _content(values, first)) for first in repeated}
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
    """Return whether two rows with these titles may be of one product."""
    return title is None or other is None or title == other


def _content(values: Values, row: int) -> bytes:
    """Return a row's values in a form that can be hashed."""
    return msgspec.json.encode([column[row] for column in values.values()])


def report_repeats(
    table: TextTable, ids: list[str], repeats: Repeats, link: str | None, notes: list[str]
) -> None:
    """Note the rows that were folded or left out, and refuse a table with many conflicts.

    `link` is the column that links variants to their product, if one does.
    """
    rows = repeats.duplicates
    if rows:
        notes.append(
            f"{table.name}: left out {count(len(rows), 'exact duplicate')}, at {table.where(rows)}."
        )
    rows = sorted(row for variants in repeats.variants.values() for row in variants)
    if rows:
        by_link = f" by {shown(link)}" if link else ""
        notes.append(
            f"{table.name}: folded {count(len(rows), 'row')} into {count(len(repeats.variants), 'product')}{by_link}, "
            f"as variants, at {table.where(rows)}."
        )
    rows = list(repeats.conflicts)
    if rows:
        example = (
            f"{shown(ids[rows[0]])} is at {table.where([repeats.conflicts[rows[0]], rows[0]])}"
        )
        fix = "Give each item its own id, or name another column with --id."
        if len(rows) > max(1, len(ids) // _ROWS_PER_CONFLICT):
            raise InvalidInput(
                f"{table.name} has different rows with one id, at {table.where(rows)}: {example}. {fix}"
            )
        notes.append(
            f"{table.name}: left out {count(len(rows), 'row')} whose id a different row has, at {table.where(rows)}: "
            f"{example}. {fix}"
        )
