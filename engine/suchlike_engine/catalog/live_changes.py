"""Lay the item changes made since a build over its catalog."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from rpds import HashTrieMap

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.catalog.built import Built
from suchlike_engine.catalog.documents import DocumentReader
from suchlike_engine.catalog.edits import (
    KIND,
    OWN_VECTOR,
    Edit,
    Product,
    fold_changes,
    vector_key,
)
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.layout import Layout, LiveItem
from suchlike_engine.catalog.patching import patched_columns
from suchlike_engine.content.space import Content
from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.search.live import TextIndex
from suchlike_engine.search.segment import SearchArrays
from suchlike_schemas.columns import Item
from suchlike_schemas.writes import ItemChange

# Encoding needs SciPy, which is slow to import, and an index with no changes never encodes.
if TYPE_CHECKING:
    from suchlike_engine.content.encoding import EncodedItems
    from suchlike_engine.content.live import LiveSegment

# Dead live rows are dropped once there is one for this many living ones. Until then, they are
# searched in vain.
_LIVING_PER_DEAD = 4

_NO_EDIT = Edit({})


@dataclass(frozen=True)
class Overlay:
    """A catalog with its live changes.

    A change that leaves an item's vector and searched text alone is patched into its row. Any other
    gives the item a new row. `after` returns a new overlay, so readers can keep the old one, and
    does no work for the items that it leaves alone.
    """

    catalog: Catalog
    model: TextModel | None
    patched: frozenset[str]  # the columns that a patch may change
    edits: "HashTrieMap[str, Edit]" = field(default_factory=HashTrieMap)  # all so far, by item id
    segment: "LiveSegment | None" = None  # the vectors of the live rows

    @classmethod
    def start(
        cls,
        built: Built,
        content: Content,
        search: SearchArrays,
        model: TextModel | None,
        also_indexed: Collection[str],
    ) -> "Overlay":
        """Return the built catalog with no changes.

        `also_indexed` are any columns, beside the encoded and searched ones, that are never patched.
        """
        catalog = Catalog.of(Layout(built, content, TextIndex(search)))
        patched = patched_columns(built.columns, content.config, search.config)
        return cls(catalog, model, patched.difference(also_indexed))

    def after(self, changes: Sequence[ItemChange]) -> "Overlay":
        """Return the overlay with these changes too."""
        catalog = self.catalog
        built = catalog.built
        edits = fold_changes(self.edits, changes, built.columns)
        patches: dict[int, Item] = {}
        dead = []
        moved: dict[str, Product] = {}
        for item_id, edit in edits.items():
            product = _edited(built, item_id, edit)
            row = catalog.layout.row_of(item_id)
            cells = self._patch(row, edit, product) if product and row >= 0 else None
            if cells is not None:
                patches[row] = cells
                continue
            if row >= 0:
                dead.append(row)
            if product:
                moved[item_id] = product

        overlay = replace(self, catalog=catalog.patched(patches), edits=self.edits.update(edits))
        if dead or moved:
            overlay = overlay._with_rows(dead, moved)._compacted()
        return overlay

    def _patch(self, row: int, edit: Edit, product: Product) -> Item | None:
        """Return the cells that make a row's item this product, or None if it needs a new row."""
        earlier = self.edits.get(self.catalog.id(row), _NO_EDIT)
        if edit.vector != earlier.vector or _marks(edit) != _marks(earlier):
            return None
        item = self.catalog.item(row)
        cells = {name: value for name, value in product.item.items() if value != item[name]}
        return cells if self.patched.issuperset(cells) else None

    def _with_rows(self, dead: list[int], products: dict[str, Product]) -> "Overlay":
        """Return the overlay without these rows' items, and with these products in new rows."""
        from suchlike_engine.content.live import LiveSegment

        catalog = self.catalog
        content = catalog.content
        segment = self.segment
        items = {item_id: product.item for item_id, product in products.items()}
        if items:
            encoded, block_of = self._encode(items)
            if segment is None:
                segment = LiveSegment.of_items(encoded, content.compressed_index)
            else:
                segment = segment.appended(encoded)
            content = content.with_live(segment, block_of)
        read = DocumentReader(catalog.text.config, catalog.columns).read
        text = catalog.text.appended([read(product) for product in products.values()])
        added = [LiveItem(name, item, catalog.built.ids.find(name)) for name, item in items.items()]
        layout = catalog.layout.changed(dead, added, content, text)
        return replace(self, catalog=catalog.extended(layout), segment=segment)

    def _compacted(self) -> "Overlay":
        """Drop the dead live rows, if they are many enough to pay for that."""
        catalog = self.catalog
        living = len(catalog.live)
        dead = catalog.size - catalog.built.size - living
        if self.segment is None or dead * _LIVING_PER_DEAD <= living:
            return self
        kept = np.flatnonzero(catalog.alive[catalog.built.size :])
        segment = self.segment.keeping(kept)
        content = catalog.content.with_live(segment, catalog.content.block_of)
        layout = catalog.layout.keeping(kept, content, catalog.text.keeping(kept))
        return replace(self, catalog=catalog.compacted(layout, kept), segment=segment)

    def product(self, item_id: str) -> Product | None:
        """Return the item with this id and its variants, as they are now."""
        return _edited(self.catalog.built, item_id, self.edits.get(item_id, _NO_EDIT))

    def text_of(self, item: Item) -> str:
        """Return the text that the model reads for an item."""
        return self.catalog.content.config.meaning_text(item, self.catalog.columns)

    def _encode(self, items: dict[str, Item]) -> tuple["EncodedItems", Array]:
        """Return the encoded items, and the block of each sparse column, old or new."""
        from suchlike_engine.content.counting import TokenCounter
        from suchlike_engine.content.encoding import blocks_of_columns, count_blocks, encode

        content = self.catalog.content
        columns = self.catalog.columns
        values = {name: [item[name] for item in items.values()] for name in columns}
        counter = TokenCounter(values, columns, content.vocabulary, content.analyser)
        counts = count_blocks(content.config, counter)
        meaning = self._embed(items) if content.config.has_meaning else None
        encoded = encode(content.config, counter, counts, content.frequencies, meaning)
        return encoded, blocks_of_columns(content.block_of, counts, len(content.vocabulary))

    def _embed(self, items: dict[str, Item]) -> Floats:
        """Return the items' embeddings, running the model only on new text: (items, dimensions)."""
        dimensions = self.catalog.content.index.vectors.shape[1]
        vectors = np.zeros((len(items), dimensions), np.float32)
        new_texts: dict[int, str] = {}
        for at, (item_id, item) in enumerate(items.items()):
            text = self.text_of(item)
            edit = self.edits[item_id]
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


def _edited(built: Built, item_id: str, edit: Edit) -> Product | None:
    """Return the product that an edit makes of the built one, if it leaves or makes any."""
    row = built.ids.find(item_id)
    before = Product(built.item(row), built.variants.of(row)) if row >= 0 else None
    if before is None and not edit.can_create(built.columns):
        return None
    return edit.applied(item_id, before, built.columns)


def _marks(edit: Edit) -> Item:
    """Return the kinds that an edit gives to variants, which decide whose codes search finds."""
    return {code: fields[KIND] for code, fields in edit.variants.items() if KIND in fields}
