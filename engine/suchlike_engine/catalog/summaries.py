"""Summarise each field by its commonest values or its range, over the items that a caller sees."""

from functools import partial

from suchlike_engine.arrays import Rows
from suchlike_engine.catalog.facets import COUNTED_ROLES, RANGED_ROLES, commonest, value_range
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.filtering.fields import key_of
from suchlike_schemas.columns import Column
from suchlike_schemas.results import FieldSummary, ValueCount


def field_summaries(visibility: Visibility) -> list[FieldSummary]:
    """Summarise every visible field. A summary is kept until its column changes."""
    catalog = visibility.catalog
    return [
        catalog.derived(
            ("summary", column.name, visibility.is_public),
            partial(_summary, catalog, column, visibility.items.rows),
            [column.name],
        )
        for column in visibility.columns.values()
    ]


def _summary(catalog: Catalog, column: Column, visible: Rows) -> FieldSummary:
    summary = FieldSummary(column.name, column.role, encoded=column.encoded)
    if column.role in RANGED_ROLES:
        summary.low, summary.high = value_range(catalog, column, visible)
    elif column.role in COUNTED_ROLES:
        placeholders = {key_of(column, placeholder) for placeholder in column.placeholders}
        summary.values = [
            ValueCount(str(value).lower() if column.role == "flag" else value, count)
            for value, count in commonest(catalog, column, visible)
            if key_of(column, value) not in placeholders
        ]
    return summary
