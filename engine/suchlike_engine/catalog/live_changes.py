"""Lay the item changes made since a build over its catalog."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Floats, Rows
from suchlike_engine.catalog.documents import DocumentReader
from suchlike_engine.catalog.edits import OWN_VECTOR, Edit, Product, fold_changes, vector_key
from suchlike_engine.catalog.items import Built, Catalog
from suchlike_engine.content.space import Content
from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.search.config import Document
from suchlike_engine.search.live import TextIndex
from suchlike_engine.search.segment import SearchArrays
from suchlike_schemas.columns import Item
from suchlike_schemas.writes import ItemChange

# Encoding needs SciPy, which is slow to import, and an index with no changes never encodes.
if TYPE_CHECKING:
    from suchlike_engine.content.encoding import EncodedItems


@dataclass(frozen=True)
class Overlay:
    """A catalog with its live changes.

    A changed item gets a new row in the live segment, and its built row is hidden. `after` returns
    a new overlay and encodes only the items that it changes, so readers can keep the old one.
    """

    catalog: Catalog
    model: TextModel | None
    edits: dict[str, Edit] = field(default_factory=dict)  # all changes so far, by item id
    origins: Rows = field(default_factory=NO_ROWS.copy)  # (live items,), each one's built row or -1
    replaced: Rows = field(default_factory=NO_ROWS.copy)  # the built rows that are hidden, sorted
    encoded: "EncodedItems | None" = None  # the live items

    @classmethod
    def start(
        cls, built: Built, content: Content, search: SearchArrays, model: TextModel | None
    ) -> "Overlay":
        """Return the built catalog with no changes."""
        return cls(Catalog(built, content, TextIndex(search), {}, NO_ROWS, NO_ROWS), model)

    def after(self, changes: Sequence[ItemChange]) -> "Overlay":
        """Return the overlay with these changes too."""
        built = self.catalog.built
        edits = fold_changes(self.edits, changes, built.columns)
        built_rows = {item_id: built.ids.find(item_id) for item_id in edits}
        changed: dict[str, Item] = {}
        documents: dict[str, Document | None] = dict.fromkeys(edits)
        read = DocumentReader(self.catalog.text.config, built.columns).read
        for item_id, row in built_rows.items():
            before = _built_product(built, row)
            product = _edited(built, item_id, before, edits[item_id])
            if product:
                changed[item_id] = product.item
                document = read(product)
                if before is None or document != read(before):
                    documents[item_id] = document

        # The live items that were not touched keep their order, and the changed ones follow.
        old = self.catalog.live
        kept = np.array([at for at, item_id in enumerate(old) if item_id not in edits], np.int64)
        live = {item_id: item for item_id, item in old.items() if item_id not in edits} | changed
        encoded, block_of = self._encode(changed, edits)
        if self.encoded:
            encoded = self.encoded.take(kept).joined(encoded)
        new_origins = np.array([built_rows[item_id] for item_id in changed], np.int64)
        origins = np.concatenate([self.origins[kept], new_origins])
        newly_replaced = np.array([row for row in built_rows.values() if row >= 0], np.int64)
        replaced = np.union1d(self.replaced, newly_replaced)

        content = self.catalog.content.with_live(encoded.segment(), encoded.dense, block_of)
        text = self.catalog.text.after(documents)
        catalog = Catalog(built, content, text, live, origins, replaced)
        return Overlay(catalog, self.model, self.edits | edits, origins, replaced, encoded)

    def product(self, item_id: str) -> Product | None:
        """Return the item with this id and its variants, as they are now."""
        built = self.catalog.built
        before = _built_product(built, built.ids.find(item_id))
        return _edited(built, item_id, before, self.edits.get(item_id, Edit({})))

    def text_of(self, item: Item) -> str:
        """Return the text that the model reads for an item."""
        return self.catalog.content.config.meaning_text(item, self.catalog.columns)

    def _encode(
        self, items: dict[str, Item], edits: dict[str, Edit]
    ) -> tuple["EncodedItems", Array]:
        """Return the encoded items, and the block of each sparse column, old or new."""
        from suchlike_engine.content.counting import TokenCounter
        from suchlike_engine.content.encoding import blocks_of_columns, count_blocks, encode

        content = self.catalog.content
        columns = self.catalog.columns
        values = {name: [item[name] for item in items.values()] for name in columns}
        counter = TokenCounter(values, columns, content.vocabulary, content.analyser)
        counts = count_blocks(content.config, counter)
        meaning = self._embed(items, edits) if content.config.has_meaning else None
        encoded = encode(content.config, counter, counts, content.frequencies, meaning)
        return encoded, blocks_of_columns(content.block_of, counts, len(content.vocabulary))

    def _embed(self, items: dict[str, Item], edits: dict[str, Edit]) -> Floats:
        """Return the items' embeddings, running the model only on new text: (items, dimensions)."""
        dimensions = self.catalog.content.index.vectors.shape[1]
        vectors = np.zeros((len(items), dimensions), np.float32)
        new_texts: dict[int, str] = {}
        for at, (item_id, item) in enumerate(items.items()):
            text = self.text_of(item)
            edit = edits[item_id]
            key = vector_key(self.model.fingerprint, text) if self.model else OWN_VECTOR
            # A write stores the vector that it made, which holds while model and text are the same.
            if edit.vector and edit.vector_key == key and len(edit.vector) == vectors[at].nbytes:
                vectors[at] = np.frombuffer(edit.vector, np.float32)
                continue
            row = self.catalog.find(item_id)
            if row >= 0 and self.text_of(self.catalog.item(row)) == text:
                vectors[at] = self.catalog.content.dense(row)
            else:
                new_texts[at] = text
        if new_texts and self.model:
            vectors[list(new_texts)] = self.model.encode(list(new_texts.values()))
        return vectors


def _built_product(built: Built, row: int) -> Product | None:
    """Return the product in a built row, or None for a row of -1."""
    return Product(built.item(row), built.variants.of(row)) if row >= 0 else None


def _edited(built: Built, item_id: str, before: Product | None, edit: Edit) -> Product | None:
    """Return the product after the edit, if there is one. `before` is the built one."""
    if before is None and not edit.can_create(built.columns):
        return None
    return edit.applied(item_id, before, built.columns)
