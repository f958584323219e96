"""Tell whether the file given as a catalog is really a shop's order lines, or another log."""

import numpy as np
import pyarrow.compute as pc

from suchlike_engine.values.event_types import Action, event_type
from suchlike_indexer.reading.logs.column_names import (
    BUYERS,
    NAMES,
    EventField,
    LogColumns,
    named,
    spelling,
)
from suchlike_indexer.reading.logs.samples import has_values, profile_of
from suchlike_indexer.reading.names import hint, mentions, vocabulary
from suchlike_indexer.reading.table import Cells, TextTable

# In order lines, over this share name a product that another order has. In a catalog, few do.
_MIN_RECURRING_SHARE = 0.1
_OWNERS: tuple[EventField, ...] = ("user", "visitor", "session", "order")  # whose an event is
# A column called only "type" may hold a listing's "sale" or "wanted".
_OF_EVENTS = vocabulary("event action interaction behavior behaviour")
# At least this share of a log's events have a known type. The rest may be the site's own.
_MIN_KNOWN_TYPE_SHARE = 0.8


def may_be_order_lines(table: TextTable) -> bool:
    """Return whether the names of the columns allow for a log.

    Most catalogs fail this quick test.
    """
    has_lines = any(name.casefold().startswith(("lineitem", "line_item")) for name in table.columns)
    return table.named and (
        has_lines or any(named(table.columns, NAMES[field]) for field in _OWNERS)
    )


def are_order_lines(table: TextTable, column_of: LogColumns) -> bool:
    """Return whether rows are things that people bought, and not things for sale.

    A catalog may have a quantity in stock, a date, a sort order and the user who listed each item,
    and may repeat a product for its variants. What it does not have is the same product with
    different orders or buyers.
    """
    if "item" not in column_of:
        return False
    has = {field for field, name in column_of.items() if has_values(table, name)}
    if "type" in has and _are_typed_events(table, column_of, has):
        return True
    is_buyer = "user" in column_of and mentions(column_of["user"], BUYERS)
    # Without a buyer, a column called only "order" is a sort order.
    numbered = "order" in has and (is_buyer or spelling(column_of["order"]) != "order")
    names_a_sale = "user" in column_of or spelling(column_of.get("status", "")) == "orderstatus"
    has_sale_status = has >= {"time", "status"} and names_a_sale
    if numbered and "quantity" in has and (is_buyer or has_sale_status):
        return True
    items = Cells.of(table.columns[column_of["item"]])
    if "name" in has and items.filled.mean() < 0.5:
        items = Cells.of(table.columns[column_of["name"]])
    if numbered and has & {"user", "quantity", "time"}:
        return _recurs(
            items, Cells.of(table.columns[column_of["order"]]), scattered="user" not in has
        )
    if "user" not in has or not has & {"quantity", "time"}:
        return False
    # Sellers list things under the same name, and posts or offers with ids of their own may be
    # about one product.
    is_a_purchase = is_buyer and has >= {"quantity", "time"}
    is_an_event = (is_buyer or hint(column_of["item"]) == "id") and not _has_row_ids(
        table, column_of
    )
    if not is_a_purchase and not is_an_event:
        return False
    return _recurs(items, Cells.of(table.columns[column_of["user"]]), scattered=False)


def _are_typed_events(table: TextTable, column_of: LogColumns, has: set[EventField]) -> bool:
    """Return whether a column of events says that someone viewed, bought or played each row's item."""
    owner = next((column_of[field] for field in _OWNERS if field in has), None)
    if owner is None or not mentions(column_of["type"], _OF_EVENTS):
        return False
    known = profile_of(table, column_of["type"]).share(
        lambda text: event_type(text, {}).action is not Action.UNKNOWN
    )
    if known < _MIN_KNOWN_TYPE_SHARE:
        return False
    # A theatre's listings have the event types "play" and "show", but each has a title and is
    # listed once.
    has_titles = any(
        hint(name) == "title" and "." not in name for name in _others(table, column_of)
    )
    if "time" in has and hint(column_of["item"]) == "id" and not has_titles:
        return True
    return _recurs(
        Cells.of(table.columns[column_of["item"]]), Cells.of(table.columns[owner]), scattered=False
    )


def _others(table: TextTable, column_of: LogColumns) -> list[str]:
    return [name for name in table.columns if name not in column_of.values()]


def _has_row_ids(table: TextTable, column_of: LogColumns) -> bool:
    """Return whether some other column of ids or links is different in every row of the file."""
    rows = len(np.unique(table.places))
    ids = [name for name in _others(table, column_of) if hint(name) in ("id", "link")]
    return any(pc.count_distinct(table.columns[name]).as_py() >= rows for name in ids)


def _recurs(items: Cells, owners: Cells, scattered: bool) -> bool:
    """Return whether items come again under other orders or buyers.

    With `scattered`, they must come again after other items, since a catalog's variants stand
    together.
    """
    rows = items.filled & owners.filled
    item_codes = items.codes[rows].astype(np.int64)
    distinct = len(np.unique(item_codes))
    pairs = len(np.unique(item_codes * len(owners.texts) + owners.codes[rows]))
    runs = int(np.count_nonzero(np.diff(item_codes))) + 1
    appearances = min(pairs, runs) if scattered else pairs
    return bool(appearances - distinct > _MIN_RECURRING_SHARE * pairs)
