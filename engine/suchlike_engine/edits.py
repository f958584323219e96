"""All the live changes to one item, folded into one edit. Workers and builds both apply them this way."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import msgspec
from xxhash import xxh3_128_hexdigest

from suchlike_engine.values.cells import parse_cell
from suchlike_schemas.columns import Column, Item
from suchlike_schemas.errors import InvalidInput
from suchlike_schemas.writes import ItemChange

OWN_VECTOR = "own"  # the key of a vector that the user sent


class Edit(msgspec.Struct, omit_defaults=True):
    fields: Item | None  # None is a delete
    fresh: bool = False  # it came after a delete, so nothing of the old item is left
    vector: bytes | None = None
    vector_key: str | None = None

    def applied(self, item_id: str, item: Item | None, columns: Mapping[str, Column]) -> Item | None:
        if self.fields is None:
            return None
        merged = dict.fromkeys(columns) if item is None or self.fresh else dict(item)
        for name, column in columns.items():
            if column.role == "id":
                merged[name] = item_id
            elif name in self.fields:
                # The column may have another role in this generation than when the change was written.
                with suppress(InvalidInput):
                    merged[name] = parse_cell(column, self.fields[name])
        return merged


def fold_changes(edits: Mapping[str, Edit], changes: Iterable[ItemChange]) -> dict[str, Edit]:
    """The new edit of each item that `changes` touch, the latest last."""
    folded: dict[str, Edit] = {}
    for change in changes:
        folded[change.id] = _folded(folded.pop(change.id, None) or edits.get(change.id), change)
    return folded


def _folded(earlier: Edit | None, change: ItemChange) -> Edit:
    if change.fields is None:
        return Edit(None)
    fields = msgspec.json.decode(change.fields)
    if earlier is None or earlier.fields is None:
        return Edit(fields, earlier is not None, change.vector, change.vector_key)
    source = earlier if change.vector is None else change
    return Edit(earlier.fields | fields, earlier.fresh, source.vector, source.vector_key)


def vector_key(fingerprint: str, text: str) -> str:
    """Names the vector that a model makes of a text."""
    return xxh3_128_hexdigest(f"{fingerprint}\0{text}".encode())
