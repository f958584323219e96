"""Lay the edits that stand over the items of the file."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.catalog.edits import OWN_VECTOR, Edit, Product
from suchlike_indexer.catalog.records import Standing
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.errors import BuildRefused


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
