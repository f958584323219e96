"""Turn one table's rows into events."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from suchlike_engine.values.cells import FLAGS, MISSING, tag_key
from suchlike_engine.values.event_types import Action
from suchlike_indexer.reading.inference.conventions import decimal_marks
from suchlike_indexer.reading.inference.ids import id_cells
from suchlike_indexer.reading.inference.parsing import parse_distinct
from suchlike_indexer.reading.logs.column_names import EventField, LogColumns
from suchlike_indexer.reading.logs.columns import is_order_lines
from suchlike_indexer.reading.logs.labels import Labels, constant, labelled
from suchlike_indexer.reading.logs.orders import (
    are_purchases,
    is_action,
    with_order_details,
    with_statuses,
)
from suchlike_indexer.reading.logs.people import NOBODY, stand_for_nobody
from suchlike_indexer.reading.logs.times import Floats, read_times
from suchlike_indexer.reading.table import TEXT, Cells, Ints, TextTable, as_texts, count
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.settings import Settings

_NUMERIC: tuple[EventField, ...] = ("rating", "quantity", "price", "value")
_NO_ID = NOBODY | MISSING | {"0", "-1"}  # for a visitor, a session or an order
_TYPES_NAMED = 5  # among the rows that are left out
_IDS_EXAMINED = 100_000  # enough to see whether event ids repeat
# A price times a quantity is rounded to this many decimals, which removes the error of floats.
_VALUE_DECIMALS = 6


@dataclass(frozen=True)
class LogFile:
    """The rows of one file, before they have their people and their items.

    `rows` has the columns of `Dataset.log` but for `anonymous`, and also `visitor` and the item's
    `name`. The user and the item may be missing. A row with no item is kept for now: it may sign a
    visitor in, or refund a whole order.
    """

    name: str
    column_of: LogColumns
    rows: Any
    places: Ints  # each row's line in the file


def read_events(
    table: TextTable,
    column_of: LogColumns,
    default_type: str | None,
    settings: Settings,
    notes: list[str],
) -> LogFile:
    """Parse each field from its column. `default_type` serves if no column holds the type."""
    if "order" in column_of and "type" not in column_of:
        table = with_order_details(table, column_of)
    numbers = _numbers(table, column_of, settings, notes)
    columns = {
        "user": _users(table, column_of),
        "item": _ids(table, column_of["item"], frozenset({""})),
        "type": _types(table, column_of, default_type),
        "session": _ids(table, column_of.get("session"), _NO_ID - {"0"}),
        "order": _ids(table, column_of.get("order"), _NO_ID),
        "rating": numbers.get("rating"),
        "time": _times(table, column_of, settings, notes) if "time" in column_of else None,
        "quantity": numbers.get("quantity"),
        "value": _values(numbers),
        "event_id": _event_ids(table, column_of, settings, notes),
        "visitor": _ids(table, column_of.get("visitor"), _NO_ID - {"0"}),
        "name": _ids(table, column_of.get("name"), frozenset({""})),
    }
    # Until the table's memory is free again, a column with no values takes none.
    nothing = np.broadcast_to(np.nan, len(table))
    rows = pd.DataFrame(
        {name: nothing if values is None else values for name, values in columns.items()},
        copy=False,
    )
    _report_rows_without_items(table, column_of, rows, notes)
    return LogFile(table.name, column_of, rows, table.places)


def has_item(rows: Any) -> Any:
    """Mark the rows that name an item, by id or by name. Shape (rows,)."""
    return (rows["item"].notna() | rows["name"].notna()).to_numpy()


def undoes_an_order(rows: Any) -> Any:
    """Mark the rows that refund or cancel an order and list no items.

    GA4 and Segment take that to mean all of them.
    """
    undoes = is_action(rows["type"].array, Action.RETURN, Action.CANCEL)
    return undoes & rows["order"].notna().to_numpy() & ~has_item(rows)


def _report_rows_without_items(
    table: TextTable, column_of: LogColumns, rows: Any, notes: list[str]
) -> None:
    """Note the rows that have no item, and refuse a file that has no others."""
    usable = has_item(rows) | undoes_an_order(rows)
    if not usable.any():
        raise InvalidInput(
            f"{table.name} has no events with an item in {shown(column_of['item'])}. Check it, or pass --log-item."
        )
    if usable.all():
        return
    where = table.where(np.flatnonzero(~usable))
    note = f"{table.name}: left out {count(int((~usable).sum()), 'row')} with no item, at {where}."
    if "type" in column_of:
        types = rows["type"][~usable].value_counts().head(_TYPES_NAMED)
        listed = ", ".join(f"{shown(name)} {number:,}" for name, number in types.items() if number)
        note += f" By type: {listed}." if listed else ""
    notes.append(note)


def _ids(table: TextTable, name: str | None, missing: frozenset[str]) -> Labels:
    """Read a column of ids, if there is one. Those in `missing`, in any case, are no ids."""
    if name is None:
        return constant(None, len(table))
    # There may be millions of sessions, so the distinct ids stay in Arrow where they can.
    coded = pc.dictionary_encode(table.columns[name]).combine_chunks()
    ids = coded.dictionary
    codes = coded.indices.to_numpy()
    if pc.any(pc.ends_with(ids[:2], ".0")).as_py():  # one of the two may be the blank
        ids = as_texts(id_cells(Cells(ids.to_pylist(), codes)).texts)
    is_missing = pc.is_in(pc.utf8_lower(ids), pa.array(missing, TEXT))
    return labelled(pc.if_else(is_missing, None, ids), codes)


def _users(table: TextTable, column_of: LogColumns) -> Labels:
    """Read the users, without the ids that stand for nobody."""
    if "user" not in column_of:
        return constant(None, len(table))
    cells = id_cells(Cells.of(table.columns[column_of["user"]]))
    # A shop's own order export, which has statuses, gives every guest the customer id 0.
    nobody = stand_for_nobody(cells, has_guests="status" in column_of and "order" in column_of)
    return labelled(
        [None if blank else text for text, blank in zip(cells.texts, nobody, strict=True)],
        cells.codes,
    )


def _types(table: TextTable, column_of: LogColumns, default_type: str | None) -> Labels:
    """Read or infer each event's type, and apply its order's status."""
    if "type" in column_of:
        cells = Cells.of(table.columns[column_of["type"]])
        types = labelled(
            [None if tag_key(text) in MISSING else tag_key(text) for text in cells.texts],
            cells.codes,
        )
    elif default_type or not is_order_lines(column_of):
        if not default_type and "quantity" in column_of:
            default_type = "play"  # a quantity that is no order line's counts plays
        types = constant(default_type, len(table))
    else:
        labels = ["view", "purchase"]
        codes = np.where(are_purchases(table, column_of), np.int8(1), np.int8(0))
        types = labelled(labels, codes)
    return with_statuses(types, table, column_of)


def _numbers(
    table: TextTable, column_of: LogColumns, settings: Settings, notes: list[str]
) -> dict[EventField, Floats]:
    """Read the columns of numbers together, since one may show the decimal mark of another."""
    cells = {
        column_of[field]: Cells.of(table.columns[column_of[field]])
        for field in _NUMERIC
        if field in column_of
    }
    if "rating" in column_of:
        cells[column_of["rating"]] = _flags_as_numbers(cells[column_of["rating"]])
    marks = decimal_marks(table, cells, settings.decimal, notes)
    numbers: dict[EventField, Floats] = {}
    for field in _NUMERIC:
        if field in column_of:
            name = column_of[field]
            column = Column(name, "number", decimal=marks[name])
            distinct = parse_distinct(table, column, cells[name], notes)
            numbers[field] = np.array(distinct, float)[cells[name].codes]
    return numbers


def _flags_as_numbers(cells: Cells) -> Cells:
    """Read true and false as the ratings 1 and 0."""
    words = [text.casefold() for text in cells.texts]
    if not all(word in FLAGS or word in MISSING for word in words):
        return cells
    ratings = {True: "1", False: "0", None: ""}
    return Cells([ratings[FLAGS.get(word)] for word in words], cells.codes)


def _values(numbers: dict[EventField, Floats]) -> Floats | None:
    """Return each line's total: as the file has it, or else its price times its quantity."""
    if "price" not in numbers:
        return numbers.get("value")
    values = numbers["price"]
    if "quantity" in numbers:
        values = (values * np.nan_to_num(numbers["quantity"], nan=1.0)).round(_VALUE_DECIMALS)
    if "value" in numbers:
        values = np.where(np.isnan(numbers["value"]), values, numbers["value"])
    return values


def _times(table: TextTable, column_of: LogColumns, settings: Settings, notes: list[str]) -> Floats:
    """Return each row's epoch seconds, from one column or from a day and a time of day."""
    texts = table.columns[column_of["time"]]
    if "day" in column_of:
        texts = pc.utf8_trim_whitespace(
            pc.binary_join_element_wise(
                table.columns[column_of["day"]], texts, pa.scalar(" ", TEXT)
            )
        )
    return read_times(table, column_of["time"], texts, settings.day_first, notes)


def _event_ids(
    table: TextTable, column_of: LogColumns, settings: Settings, notes: list[str]
) -> Any:
    """Read the events' own ids, unless they repeat too often to be that."""
    none = pd.array(pa.nulls(len(table), TEXT), dtype="str")
    if "id" not in column_of:
        return none
    texts = table.columns[column_of["id"]]
    ids = pd.array(pc.if_else(pc.equal(texts, ""), None, texts), dtype="str")
    # The items of one event share its id and its place in the file.
    first = pd.DataFrame(
        {"id": ids[:_IDS_EXAMINED], "place": table.places[:_IDS_EXAMINED]}
    ).dropna()
    # A column that repeats so much numbers something else, such as kinds of event.
    if not settings.log_id and first["id"].nunique() < first["place"].nunique() / 2:
        notes.append(
            f"{table.name}: {shown(column_of['id'])} repeats too often to identify events. Pass --log-id if it does."
        )
        return none
    return ids
