"""Fill in what an export leaves unsaid on a line: its customer, its date and its outcome."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from suchlike_engine.values.cells import FLAGS, MISSING
from suchlike_engine.values.event_types import Action, event_type
from suchlike_indexer.reading.logs.column_names import EventField, LogColumns
from suchlike_indexer.reading.logs.labels import Labels, constant, replaced, rows_with
from suchlike_indexer.reading.table import Cells, Mask, Texts, TextTable, count, equal

# The fields that all the lines of an order share.
_OF_THE_ORDER: tuple[EventField, ...] = (
    "user",
    "visitor",
    "session",
    "time",
    "day",
    "status",
    "cancelled",
)
_STATUSES: tuple[EventField, ...] = ("status", "line_status")
# Every order has a status. Where more lines than this are of orders with none, the status marks
# single lines.
_MAX_SHARE_WITHOUT_STATUS = 0.1
# Part of an order went back, or none did. The export does not say which lines, so all stay
# purchases.
_STILL_BOUGHT = re.compile(r"partial|partly|\bno[nt]?[\s_-]|teil", re.IGNORECASE)
_REFUNDED = re.compile(r"refund|return|chargeback|erstattet|rembours|reembols", re.IGNORECASE)
_AMOUNT = re.compile(r"\W?\d{1,6}(?:[.,]\d\d?)?")
_ZERO = r"^0+(?:[.,]0+)?$"
_CANCELLED = re.compile(r"cancel|void|fail|declin|reject|expired|trash|storn|annul", re.IGNORECASE)


def with_order_details(table: TextTable, column_of: LogColumns) -> TextTable:
    """Copy what only one line of an order carries, such as its customer, to its other lines."""
    order_texts = _order_of_each_line(table, column_of)
    columns = table.columns | {column_of["order"]: order_texts}
    orders = Cells.of(order_texts)
    for field in _OF_THE_ORDER:
        if field not in column_of:
            continue
        name = column_of[field]
        blank = equal(columns[name], "")
        if not blank.any():
            continue
        # The lines are taken backwards, so that an order's first is written last.
        carriers = np.flatnonzero(~blank & orders.filled)[::-1]
        carrier_of_order = np.full(len(orders.texts), -1)
        carrier_of_order[orders.codes[carriers]] = carriers
        carrier = carrier_of_order[orders.codes]  # (rows,), or -1 where the order has no value
        if field == "status" and (carrier[orders.filled] < 0).mean() > _MAX_SHARE_WITHOUT_STATUS:
            continue
        source_rows = np.where(blank & (carrier >= 0), carrier, np.arange(len(table)))
        columns[name] = columns[name].take(source_rows)
    return replace(table, columns=columns)


def _order_of_each_line(table: TextTable, column_of: LogColumns) -> Texts:
    """Return each line's order.

    A line with no order number, no date and no customer continues the order above it.
    """
    orders = table.columns[column_of["order"]]
    if "time" not in column_of:
        return orders
    details = [column_of[field] for field in ("order", *_OF_THE_ORDER) if field in column_of]
    continues = np.logical_and.reduce([equal(table.columns[name], "") for name in details])
    if not continues.any():
        return orders
    return pc.fill_null_forward(pc.if_else(continues, None, orders)).fill_null("")


def without_emptied_lines(table: TextTable, column_of: LogColumns, notes: list[str]) -> TextTable:
    """Leave out the lines with a quantity of 0, which were refunded or taken off their order.

    As cancellations they would also undo another variant of the product, which was bought in their
    place.
    """
    if "quantity" not in column_of or "order" not in column_of or "type" in column_of:
        return table
    emptied = np.asarray(pc.match_substring_regex(table.columns[column_of["quantity"]], _ZERO))
    emptied = emptied & are_purchases(table, column_of)
    if emptied.all() or not emptied.any():
        return table
    rows = np.flatnonzero(emptied)
    notes.append(
        f"{table.name}: left out {count(len(rows), 'line')} with a quantity of 0, at {table.where(rows)}."
    )
    # An emptied line may be the one that has its order's customer.
    return with_order_details(table, column_of).keep(~emptied)


def are_purchases(table: TextTable, column_of: LogColumns) -> Mask:
    """Mark the rows that are purchases.

    All are, unless most have no order: then the log has views too, and an order marks a purchase.
    """
    everything = np.ones(len(table), bool)
    if "order" not in column_of:
        return everything
    ordered = ~equal(table.columns[column_of["order"]], "")
    return ordered if ordered.mean() < 0.5 else everything


def with_statuses(types: Labels, table: TextTable, column_of: LogColumns) -> Labels:
    """Turn the purchases of refunded and cancelled orders into refunds and cancellations."""
    bought = is_action(types, Action.PURCHASE)
    refunded = _marked(table, column_of.get("returned"))
    cancelled = _marked(table, column_of.get("cancelled"))
    for field in _STATUSES:
        if field in column_of:
            statuses = Cells.of(table.columns[column_of[field]])
            is_whole = ~_matching(statuses, _STILL_BOUGHT)
            refunded |= is_whole & _matching(statuses, _REFUNDED)
            cancelled |= is_whole & _matching(statuses, _CANCELLED)
    # A cancelled order is refunded too, but nothing was sent back, so the cancellation is written
    # last.
    for label, rows in (("refund", bought & refunded), ("cancel", bought & cancelled)):
        types = replaced(types, rows, constant(label, int(rows.sum())))
    return types


def _matching(cells: Cells, pattern: re.Pattern[str]) -> Mask:
    return cells.rows_where(bool(pattern.search(text)) for text in cells.texts)


def _marked(table: TextTable, name: str | None) -> Mask:
    """Mark the rows that have a date or a yes in this column.

    A number there is an amount, perhaps of a part refund.
    """
    if name is None:
        return np.zeros(len(table), bool)
    cells = Cells.of(table.columns[name])
    words = [text.casefold() for text in cells.texts]
    return cells.rows_where(
        FLAGS.get(word, word not in MISSING and not _AMOUNT.fullmatch(word)) for word in words
    )


def is_action(types: Labels, *actions: Action) -> Mask:
    """Mark the rows whose type means one of these actions."""
    return rows_with(types, [event_type(name, {}).action in actions for name in types.categories])
