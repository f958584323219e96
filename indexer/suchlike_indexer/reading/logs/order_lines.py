"""Whether the file given as a catalog is really a shop's order lines."""

import numpy as np

from suchlike_indexer.reading.logs.column_names import NAMES, Parts, named
from suchlike_indexer.reading.logs.item_lists import item_list_columns
from suchlike_indexer.reading.logs.samples import has_values
from suchlike_indexer.reading.names import mentions, vocabulary
from suchlike_indexer.reading.table import Cells, Table

# A catalog's "user" or "account" is who listed the item.
_BUYERS = vocabulary("customer cust buyer client shopper household kunde kunden cliente")
_RECURRING = 0.1  # of the lines name a product that another order has too; in a catalog only a slip does


def may_be_order_lines(table: Table) -> bool:
    """A quick look at the names of the columns, which most catalogs do not pass."""
    has_lines = any(name.casefold().startswith(("lineitem", "line_item")) for name in table.columns)
    has_people = any(named(table.columns, NAMES[part]) for part in ("user", "visitor"))
    has_amounts = bool(named(table.columns, NAMES["quantity"]) or item_list_columns(table))
    return table.named and (has_lines or bool(named(table.columns, NAMES["order"])) or (has_people and has_amounts))


def are_order_lines(table: Table, parts: Parts) -> bool:
    """Whether rows are things that people bought, and not things for sale.

    A catalog may have a quantity in stock, a date, a sort order and the user who listed each item, and may repeat a
    product for its variants. What it does not have is the same product with different orders or buyers.
    """
    if "item" not in parts:
        return False
    has = {part for part, name in parts.items() if has_values(table, name)}
    is_buyer = "user" in parts and mentions(parts["user"], _BUYERS)
    numbered = "order" in has and not named([parts["order"]], ["order"])  # "order" alone is a sort order
    if numbered and "quantity" in has and (is_buyer or (has >= {"time", "status"} and "user" in parts)):
        return True
    items = Cells.of(table.columns[parts["item"]])
    if "name" in has and items.filled.mean() < 0.5:
        items = Cells.of(table.columns[parts["name"]])
    if numbered and has & {"user", "quantity", "time"}:
        return _recurs(items, Cells.of(table.columns[parts["order"]]), scattered="user" not in has)
    if is_buyer and "user" in has and has >= {"quantity", "time"}:
        return _recurs(items, Cells.of(table.columns[parts["user"]]), scattered=False)
    return False


def _recurs(items: Cells, owners: Cells, scattered: bool) -> bool:
    """Whether items come again under other orders or buyers.

    With `scattered`, they must come again after other items, since a catalog's variants stand together.
    """
    rows = items.filled & owners.filled
    item_codes = items.codes[rows].astype(np.int64)
    distinct = len(np.unique(item_codes))
    pairs = len(np.unique(item_codes * len(owners.texts) + owners.codes[rows]))
    runs = int(np.count_nonzero(np.diff(item_codes))) + 1
    appearances = min(pairs, runs) if scattered else pairs
    return bool(appearances - distinct > _RECURRING * pairs)
