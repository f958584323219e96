"""Pack a catalog's items, titles, variants and filterable fields into arrays."""

from collections.abc import Iterator

import msgspec

from suchlike_engine.arrays import Array, load, save
from suchlike_engine.catalog.items import CatalogArrays
from suchlike_engine.catalog.variants import VariantArrays
from suchlike_engine.compute.strings import pack_bytes, pack_table
from suchlike_engine.filtering.fields import Field
from suchlike_engine.search.titles import TitleArrays, pack_titles
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.columns import Item


def items_of(catalog: ParsedCatalog) -> Iterator[Item]:
    """Yield each item's fields, by row."""
    names = [column.name for column in catalog.columns]
    for cells in zip(*map(catalog.values.get, names), strict=True):
        yield dict(zip(names, cells, strict=True))


def catalog_arrays(catalog: ParsedCatalog) -> dict[str, Array]:
    """Return the arrays that store a catalog in a generation."""
    stored = CatalogArrays(
        ids=pack_table(catalog.ids),
        items=pack_bytes(map(msgspec.json.Encoder().encode, items_of(catalog))),
        titles=load(TitleArrays, pack_titles(_titles(catalog))),
        variants=VariantArrays.of(catalog.ids, catalog.variants),
        fields=[Field.of(column, catalog.values[column.name]) for column in catalog.columns],
    )
    return save(stored)


def _titles(catalog: ParsedCatalog) -> list[str]:
    for column in catalog.columns:
        if column.role == "title":
            return [str(value or "") for value in catalog.values[column.name]]
    return [""] * len(catalog.ids)
