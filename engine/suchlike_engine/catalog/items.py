"""The items that one request sees: the built ones, then those changed since.

Ids become rows here. A changed item's built row is dead, and it has a new row after the built ones.
"""

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.catalog.variants import VariantArrays, Variants
from suchlike_engine.compute.strings import Strings, StringTable, hash_text
from suchlike_engine.content.space import Content
from suchlike_engine.filtering.evaluate import evaluate, moves_with_time
from suchlike_engine.filtering.fields import Field
from suchlike_engine.filtering.scope import Allowed
from suchlike_engine.filtering.syntax import parse_filter, tested_fields
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.live import TextIndex
from suchlike_schemas.columns import Column, Item
from suchlike_schemas.manifest import Manifest

T = TypeVar("T")

# The masks of this many recent filters are kept. Each holds a byte or more for every item.
_FILTERS_KEPT = 64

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

    def title_of(self, item: Item) -> str:
        """Return an item's title, or "" if it has none."""
        return str(item.get(self.title_column or "") or "")


class Catalog:
    """The built items with the live changes up to one moment. It never changes."""

    def __init__(
        self,
        built: Built,
        content: Content,
        text: TextIndex,
        live: Mapping[str, Item],
        origins: Rows,
        replaced: Rows,
    ) -> None:
        """`live` holds the changed and the new items by id, in the order of their rows.

        `origins` (live items,) has each one's built row, or -1. `replaced` has the built rows that
        are deleted or changed.
        """
        self.built = built
        self.content = content
        self.text = text
        self.columns = built.columns
        self.live = live
        self.size = built.size + len(live)
        self.is_changed = bool(live) or bool(len(replaced))
        self.alive: Mask = np.ones(self.size, bool)
        self.alive[replaced] = False
        self._origins = origins
        self._replaced = replaced
        self._live_ids = list(live)
        self._live_rows = dict(zip(live, range(built.size, self.size), strict=True))
        self._is_alive = self.alive.data
        self._fields: dict[str, Field] = {}
        self._filters: dict[Hashable, Allowed] = {}  # of requests, the latest last
        self._derived: dict[Hashable, Any] = {}
        self._derived_at = 0

    def __len__(self) -> int:
        return self.size - len(self._replaced)

    def find(self, item_id: str) -> int:
        """Return the row of the item that has this id, or a variant with this code, or -1."""
        row = self.built.ids.find(item_id)
        if row >= 0 and self._is_alive[row]:
            return row
        if row >= 0 or item_id in self._live_rows:
            return self._live_rows.get(item_id, -1)
        product = self.built.variants.product(item_id)
        return int(self.current[product]) if product >= 0 else -1

    def find_hashed(self, hashed: int) -> list[int]:
        """Return the rows, dead ones too, whose ids have this hash."""
        return self.built.ids.with_hash(hashed) + self._live_hashes.get(hashed, [])

    @cached_property
    def _live_hashes(self) -> dict[int, list[int]]:
        return {hash_text(item_id): [row] for item_id, row in self._live_rows.items()}

    @cached_property
    def origin(self) -> Array:
        """Each row's built row (rows,), where its behaviour is; -1 for an item that is new."""
        return np.concatenate(
            [np.arange(self.built.size, dtype=np.int32), self._origins.astype(np.int32)]
        )

    @cached_property
    def current(self) -> Array:
        """Each built row's row now (built rows,); -1 for a deleted item."""
        current = np.arange(self.built.size, dtype=np.int32)
        current[self._replaced] = -1
        moved = np.flatnonzero(self._origins >= 0)
        current[self._origins[moved]] = moved + self.built.size
        return current

    def id(self, row: int) -> str:
        """Return the id of the item in a row."""
        if row < self.built.size:
            return self.built.ids[row]
        return self._live_ids[row - self.built.size]

    def item(self, row: int) -> Item:
        """Return an item's fields. A live item's are shared, and must not be changed."""
        if row < self.built.size:
            return self.built.item(row)
        return self.live[self.id(row)]

    def cells_json(self, row: int, names: Sequence[str]) -> dict[str, msgspec.Raw]:
        """Return some of an item's fields as JSON, without decoding the others."""
        if row >= self.built.size:
            item = self.item(row)
            return {name: msgspec.Raw(msgspec.json.encode(item[name])) for name in names}
        cells = _split_item(self.built.json.raw(row)) if names else {}
        return {name: cells[name] for name in names}

    def cells(self, row: int, names: Sequence[str]) -> Item:
        """Return a copy of some of an item's fields."""
        return {
            name: msgspec.json.decode(cell) for name, cell in self.cells_json(row, names).items()
        }

    def name(self, row: int) -> str:
        """Return an item's title, or else its id."""
        if row < self.built.size:
            return self.text.built_titles[row] or self.id(row)
        return self.built.title_of(self.item(row)) or self.id(row)

    def titled(self, title: str) -> Rows:
        """Return the rows of the living items that have this title, drafts too."""
        return Corpus(self.text, self.document_rows, self.alive, self.columns).titled(title)

    @cached_property
    def document_rows(self) -> Array | None:
        """The row of each of search's documents, or -1: (documents,). None if nothing has moved."""
        if not self.is_changed:
            return None
        live = [-1 if name is None else self._live_rows[name] for name in self.text.live_ids()]
        rows = np.concatenate([self.current, np.array(live, np.int32)])
        # The built document of an item whose text has changed is out of date.
        origins = self._origins[[row - self.built.size for row in live if row >= 0]]
        rows[origins[origins >= 0]] = -1
        return rows

    def field(self, name: str) -> Field:
        """Return a column's values as filters see them, for the built and the live rows."""
        if not self.live:
            return self.built.fields[name]
        if name not in self._fields:
            live = Field.of(self.columns[name], [item[name] for item in self.live.values()])
            self._fields[name] = self.built.fields[name].joined(live, self.built.size)
        return self._fields[name]

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return what `make` works out from the published or allowed items.

        It is kept while those stay the same. Nothing is pushed out, so `key` must not come from a
        request.
        """
        second = int(time.time()) if self.built.moves_with_time else 0
        if second != self._derived_at:
            self._derived_at = second
            self._derived = {}
        derived = self._derived
        if key not in derived:
            derived[key] = make()
        value: T = derived[key]
        return value

    def published(self) -> Allowed:
        """Return the living items that are not drafts."""
        return self.derived("published", self._published)

    def drafts_digest(self) -> str:
        """Return a hash of the drafts, which changes when an item is published or unpublished."""
        drafts = np.flatnonzero(self.alive & ~self.published().mask)
        origins = np.sort(self.origin[drafts])
        return xxh3_64_hexdigest(origins[origins >= 0].tobytes())

    def allowed(
        self, text: str | None = None, columns: Mapping[str, Column] | None = None
    ) -> Allowed:
        """Return the published items that pass the standing filter and this one.

        The filter may use only `columns`, if they are given.
        """
        if not text or text.isspace():
            return self.derived("standing", self._standing)
        second = int(time.time()) if self.built.moves_with_time or is_moving(text) else 0
        key = text, None if columns is None else tuple(columns), second
        allowed = self._filters.pop(key, None)
        if allowed is None:
            allowed = self._narrowed(self.allowed(), text, columns or self.columns)
        self._filters[key] = allowed
        if len(self._filters) > _FILTERS_KEPT:
            oldest = next(iter(self._filters.copy()))  # a copy, as other threads change it
            self._filters.pop(oldest, None)
        return allowed

    def _published(self) -> Allowed:
        return self._narrowed(
            Allowed(self.alive, self.built.size), self.built.published_filter, self.columns
        )

    def _standing(self) -> Allowed:
        return self._narrowed(self.published(), self.built.standing_filter, self.columns)

    def _narrowed(self, items: Allowed, text: str | None, columns: Mapping[str, Column]) -> Allowed:
        if not text:
            return items
        return items.narrowed(evaluate(parse_filter(text), columns, self.field, self.size))


@lru_cache(256)
def is_moving(text: str | None) -> bool:
    """Return whether a filter compares with `now`."""
    return bool(text and text.strip() and moves_with_time(parse_filter(text)))
