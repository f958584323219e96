"""Check upserts and deletes against the index, and store them."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from suchlike_engine.catalog import Catalog
from suchlike_engine.edits import OWN_VECTOR, edit_of, vector_key
from suchlike_engine.filtering.fields import find_column
from suchlike_engine.ranking.plan import unit_vector
from suchlike_engine.values.cells import flatten, parse_cell, parse_id
from suchlike_engine.variants import variant_named
from suchlike_engine.view import View
from suchlike_schemas.columns import Item, Variant
from suchlike_schemas.errors import Error, InvalidRequest, at_record, shown
from suchlike_schemas.parsing import Finite, parse
from suchlike_schemas.results import Written
from suchlike_schemas.writes import ItemChange


def upsert(view: View, records: Sequence[Mapping[str, Any]]) -> Written:
    """A record that names no item, and cannot create one, is listed in `unknown`. The others apply."""
    assert view.store is not None
    batch = _Batch(view)
    for position, record in enumerate(records):
        try:
            batch.add(record)
        except Error as problem:
            raise at_record(problem, f"items[{position}]") from None
    view.store.add_changes(batch.changes())
    return Written(len(records) - len(batch.unknown), list(dict.fromkeys(batch.unknown)))


def delete(view: View, ids: Sequence[str]) -> Written:
    """An unknown id is recorded too, since a build that is running may be about to bring it.

    To delete one of several variants takes its price and stock out of the product's, and leaves the product.
    """
    assert view.store is not None
    catalog = view.catalog
    named = list(dict.fromkeys(map(parse_id, ids)))
    changes = []
    for name in named:
        item_id, variant = _resolve(catalog, name)
        if variant is None:
            changes.append(ItemChange(item_id, None))
        else:
            cleared = {column.name: None for column in catalog.columns.values() if column.merge}
            changes.append(ItemChange(item_id, msgspec.json.encode(cleared), variant=variant.codes[0]))
    unknown = [name for name in named if catalog.find(name) < 0]
    view.store.add_changes(changes)
    return Written(len(named) - len(unknown), unknown)


def _resolve(catalog: Catalog, name: str) -> tuple[str, Variant | None]:
    """The id of the item that an id or a code stands for, and the variant if it names one of several."""
    built = catalog.built
    if name in catalog.live or built.ids.find(name) >= 0 or (row := built.variants.product(name)) < 0:
        return name, None
    return built.ids[row], variant_named(name, built.variants.of(row))


class _Batch:
    """The changes of one upsert. Each record sees the items as the records before it left them."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._catalog = view.catalog
        self._changes: list[ItemChange] = []
        self._items: dict[str, Item] = {}
        self._texts: dict[int, str] = {}  # what the model has to read, by position in `_changes`
        self.unknown: list[str] = []

    def add(self, record: Mapping[str, Any]) -> None:
        name, fields, vector = self._read(record)
        item_id, variant = _resolve(self._catalog, name)
        row = self._catalog.find(item_id)
        before = self._items.get(item_id) or (self._catalog.item(row) if row >= 0 else None)
        if variant is None:
            self._add_item(name, item_id, before, fields, vector)
        elif before is None:
            self.unknown.append(name)
        else:
            self._add_variant(name, item_id, before, variant, fields)

    def changes(self) -> list[ItemChange]:
        """Text is encoded here, once, so that no worker has to."""
        changes = list(self._changes)
        if (model := self._view.model) and self._texts:
            vectors = model.encode(list(self._texts.values()))
            for (position, text), vector in zip(self._texts.items(), vectors, strict=True):
                key = vector_key(model.fingerprint, text)
                changes[position] = changes[position]._replace(vector=vector.tobytes(), vector_key=key)
        return changes

    def _add_item(self, name: str, item_id: str, before: Item | None, fields: Item, vector: bytes | None) -> None:
        change = ItemChange(item_id, msgspec.json.encode(fields), vector, OWN_VECTOR if vector else None)
        if before is None:
            if not edit_of(change).can_create(self._catalog.columns):
                self.unknown.append(name)
                return
            if vector is None and self._catalog.content.recipe.own_vectors:
                raise InvalidRequest(
                    f"The new item {shown(item_id)} needs a `vector`: this index has your own vectors."
                )
        after = (before or {self._catalog.built.id_column: item_id}) | fields
        self._items[item_id] = after
        text_of = self._view.overlay.text_of
        if self._view.model and text_of(after) != text_of(before or {}):
            self._texts[len(self._changes)] = text_of(after)
        self._changes.append(change)

    def _add_variant(self, code: str, item_id: str, product: Item, variant: Variant, fields: Item) -> None:
        columns = self._catalog.columns
        for name, value in fields.items():
            if not columns[name].merge and value != product.get(name) and value not in variant.codes:
                raise InvalidRequest(
                    f"{shown(code)} is one variant of {shown(item_id)}, and {shown(name)} belongs to the whole "
                    f"product. Send it with the id {shown(item_id)}."
                )
        own = {name: value for name, value in fields.items() if columns[name].merge}
        self._changes.append(ItemChange(item_id, msgspec.json.encode(own), variant=variant.codes[0]))

    def _read(self, record: Mapping[str, Any]) -> tuple[str, Item, bytes | None]:
        """A record's id, its other fields, and its vector."""
        built = self._catalog.built
        content = self._catalog.content
        cells = flatten(record)
        vector = None
        if content.recipe.own_vectors and (numbers := cells.pop("vector", None)) is not None:
            numbers = parse(list[Finite], numbers)
            vector = np.asarray(unit_vector(numbers, content.index.vectors.shape[1])).tobytes()
        # "id" always works, whatever the catalog calls that column.
        columns = {"id": built.columns[built.id_column]} | built.columns
        fields = {(column := find_column(name, columns)).name: (column, raw) for name, raw in cells.items()}
        if built.id_column not in fields:
            raise InvalidRequest(f"An item needs its id, as {built.id_column!r}.")
        item_id = parse_id(fields.pop(built.id_column)[1])
        return item_id, {name: parse_cell(column, raw) for name, (column, raw) in fields.items()}, vector
