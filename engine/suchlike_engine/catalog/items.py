"""The items that one request sees: a layout of rows, with the cells that were patched since.

Ids become rows here. So that a write costs no more than it changes, whatever is worked out from a
catalog is kept by `derived`, which outlasts a patch.
"""

import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, TypeAlias, TypeVar

import msgspec
import numpy as np
from rpds import HashTrieMap
from xxhash import xxh3_64_hexdigest

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.catalog.layout import Layout
from suchlike_engine.catalog.live_fields import LiveField
from suchlike_engine.catalog.masks import Masks
from suchlike_engine.filtering.fields import Field
from suchlike_engine.filtering.scope import Allowed
from suchlike_engine.filtering.seeds import split_by_seed, with_seeds
from suchlike_engine.filtering.syntax import parse_filter
from suchlike_engine.search.corpus import Corpus
from suchlike_schemas.columns import Column, Item, Value

T = TypeVar("T")

# The masks of this many recent filters are kept. Each holds a byte or more for every item.
_FILTERS_KEPT = 64
# And as many as this of those that have a seed's values in them, which seldom repeat.
_SEEDED_FILTERS_KEPT = 32

Patches: TypeAlias = (
    "HashTrieMap[int, Item]"  # by row, the cells that have changed since it was encoded
)


class _Served(NamedTuple):
    """The items that may be named, and those that may be results, in one second."""

    published: Allowed
    standing: Allowed
    second: int


class _Shared:
    """What the catalogs of one layout have worked out."""

    def __init__(self, layout: Layout) -> None:
        self.living = Allowed(layout.alive, layout.built.size)
        self.published = Masks(1)
        self.standing = Masks(1)
        self.filters = Masks(_FILTERS_KEPT)
        self.seeded = Masks(_SEEDED_FILTERS_KEPT)
        self.derived: dict[Hashable, tuple[object, Any]] = {}  # each with what it was made from


class Catalog:
    """The built items with the live changes up to one moment. It never changes."""

    def __init__(self, layout: Layout, patches: Patches, fields: dict[str, LiveField]) -> None:
        self.layout = layout
        self.built = layout.built
        self.content = layout.content
        self.text = layout.text
        self.columns = layout.built.columns
        self.live: Mapping[str, Item] = layout.live
        self.alive = layout.alive
        self.size = layout.size
        self._patches = patches
        self._fields = fields
        self._shared = _Shared(layout)
        self._served: _Served | None = None
        # Whether any item has left its built row, or come since the build.
        self.is_changed = not len(self) == self.size == self.built.size

    @classmethod
    def of(cls, layout: Layout) -> "Catalog":
        """Return the catalog of a layout that has only built rows."""
        fields = {
            name: LiveField.of(column, layout.built.fields[name], layout.size)
            for name, column in layout.built.columns.items()
        }
        return cls(layout, HashTrieMap(), fields)

    def patched(self, cells: Mapping[int, Item]) -> "Catalog":
        """Return the catalog with these cells, by row, in place of its own."""
        catalog = copy(self)
        catalog._served = None
        catalog._patches = self._patches.update(
            {row: self._patches.get(row, {}) | changed for row, changed in cells.items()}
        )
        catalog._fields = dict(self._fields)
        for name in set().union(*cells.values()):
            rows = [row for row, changed in cells.items() if name in changed]
            catalog._fields[name] = self._fields[name].patched(rows)
        return catalog

    def extended(self, layout: Layout) -> "Catalog":
        """Return the catalog over a layout that has all of its rows, and perhaps more."""
        fields = {name: field.changed_from(self.size) for name, field in self._fields.items()}
        return Catalog(layout, self._patches, fields)

    def compacted(self, layout: Layout, live_rows: Rows) -> "Catalog":
        """Return the catalog over a layout that has only these live rows, which count from 0."""
        first = self.built.size
        patches = self._patches
        for row in range(first, self.size):
            patches = patches.discard(row)
        for row, earlier in enumerate((live_rows + first).tolist(), first):
            if earlier in self._patches:
                patches = patches.insert(row, self._patches[earlier])
        fields = {name: field.changed_from(first) for name, field in self._fields.items()}
        return Catalog(layout, patches, fields)

    def __len__(self) -> int:
        return self._shared.living.count

    def find(self, item_id: str) -> int:
        """Return the row of the item that has this id, or a variant with this code, or -1."""
        row = self.layout.row_of(item_id)
        if row >= 0 or self.built.ids.find(item_id) >= 0:
            return row
        product = self.built.variants.product(item_id)
        return int(self.current[product]) if product >= 0 else -1

    def find_all(self, item_ids: list[str]) -> list[int]:
        """Return what `find` does for each id. Most are of items that are still in their built rows."""
        built_rows = map(self.built.ids.find, item_ids)
        alive = self.alive.data
        return [
            row if row >= 0 and alive[row] else self.find(item_id)
            for item_id, row in zip(item_ids, built_rows, strict=True)
        ]

    def find_hashed(self, hashed: int) -> list[int]:
        """Return the rows, dead ones too, whose ids have this hash."""
        return self.layout.rows_hashed(hashed)

    @property
    def origin(self) -> Array:
        """Each row's built row (rows,), where its behaviour is; -1 for an item that is new."""
        return self.layout.origin

    @property
    def current(self) -> Array:
        """Each built row's row now (built rows,); -1 for a deleted item."""
        return self.layout.current

    def id(self, row: int) -> str:
        """Return the id of the item in a row."""
        return self.layout.id(row)

    def item(self, row: int) -> Item:
        """Return an item's fields. A live item's are shared, and must not be changed."""
        item = self.layout.item(row)
        patch = self._patches.get(row)
        return item | patch if patch else item

    def is_patched(self, row: int, name: str) -> bool:
        """Return whether a cell has changed since its row's vector was made."""
        return name in self._patches.get(row, {})

    def item_json(self, row: int) -> msgspec.Raw:
        """Return an item as JSON. What the build stored goes out without being decoded."""
        if row >= self.built.size:
            return _as_json(self.item(row))
        patch = self._patches.get(row)
        if patch:
            return _as_json({**self.built.cells_json(row), **patch})
        return msgspec.Raw(self.built.json.raw(row))

    def cells_json(self, row: int, names: Sequence[str]) -> dict[str, msgspec.Raw]:
        """Return some of an item's fields as JSON, without decoding the others."""
        if not names:
            return {}
        if row >= self.built.size:
            item = self.item(row)
            return {name: _as_json(item[name]) for name in names}
        cells = self.built.cells_json(row)
        patch = self._patches.get(row)
        if patch:
            cells |= {name: _as_json(value) for name, value in patch.items()}
        return {name: cells[name] for name in names}

    def cells(self, row: int, names: Sequence[str]) -> Item:
        """Return a copy of some of an item's fields."""
        return {
            name: msgspec.json.decode(cell) for name, cell in self.cells_json(row, names).items()
        }

    def cell(self, row: int, name: str) -> Value:
        """Return one of an item's fields. A list must not be changed."""
        patch = self._patches.get(row)
        if patch and name in patch:
            return patch[name]
        if row < self.built.size:
            return self.built.cell(row, name)
        return self.layout.item(row)[name]

    def name(self, row: int) -> str:
        """Return an item's title, or else its id."""
        if row < self.built.size:
            return self.text.built_titles[row] or self.id(row)
        return self.built.title_of(self.layout.item(row)) or self.id(row)

    def titled(self, title: str) -> Rows:
        """Return the rows of the living items that have this title, drafts too."""
        return Corpus(self.text, self.alive, self.columns).titled(title)

    def field(self, name: str) -> Field:
        """Return a column's values as filters see them, for the built and the live rows."""
        return self._fields[name].field(self.size, self.cell)

    def versions(self, names: Iterable[str]) -> list[int]:
        """Return numbers that change whenever a value in one of these columns does."""
        return [self._fields[name].version for name in names]

    def derived(self, key: Hashable, make: Callable[[], T], columns: Iterable[str] = ()) -> T:
        """Return what `make` works out from the layout and the published or allowed items.

        It is kept while those stay the same, and so through patches, unless to the `columns` that
        it reads. Nothing is pushed out, so `key` must not come from a request.
        """
        published, standing, _ = self._served_now()
        sources = published, standing, self.versions(columns)
        kept = self._shared.derived.get(key)
        if kept is None or kept[0] != sources:
            kept = sources, make()
            self._shared.derived[key] = kept
        value: T = kept[1]
        return value

    def published(self) -> Allowed:
        """Return the living items that are not drafts."""
        return self._served_now().published

    def drafts_digest(self) -> str:
        """Return a hash of the drafts, which changes when an item is published or unpublished."""
        drafts = np.flatnonzero(self.alive & ~self.published().mask)
        origins = np.sort(self.origin[drafts])
        return xxh3_64_hexdigest(origins[origins >= 0].tobytes())

    def allowed(
        self, text: str | None = None, columns: Mapping[str, Column] | None = None
    ) -> Allowed:
        """Return the published items that pass the standing filter and this one.

        The filter may use only `columns`, if they are given. The result is the same object for as
        long as the layout and its rows are the same, so a cache may be keyed on it.
        """
        standing = self._served_now().standing
        return self._passing(self._shared.filters, standing, text, columns or self.columns)

    def allowed_beside(self, seeds: Rows, text: str, columns: Mapping[str, Column]) -> Allowed:
        """Return what `allowed` does, for a filter that has `seed(…)` in it."""
        fixed, seeded = split_by_seed(text)
        among = self.allowed()
        if fixed is not None:
            among = self._shared.filters.meeting(self, among, fixed, columns)
        condition = with_seeds(seeded, [self.item(row) for row in seeds.tolist()], columns)
        return self._shared.seeded.meeting(self, among, condition, columns)

    def _served_now(self) -> _Served:
        built = self.built
        second = int(time.time()) if built.moves_with_time else 0
        served = self._served
        if served is None or served.second != second:
            shared = self._shared
            columns = self.columns
            published = self._passing(
                shared.published, shared.living, built.published_filter, columns
            )
            standing = self._passing(shared.standing, published, built.standing_filter, columns)
            served = _Served(published, standing, second)
            self._served = served
        return served

    def _passing(
        self, masks: Masks, among: Allowed, text: str | None, columns: Mapping[str, Column]
    ) -> Allowed:
        if not text or text.isspace():
            return among
        return masks.meeting(self, among, parse_filter(text), columns)


def _as_json(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(value))
