"""Keep an item's edits with it when the file gives it another id."""

from collections.abc import Mapping

from suchlike_engine.catalog.edits import KIND, Edit, field_key, followed_by, parsed
from suchlike_engine.catalog.variant_records import kind_by_marks
from suchlike_engine.catalog.variants import variant_named
from suchlike_engine.storage.generations.generation import Generation
from suchlike_indexer.catalog.digests import value_digest, variant_cell
from suchlike_indexer.catalog.records import Standing, Unedited
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.columns import Column, Item


def follow_new_ids(
    records: dict[str, Standing], catalog: ParsedCatalog, previous: Generation | None
) -> None:
    """Move the record of each item that the file now has as a variant, or under another id."""
    columns = {column.name: column for column in catalog.columns}
    unedited = Unedited(previous)
    old_ids = [code for code in records if catalog.aliases.get(code, code) != code]
    for code in old_ids:
        item_id = catalog.aliases[code]
        target = records.get(item_id) or unedited.new_record(item_id)
        if variant_named(code, catalog.variants.get(item_id, [])):
            _add_as_variant(target, code, records.pop(code), columns, catalog.published)
            records[item_id] = target
        elif target.file is None and item_id not in records:
            # Had the new id been known before, they were two items, and still may be.
            records[item_id] = records.pop(code)


def _add_as_variant(
    product: Standing,
    code: str,
    old: Standing,
    columns: Mapping[str, Column],
    published: str | None,
) -> None:
    """Fold the record of an item into that of the product whose variant it has become."""
    if product.edit.fields is None and old.created:
        # The product is deleted, and the upsert that created the item brings it back.
        product.edit = followed_by(product.edit, old.edit, columns)
        product.sent = old.sent
        return
    fields = _variant_fields(old.edit, columns, published)
    product.edit = followed_by(product.edit, Edit({}, variants={code: fields}), columns)
    product.sent |= {variant_cell(key, code): old.sent.get(key, []) for key in fields}
    old_row = (old.file or {}) | {KIND: value_digest("variant")}
    as_cells = {variant_cell(key, code): digest for key, digest in old_row.items()}
    product.file = (product.file or {}) | as_cells


def _variant_fields(edit: Edit, columns: Mapping[str, Column], published: str | None) -> Item:
    """Return what an item's edit says of the variant that the item has become."""
    if edit.fields is None:
        return {KIND: "deleted"}
    merged = {field_key(name) for name, column in columns.items() if column.merge}
    fields = {key: value for key, value in edit.fields.items() if key in merged}
    kind = kind_by_marks(parsed(edit.fields, columns), columns, published)
    if kind:
        fields[KIND] = kind
    return fields
