"""Carry item changes made through the API into a build, until the file overrules them.

Each generation keeps a record of every edited item. A build takes those through four steps:

1. `replay_changes` adds the changes that were made since the last generation.
2. `follow_new_ids` moves the records of items that the new file has under another id.
3. `reconciled` drops each value that the file has overruled, or caught up with.
4. `with_edits` lays what still stands over the file's items.
"""

import time
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from suchlike_engine.arrays import Array, Floats, from_json_array, to_json_array
from suchlike_engine.catalog.edits import (
    KIND,
    OWN_VECTOR,
    Edit,
    Product,
    edit_of,
    field_key,
    followed_by,
    parsed,
)
from suchlike_engine.catalog.items import Built
from suchlike_engine.catalog.variant_records import kind_by_marks
from suchlike_engine.catalog.variants import all_deleted, variant_named
from suchlike_engine.compute.strings import hash_text
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.storage.live.store import Store, common_offsets
from suchlike_engine.values.cells import as_text, tag_key
from suchlike_indexer.progress import logger
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.reading.table import count
from suchlike_schemas.columns import Column, Item, Value
from suchlike_schemas.errors import BuildRefused
from suchlike_schemas.manifest import Offsets

# Hash the cells of an item, so that a build can tell whether the file or the API changed one.
# A cell is one field of the item, one field of one of its variants, or the user's own vector.
# Generations store the hashes, so they must stay the same from release to release.

Digests = dict[str, int]  # a hash of the value in each cell

VECTOR_CELL = "\0vector"  # no column has such a name

_VECTOR_DECIMALS = 4  # vectors that agree to this many decimals count as the same


def digests(product: Product, vector: Floats | None) -> Digests:
    """Hash every cell of a product. `vector` is (width,)."""
    by_code = {}
    for variant in product.variants:
        for code in variant.codes:
            by_code[code] = variant.values | {KIND: variant.kind}
    found = dict(_field_digests(product.item, by_code))
    if vector is not None:
        found[VECTOR_CELL] = _vector_digest(vector)
    return found


def edit_digests(edit: Edit) -> Digests:
    """Hash the cells that an edit sets."""
    found = dict(_field_digests(edit.fields or {}, edit.variants))
    if edit.vector and edit.vector_key == OWN_VECTOR:
        found[VECTOR_CELL] = _vector_digest(np.frombuffer(edit.vector, np.float32))
    return found


def variant_cell(key: str, code: str) -> str:
    """Return the cell of a field of the variant with this code. An item's own is its key."""
    return f"{key}\0{code}"


def value_digest(value: Value) -> int:
    """Hash one value.

    It is the same under two roles, such as 10 and "10" or true and 1, and for tags in any order.
    """
    if isinstance(value, list) and len(value) != 1:
        return hash_text("\0".join(sorted(map(tag_key, value))))
    single = value[0] if isinstance(value, list) else value
    if single is None:
        return hash_text("")
    if isinstance(single, bool):
        single = int(single)
    return hash_text(as_text(single))


def _field_digests(fields: Item, variants: Mapping[str, Item]) -> Iterator[tuple[str, int]]:
    for name, value in fields.items():
        yield field_key(name), value_digest(value)
    for code, values in variants.items():
        for name, value in values.items():
            yield variant_cell(field_key(name), code), value_digest(value)


def _vector_digest(vector: Floats) -> int:
    rounded = vector.astype(np.float64).round(_VECTOR_DECIMALS) + 0.0  # the sum turns -0 into 0
    return hash_text(str(rounded.tolist()))


# The record that a generation keeps of each item that the API has edited.

EDITS = "edits.json"  # the array that holds a generation's records, by item id


class Standing(msgspec.Struct, omit_defaults=True):
    """An item's edit, with what the next build needs to tell which side has changed since."""

    edit: Edit
    # By cell, hashes of the values that the API has set, oldest first.
    sent: dict[str, list[int]] = {}
    file: Digests | None = None  # the file's row as last seen, or None if it has never had one
    created: bool = False  # the API made the item, and the file has had no row for it since
    absent_since: float | None = None  # when a build first found the row missing


def stored_records(generation: Generation) -> dict[str, Standing]:
    """Return a generation's records by item id, the latest changed last."""
    return from_json_array(generation.arrays[EDITS], dict[str, Standing])


class Unedited:
    """The items that have no record in a generation, and so are as its file had them."""

    def __init__(self, generation: Generation | None) -> None:
        self._generation = generation
        self._built = Built(generation.manifest, generation.arrays) if generation else None

    def new_record(self, item_id: str) -> Standing:
        """Return a record with an empty edit, for an item that is edited for the first time."""
        if self._generation is None or self._built is None:
            # Nothing is known of what the file held, so the present one is taken to be unchanged.
            return Standing(Edit({}), file={})
        row = self._built.ids.find(item_id)
        if row < 0:
            return Standing(Edit({}))
        product = Product(self._built.item(row), self._built.variants.of(row))
        vector = self._generation.arrays["content.index.vectors"][row]
        return Standing(Edit({}), file=digests(product, vector))


# Bring a generation's records up to date with the item changes that came after it.

# Of the values that the API gave one field, this many are remembered. An export would have to be
# older than all of them for its value to be taken for a change.
_VALUES_REMEMBERED = 200


def replay_changes(
    previous: Generation | None, store: Store, offsets: Offsets, columns: Mapping[str, Column]
) -> dict[str, Standing]:
    """Return the last generation's records with the changes up to `offsets`, the latest last."""
    records: dict[str, Standing] = {}
    after = 0
    if previous:
        records = stored_records(previous)
        after = (common_offsets(offsets, previous.manifest.offsets) or Offsets()).items
        # The changes were written for that generation's columns, and not for the new file's.
        columns = {column.name: column for column in previous.manifest.columns}
    unedited = Unedited(previous)
    for change in store.changes(after, offsets.items):
        record = records.pop(change.id, None) or unedited.new_record(change.id)
        _add_edit(record, edit_of(change), columns)
        records[change.id] = record
    return records


def _add_edit(record: Standing, later: Edit, columns: Mapping[str, Column]) -> None:
    """Fold a later edit into a record, and remember the values that it sets."""
    # An item whose row has left the file is not served, until an upsert creates it.
    was_served = record.absent_since is None and record.file is not None
    if not was_served and later.can_create(columns):
        record.created = True
        record.absent_since = None
    was_deleted = record.edit.fields is None
    record.edit = followed_by(record.edit, later, columns)
    if record.edit.fields is None:
        record.sent = {}
        record.created = False
        return
    if was_deleted:
        record.created = True
    for cell, digest in edit_digests(later).items():
        earlier = [other for other in record.sent.get(cell, []) if other != digest]
        record.sent[cell] = [*earlier, digest][-_VALUES_REMEMBERED:]


def remember_overruled(
    records: Mapping[str, Standing], rolled_back: Generation, store: Store, offsets: Offsets
) -> None:
    """Remember the values of a rolled-back generation's file that later writes overruled.

    Otherwise that file, when it is built again, would look like a change made after those writes.
    """
    common = common_offsets(offsets, rolled_back.manifest.offsets)
    if common is None:
        return
    unedited = Unedited(rolled_back)
    theirs = stored_records(rolled_back)
    for change in store.changes(common.items, offsets.items):
        record = records.get(change.id)
        if record is None:
            continue
        file = (theirs.get(change.id) or unedited.new_record(change.id)).file or {}
        for cell in edit_digests(edit_of(change)).keys() & file.keys() & record.sent.keys():
            if file[cell] not in record.sent[cell]:
                record.sent[cell].insert(0, file[cell])


# Keep an item's edits with it when the file gives it another id.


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


# Decide, cell by cell, whether an edit still stands against the new file.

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


# Lay the edits that stand over the items of the file.


def product_at(catalog: ParsedCatalog, row: int) -> Product:
    """Return the item in one row of the file, with its variants."""
    item = {name: cells[row] for name, cells in catalog.values.items()}
    return Product(item, catalog.variants.get(catalog.ids[row], []))


def with_edits(
    catalog: ParsedCatalog,
    vectors: Floats | None,
    standing: Mapping[str, Standing],
    rows: Mapping[str, int],
) -> tuple[ParsedCatalog, Floats | None]:
    """Return the catalog and the user's own vectors (items, width), with the edits applied.

    Edited items go last, where they were while they were live. `rows` has those that the file has.
    """
    columns = {column.name: column for column in catalog.columns}
    kept = [row for row, item_id in enumerate(catalog.ids) if item_id not in standing]
    upserted: dict[str, Product] = {}
    for item_id, record in standing.items():
        before = product_at(catalog, rows[item_id]) if item_id in rows else None
        if before is None and not record.created:
            continue
        product = record.edit.applied(item_id, before, columns)
        if product:
            upserted[item_id] = product
    if not kept and not upserted:
        raise BuildRefused(
            "Every item of the catalog has been deleted through the API. Upsert one, or build anew."
        )

    ids = [catalog.ids[row] for row in kept] + list(upserted)
    values = {}
    for name, cells in catalog.values.items():
        values[name] = [cells[row] for row in kept]
        values[name] += [product.item[name] for product in upserted.values()]
    edited_variants = {item_id: product.variants for item_id, product in upserted.items()}
    variants = ChainMap(edited_variants, catalog.variants)
    if vectors is not None:
        added = [
            _own_vector(standing[item_id].edit, vectors, rows.get(item_id)) for item_id in upserted
        ]
        vectors = np.vstack([vectors[kept], *added])
    return replace(catalog, ids=ids, values=values, variants=variants), vectors


def _own_vector(edit: Edit, vectors: Floats, row: int | None) -> Floats:
    """Return an edited item's vector (width,): the API's, or else the file's, or else zeros."""
    if edit.vector and edit.vector_key == OWN_VECTOR and len(edit.vector) == vectors[0].nbytes:
        return np.frombuffer(edit.vector, np.float32)
    if row is None:
        return np.zeros(vectors.shape[1], np.float32)
    return np.asarray(vectors[row])


class Past(NamedTuple):
    """The generations whose records a build starts from."""

    served: Generation | None
    rolled_back: Sequence[Generation] = ()  # those that came after it


class Edited(NamedTuple):
    """The file's items with the edits that stand."""

    catalog: ParsedCatalog
    vectors: Floats | None  # (items, width), the user's own
    arrays: dict[str, Array]  # the records, for the new generation to keep


def apply_edits(
    catalog: ParsedCatalog,
    vectors: Floats | None,
    past: Past,
    store: Store,
    offsets: Offsets,
    prefer_file: bool,
) -> Edited:
    """Lay the live changes up to `offsets` over the file's items.

    A live value stands until the file's value changes to one that the API had not set, or the file
    has caught up. A delete stands until an upsert creates the item, or the row has long been out of
    the file. With `prefer_file`, only deletes stand against the file's rows.
    """
    columns = {column.name: column for column in catalog.columns}
    records = replay_changes(past.served, store, offsets, columns)
    for generation in past.rolled_back:
        remember_overruled(records, generation, store, offsets)
    follow_new_ids(records, catalog, past.served)

    rows = {item_id: row for row, item_id in enumerate(catalog.ids) if item_id in records}
    standing = _still_standing(records, catalog, vectors, rows, prefer_file)
    _report(standing)
    if standing:
        catalog, vectors = with_edits(catalog, vectors, standing, rows)
    return Edited(catalog, vectors, {EDITS: to_json_array(standing)})


def _still_standing(
    records: Mapping[str, Standing],
    catalog: ParsedCatalog,
    vectors: Floats | None,
    rows: Mapping[str, int],
    prefer_file: bool,
) -> dict[str, Standing]:
    """Reconcile each record with the file. `rows` has the rows of the items that the file has."""
    columns = {column.name: column for column in catalog.columns}
    now = time.time()
    standing = {}
    dropped = 0
    for item_id, record in records.items():
        if item_id in rows:
            product = product_at(catalog, rows[item_id])
            vector = None if vectors is None else vectors[rows[item_id]]
            kept = reconciled(record, digests(product, vector), columns)
            if kept and prefer_file:
                kept, cells = only_deletes(kept)
                dropped += cells
            if kept:
                kept = deleted_if_no_variant(kept, item_id, product, columns)
        else:
            kept = while_absent(record, now, columns)
        if kept:
            standing[item_id] = kept
    if dropped:
        logger.info(
            f"Dropped {count(dropped, 'field')} set through the API, in favour of the file."
        )
    return standing


def _report(standing: Mapping[str, Standing]) -> None:
    """Log how much of the file the API has overruled."""
    in_file = [
        record for record in standing.values() if record.absent_since is None and not record.created
    ]
    edits = [record.edit for record in in_file if record.edit.fields is not None]
    if edits:
        fields = sum(len(edit_digests(edit)) for edit in edits)
        logger.info(
            f"Kept {count(fields, 'field')} of {count(len(edits), 'item')} as set through the API, "
            "over the file's values. --prefer-file drops them."
        )
    deleted = len(in_file) - len(edits)
    if deleted:
        logger.info(f"Left out {count(deleted, 'item')} of the file that the API has deleted.")
