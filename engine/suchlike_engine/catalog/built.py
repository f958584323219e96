"""A generation's items as they were built."""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import msgspec

from suchlike_engine.catalog.variants import VariantArrays, Variants
from suchlike_engine.compute.strings import Strings, StringTable
from suchlike_engine.filtering.evaluate import moves_with_time
from suchlike_engine.filtering.fields import Field
from suchlike_engine.filtering.syntax import parse_filter, tested_fields
from suchlike_schemas.columns import Item, Value
from suchlike_schemas.manifest import Manifest

_split_item = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class CatalogArrays(NamedTuple):
    """What a generation stores about its items, by built row."""

    ids: StringTable
    items: Strings  # each item's fields, as a JSON object
    variants: VariantArrays
    fields: list[Field]  # one for each of the manifest's columns, in that order


class Built:
    """A generation's items, without the live changes."""

    def __init__(self, manifest: Manifest, stored: CatalogArrays) -> None:
        self.columns = {column.name: column for column in manifest.columns}
        self.id_column = next(column.name for column in manifest.columns if column.role == "id")
        self.title_column = next(
            (column.name for column in manifest.columns if column.role == "title"), None
        )
        self.standing_filter = manifest.settings.filter
        self.published_filter = manifest.published
        self.moves_with_time = is_moving(self.standing_filter) or is_moving(self.published_filter)
        self.ids = stored.ids
        self.size = len(self.ids)
        self.json = stored.items
        self.variants = Variants(stored.variants)
        self.fields = dict(zip(self.columns, stored.fields, strict=True))
        # What `visibility` has worked out for each set of public fields. Only keys name those.
        self.by_public_fields: dict[frozenset[str] | None, Any] = {}

    @cached_property
    def draft_columns(self) -> set[str]:
        """The columns that can mark an item as a draft."""
        if not self.published_filter:
            return set()
        return tested_fields(parse_filter(self.published_filter))

    def item(self, row: int) -> Item:
        """Decode the fields of the item in a built row."""
        item: Item = msgspec.json.decode(self.json.raw(row))
        return item

    def cells_json(self, row: int) -> dict[str, msgspec.Raw]:
        """Return each field of the item in a built row as JSON."""
        return _split_item(self.json.raw(row))

    def cell(self, row: int, name: str) -> Value:
        """Decode one field of the item in a built row."""
        value: Value = msgspec.json.decode(self.cells_json(row)[name])
        return value

    def title_of(self, item: Item) -> str:
        """Return an item's title, or "" if it has none."""
        return str(item.get(self.title_column or "") or "")


@lru_cache(256)
def is_moving(text: str | None) -> bool:
    """Return whether a filter compares with `now`."""
    return bool(text and text.strip() and moves_with_time(parse_filter(text)))
