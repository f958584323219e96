"""A catalog's items, titles and filterable fields, as parts."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from suchlike_engine.content.recipe import cell_tags
from suchlike_engine.filtering.fields import Field
from suchlike_engine.parts import Array, prefixed, to_json_part
from suchlike_engine.strings import pack_bytes, pack_table
from suchlike_engine.titles import pack_titles
from suchlike_engine.variants import pack_variants
from suchlike_indexer.reading import Catalog
from suchlike_schemas.columns import Column, Item
from suchlike_schemas.results import FieldSummary, ValueCount

_LISTED_VALUES = 100


def items_of(catalog: Catalog) -> Iterator[Item]:
    names = [column.name for column in catalog.columns]
    return (dict(zip(names, cells, strict=True)) for cells in zip(*map(catalog.values.get, names), strict=True))


def catalog_parts(catalog: Catalog) -> dict[str, Array]:
    title = next((column.name for column in catalog.columns if column.role == "title"), None)
    titles = [str(value or "") for value in catalog.values[title]] if title else [""] * len(catalog.ids)
    parts = {
        **prefixed("ids", pack_table(catalog.ids)),
        **prefixed("items", pack_bytes(map(msgspec.json.Encoder().encode, items_of(catalog)))),
        **prefixed("titles", pack_titles(titles)),
        **prefixed("variants", pack_variants(catalog.ids, catalog.variants)),
        "fields.json": to_json_part([_summary(column, catalog.values[column.name]) for column in catalog.columns]),
    }
    for position, column in enumerate(catalog.columns):
        parts |= prefixed("fields", Field.of(column, catalog.values[column.name]).parts(position))
    return parts


def _summary(column: Column, values: list[Any]) -> FieldSummary:
    summary = FieldSummary(column.name, column.role)
    present = [value for value in values if value is not None]
    if column.role in ("number", "date") and present:
        summary.low, summary.high = min(present), max(present)
    elif column.role == "flag":
        summary.values = [ValueCount(str(value).lower(), count) for value, count in Counter(present).most_common()]
    elif column.role == "tags":
        counts = Counter(tag for value in present for tag in cell_tags(column, value))
        summary.values = [ValueCount(*pair) for pair in counts.most_common(_LISTED_VALUES)]
    return summary
