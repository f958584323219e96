"""Pack a catalog's items, variants and filterable fields into arrays."""

from collections.abc import Iterator

import msgspec
import numpy as np

from suchlike_engine.catalog.built import CatalogArrays
from suchlike_engine.catalog.variants import VariantArrays, Variants
from suchlike_engine.compute.strings import Strings, pack_bytes, pack_table
from suchlike_engine.filtering.fields import Field
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.columns import Column, Item, Value


def items_of(catalog: ParsedCatalog) -> Iterator[Item]:
    """Yield each item's fields, by row."""
    names = [column.name for column in catalog.columns]
    for cells in zip(*map(catalog.values.get, names), strict=True):
        yield dict(zip(names, cells, strict=True))


def catalog_arrays(catalog: ParsedCatalog) -> CatalogArrays:
    """Return the arrays that store a catalog in a generation."""
    return CatalogArrays(
        ids=pack_table(catalog.ids),
        items=pack_bytes(map(msgspec.json.Encoder().encode, items_of(catalog))),
        variants=VariantArrays.of(catalog.ids, catalog.variants),
        fields=[Field.of(column, catalog.values[column.name]) for column in catalog.columns],
    )


def unpacked_catalog(
    columns: list[Column], ids: Strings, items: Strings, variants: VariantArrays | None
) -> ParsedCatalog:
    """Return the catalog that these arrays were packed from, to encode it again."""
    item_ids = list(ids)
    values: dict[str, list[Value]] = {column.name: [] for column in columns}
    for row in range(len(item_ids)):
        for name, value in msgspec.json.decode(items.raw(row)).items():
            values[name].append(value)
    by_id = {}
    if variants is not None:
        lookup = Variants(variants)
        for row, item_id in enumerate(item_ids):
            if listed := lookup.of(row):
                by_id[item_id] = listed
    rows = np.arange(len(item_ids))
    return ParsedCatalog(columns, item_ids, values, rows, len(item_ids), variants=by_id)
