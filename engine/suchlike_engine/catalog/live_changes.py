"""Lay the item changes made since a build over its catalog."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Floats, Rows
from suchlike_engine.catalog.edits import OWN_VECTOR, Edit, Product, fold_changes, vector_key
from suchlike_engine.catalog.items import Built, Catalog
from suchlike_engine.content.space import Content
from suchlike_engine.embedding.text_model import TextModel
from suchlike_schemas.columns import Item
from suchlike_schemas.writes import ItemChange

if TYPE_CHECKING:
    from suchlike_engine.content.encoding import Encoded


@dataclass(frozen=True)
class Overlay:
    """Each step encodes only the items that it changes, and leaves the step before as it was."""

    catalog: Catalog
    model: TextModel | None
    edits: dict[str, Edit] = field(default_factory=dict)
    origins: Rows = field(default_factory=NO_ROWS.copy)
    replaced: Rows = field(default_factory=NO_ROWS.copy)
    encoded: "Encoded | None" = None

    @classmethod
    def start(cls, built: Built, content: Content, model: TextModel | None) -> "Overlay":
        return cls(Catalog(built, content, {}, NO_ROWS, NO_ROWS), model)

    def after(self, changes: Sequence[ItemChange]) -> "Overlay":
        built, old = self.catalog.built, self.catalog.live
        edits = fold_changes(self.edits, changes, built.columns)
        rows = {item_id: built.ids.find(item_id) for item_id in edits}
        edited = {
            item_id: _edited(built, item_id, row, edits[item_id]) for item_id, row in rows.items()
        }
        items = {item_id: product.item for item_id, product in edited.items() if product}
        kept = np.array([at for at, item_id in enumerate(old) if item_id not in edits], np.int64)
        encoded, block_of = self._encode(items, edits)
        encoded = self.encoded.take(kept).joined(encoded) if self.encoded else encoded
        origins = np.concatenate(
            [self.origins[kept], np.array([rows[item_id] for item_id in items], np.int64)]
        )
        replaced = np.union1d(
            self.replaced, np.array([row for row in rows.values() if row >= 0], np.int64)
        )
        live = {item_id: item for item_id, item in old.items() if item_id not in edits} | items
        content = self.catalog.content.with_live(encoded.arrays(), encoded.dense, block_of)
        catalog = Catalog(built, content, live, origins, replaced)
        return Overlay(catalog, self.model, self.edits | edits, origins, replaced, encoded)

    def _encode(self, items: dict[str, Item], edits: dict[str, Edit]) -> tuple["Encoded", Array]:
        # SciPy is slow to import, and an index with no changes never needs it.
        from suchlike_engine.content.counting import Counter
        from suchlike_engine.content.encoding import blocks_of_columns, count_blocks, encode

        content, columns = self.catalog.content, self.catalog.columns
        values = {name: [item[name] for item in items.values()] for name in columns}
        counter = Counter(values, columns, content.vocabulary, content.analyser)
        counts = count_blocks(content.config, counter)
        meaning = self._meaning(items, edits) if content.config.has_meaning else None
        encoded = encode(content.config, counter, counts, content.frequencies, meaning)
        return encoded, blocks_of_columns(content.block_of, counts, len(content.vocabulary))

    def _meaning(self, items: dict[str, Item], edits: dict[str, Edit]) -> Floats:
        vectors = np.zeros((len(items), self.catalog.content.index.vectors.shape[1]), np.float32)
        unread: dict[int, str] = {}
        for at, (item_id, item) in enumerate(items.items()):
            text = self.text_of(item)
            edit, key = (
                edits[item_id],
                vector_key(self.model.fingerprint, text) if self.model else OWN_VECTOR,
            )
            if edit.vector and edit.vector_key == key and len(edit.vector) == vectors[at].nbytes:
                vectors[at] = np.frombuffer(edit.vector, np.float32)
            elif (row := self.catalog.find(item_id)) >= 0 and self.text_of(
                self.catalog.item(row)
            ) == text:
                vectors[at] = self.catalog.content.dense(row)
            else:
                unread[at] = text
        if unread and self.model:
            vectors[list(unread)] = self.model.encode(list(unread.values()))
        return vectors

    def product(self, item_id: str) -> Product | None:
        """The item with this id and its variants, as they are now."""
        built = self.catalog.built
        row = built.ids.find(item_id)
        return _edited(built, item_id, row, self.edits.get(item_id, Edit({})))

    def text_of(self, item: Item) -> str:
        return self.catalog.content.config.meaning_text(item, self.catalog.columns)


def _edited(built: Built, item_id: str, row: int, edit: Edit) -> Product | None:
    """The product after the edit, or None if there is none. `row` is its built row, or -1."""
    if row < 0 and not edit.can_create(built.columns):
        return None
    before = Product(built.item(row), built.variants.of(row)) if row >= 0 else None
    return edit.applied(item_id, before, built.columns)
