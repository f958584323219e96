"""The items that one request sees: the built ones, then those changed since. Ids become rows here.

A changed item's built row is dead, and it has a new row after the built ones.
"""

import time
from collections.abc import Mapping
from functools import cached_property, lru_cache

import msgspec
import numpy as np

from suchlike_engine.content.space import Content
from suchlike_engine.filtering.evaluate import evaluate, moves_with_time
from suchlike_engine.filtering.fields import Field
from suchlike_engine.filtering.scope import Allowed
from suchlike_engine.filtering.syntax import parse_filter
from suchlike_engine.parts import Array, Mask, Parts, Rows, under
from suchlike_engine.strings import Strings, StringTable, hash_text
from suchlike_engine.titles import Titles, pack_titles, title_key
from suchlike_engine.variants import Variants
from suchlike_schemas.columns import Column, Item
from suchlike_schemas.manifest import Manifest

Visible = frozenset[str] | None  # the fields that a public key may use; None is all of them

_FILTERS_KEPT = 64


class Built:
    """A generation's items."""

    def __init__(self, manifest: Manifest, parts: Parts) -> None:
        self.columns = {column.name: column for column in manifest.columns}
        self.id_column = next(column.name for column in manifest.columns if column.role == "id")
        self.title_column = next((column.name for column in manifest.columns if column.role == "title"), None)
        self.standing_filter = manifest.settings.filter
        self.ids = StringTable(under("ids", parts))
        self.size = len(self.ids)
        self.variants = Variants(under("variants", parts))
        self.json = Strings(under("items", parts))
        self.titles = Titles(under("titles", parts))
        fields = under("fields", parts)
        self.fields = {name: Field.load(fields, position) for position, name in enumerate(self.columns)}

    def item(self, row: int) -> Item:
        item: Item = msgspec.json.decode(self.json.raw(row))
        return item

    def title_of(self, item: Item) -> str:
        return str(item.get(self.title_column or "") or "")


class Catalog:
    """Never changes. `replaced` holds the built rows that are deleted or changed; `origins` each live item's."""

    def __init__(self, built: Built, content: Content, live: Mapping[str, Item], origins: Rows, replaced: Rows) -> None:
        self.built, self.content, self.columns = built, content, built.columns
        self.live = live
        self.size = built.size + len(live)
        self.is_changed = bool(live) or bool(len(replaced))
        self.alive: Mask = np.ones(self.size, bool)
        self.alive[replaced] = False
        self._origins, self._replaced = origins, replaced
        self._live_ids = list(live)
        self._live_rows = dict(zip(live, range(built.size, self.size), strict=True))
        self._is_alive = self.alive.data
        self._fields: dict[str, Field] = {}
        self._filters: dict[tuple[str | None, Visible, int], Allowed] = {}

    def __len__(self) -> int:
        return self.size - len(self._replaced)

    def find(self, item_id: str) -> int:
        """The row of the item with this id, or else of the one with a variant of this code, or -1."""
        row = self.built.ids.find(item_id)
        if row >= 0 and self._is_alive[row]:
            return row
        if row >= 0 or item_id in self._live_rows:
            return self._live_rows.get(item_id, -1)
        product = self.built.variants.product(item_id)
        return int(self.current[product]) if product >= 0 else -1

    def find_hashed(self, hashed: int) -> list[int]:
        return self.built.ids.with_hash(hashed) + self._live_hashes.get(hashed, [])

    @cached_property
    def _live_hashes(self) -> dict[int, list[int]]:
        return {hash_text(item_id): [row] for item_id, row in self._live_rows.items()}

    @cached_property
    def origin(self) -> Array:
        """Each row's built row, where its behaviour is; -1 for an item that is new since the build."""
        return np.concatenate([np.arange(self.built.size, dtype=np.int32), self._origins.astype(np.int32)])

    @cached_property
    def current(self) -> Array:
        """Each built row's row now; -1 for a deleted item."""
        current = np.arange(self.built.size, dtype=np.int32)
        current[self._replaced] = -1
        moved = np.flatnonzero(self._origins >= 0)
        current[self._origins[moved]] = moved + self.built.size
        return current

    def id(self, row: int) -> str:
        return self.built.ids[row] if row < self.built.size else self._live_ids[row - self.built.size]

    def item(self, row: int) -> Item:
        """Shared, for a live item: not to be changed."""
        return self.built.item(row) if row < self.built.size else self.live[self.id(row)]

    def name(self, row: int, visible: Visible = None) -> str:
        """Its title, or else its id."""
        if visible is not None and self.built.title_column not in visible:
            return self.id(row)
        title = self.built.titles.text[row] if row < self.built.size else self.built.title_of(self.item(row))
        return title or self.id(row)

    def titled(self, title: str, prefix: bool = False) -> Rows:
        """Rows, dead ones too, with that title."""
        key = title_key(title)
        rows = self.built.titles.matching(key, prefix)
        if self.live:
            rows = np.concatenate([rows, self._live_titles.matching(key, prefix) + self.built.size])
        return np.unique(rows) if len(rows) > 1 else rows

    @cached_property
    def _live_titles(self) -> Titles:
        return Titles(pack_titles([self.built.title_of(item) for item in self.live.values()]))

    def visible_columns(self, visible: Visible) -> Mapping[str, Column]:
        if visible is None:
            return self.columns
        return {name: column for name, column in self.columns.items() if name in visible or column.role == "id"}

    def field(self, name: str) -> Field:
        if not self.live:
            return self.built.fields[name]
        if name not in self._fields:
            live = Field.of(self.columns[name], [item[name] for item in self.live.values()])
            self._fields[name] = self.built.fields[name].joined(live, self.built.size)
        return self._fields[name]

    def allowed(self, text: str | None = None, visible: Visible = None) -> Allowed:
        """The living items that pass the standing filter and this one."""
        moving = is_moving(text) or is_moving(self.built.standing_filter)
        key = text, visible, int(time.time()) if moving else 0
        allowed = self._filters.pop(key, None) or self._filtered(text, visible)
        self._filters[key] = allowed
        if len(self._filters) > _FILTERS_KEPT:
            self._filters.pop(next(iter(self._filters.copy())), None)
        return allowed

    def _filtered(self, text: str | None, visible: Visible) -> Allowed:
        if text and text.strip():
            return self.allowed().narrowed(self._passing(text, visible))
        standing = self.built.standing_filter
        return Allowed(self.alive & self._passing(standing, None) if standing else self.alive, self.built.size)

    def _passing(self, text: str, visible: Visible) -> Mask:
        return evaluate(parse_filter(text), self.visible_columns(visible), self.field, self.size)


@lru_cache(256)
def is_moving(text: str | None) -> bool:
    """Whether a filter compares with `now`."""
    return bool(text and text.strip() and moves_with_time(parse_filter(text)))
