"""Carry item changes made through the API into a build, until the file overrules them.

Each generation keeps a record of every edited item. A build takes those through four steps:

1. `replay_changes` adds the changes that were made since the last generation.
2. `follow_new_ids` moves the records of items that the new file has under another id.
3. `reconciled` drops each value that the file has overruled, or caught up with.
4. `with_edits` lays what still stands over the file's items.
"""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from suchlike_engine.arrays import Floats, JsonFile, to_json_array
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.storage.live.store import Store
from suchlike_indexer.catalog.applying import product_at, with_edits
from suchlike_indexer.catalog.digests import digests, edit_digests
from suchlike_indexer.catalog.new_ids import follow_new_ids
from suchlike_indexer.catalog.reconciling import (
    deleted_if_no_variant,
    only_deletes,
    reconciled,
    while_absent,
)
from suchlike_indexer.catalog.records import Standing
from suchlike_indexer.catalog.replaying import remember_overruled, replay_changes
from suchlike_indexer.progress import logger
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.reading.table import count
from suchlike_schemas.manifest import Offsets


class Past(NamedTuple):
    """The generations whose records a build starts from."""

    served: Generation | None
    rolled_back: Sequence[Generation] = ()  # those that came after it


class Edited(NamedTuple):
    """The file's items with the edits that stand."""

    catalog: ParsedCatalog
    vectors: Floats | None  # (items, width), the user's own
    records: JsonFile  # by item id, for the new generation to keep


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
    return Edited(catalog, vectors, to_json_array(standing))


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
