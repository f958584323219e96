"""Read what a migration keeps of a generation of format 1."""

import msgspec
import numpy as np

from suchlike_engine.arrays import (
    Array,
    Arrays,
    Mask,
    from_json_array,
    load,
    to_json_array,
    under,
)
from suchlike_engine.catalog.edits import Edit, field_key
from suchlike_engine.compute.strings import Strings, hash_text
from suchlike_engine.content.config import COLUMN_PREFIX
from suchlike_engine.filtering.evaluate import evaluate
from suchlike_engine.filtering.fields import Field
from suchlike_engine.filtering.syntax import parse_filter
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.users.histories import Histories
from suchlike_engine.users.stored import Strays, UserArrays
from suchlike_engine.users.visitors import VisitorArrays
from suchlike_engine.values.event_types import Action
from suchlike_indexer.catalog.applying import product_at
from suchlike_indexer.catalog.digests import digests, edit_digests
from suchlike_indexer.catalog.packing import unpacked_catalog
from suchlike_indexer.catalog.records import Standing
from suchlike_indexer.migration.stored import Kept, own_vectors
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.reading.inference.drafts import published_filter
from suchlike_schemas.settings import Settings

# Format 1 kept only each event's weight and whether it was an opinion. With its default weights,
# those tell the action.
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


def read(old: Generation) -> Kept:
    """Return the generation's items, histories and edits in today's form."""
    arrays = old.arrays
    ids = load(Strings, under("ids", arrays))
    items = load(Strings, under("items", arrays))
    catalog = unpacked_catalog(old.manifest.columns, ids, items, variants=None)

    settings = upgraded_settings(old.manifest.settings, catalog)
    manifest = msgspec.structs.replace(
        old.manifest,
        settings=settings,
        file_items=len(arrays["file.ids"]),
        published=None if settings.drafts else published_filter(catalog.columns, catalog.values),
    )
    users = UserArrays(
        histories=load(Histories, _with_actions(under("histories", arrays))),
        strays=load(Strays, _with_actions(under("strays", arrays))),
        visitors=VisitorArrays.of({}),
    )
    edits = to_json_array(_standing_edits(arrays, catalog))
    return Kept(manifest, catalog, own_vectors(old), users, edits)


def upgraded_settings(settings: Settings, catalog: ParsedCatalog) -> Settings:
    """Return the settings that mean today what these did."""
    # A weight for "series" was that of a column of this name, where there was one.
    weighted_columns = {
        column.name
        for column in catalog.columns
        if column.encoded and column.role not in ("title", "text")
    }
    weights = {}
    for name, weight in settings.weights.items():
        if name in weighted_columns and name in _BUILT_IN_BLOCKS:
            name = COLUMN_PREFIX + name
        weights[name] = weight
    drafts = _serves_only_drafts(catalog, settings.filter)
    return msgspec.structs.replace(settings, weights=weights, drafts=drafts)


def _serves_only_drafts(catalog: ParsedCatalog, standing_filter: str | None) -> bool:
    """Return whether hiding drafts would leave nothing, so the owner must mean to serve them."""
    published = published_filter(catalog.columns, catalog.values)
    if published is None:
        return False
    columns = {column.name: column for column in catalog.columns}

    def field(name: str) -> Field:
        return Field.of(columns[name], catalog.values[name])

    def passing(text: str) -> Mask:
        return evaluate(parse_filter(text), columns, field, len(catalog.ids))

    served = passing(standing_filter) if standing_filter else np.ones(len(catalog.ids), bool)
    return bool(served.any() and not (served & passing(published)).any())


def _with_actions(histories: Arrays) -> dict[str, Array]:
    """Add each event's action, and which users are anonymous, to the arrays of some histories."""
    weights = histories["weights"]
    actions = np.zeros(len(weights), np.uint8)
    for (weight, stated), action in _ACTIONS.items():
        actions[np.isclose(weights, weight) & (histories["stated"] == stated)] = action
    users = load(Strings, under("users", histories))
    anonymous = np.array([user.startswith(_ANONYMOUS) for user in users], bool)
    return {**histories, "actions": actions, "anonymous": anonymous}


def _standing_edits(arrays: Arrays, catalog: ParsedCatalog) -> dict[str, Standing]:
    """Return a record for each edit.

    Format 1 did not keep the file's value under an edited field, so the next file's is taken to be
    unchanged.
    """
    edits = from_json_array(arrays["edits.json"], dict[str, Edit])
    in_file = np.isin([hash_text(item_id) for item_id in edits], arrays["file.ids"]).tolist()
    rows = {item_id: row for row, item_id in enumerate(catalog.ids) if item_id in edits}
    standing = {}
    for (item_id, edit), is_in_file in zip(edits.items(), in_file, strict=True):
        if edit.fields is not None:
            fields = {field_key(name): value for name, value in edit.fields.items()}
            edit = msgspec.structs.replace(edit, fields=fields)
        record = Standing(edit, {cell: [digest] for cell, digest in edit_digests(edit).items()})
        if not is_in_file:
            record.created = True
        elif item_id in rows and not edit.fresh:
            served = digests(product_at(catalog, rows[item_id]), None)
            record.file = {cell: served[cell] for cell in served if cell not in record.sent}
        else:
            record.file = {}
            if edit.fields is not None:
                record.sent = {field_key(name): [] for name in catalog.values} | record.sent
        standing[item_id] = record
    return standing
