"""Which item is in which row, with its vector and its searched text.

The built rows come first. An item that is new, or that has to be encoded again, gets a live row at
the end, and its earlier row is dead. Rows keep their numbers until the dead live rows are dropped.
"""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rpds import HashTrieMap

from suchlike_engine.arrays import NO_ROWS, Array, Mask, Rows
from suchlike_engine.catalog.built import Built
from suchlike_engine.compute.growing import Growing, objects
from suchlike_engine.compute.strings import hash_text
from suchlike_engine.content.space import Content
from suchlike_engine.search.live import TextIndex
from suchlike_schemas.columns import Item


class LiveItem(NamedTuple):
    """What a live row holds."""

    id: str
    item: Item  # as it was encoded
    origin: int  # its built row, or -1


class Layout:
    """The rows of a catalog. It never changes, and a change of price does not make another."""

    def __init__(self, built: Built, content: Content, text: TextIndex) -> None:
        """Start with the built rows alone."""
        self.built = built
        self.content = content
        self.text = text
        self.alive: Mask = np.ones(built.size, bool)
        # The living items in live rows, by id. Each is the same object until it is encoded again.
        self.live: HashTrieMap[str, Item] = HashTrieMap()
        self._rows: HashTrieMap[str, int] = HashTrieMap()  # of those items
        self._hashed_rows: HashTrieMap[int, int] = HashTrieMap()  # the same, by the ids' hashes
        self._items = Growing(objects([]))  # (live rows,), a LiveItem for each
        self._origins = Growing(np.zeros(0, np.int32))  # (live rows,)

    @property
    def size(self) -> int:
        """The number of rows, dead ones too."""
        return len(self.alive)

    def changed(
        self, dead: Sequence[int], added: Sequence[LiveItem], content: Content, text: TextIndex
    ) -> "Layout":
        """Return the layout without these rows' items, and with others in new rows.

        `content` and `text` already have the new rows.
        """
        layout = copy(self)
        for name in ("origin", "current", "added"):
            layout.__dict__.pop(name, None)
        layout.content = content
        layout.text = text
        layout.alive = np.concatenate([self.alive, np.ones(len(added), bool)])
        layout.alive[np.array(dead, np.int64)] = False
        for item_id in (self.id(row) for row in dead if row >= self.built.size):
            layout.live = layout.live.discard(item_id)
            layout._rows = layout._rows.discard(item_id)
            layout._hashed_rows = layout._hashed_rows.discard(hash_text(item_id))
        rows = {each.id: row for row, each in enumerate(added, self.size)}
        layout.live = layout.live.update({each.id: each.item for each in added})
        layout._rows = layout._rows.update(rows)
        layout._hashed_rows = layout._hashed_rows.update(
            {hash_text(item_id): row for item_id, row in rows.items()}
        )
        layout._items = self._items.appended(objects(added))
        layout._origins = self._origins.appended(np.array([each.origin for each in added]))
        return layout

    def keeping(self, live_rows: Rows, content: Content, text: TextIndex) -> "Layout":
        """Return the layout with only these live rows, which count from 0, and nothing between."""
        start = Layout(self.built, content, text)
        start.alive = self.alive[: self.built.size]
        return start.changed([], self._items.array[live_rows].tolist(), content, text)

    def row_of(self, item_id: str) -> int:
        """Return the row of the living item that has this id, or -1."""
        row = self.built.ids.find(item_id)
        if row >= 0 and self.alive[row]:
            return row
        return self._rows.get(item_id, -1)

    def rows_hashed(self, hashed: int) -> list[int]:
        """Return the rows whose ids have this hash. A built one may be dead."""
        rows = self.built.ids.with_hash(hashed)
        live = self._hashed_rows.get(hashed)
        return rows if live is None else [*rows, live]

    def id(self, row: int) -> str:
        """Return the id of the item in a row."""
        if row < self.built.size:
            return self.built.ids[row]
        return self._live_item(row).id

    def ids(self, rows: list[int]) -> list[str]:
        """Return the ids of the items in some rows."""
        if max(rows, default=0) < self.built.size:
            return self.built.ids.take(rows)
        return list(map(self.id, rows))

    def item(self, row: int) -> Item:
        """Return the fields that a row was encoded from. A live row's must not be changed."""
        if row < self.built.size:
            return self.built.item(row)
        return self._live_item(row).item

    def _live_item(self, row: int) -> LiveItem:
        live: LiveItem = self._items.array[row - self.built.size]
        return live

    @cached_property
    def origin(self) -> Array:
        """Each row's built row (rows,), where its behaviour is; -1 for an item that is new."""
        return np.concatenate([np.arange(self.built.size, dtype=np.int32), self._origins.array])

    @cached_property
    def current(self) -> Array:
        """Each built row's row now (built rows,); -1 for a deleted item."""
        first = self.built.size
        current = np.arange(first, dtype=np.int32)
        current[~self.alive[:first]] = -1
        moved = np.flatnonzero((self._origins.array >= 0) & self.alive[first:])
        current[self._origins.array[moved]] = moved + first
        return current

    @cached_property
    def added(self) -> Rows:
        """The rows of the living items that the build did not have, rising."""
        if not self.live:
            return NO_ROWS
        first = self.built.size
        return np.flatnonzero((self._origins.array < 0) & self.alive[first:]) + first
