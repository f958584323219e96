"""Choose the fields that search reads, and index the catalog's text and codes."""

import re

from suchlike_engine.catalog.documents import DocumentReader
from suchlike_engine.catalog.edits import Product
from suchlike_engine.compute.strings import pack_strings
from suchlike_engine.search.config import SearchConfig, SearchedField
from suchlike_engine.search.places import MAX_FIELDS
from suchlike_engine.search.segment import SearchArrays, make_segment
from suchlike_indexer.catalog.packing import items_of
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.reading.variants.names import is_option
from suchlike_schemas.columns import Column
from suchlike_schemas.manifest import Manifest
from suchlike_schemas.settings import Settings

# In BM25, a word of the title counts as this many words of another field.
_TITLE_BOOST = 2.0
# And a word of an option, such as a colour, as this many. A product may come in dozens.
_OPTION_BOOST = 0.5

# A column of numbers holds years if this share of them are whole and in this range.
_MIN_SHARE_OF_YEARS = 0.95
_YEARS = range(1400, 2100)
# A date's year is searched only if the column's name says that the item came out then.
_RELEASE_DATE = re.compile("release|premiere|air.?date|publication|sortie|estreno", re.IGNORECASE)


def index_text(manifest: Manifest, catalog: ParsedCatalog) -> SearchArrays:
    """Return the inverted index of a catalog."""
    config = _choose_config(catalog, manifest.settings, manifest.language)
    reader = DocumentReader(config, {column.name: column for column in catalog.columns})
    documents = (
        reader.read(Product(item, catalog.variants.get(item_id, [])))
        for item_id, item in zip(catalog.ids, items_of(catalog), strict=True)
    )
    return SearchArrays(config, make_segment(documents, config), pack_strings(_titles(catalog)))


def _choose_config(catalog: ParsedCatalog, settings: Settings, language: str) -> SearchConfig:
    fields = [_as_field(catalog, column, settings) for column in catalog.columns]
    searched = sorted(filter(None, fields), key=lambda field: field.kind != "title")
    codes = [column.name for column in catalog.columns if column.role in ("id", "code")]
    return SearchConfig(language, searched[:MAX_FIELDS], codes)


def _as_field(catalog: ParsedCatalog, column: Column, settings: Settings) -> SearchedField | None:
    """Return how search reads a column, if it does. `--use` leaves out the others' words."""
    name = column.name
    if column.role == "title":
        return SearchedField(name, "title", _TITLE_BOOST)
    if column.role in ("text", "tags") and column.encoded:
        return SearchedField(name, "text" if column.role == "text" else "tags", 1.0)
    if _holds_years(catalog, column):
        return SearchedField(name, "year", 1.0)
    if column.role == "code" and (column.encoded or not settings.use):
        return SearchedField(name, "code", 1.0)
    if column.role == "tags" and is_option(name) and not settings.use:
        return SearchedField(name, "option", _OPTION_BOOST)
    return None


def _holds_years(catalog: ParsedCatalog, column: Column) -> bool:
    if column.role == "date":
        return _RELEASE_DATE.search(column.name) is not None
    if column.role != "number" or column.merge:
        return False
    numbers = [value for value in catalog.values[column.name] if isinstance(value, int | float)]
    years = sum(1 for number in numbers if number % 1 == 0 and int(number) in _YEARS)
    return years > _MIN_SHARE_OF_YEARS * len(numbers)


def _titles(catalog: ParsedCatalog) -> list[str]:
    for column in catalog.columns:
        if column.role == "title":
            return [str(value or "") for value in catalog.values[column.name]]
    return [""] * len(catalog.ids)
