"""Whether the file given as a catalog is really a shop's order lines, or another log."""

import numpy as np
import pyarrow.compute as pc

from suchlike_engine.users.event_types import Action, event_type
from suchlike_indexer.reading.logs.column_names import BUYERS, NAMES, Part, Parts, named, spelling
from suchlike_indexer.reading.logs.samples import has_values, profile_of
from suchlike_indexer.reading.names import hint, mentions, vocabulary
from suchlike_indexer.reading.table import Cells, Table

_RECURRING = (
    0.1  # of the lines name a product that another order has too; in a catalog only a slip does
)
_OWNERS: tuple[Part, ...] = ("user", "visitor", "session", "order")  # whose an event is
# A column called only "type" may hold a listing's "sale" or "wanted".
_OF_EVENTS = vocabulary("event action interaction behavior behaviour")
_KNOWN_TYPES = 0.8  # of a log's events; the rest may have names of the site's own


def may_be_order_lines(table: Table) -> bool:
    """A quick look at the names of the columns, which most catalogs do not pass."""
    has_lines = any(name.casefold().startswith(("lineitem", "line_item")) for name in table.columns)
    return table.named and (has_lines or any(named(table.columns, NAMES[part]) for part in _OWNERS))


def are_order_lines(table: Table, parts: Parts) -> bool:
    """Whether rows are things that people bought, and not things for sale.

    A catalog may have a quantity in stock, a date, a sort order and the user who listed each item, and may repeat a
    product for its variants. What it does not have is the same product with different orders or buyers.
    """
    if "item" not in parts:
        return False
    has = {part for part, name in parts.items() if has_values(table, name)}
    if "type" in has and _are_typed_events(table, parts, has):
        return True
    is_buyer = "user" in parts and mentions(parts["user"], BUYERS)
    numbered = "order" in has and (
        is_buyer or spelling(parts["order"]) != "order"
    )  # or else it is a sort order
    names_a_sale = "user" in parts or spelling(parts.get("status", "")) == "orderstatus"
    if (
        numbered
        and "quantity" in has
        and (is_buyer or (has >= {"time", "status"} and names_a_sale))
    ):
        return True
    items = Cells.of(table.columns[parts["item"]])
    if "name" in has and items.filled.mean() < 0.5:
        items = Cells.of(table.columns[parts["name"]])
    if numbered and has & {"user", "quantity", "time"}:
        return _recurs(items, Cells.of(table.columns[parts["order"]]), scattered="user" not in has)
    if "user" not in has or not has & {"quantity", "time"}:
        return False
    # Sellers list things under the same name, and posts or offers with ids of their own may be about one product.
    is_a_purchase = is_buyer and has >= {"quantity", "time"}
    is_an_event = (is_buyer or hint(parts["item"]) == "id") and not _has_row_ids(table, parts)
    return (is_a_purchase or is_an_event) and _recurs(
        items, Cells.of(table.columns[parts["user"]]), scattered=False
    )


def _are_typed_events(table: Table, parts: Parts, has: set[Part]) -> bool:
    """Whether a column of events says that someone viewed, bought or played each row's item."""
    owner = next((parts[part] for part in _OWNERS if part in has), None)
    if owner is None or not mentions(parts["type"], _OF_EVENTS):
        return False
    known = profile_of(table, parts["type"]).share(
        lambda text: event_type(text, {}).action is not Action.UNKNOWN
    )
    if known < _KNOWN_TYPES:
        return False
    # A theatre's listings have the event types "play" and "show", but each has a title and is listed once.
    has_titles = any(hint(name) == "title" and "." not in name for name in _others(table, parts))
    if "time" in has and hint(parts["item"]) == "id" and not has_titles:
        return True
    return _recurs(
        Cells.of(table.columns[parts["item"]]), Cells.of(table.columns[owner]), scattered=False
    )


def _others(table: Table, parts: Parts) -> list[str]:
    return [name for name in table.columns if name not in parts.values()]


def _has_row_ids(table: Table, parts: Parts) -> bool:
    rows = len(np.unique(table.places))
    ids = [name for name in _others(table, parts) if hint(name) in ("id", "link")]
    return any(pc.count_distinct(table.columns[name]).as_py() >= rows for name in ids)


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
