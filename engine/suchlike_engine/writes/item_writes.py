"""Check upserts and deletes against the index, and store them."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from suchlike_engine.catalog.edits import KIND, OWN_VECTOR, Product, as_switch, edit_of, vector_key
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.variant_records import Record, divide
from suchlike_engine.catalog.variants import all_deleted, variant_named
from suchlike_engine.content.user_vectors import unit_vector
from suchlike_engine.filtering.fields import find_column
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.values.cells import flatten, parse_cell, parse_id
from suchlike_schemas.columns import Item, Variant
from suchlike_schemas.errors import Error, InvalidRequest, at_record, shown
from suchlike_schemas.parsing import Finite, parse
from suchlike_schemas.results import Written
from suchlike_schemas.writes import ItemChange

# A record with at least this share of the catalog's columns is taken for a row of the export.
_ROW_SHARE = 0.5


def upsert(snapshot: Snapshot, records: Sequence[Mapping[str, Any]]) -> Written:
    """Change or create items.

    A record that names no item, and cannot create one, is listed in `unknown`. The others apply.
    """
    assert snapshot.store is not None
    batch = _Batch(snapshot)
    for position, record in enumerate(records):
        try:
            batch.add(record)
        except Error as problem:
            raise at_record(problem, f"items[{position}]") from None
    snapshot.store.add_changes(batch.changes())
    return Written(len(records) - len(batch.unknown), list(dict.fromkeys(batch.unknown)))


def delete(snapshot: Snapshot, ids: Sequence[str]) -> Written:
    """Delete items or variants.

    An unknown id is recorded too, since a build that is running may be about to bring it. To delete
    one of several variants takes its price and stock out of the product's, and leaves the product.
    """
    assert snapshot.store is not None
    named = list(dict.fromkeys(map(parse_id, ids)))
    batch = _Batch(snapshot)
    for name in named:
        batch.delete(name)
    unknown = [name for name in named if snapshot.catalog.find(name) < 0]
    snapshot.store.add_changes(batch.changes())
    return Written(len(named) - len(unknown), unknown)


def _item_id(catalog: Catalog, name: str) -> str:
    """Return the id of the item that an id or a variant's code stands for."""
    built = catalog.built
    if name in catalog.live or built.ids.find(name) >= 0:
        return name
    row = built.variants.product(name)
    return built.ids[row] if row >= 0 else name


class _Batch:
    """The changes of one call. Each record sees the items as the records before it left them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._catalog = snapshot.catalog
        self._changes: list[ItemChange] = []
        self._products: dict[str, Product | None] = {}
        self._texts: dict[int, str] = {}  # what the model has to read, by position in `_changes`
        self.unknown: list[str] = []

    def add(self, sent: Mapping[str, Any]) -> None:
        """Take in one record of an upsert."""
        record = self._read(sent)
        item_id = _item_id(self._catalog, record.name)
        before = self._product(item_id)
        if before is None:
            self._create(record, item_id)
            return
        divided = divide(record, item_id, before, self._catalog.built)
        if divided.unknown:
            self.unknown.append(record.name)
        if divided.variant:
            self._change_variant(item_id, divided.variant, divided.own)
        if divided.product or record.vector:
            self._change(_change_of(item_id, divided.product, record.vector))

    def delete(self, name: str) -> None:
        """Delete an item or a variant. A product goes with its last variant."""
        item_id = _item_id(self._catalog, name)
        before = self._product(item_id)
        variant = variant_named(name, before.variants) if before else None
        if variant:
            self._change_variant(item_id, variant, {KIND: "deleted"})
            after = self._product(item_id)
            if after and not all_deleted(after.variants):
                return
        self._change(ItemChange(item_id, None))

    def changes(self) -> list[ItemChange]:
        """Return the changes to store. Their text is encoded here, so that no worker has to."""
        changes = list(self._changes)
        model = self._snapshot.model
        if model and self._texts:
            vectors = model.encode(list(self._texts.values()))
            for (position, text), vector in zip(self._texts.items(), vectors, strict=True):
                key = vector_key(model.fingerprint, text)
                changes[position] = changes[position]._replace(
                    vector=vector.tobytes(), vector_key=key
                )
        return changes

    def _product(self, item_id: str) -> Product | None:
        """Return a product as the batch has left it so far, or None if there is none."""
        if item_id not in self._products:
            self._products[item_id] = self._snapshot.overlay.product(item_id)
        return self._products[item_id]

    def _create(self, record: Record, item_id: str) -> None:
        change = _change_of(item_id, record.fields, record.vector)
        if record.continues or not edit_of(change).can_create(self._catalog.columns):
            self.unknown.append(record.name)
        elif record.vector is None and self._catalog.content.config.own_vectors:
            raise InvalidRequest(
                f"The new item {shown(item_id)} needs a `vector`: this index has your own vectors."
            )
        else:
            self._change(change)

    def _change_variant(self, item_id: str, variant: Variant, fields: Item) -> None:
        self._change(ItemChange(item_id, msgspec.json.encode(fields), variant=variant.codes[0]))

    def _change(self, change: ItemChange) -> None:
        """Add a change, and note its text if the model has to read it again."""
        before = self._product(change.id)
        after = edit_of(change).applied(change.id, before, self._catalog.columns)
        self._products[change.id] = after
        if self._snapshot.model and after and change.variant is None:
            text = self._snapshot.overlay.text_of(after.item)
            if before is None or text != self._snapshot.overlay.text_of(before.item):
                self._texts[len(self._changes)] = text
        self._changes.append(change)

    def _read(self, sent: Mapping[str, Any]) -> Record:
        """Parse a record by the catalog's columns."""
        built = self._catalog.built
        cells = flatten(sent)
        vector = None
        if self._catalog.content.config.own_vectors:
            vector = self._read_vector(cells.pop("vector", None))

        # "id" always works, whatever the catalog calls that column.
        columns = {"id": built.columns[built.id_column]} | built.columns
        named = [(find_column(name, columns), raw) for name, raw in cells.items()]
        ids = [parse_id(raw) for column, raw in named if column.role == "id"]
        if not ids:
            raise InvalidRequest(f"An item needs its id, as {built.id_column!r}.")
        fields: Item = {}
        for column, raw in named:
            if column.role != "id":
                value = as_switch(column, raw) if column.name in built.draft_columns else raw
                fields[column.name] = parse_cell(column, value)

        # Given a product's id and a variant's, the record is the product's, with the variant's
        # code.
        ids.sort(key=lambda name: _item_id(self._catalog, name) == name)
        # Shopify puts an apostrophe before a code of digits.
        codes = [
            str(value).removeprefix("'")
            for name, value in fields.items()
            if columns[name].role == "code"
        ]
        is_row = len(fields) >= _ROW_SHARE * len(built.columns)
        has_variants = any(column.merge for column in columns.values())
        has_blank_title = built.title_column in fields and fields[built.title_column] is None
        return Record(
            name=ids[-1],
            codes=ids[:-1] + codes,
            fields=fields,
            vector=vector,
            is_row=is_row,
            continues=is_row and has_variants and has_blank_title,
        )

    def _read_vector(self, sent: object) -> bytes | None:
        """Check the user's own vector, and return its float32 bytes at unit length."""
        if sent is None:
            return None
        width = self._catalog.content.index.vectors.shape[1]
        return np.asarray(unit_vector(parse(list[Finite], sent), width)).tobytes()


def _change_of(item_id: str, fields: Item, vector: bytes | None) -> ItemChange:
    return ItemChange(item_id, msgspec.json.encode(fields), vector, OWN_VECTOR if vector else None)
