"""Carry item changes made through the API into a build, until the file overrules them."""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from suchlike_engine.edits import OWN_VECTOR, Edit, fold_changes
from suchlike_engine.parts import Array, Floats, Parts, from_json_part, to_json_part
from suchlike_engine.storage.folder import Generation
from suchlike_engine.storage.store import Store, covers
from suchlike_engine.strings import hash_text
from suchlike_indexer.catalog_parts import items_of
from suchlike_indexer.reading import Catalog
from suchlike_schemas.columns import Item
from suchlike_schemas.errors import BuildRefused
from suchlike_schemas.manifest import Marks


class Edited(NamedTuple):
    catalog: Catalog
    vectors: Floats | None
    parts: dict[str, Array]  # what the next build needs to decide the same way


def apply_edits(
    catalog: Catalog, vectors: Floats | None, previous: Generation | None, store: Store, marks: Marks
) -> Edited:
    """An upsert stands until the file's own row changes. A delete stands until the row has left the file."""
    edits = from_json_part(previous.parts["edits.json"], dict[str, Edit]) if previous else {}
    since = previous.manifest.marks.items if previous and covers(marks, previous.manifest.marks) else 0
    newer = fold_changes(edits, store.changes(since, marks.items))
    edits = {item_id: edit for item_id, edit in edits.items() if item_id not in newer} | newer
    file = _fingerprints(catalog)
    now, before = _looked_up(file, list(edits)), _looked_up(previous.parts if previous else file, list(edits))
    standing = {
        item_id: edit
        for (item_id, edit), row_now, row_before in zip(edits.items(), now, before, strict=True)
        if (row_now is not None if edit.fields is None else row_now == row_before)
    }
    parts = file | {"edits.json": to_json_part(standing)}
    return Edited(*_applied(catalog, vectors, standing), parts) if standing else Edited(catalog, vectors, parts)


def _fingerprints(catalog: Catalog) -> dict[str, Array]:
    """An empty cell is left out, so that a new empty column changes no row."""
    encode = msgspec.json.Encoder(order="sorted").encode
    filled = ({name: value for name, value in item.items() if value is not None} for item in items_of(catalog))
    rows = np.fromiter(map(xxh3_64_intdigest, map(encode, filled)), np.uint64, len(catalog.ids))
    ids = np.fromiter(map(hash_text, catalog.ids), np.int64, len(catalog.ids))
    order = np.argsort(ids)
    return {"file.ids": ids[order], "file.rows": rows[order]}


def _looked_up(parts: Parts, ids: list[str]) -> list[int | None]:
    hashes = np.array([hash_text(item_id) for item_id in ids], np.int64)
    places = np.minimum(np.searchsorted(parts["file.ids"], hashes), len(parts["file.ids"]) - 1)
    found = parts["file.ids"][places] == hashes
    return [row if is_found else None for row, is_found in zip(parts["file.rows"][places].tolist(), found, strict=True)]


def _applied(catalog: Catalog, vectors: Floats | None, edits: dict[str, Edit]) -> tuple[Catalog, Floats | None]:
    """Upserted items go last, where they were while they were live."""
    columns = {column.name: column for column in catalog.columns}
    kept = [row for row, item_id in enumerate(catalog.ids) if item_id not in edits]
    rows = {item_id: row for row, item_id in enumerate(catalog.ids) if item_id in edits}
    upserted: dict[str, Item] = {}
    for item_id, edit in edits.items():
        in_file = {name: catalog.values[name][rows[item_id]] for name in columns} if item_id in rows else None
        if item := edit.applied(item_id, in_file, columns):
            upserted[item_id] = item
    if not kept and not upserted:
        raise BuildRefused("Every item of the catalog has been deleted through the API. Upsert one, or build anew.")
    values = {
        name: [cells[row] for row in kept] + [item[name] for item in upserted.values()]
        for name, cells in catalog.values.items()
    }
    if vectors is not None:
        added = [_vector(edits[item_id], vectors, rows.get(item_id)) for item_id in upserted]
        vectors = np.vstack([vectors[kept], *added])
    return replace(catalog, ids=[catalog.ids[row] for row in kept] + list(upserted), values=values), vectors


def _vector(edit: Edit, vectors: Floats, row: int | None) -> Floats:
    if edit.vector and edit.vector_key == OWN_VECTOR and len(edit.vector) == vectors[0].nbytes:
        return np.frombuffer(edit.vector, np.float32)
    return np.zeros(vectors.shape[1], np.float32) if row is None else np.asarray(vectors[row])
