"""A catalog's items, titles and filterable fields, as parts."""

from collections.abc import Iterator

import msgspec

from suchlike_engine.arrays import Array, prefixed, save
from suchlike_engine.catalog.variants import pack_variants
from suchlike_engine.compute.strings import pack_bytes, pack_table
from suchlike_engine.filtering.fields import Field
from suchlike_engine.search.titles import pack_titles
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.columns import Item


def items_of(catalog: ParsedCatalog) -> Iterator[Item]:
    names = [column.name for column in catalog.columns]
    return (
        dict(zip(names, cells, strict=True))
        for cells in zip(*map(catalog.values.get, names), strict=True)
    )


def catalog_arrays(catalog: ParsedCatalog) -> dict[str, Array]:
    title = next((column.name for column in catalog.columns if column.role == "title"), None)
    titles = (
        [str(value or "") for value in catalog.values[title]] if title else [""] * len(catalog.ids)
    )
    arrays = {
        **prefixed("ids", save(pack_table(catalog.ids))),
        **prefixed(
            "items", save(pack_bytes(map(msgspec.json.Encoder().encode, items_of(catalog))))
        ),
        **prefixed("titles", pack_titles(titles)),
        **prefixed("variants", pack_variants(catalog.ids, catalog.variants)),
    }
    for position, column in enumerate(catalog.columns):
        arrays |= prefixed("fields", Field.of(column, catalog.values[column.name]).arrays(position))
    return arrays
