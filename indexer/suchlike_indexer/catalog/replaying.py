"""Bring a generation's records up to date with the item changes that came after it."""

from collections.abc import Mapping

from suchlike_engine.catalog.edits import Edit, edit_of, followed_by
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.storage.live.store import Store, common_offsets
from suchlike_indexer.catalog.digests import edit_digests
from suchlike_indexer.catalog.records import Standing, Unedited, stored_records
from suchlike_schemas.columns import Column
from suchlike_schemas.manifest import Offsets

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
