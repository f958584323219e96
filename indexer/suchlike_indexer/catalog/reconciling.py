"""Decide, cell by cell, whether an edit still stands against the new file."""

from collections.abc import Mapping

import msgspec

from suchlike_engine.catalog.edits import KIND, OWN_VECTOR, Edit, Product, field_key
from suchlike_engine.catalog.variants import all_deleted
from suchlike_indexer.catalog.digests import (
    VECTOR_CELL,
    Digests,
    edit_digests,
    value_digest,
    variant_cell,
)
from suchlike_indexer.catalog.records import Standing
from suchlike_schemas.columns import Column, Item

# A row that has been out of the file for this long is gone for good, and so are its delete and its
# edits.
ABSENCE_SECONDS = 30 * 86_400


def reconciled(record: Standing, file: Digests, columns: Mapping[str, Column]) -> Standing | None:
    """Return what still stands of a record whose item has this row in the file, if anything."""
    edit = record.edit
    remembered = (record.file or {}) | file
    if edit.fields is None:
        return Standing(edit, file=remembered)
    if edit.fresh and record.file is not None:
        edit = msgspec.structs.replace(edit, fields=_emptied(edit, columns) | edit.fields)

    live = edit_digests(edit)
    standing = {cell for cell in live if _stands(cell, live[cell], file, record)}
    standing.update(edit_digests(_variant_deletes(edit)))

    variants: dict[str, Item] = {}
    for code, sent_fields in edit.variants.items():
        for key, value in sent_fields.items():
            if variant_cell(key, code) in standing:
                variants.setdefault(code, {})[key] = value
    # A product's value that equals the file's still has to overrule what its edited variants add
    # up to.
    overruling = _variant_keys(variants)
    fields = {
        key: value
        for key, value in (edit.fields or {}).items()
        if key in standing or (key in overruling and file[key] == live[key])
    }
    kept = Edit(fields, variants=variants)
    if VECTOR_CELL in standing:
        kept.vector = edit.vector
        kept.vector_key = edit.vector_key

    cells = edit_digests(kept)
    if not cells:
        return None
    sent = {cell: record.sent.get(cell, [live[cell]]) for cell in cells}
    return Standing(kept, sent, remembered)


def _stands(cell: str, live: int, file: Digests, record: Standing) -> bool:
    """Return whether the API's value of a cell, whose hash is `live`, overrules the file's."""
    if cell not in file:
        return True  # its column or variant may be back in the next export
    if file[cell] == live:
        return False  # the file has caught up
    before = value_digest(None) if record.file is None else record.file.get(cell)
    if before is None:
        return cell in record.sent  # a column that is new was not there to be emptied
    # The file has not changed, or it has only come as far as an earlier value from the API.
    return file[cell] == before or file[cell] in record.sent.get(cell, [])


def _emptied(edit: Edit, columns: Mapping[str, Column]) -> Item:
    """Return None for every field, as an upsert after a delete empties those it does not set."""
    by_variant = _variant_keys(edit.variants)
    keys = [field_key(name) for name, column in columns.items() if column.role != "id"]
    return {key: None for key in keys if key not in by_variant}


def _variant_keys(variants: Mapping[str, Item]) -> set[str]:
    """Return the keys of the fields that are set on any variant."""
    return {key for fields in variants.values() for key in fields}


def _variant_deletes(edit: Edit) -> Edit:
    """Return an edit that does nothing but delete the variants that this one deletes."""
    deleted = [code for code, fields in edit.variants.items() if fields.get(KIND) == "deleted"]
    return Edit({}, variants={code: {KIND: "deleted"} for code in deleted})


def only_deletes(record: Standing) -> tuple[Standing | None, int]:
    """Drop a record's values and keep its deletes. Return what is left, and the cells dropped."""
    if record.edit.fields is None:
        return record, 0
    deletes = _variant_deletes(record.edit)
    dropped = len(edit_digests(record.edit)) - len(deletes.variants)
    if not deletes.variants:
        return None, dropped
    return Standing(deletes, file=record.file), dropped


def deleted_if_no_variant(
    record: Standing, item_id: str, product: Product, columns: Mapping[str, Column]
) -> Standing:
    """Return the record, or a delete if it leaves the file's product with no variant."""
    after = record.edit.applied(item_id, product, columns)
    if after and all_deleted(after.variants):
        return Standing(Edit(None), file=record.file)
    return record


def while_absent(record: Standing, now: float, columns: Mapping[str, Column]) -> Standing | None:
    """Return the record of an item that the file lacks, or None once it has waited long enough.

    A short export must not lose an edit or a delete, so they wait for the row to come back.
    """
    if record.edit.vector_key != OWN_VECTOR:
        record.edit = msgspec.structs.replace(record.edit, vector=None, vector_key=None)
    if not record.file and record.edit.can_create(columns):
        record.created = True
    if record.created:
        return record
    if record.absent_since is None:
        record.absent_since = now
    if now - record.absent_since >= ABSENCE_SECONDS:
        return None
    return record
