"""Carry item changes made through the API into a build, field by field, until the file overrules them."""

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
from suchlike_engine.storage.generations.folder import Generation
from suchlike_engine.storage.live.store import Store, common_offsets
from suchlike_engine.values.cells import as_text, tag_key
from suchlike_indexer.progress import logger
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.reading.table import count
from suchlike_schemas.columns import Column, Item, Value
from suchlike_schemas.errors import BuildRefused
from suchlike_schemas.manifest import Offsets

EDITS = "edits.json"

# A row that has been out of the file for this long is gone for good, and so are its delete and its edits.
ABSENCE_SECONDS = 30 * 86_400

# Of the values that the API gave one field, this many are remembered. An export would have to be older than all of
# them to be taken for news.
_VALUES_REMEMBERED = 200

_VECTOR = "\0vector"  # the cell of the user's own vector; no column has such a name

Digests = dict[
    str, int
]  # a hash of the value in each cell: a field of the item or of one variant, or the vector


class Standing(msgspec.Struct, omit_defaults=True):
    """What a generation remembers of an edited item, so that the next build can tell which side has changed."""

    edit: Edit
    sent: dict[
        str, list[int]
    ] = {}  # by cell, hashes of the values that the API has set, oldest first
    file: Digests | None = None  # the file's row as last seen, or None if it has never had one
    created: bool = False  # the API made the item, and the file has had no row for it since
    absent_since: float | None = None  # when a build first found the row missing


class Edited(NamedTuple):
    catalog: ParsedCatalog
    vectors: Floats | None  # (items, width), the user's own
    arrays: dict[str, Array]


class Past(NamedTuple):
    served: Generation | None
    rolled_back: Sequence[Generation] = ()  # those that came after it


def apply_edits(
    catalog: ParsedCatalog,
    vectors: Floats | None,
    past: Past,
    store: Store,
    offsets: Offsets,
    prefer_file: bool,
) -> Edited:
    """Lay the live changes up to `marks` over the file's items.

    A live value stands until the file's value changes to one that the API had not set, or the file has caught up.
    A delete stands until an upsert creates the item, or the row has long been out of the file.
    """
    columns = {column.name: column for column in catalog.columns}
    records = _with_changes(past.served, store, offsets, columns)
    for generation in past.rolled_back:
        _remember_overruled(records, generation, store, offsets)
    _follow_new_ids(records, catalog, past.served)
    rows = {item_id: row for row, item_id in enumerate(catalog.ids) if item_id in records}
    now = time.time()
    standing = {}
    dropped = 0
    for item_id, record in records.items():
        if item_id in rows:
            row = rows[item_id]
            product = _product_at(catalog, row)
            kept = _reconciled(
                record, digests(product, None if vectors is None else vectors[row]), columns
            )
            if kept and prefer_file and kept.edit.fields is not None:
                deletes = _variant_deletes(kept.edit)
                dropped += len(edit_digests(kept.edit)) - len(deletes.variants)
                kept = Standing(deletes, file=kept.file) if deletes.variants else None
            if (
                kept
                and (after := kept.edit.applied(item_id, product, columns))
                and all_deleted(after.variants)
            ):
                kept = Standing(Edit(None), file=kept.file)
        else:
            kept = _while_absent(record, now, columns)
        if kept:
            standing[item_id] = kept
    if dropped:
        logger.info(
            f"Dropped {count(dropped, 'field')} set through the API, in favour of the file."
        )
    _report(standing)
    arrays = {EDITS: to_json_array(standing)}
    if not standing:
        return Edited(catalog, vectors, arrays)
    return Edited(*_applied(catalog, vectors, standing, rows), arrays)


def _with_changes(
    previous: Generation | None, store: Store, offsets: Offsets, columns: Mapping[str, Column]
) -> dict[str, Standing]:
    """The last generation's records, with the changes that came after it. The latest changed is last."""
    records = from_json_array(previous.arrays[EDITS], dict[str, Standing]) if previous else {}
    common = common_offsets(offsets, previous.manifest.offsets) if previous else None
    since = common.items if common else 0
    if previous:
        columns = {
            column.name: column for column in previous.manifest.columns
        }  # those that the changes were for
    served = _Served(previous)
    for change in store.changes(since, offsets.items):
        later = edit_of(change)
        record = records.pop(change.id, None) or served.new_record(change.id)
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
        else:
            record.created |= was_deleted
            for cell, digest in edit_digests(later).items():
                earlier = [other for other in record.sent.get(cell, []) if other != digest]
                record.sent[cell] = [*earlier, digest][-_VALUES_REMEMBERED:]
        records[change.id] = record
    return records


def _remember_overruled(
    records: Mapping[str, Standing], generation: Generation, store: Store, offsets: Offsets
) -> None:
    """Keep the file of a generation that was rolled back from passing for news, against the writes made after it."""
    if (common := common_offsets(offsets, generation.manifest.offsets)) is None:
        return
    served = _Served(generation)
    theirs = from_json_array(generation.arrays[EDITS], dict[str, Standing])
    for change in store.changes(common.items, offsets.items):
        if (record := records.get(change.id)) is None:
            continue
        file = (theirs.get(change.id) or served.new_record(change.id)).file or {}
        for cell in edit_digests(edit_of(change)).keys() & file.keys() & record.sent.keys():
            if file[cell] not in record.sent[cell]:
                record.sent[cell].insert(0, file[cell])


class _Served:
    """The last generation. An item that has no record there is as the file had it."""

    def __init__(self, previous: Generation | None) -> None:
        self._previous = previous
        self._built = Built(previous.manifest, previous.arrays) if previous else None

    def new_record(self, item_id: str) -> Standing:
        if self._previous is None or self._built is None:
            # Nothing is known of what the file held, so the present one is taken to be unchanged.
            return Standing(Edit({}), file={})
        if (row := self._built.ids.find(item_id)) < 0:
            return Standing(Edit({}))
        product = Product(self._built.item(row), self._built.variants.of(row))
        return Standing(
            Edit({}), file=digests(product, self._previous.arrays["content.index.vectors"][row])
        )


def _follow_new_ids(
    records: dict[str, Standing], catalog: ParsedCatalog, previous: Generation | None
) -> None:
    """Move the record of an item that the file now has as a variant, or under the id of another column."""
    columns = {column.name: column for column in catalog.columns}
    served = _Served(previous)
    for code in [
        code for code in records if code in catalog.aliases and catalog.aliases[code] != code
    ]:
        item_id = catalog.aliases[code]
        target = records.get(item_id) or served.new_record(item_id)
        if not variant_named(code, catalog.variants.get(item_id, [])):
            if (
                target.file is None and item_id not in records
            ):  # or else they were two items, and still may be
                records[item_id] = records.pop(code)
            continue
        old = records.pop(code)
        if target.edit.fields is None and old.created:
            target.edit = followed_by(target.edit, old.edit, columns)
            target.sent = old.sent
        else:
            fields = _as_variant(old.edit, columns, catalog.published)
            target.edit = followed_by(target.edit, Edit({}, variants={code: fields}), columns)
            target.sent |= {_cell(key, code): old.sent.get(key, []) for key in fields}
            was = (old.file or {}) | {KIND: _digest("variant")}
            target.file = (target.file or {}) | {
                _cell(key, code): digest for key, digest in was.items()
            }
        records[item_id] = target


def _as_variant(edit: Edit, columns: Mapping[str, Column], published: str | None) -> Item:
    """What an item's edit says of the variant that the item has become."""
    if edit.fields is None:
        return {KIND: "deleted"}
    merged = {field_key(name) for name, column in columns.items() if column.merge}
    fields = {key: value for key, value in edit.fields.items() if key in merged}
    if kind := kind_by_marks(parsed(edit.fields, columns), columns, published):
        fields[KIND] = kind
    return fields


def _variant_deletes(edit: Edit) -> Edit:
    deleted = [code for code, fields in edit.variants.items() if fields.get(KIND) == "deleted"]
    return Edit({}, variants={code: {KIND: "deleted"} for code in deleted})


def _reconciled(record: Standing, file: Digests, columns: Mapping[str, Column]) -> Standing | None:
    """What still stands of a record whose item has this row in the file."""
    edit = record.edit
    remembered = (record.file or {}) | file
    if edit.fields is None:
        return Standing(edit, file=remembered)
    if edit.fresh and record.file is not None:
        # It emptied every field that it did not set.
        by_variant = {key for fields in edit.variants.values() for key in fields}
        emptied = {field_key(name): None for name, column in columns.items() if column.role != "id"}
        emptied = {key: None for key in emptied if key not in by_variant}
        edit = msgspec.structs.replace(edit, fields=emptied | edit.fields)
    live = edit_digests(edit)

    deletes = edit_digests(_variant_deletes(edit))

    def stands(cell: str) -> bool:
        if cell in deletes:
            return True
        if cell not in file:
            return True  # its column or variant may be back in the next export
        if file[cell] == live[cell]:
            return False
        before = _digest(None) if record.file is None else record.file.get(cell)
        if before is None:
            return cell in record.sent  # a column that is new was not there to be emptied
        return file[cell] == before or file[cell] in record.sent.get(cell, [])

    variants = {
        code: kept
        for code, fields in edit.variants.items()
        if (kept := {key: value for key, value in fields.items() if stands(_cell(key, code))})
    }
    # A product's value that equals the file's still has to overrule what its edited variants add up to.
    overruling = {key for fields in variants.values() for key in fields}
    fields = {
        key: value
        for key, value in (edit.fields or {}).items()
        if stands(key) or (key in overruling and file[key] == live[key])
    }
    kept_edit = Edit(fields, variants=variants)
    if _VECTOR in live and stands(_VECTOR):
        kept_edit.vector = edit.vector
        kept_edit.vector_key = edit.vector_key
    cells = edit_digests(kept_edit)
    sent = {cell: record.sent.get(cell, [live[cell]]) for cell in cells}
    return Standing(kept_edit, sent, remembered) if cells else None


def _while_absent(record: Standing, now: float, columns: Mapping[str, Column]) -> Standing | None:
    """A short export must not lose an edit or a delete, so they wait for the row to come back."""
    if record.edit.vector_key != OWN_VECTOR:
        record.edit = msgspec.structs.replace(record.edit, vector=None, vector_key=None)
    if not record.file and record.edit.can_create(columns):
        record.created = True
    if record.created:
        return record
    if record.absent_since is None:
        record.absent_since = now
    return record if now - record.absent_since < ABSENCE_SECONDS else None


def digests(product: Product, vector: Floats | None) -> Digests:
    by_code = {
        code: variant.values | {KIND: variant.kind}
        for variant in product.variants
        for code in variant.codes
    }
    found = dict(_cells(product.item, by_code))
    if vector is not None:
        found[_VECTOR] = _vector_digest(vector)
    return found


def edit_digests(edit: Edit) -> Digests:
    found = dict(_cells(edit.fields or {}, edit.variants))
    if edit.vector and edit.vector_key == OWN_VECTOR:
        found[_VECTOR] = _vector_digest(np.frombuffer(edit.vector, np.float32))
    return found


def _cells(fields: Item, variants: Mapping[str, Item]) -> Iterator[tuple[str, int]]:
    for name, value in fields.items():
        yield field_key(name), _digest(value)
    for code, values in variants.items():
        for name, value in values.items():
            yield _cell(field_key(name), code), _digest(value)


def _cell(key: str, code: str) -> str:
    return f"{key}\0{code}"


def _digest(value: Value) -> int:
    """Equal for one value under two roles, such as 10 and "10" or true and 1, and for tags in any order."""
    if isinstance(value, list) and len(value) != 1:
        return hash_text("\0".join(sorted(map(tag_key, value))))
    single = value[0] if isinstance(value, list) else value
    if isinstance(single, bool):
        single = int(single)
    return hash_text("" if single is None else as_text(single))


def _vector_digest(vector: Floats) -> int:
    return hash_text(str((vector.astype(np.float64).round(4) + 0.0).tolist()))


def _report(standing: Mapping[str, Standing]) -> None:
    in_file = [
        record for record in standing.values() if record.absent_since is None and not record.created
    ]
    edits = [record.edit for record in in_file if record.edit.fields is not None]
    if edits:
        fields = sum(len(edit_digests(edit)) for edit in edits)
        logger.info(
            f"Kept {count(fields, 'field')} of {count(len(edits), 'item')} as set through the API, over the file's "
            "values. --prefer-file drops them."
        )
    if deleted := len(in_file) - len(edits):
        logger.info(f"Left out {count(deleted, 'item')} of the file that the API has deleted.")


def _product_at(catalog: ParsedCatalog, row: int) -> Product:
    item = {name: cells[row] for name, cells in catalog.values.items()}
    return Product(item, catalog.variants.get(catalog.ids[row], []))


def _applied(
    catalog: ParsedCatalog,
    vectors: Floats | None,
    standing: Mapping[str, Standing],
    rows: Mapping[str, int],
) -> tuple[ParsedCatalog, Floats | None]:
    """Upserted items go last, where they were while they were live. `rows` has those of the file."""
    columns = {column.name: column for column in catalog.columns}
    kept = [row for row, item_id in enumerate(catalog.ids) if item_id not in standing]
    upserted: dict[str, Product] = {}
    for item_id, record in standing.items():
        before = _product_at(catalog, rows[item_id]) if item_id in rows else None
        if (before or record.created) and (
            product := record.edit.applied(item_id, before, columns)
        ):
            upserted[item_id] = product
    if not kept and not upserted:
        raise BuildRefused(
            "Every item of the catalog has been deleted through the API. Upsert one, or build anew."
        )
    values = {
        name: [cells[row] for row in kept] + [product.item[name] for product in upserted.values()]
        for name, cells in catalog.values.items()
    }
    if vectors is not None:
        added = [
            _vector(standing[item_id].edit, vectors, rows.get(item_id)) for item_id in upserted
        ]
        vectors = np.vstack([vectors[kept], *added])
    ids = [catalog.ids[row] for row in kept] + list(upserted)
    variants = ChainMap(
        {item_id: product.variants for item_id, product in upserted.items()}, catalog.variants
    )
    return replace(catalog, ids=ids, values=values, variants=variants), vectors


def _vector(edit: Edit, vectors: Floats, row: int | None) -> Floats:
    if edit.vector and edit.vector_key == OWN_VECTOR and len(edit.vector) == vectors[0].nbytes:
        return np.frombuffer(edit.vector, np.float32)
    return np.zeros(vectors.shape[1], np.float32) if row is None else np.asarray(vectors[row])
