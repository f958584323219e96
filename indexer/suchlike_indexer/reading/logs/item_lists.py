"""Unpack events that hold a list of items, as GA4's and Segment's do, into a row for each."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from suchlike_engine.values import lists
from suchlike_indexer.reading.formats.records import Record, table_of
from suchlike_indexer.reading.inference.reshaping import expand_objects
from suchlike_indexer.reading.logs.column_names import EventField, LogColumns, spelling
from suchlike_indexer.reading.logs.packed_lines import with_packed_lines_listed
from suchlike_indexer.reading.logs.samples import profile_of
from suchlike_indexer.reading.table import CHUNK, Mask, Texts, TextTable, count, equal

# The names of lists of items.
_LISTS = (
    "items",
    "products",
    "lineitems",
    "orderitems",
    "lines",
    "contents",
    "itemids",
    "productids",
    "skus",
)
# Exports to CSV keep these objects as JSON in a cell.
_OBJECTS = ("properties", "ecommerce", "data", "payload", "eventproperties")
# Of GA4's many event parameters, those that a log has a use for.
_PARAMETERS = ("ga_session_id", "session_id", "transaction_id", "item_id", "product_id")
# An event may have these of its own, where an order's "name" is not that of its only item.
_ALSO_THE_EVENTS = ("id", "name", "title")
_NOT_SET = "(not set)"  # how GA4 spells a missing value
# The fields that all the items of an event share.
_OF_THE_EVENT: tuple[EventField, ...] = (
    "user",
    "visitor",
    "session",
    "order",
    "time",
    "day",
    "type",
    "id",
)


def item_list_columns(table: TextTable) -> list[str]:
    """Return the columns that are named as lists of items are."""
    return [name for name in table.columns if _is_item_list(name)]


def unpacked(table: TextTable, notes: list[str]) -> TextTable:
    """Give each listed item a row. An event whose list is empty keeps its one row."""
    whole = {spelling(name) for name in table.columns} - set(_OBJECTS)
    if len(whole) < len(table.columns):
        table = expand_objects(table, whole)
    table = with_packed_lines_listed(_with_parameters(table))
    for name in item_list_columns(table):
        share_of_lists = profile_of(table, name).share(lambda text: _members(text) is not None)
        if share_of_lists > 0.5:
            table = _row_for_each_item(table, name, notes)
            break
    return replace(
        table, columns={name: _without_not_set(texts) for name, texts in table.columns.items()}
    )


def with_continued_events(table: TextTable, column_of: LogColumns) -> TextTable:
    """Copy an event's fields to the rows below it that hold only its later items.

    A sheet lays out a list so. Such a row has an item, but no type, no time and nobody.
    """
    if "type" not in column_of:
        return table
    list_name = column_of["item"].rpartition(".")[0]
    if "time" not in column_of and not _is_item_list(list_name):
        return table  # a blank row may as well be a stranger's event of no known type

    shared = [column_of[field] for field in _OF_THE_EVENT if field in column_of]
    is_blank = np.ones(len(table), bool)
    for name in shared:
        is_blank &= equal(table.columns[name], "")
        if not is_blank.any():
            return table
    # A row with no item continues another list, such as the event's parameters. Given the type and
    # order of a refund, it would refund the whole order.
    has_item = ~equal(table.columns[column_of["item"]], "")
    if "name" in column_of:
        has_item |= ~equal(table.columns[column_of["name"]], "")

    rows = np.arange(len(table))
    event_above = np.maximum.accumulate(np.where(is_blank, 0, rows))
    source_rows = np.where(has_item, event_above, rows)
    filled = {name: table.columns[name].take(source_rows) for name in shared}
    return replace(table, columns=table.columns | filled, places=table.places[source_rows])


def _is_item_list(name: str) -> bool:
    return spelling(name.rpartition(".")[2]) in _LISTS


def _without_not_set(texts: Texts) -> Texts:
    not_set = pc.equal(texts, _NOT_SET)
    return pc.if_else(not_set, "", texts) if pc.any(not_set).as_py() else texts


def _members(text: str) -> list[object] | None:
    """Return the list that a cell holds, or None if it holds something else."""
    value = lists.decode(text)
    if isinstance(value, dict) and len(value) == 1:  # BigQuery's console wraps a list in an object
        [value] = value.values()
    return value if isinstance(value, list) else None


def _cells_in_chunks(texts: Texts) -> Iterator[list[str]]:
    for start in range(0, len(texts), CHUNK):
        yield texts[start : start + CHUNK].to_pylist()


def _with_parameters(table: TextTable) -> TextTable:
    """Give the useful ones of GA4's event parameters a column each."""
    name = next((name for name in table.columns if spelling(name) == "eventparams"), None)
    if name is None:
        return table
    chunks = (
        [_parameters(text) for text in chunk] for chunk in _cells_in_chunks(table.columns[name])
    )
    found = table_of(chunks, table.name)
    others = {column: texts for column, texts in table.columns.items() if column != name}
    return replace(
        table,
        columns=others | {f"{name}.{column}": texts for column, texts in found.columns.items()},
    )


def _parameters(text: str) -> Record:
    """Return the useful parameters in a cell of GA4's "event_params".

    Each is like {"key": "ga_session_id", "value": {"string_value": null, "int_value": 7}}.
    """
    found: Record = {}
    for parameter in _members(text) or []:
        if isinstance(parameter, dict) and parameter.get("key") in _PARAMETERS:
            value = parameter.get("value")
            typed = value.values() if isinstance(value, dict) else [value]
            found[parameter["key"]] = next((member for member in typed if member is not None), None)
    return found


def _row_for_each_item(table: TextTable, name: str, notes: list[str]) -> TextTable:
    """Repeat each event for the members of its list in the column `name`, and add their fields."""
    sizes: list[int] = []  # of each event's list
    unread: list[int] = []

    def chunks() -> Iterator[list[Record]]:
        for chunk in _cells_in_chunks(table.columns[name]):
            records: list[Record] = []
            for text in chunk:
                members = _members(text)
                if text and members is None:
                    unread.append(len(sizes))
                sizes.append(len(members or []))
                records += map(_as_record, members or [None])
            yield records

    items = table_of(chunks(), table.name)
    if unread:
        notes.append(
            f"{table.name}: could not read {count(len(unread), 'list')} of items, at {table.where(unread)}."
        )
    events = np.repeat(np.arange(len(table)), np.maximum(sizes, 1))  # the event of each new row
    columns = {
        column: texts.take(events) for column, texts in table.columns.items() if column != name
    }
    from_list = np.array(sizes)[events] > 0
    fields = {f"{name}.{field}": texts for field, texts in items.columns.items()}
    for field in items.columns:
        single = _single_item_column(columns, name, field, from_list)
        if single:
            fields[f"{name}.{field}"] = pc.if_else(
                from_list, items.columns[field], columns.pop(single)
            )
    typed = table.typed | {f"{name}.{field}" for field in items.typed}
    # The items' own columns come first, so that their "price" is preferred to another's.
    return replace(table, columns=fields | columns, places=table.places[events], typed=typed)


def _as_record(member: object) -> Record:
    """Return the fields of a list's member. A bare value is the item's id."""
    if member is None:
        return {}
    if isinstance(member, Mapping):
        return {str(field): value for field, value in member.items() if not isinstance(value, list)}
    return {"item_id": member}


def _single_item_column(
    columns: dict[str, Texts], name: str, field: str, from_list: Mask
) -> str | None:
    """Return the column in which events about one item have a field that others have in a list.

    Segment has "properties.sku" for a view, and "sku" in each of "properties.products" for an
    order.
    """
    parent = name.rpartition(".")[0]
    for single in (f"{parent}.{field}", field, f"event_params.{field}"):
        if single in columns:
            filled = ~equal(columns[single], "")
            is_the_events = field in _ALSO_THE_EVENTS and filled[from_list].any()
            if filled[~from_list].any() and not is_the_events:
                return single
    return None
