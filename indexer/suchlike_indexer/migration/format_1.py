"""What a generation of format 1 holds of its own, in the form of format 2."""

import msgspec
import numpy as np

from suchlike_engine.arrays import (
    Array,
    Arrays,
    Mask,
    from_json_array,
    load,
    prefixed,
    to_json_array,
    under,
)
from suchlike_engine.catalog.edits import Edit, Product, field_key
from suchlike_engine.compute.strings import Strings, hash_text
from suchlike_engine.content.config import COLUMN_PREFIX
from suchlike_engine.filtering.evaluate import evaluate
from suchlike_engine.filtering.fields import Field
from suchlike_engine.filtering.syntax import parse_filter
from suchlike_engine.users.event_types import Action
from suchlike_engine.users.visitors import pack_visitors
from suchlike_indexer.catalog.digests import digests, edit_digests
from suchlike_indexer.catalog.records import EDITS, Standing
from suchlike_indexer.migration.stored import Stored
from suchlike_indexer.reading.inference.drafts import published_filter

# Format 1 kept only each event's weight and whether it was an opinion. With its default weights, they tell this much.
_ACTIONS = {
    (1.0, False): Action.VIEW,
    (2.0, False): Action.CART,
    (3.0, False): Action.PURCHASE,
    (-0.5, False): Action.SKIP,
    (2.0, True): Action.LIKE,
    (-2.0, True): Action.DISLIKE,
    (-1.0, True): Action.RETURN,
}
_ANONYMOUS = ("anonymous:", "session:")
_BUILT_IN_BLOCKS = ("meaning", "words", "series", "mentions")


def upgrade(old: Stored) -> Stored:
    manifest, catalog, _, arrays = old
    manifest.file_items = len(arrays["file.ids"])
    # In format 1, a weight for "series" was that of a column of this name, where there was one.
    of_columns = {
        column.name
        for column in catalog.columns
        if column.encoded and column.role not in ("title", "text")
    }
    weights = {
        COLUMN_PREFIX + name if name in of_columns and name in _BUILT_IN_BLOCKS else name: weight
        for name, weight in manifest.settings.weights.items()
    }
    drafts = _serves_only_drafts(old)
    manifest.settings = msgspec.structs.replace(manifest.settings, weights=weights, drafts=drafts)
    manifest.published = None if drafts else published_filter(catalog.columns, catalog.values)
    upgraded = {
        **prefixed("histories", _histories(under("histories", arrays))),
        **prefixed("strays", _histories(under("strays", arrays))),
        **prefixed("visitors", pack_visitors({})),
        EDITS: to_json_array(_standing_edits(old)),
    }
    return old._replace(arrays={**arrays, **upgraded})


def _serves_only_drafts(old: Stored) -> bool:
    """Whether hiding drafts would leave nothing to serve, in which case the owner means to serve them."""
    published = published_filter(old.catalog.columns, old.catalog.values)
    if published is None:
        return False
    columns = {column.name: column for column in old.catalog.columns}

    def passing(text: str) -> Mask:
        def field(name: str) -> Field:
            return Field.of(columns[name], old.catalog.values[name])

        return evaluate(parse_filter(text), columns, field, len(old.catalog.ids))

    standing = old.manifest.settings.filter
    served = passing(standing) if standing else np.ones(len(old.catalog.ids), bool)
    return bool(served.any() and not (served & passing(published)).any())


def _histories(arrays: Arrays) -> dict[str, Array]:
    weights = arrays["weights"]
    actions = np.zeros(len(weights), np.uint8)
    for (weight, stated), action in _ACTIONS.items():
        actions[np.isclose(weights, weight) & (arrays["stated"] == stated)] = action
    anonymous = np.array(
        [user.startswith(_ANONYMOUS) for user in load(Strings, under("users", arrays))], bool
    )
    return {**arrays, "actions": actions, "anonymous": anonymous}


def _standing_edits(old: Stored) -> dict[str, Standing]:
    """Format 1 did not keep the file's value under an edited field, so the next file's is taken to be unchanged."""
    edits = from_json_array(old.arrays["edits.json"], dict[str, Edit])
    hashes = [hash_text(item_id) for item_id in edits]
    in_file = np.isin(hashes, old.arrays["file.ids"]).tolist()
    rows = {item_id: row for row, item_id in enumerate(old.catalog.ids) if item_id in edits}
    standing = {}
    for (item_id, edit), is_in_file in zip(edits.items(), in_file, strict=True):
        if edit.fields is not None:
            edit = msgspec.structs.replace(
                edit, fields={field_key(name): v for name, v in edit.fields.items()}
            )
        record = Standing(edit, {cell: [digest] for cell, digest in edit_digests(edit).items()})
        if not is_in_file:
            record.created = True
        elif item_id in rows and not edit.fresh:
            item = {name: cells[rows[item_id]] for name, cells in old.catalog.values.items()}
            record.file = {
                cell: d
                for cell, d in digests(Product(item, []), None).items()
                if cell not in record.sent
            }
        else:
            record.file = {}
            if edit.fields is not None:
                record.sent = {field_key(name): [] for name in old.catalog.values} | record.sent
        standing[item_id] = record
    return standing
