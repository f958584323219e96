"""Count a field's values, or find their range, over some of the items."""

from typing import Any

import numpy as np

from suchlike_engine.arrays import Mask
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


def facet(catalog: Catalog, column: Column, items: Mask) -> Facet:
    """Return what a results page shows of one field, over these items (rows,)."""
    if column.role in RANGED_ROLES:
        low, high = value_range(catalog, column, items)
        return {"min": low, "max": high}
    counted = commonest(catalog, column, items)
    return [{"value": value, "count": count} for value, count in counted]


def commonest(catalog: Catalog, column: Column, items: Mask) -> list[tuple[Any, int]]:
    """Return the commonest values, told apart as a filter does, and how many items have each.

    Each is spelled as in the first of the items that has it.
    """
    firsts, counts = catalog.field(column.name).tally(items)
    top = np.argsort(-counts, kind="stable")[: limits.FACET_VALUES]
    values = [value_at(catalog, column, entry) for entry in firsts[top].tolist()]
    return list(zip(values, counts[top].tolist(), strict=True))


def value_range(catalog: Catalog, column: Column, items: Mask) -> tuple[Any, Any]:
    """Return the lowest and the highest value, or None for both if no item has one."""
    field = catalog.field(column.name)
    entries = np.flatnonzero(items[field.owners])
    if not len(entries):
        return None, None
    keys = field.keys[entries]
    return (
        value_at(catalog, column, entries[keys.argmin()]),
        value_at(catalog, column, entries[keys.argmax()]),
    )


def value_at(catalog: Catalog, column: Column, entry: int) -> Any:
    """Read the value behind one of a field's entries, which holds only its key."""
    owners = catalog.field(column.name).owners
    row = owners[entry]
    cell = catalog.cells(int(row), [column.name])[column.name]
    return cell[entry - owners.searchsorted(row)] if isinstance(cell, list) else cell
