"""What order exports leave unsaid on a line: its customer and date, and whether it was bought for good."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from suchlike_engine.users.event_types import Action, event_type
from suchlike_engine.values.cells import FLAGS, MISSING
from suchlike_indexer.reading.logs.column_names import Part, Parts
from suchlike_indexer.reading.logs.labels import Labels, constant, replaced, rows_with
from suchlike_indexer.reading.table import Cells, Mask, Table, Texts, count, equal

_OF_THE_ORDER: tuple[Part, ...] = (
    "user",
    "visitor",
    "session",
    "time",
    "day",
    "status",
    "cancelled",
)
_STATUSES: tuple[Part, ...] = ("status", "line_status")
# Every order has a status. Where more lines than this are of orders with none, the status marks single lines.
_WITHOUT_STATUS = 0.1
# Part of an order went back, or none did. The export does not say which lines, so all stay purchases.
_STILL_BOUGHT = re.compile(r"partial|partly|\bno[nt]?[\s_-]|teil", re.IGNORECASE)
_REFUNDED = re.compile(r"refund|return|chargeback|erstattet|rembours|reembols", re.IGNORECASE)
_AMOUNT = re.compile(r"\W?\d{1,6}(?:[.,]\d\d?)?")
_ZERO = r"^0+(?:[.,]0+)?$"
_CANCELLED = re.compile(r"cancel|void|fail|declin|reject|expired|trash|storn|annul", re.IGNORECASE)


def with_order_details(table: Table, parts: Parts) -> Table:
    """Copies what only one line of an order carries, such as its customer, to the order's other lines."""
    orders = _order_of_each_line(table, parts)
    columns = table.columns | {parts["order"]: orders}
    cells = Cells.of(orders)
    for name in (parts[part] for part in _OF_THE_ORDER if part in parts):
        blank = equal(columns[name], "")
        if not blank.any():
            continue
        carriers = np.flatnonzero(~blank & cells.filled)[
            ::-1
        ]  # backwards, so that the first is written last
        carrier_of_order = np.full(len(cells.texts), -1)
        carrier_of_order[cells.codes[carriers]] = carriers
        if (
            name == parts.get("status")
            and (carrier_of_order[cells.codes[cells.filled]] < 0).mean() > _WITHOUT_STATUS
        ):
            continue
        carrier = carrier_of_order[cells.codes]
        columns[name] = columns[name].take(
            np.where(blank & (carrier >= 0), carrier, np.arange(len(table)))
        )
    return replace(table, columns=columns)


def _order_of_each_line(table: Table, parts: Parts) -> Texts:
    """A line with no order number, no date and no customer continues the order above it."""
    orders = table.columns[parts["order"]]
    if "time" not in parts:
        return orders
    details = [parts[part] for part in ("order", *_OF_THE_ORDER) if part in parts]
    continues = np.logical_and.reduce([equal(table.columns[name], "") for name in details])
    if not continues.any():
        return orders
    return pc.fill_null_forward(pc.if_else(continues, None, orders)).fill_null("")


def without_emptied_lines(table: Table, parts: Parts, notes: list[str]) -> Table:
    """Leaves out the order lines with a quantity of 0, which were refunded or taken off their order.

    As cancellations they would also undo another variant of the product, which was bought in their place.
    """
    if "quantity" not in parts or "order" not in parts or "type" in parts:
        return table
    emptied = np.asarray(pc.match_substring_regex(table.columns[parts["quantity"]], _ZERO))
    emptied = emptied & are_purchases(table, parts)
    if emptied.all() or not emptied.any():
        return table
    rows = np.flatnonzero(emptied)
    notes.append(
        f"{table.name}: left out {count(len(rows), 'line')} with a quantity of 0, at {table.where(rows)}."
    )
    table = with_order_details(
        table, parts
    )  # an emptied line may be the one that has its order's customer
    columns = {name: texts.filter(~emptied) for name, texts in table.columns.items()}
    return replace(table, columns=columns, places=table.places[~emptied])


def are_purchases(table: Table, parts: Parts) -> Mask:
    """Marks all order lines, unless most have no order: then the log has views too, and an order marks a purchase."""
    everything = np.ones(len(table), bool)
    if "order" not in parts:
        return everything
    ordered = ~equal(table.columns[parts["order"]], "")
    return ordered if ordered.mean() < 0.5 else everything


def with_statuses(types: Labels, table: Table, parts: Parts) -> Labels:
    """Turns the purchases of refunded and cancelled orders into refunds and cancellations."""
    bought = is_action(types, Action.PURCHASE)
    refunded = _marked(table, parts.get("returned"))
    cancelled = _marked(table, parts.get("cancelled"))
    for name in (parts[part] for part in _STATUSES if part in parts):
        statuses = Cells.of(table.columns[name])
        whole = statuses.rows_where(not _STILL_BOUGHT.search(text) for text in statuses.texts)
        refunded |= whole & statuses.rows_where(
            bool(_REFUNDED.search(text)) for text in statuses.texts
        )
        cancelled |= whole & statuses.rows_where(
            bool(_CANCELLED.search(text)) for text in statuses.texts
        )
    # A cancelled order is refunded too, but nothing was sent back, so the cancellation is written last.
    for label, rows in (("refund", bought & refunded), ("cancel", bought & cancelled)):
        types = replaced(types, rows, constant(label, int(rows.sum())))
    return types


def _marked(table: Table, name: str | None) -> Mask:
    """The rows that have a date or a yes in this column. A number there is an amount, perhaps of a part refund."""
    if name is None:
        return np.zeros(len(table), bool)
    cells = Cells.of(table.columns[name])
    words = [text.casefold() for text in cells.texts]
    return cells.rows_where(
        FLAGS.get(word, word not in MISSING and not _AMOUNT.fullmatch(word)) for word in words
    )


def is_action(types: Labels, *actions: Action) -> Mask:
    """The rows whose type means one of these actions."""
    return rows_with(types, [event_type(name, {}).action in actions for name in types.categories])
