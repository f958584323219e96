"""Check upserts and deletes against the index, and store them."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from suchlike_engine.edits import OWN_VECTOR, vector_key
from suchlike_engine.filtering.fields import find_column
from suchlike_engine.ranking.plan import unit_vector
from suchlike_engine.values.cells import flatten, parse_cell, parse_id
from suchlike_engine.view import View
from suchlike_schemas.columns import Item
from suchlike_schemas.errors import Error, InvalidRequest, at_record, shown
from suchlike_schemas.parsing import Finite, parse
from suchlike_schemas.results import Written
from suchlike_schemas.writes import ItemChange


def upsert(view: View, records: Sequence[Mapping[str, Any]]) -> Written:
    assert view.store is not None
    view.store.add_changes(item_changes(view, records))
    return Written(len(records))


def delete(view: View, ids: Sequence[str]) -> Written:
    """An unknown id is recorded too, since a build that is running may be about to bring it."""
    assert view.store is not None
    named = list(dict.fromkeys(map(parse_id, ids)))
    unknown = [item_id for item_id in named if view.catalog.find(item_id) < 0]
    view.store.add_changes([ItemChange(item_id, None) for item_id in named])
    return Written(len(named) - len(unknown), unknown)


def item_changes(view: View, records: Sequence[Mapping[str, Any]]) -> list[ItemChange]:
    """Text is encoded here, once, so that no worker has to."""
    changes, texts = [], {}
    items: dict[str, Item | None] = {}
    for position, record in enumerate(records):
        try:
            item_id, fields, vector = _read_item(view, record)
            row = view.catalog.find(item_id)
            before = items.get(item_id) or (view.catalog.item(row) if row >= 0 else None)
            if before is None and vector is None and view.catalog.content.recipe.own_vectors:
                raise InvalidRequest(
                    f"The new item {shown(item_id)} needs a `vector`: this index has your own vectors."
                )
        except Error as problem:
            raise at_record(problem, f"items[{position}]") from None
        items[item_id] = after = (before or {}) | fields
        if view.model and (text := view.overlay.text_of(after)) != view.overlay.text_of(before or {}):
            texts[position] = text
        changes.append(ItemChange(item_id, msgspec.json.encode(fields), vector, OWN_VECTOR if vector else None))
    if view.model and texts:
        for (position, text), made in zip(texts.items(), view.model.encode(list(texts.values())), strict=True):
            key = vector_key(view.model.fingerprint, text)
            changes[position] = changes[position]._replace(vector=made.tobytes(), vector_key=key)
    return changes


def _read_item(view: View, record: Mapping[str, Any]) -> tuple[str, Item, bytes | None]:
    built, content = view.catalog.built, view.catalog.content
    cells, vector = flatten(record), None
    if content.recipe.own_vectors and (numbers := cells.pop("vector", None)) is not None:
        numbers = parse(list[Finite], numbers)
        vector = np.asarray(unit_vector(numbers, content.index.vectors.shape[1])).tobytes()
    # "id" always works, whatever the catalog calls that column.
    columns = {"id": built.columns[built.id_column]} | built.columns
    fields = {(column := find_column(name, columns)).name: (column, raw) for name, raw in cells.items()}
    if built.id_column not in fields:
        raise InvalidRequest(f"An item needs its id, as {built.id_column!r}.")
    item_id = parse_id(fields.pop(built.id_column)[1])
    return item_id, {name: parse_cell(column, raw) for name, (column, raw) in fields.items()}, vector
