"""Read an item as search does, for a build and for a live change."""

from collections.abc import Mapping

from suchlike_engine.catalog.edits import Product
from suchlike_engine.content.config import cell_tags
from suchlike_engine.search.config import Document, SearchConfig
from suchlike_schemas.columns import Column, Value

_YEAR_DIGITS = 4


class DocumentReader:
    """Picks the searched text and the codes out of items."""

    def __init__(self, config: SearchConfig, columns: Mapping[str, Column]) -> None:
        self._fields = [(columns[field.name], field.kind) for field in config.fields]
        self._code_columns = [columns[name] for name in config.code_columns]
        self._sources = {name: source for source, name in enumerate(config.code_columns)}

    def read(self, product: Product) -> Document:
        """Return a product's document. Boilerplate stays, so that "washable" finds all that are."""
        item = product.item
        cells = [
            _year(item[column.name]) if kind == "year" else cell_tags(column, item[column.name])
            for column, kind in self._fields
        ]
        return Document(cells, self._codes(product))

    def _codes(self, product: Product) -> list[tuple[str, int]]:
        """Return the codes in the item's own cells, and those of its published variants."""
        codes = [
            (code, source)
            for source, column in enumerate(self._code_columns)
            for code in cell_tags(column, product.item[column.name])
        ]
        unknown_source = len(self._sources)
        for variant in product.variants:
            columns = dict(zip(variant.codes, variant.columns, strict=False))
            for code in variant.codes if variant.kind in ("variant", "parent") else ():
                source = self._sources.get(columns.get(code, ""), unknown_source)
                # A sole variant's codes are in the item's cells, where an upsert may change them.
                if len(product.variants) > 1 or source == unknown_source:
                    codes.append((code, source))
        return list(dict.fromkeys(codes))


def _year(value: Value) -> list[str]:
    """Return the year of a number such as 1999.0, or of a date in ISO 8601."""
    year = str(value)[:_YEAR_DIGITS]
    return [year] if year.isdigit() else []
