"""Count a field's values, or find their range, over some of the items."""

from typing import Any

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_schemas import limits
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import InvalidRequest
from suchlike_schemas.results import Facet

COUNTED_ROLES = ("tags", "flag")
RANGED_ROLES = ("number", "date")


def check_facet(column: Column) -> None:
    """Refuse a column that has neither counts nor a range."""
    if column.role not in COUNTED_ROLES + RANGED_ROLES:
        raise InvalidRequest(
            f"A facet is of tags, flags, numbers or dates, and {column.name!r} holds none of these. "
            "To count its values, build with it named in --tags."
        )


def facet(catalog: Catalog, column: Column, rows: Rows) -> Facet:
    """Return what a results page shows of one field, over these rows, which rise."""
    if column.role in RANGED_ROLES:
        low, high = value_range(catalog, column, rows)
        return {"min": low, "max": high}
    counted = commonest(catalog, column, rows)
    return [{"value": value, "count": count} for value, count in counted]


def commonest(catalog: Catalog, column: Column, rows: Rows) -> list[tuple[Any, int]]:
    """Return the commonest values, told apart as a filter does, and how many items have each.

    Each is spelled as in the first of the items that has it.
    """
    firsts, counts = catalog.field(column.name).tally(rows)
    top = np.argsort(-counts, kind="stable")[: limits.FACET_VALUES]
    values = values_at(catalog, column, firsts[top])
    return list(zip(values, counts[top].tolist(), strict=True))


def value_range(catalog: Catalog, column: Column, rows: Rows) -> tuple[Any, Any]:
    """Return the lowest and the highest value, or None for both if no item has one."""
    field = catalog.field(column.name)
    entries = field.entries_of(rows)
    if not len(entries):
        return None, None
    keys = field.keys[entries]
    low, high = values_at(catalog, column, entries[[keys.argmin(), keys.argmax()]])
    return low, high


def values_at(catalog: Catalog, column: Column, entries: Rows) -> list[Any]:
    """Read the values behind some of a field's entries, which hold only their keys."""
    owners = catalog.field(column.name).owners
    rows = owners[entries]
    cells: list[Any] = [catalog.cell(row, column.name) for row in rows.tolist()]
    if not column.many:
        return cells
    places = entries - owners.searchsorted(rows)
    return [cell[place] for cell, place in zip(cells, places.tolist(), strict=True)]
