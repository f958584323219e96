"""Summarise each field by its commonest values or its range, over the items that a caller sees."""

from functools import partial
from typing import Any

import numpy as np

from suchlike_engine.arrays import Mask
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.filtering.fields import key_of
from suchlike_schemas.columns import Column
from suchlike_schemas.results import FieldSummary, ValueCount

_LISTED_VALUES = 100  # enough for a menu


def field_summaries(visibility: Visibility) -> list[FieldSummary]:
    """Summarise every visible field. A summary is kept until an item changes."""
    catalog = visibility.catalog
    return [
        catalog.derived(
            ("summary", column.name, visibility.is_public),
            partial(_summary, catalog, column, visibility.items.mask),
        )
        for column in visibility.columns.values()
    ]


def _summary(catalog: Catalog, column: Column, visible: Mask) -> FieldSummary:
    summary = FieldSummary(column.name, column.role)
    if column.role in ("tags", "flag"):
        summary.values = _commonest(catalog, column, visible)
    elif column.role in ("number", "date"):
        field = catalog.field(column.name)
        entries = np.flatnonzero(visible[field.owners])
        if len(entries):
            summary.low = _value(catalog, column, entries[field.keys[entries].argmin()])
            summary.high = _value(catalog, column, entries[field.keys[entries].argmax()])
    return summary


def _commonest(catalog: Catalog, column: Column, visible: Mask) -> list[ValueCount]:
    """Count values as a filter tells them apart.

    Each is spelled as in the first visible item that has it.
    """
    field = catalog.field(column.name)
    firsts, counts = field.tally(visible)
    placeholders = [key_of(column, placeholder) for placeholder in column.placeholders]
    real = np.flatnonzero(~np.isin(field.keys[firsts], placeholders))
    top = real[np.argsort(-counts[real], kind="stable")[:_LISTED_VALUES]]
    values = []
    for entry, count in zip(firsts[top].tolist(), counts[top].tolist(), strict=True):
        text = str(_value(catalog, column, entry))
        if column.role == "flag":
            text = text.lower()
        values.append(ValueCount(text, count))
    return values


def _value(catalog: Catalog, column: Column, entry: int) -> Any:
    """Read the value behind one of a field's entries, which holds only its key."""
    owners = catalog.field(column.name).owners
    row = owners[entry]
    cell = catalog.cells(int(row), [column.name])[column.name]
    return cell[entry - owners.searchsorted(row)] if isinstance(cell, list) else cell
