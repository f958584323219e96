"""Work out which of a log's columns holds which field of an event."""

import re
from typing import get_args

import numpy as np
import pyarrow.compute as pc

from suchlike_engine.values.event_types import Action, event_type
from suchlike_indexer.reading.inference.profiles import NEARLY_ALL, ColumnProfile
from suchlike_indexer.reading.inference.roles import MIN_EPOCH
from suchlike_indexer.reading.logs.column_names import (
    BUYERS,
    COUNTS,
    NAMES,
    TOTALS,
    EventField,
    LogColumns,
    named,
    spelling,
)
from suchlike_indexer.reading.logs.item_columns import best_match, find_item, find_item_name
from suchlike_indexer.reading.logs.phones import phone_columns
from suchlike_indexer.reading.logs.samples import has_values, head, profile_of, texts_at
from suchlike_indexer.reading.names import hint, key, mentions, vocabulary, words
from suchlike_indexer.reading.table import TextTable
from suchlike_schemas.errors import InvalidInput, shown

_MAX_LEVELS = 21  # the most distinct values that ratings or types have: 0 to 10 in halves
_COLUMNS_NAMED = 12  # of those that were not used; an order export has some seventy
# With one of these words, a rating is the item's and not the user's.
_NOT_ONES_OWN = vocabulary("avg average mean imdb content age")
_ON_AN_ORDER = (Action.PURCHASE, Action.RETURN, Action.CANCEL)
_OF_A_SALE = re.compile(r"paid|refund|shipped|void", re.IGNORECASE)  # statuses that only a sale has
# WooCommerce's "Quantity (- Refund)".
_NET_OF_REFUNDS = re.compile(r"\(\s*-\s*refund", re.IGNORECASE)
_NUMERIC: tuple[EventField, ...] = ("quantity", "price", "value")
_PEOPLE: tuple[EventField, ...] = ("user", "visitor", "session", "order")
# An error lists at most this many columns to choose from.
_COLUMNS_OFFERED = 30
# An order has one customer, so there are at least this many orders for each (order, user) pair.
_ORDERS_PER_PAIR = 0.8


def find_columns(
    table: TextTable, catalog: TextTable | None, flags: dict[EventField, str], notes: list[str]
) -> LogColumns:
    """Give each field of an event its column, and refuse a table that has no people or no items.

    `flags` holds the columns that the settings name, or "none" to turn a guess off.
    """
    column_of = guess_columns(table, catalog, flags)
    if not table.named:
        guesses = [name + " for the " + field for field, name in column_of.items()]
        notes.append(f"{table.name}: took {', '.join(guesses)}.")
    _require_people_and_items(table, column_of)
    phones = phone_columns(table, column_of)
    spare = [name for name in _free(table, column_of) if name not in phones]
    if spare:
        more = " and more" if len(spare) > _COLUMNS_NAMED else ""
        notes.append(
            f"{table.name}: did not use {', '.join(map(shown, spare[:_COLUMNS_NAMED]))}{more}."
        )
    return column_of


def guess_columns(
    table: TextTable, catalog: TextTable | None, flags: dict[EventField, str]
) -> LogColumns:
    """Return the column that seems to hold each field.

    There is no catalog when it is to be made from this table.
    """
    unwanted = {
        field for field, name in flags.items() if name == "none" and name not in table.columns
    }
    given: LogColumns = {
        field: table.find(name, f"--log-{field}")
        for field, name in flags.items()
        if field not in unwanted
    }
    column_of = dict(given) if table.named else _by_position(table, catalog, given)
    for field in NAMES:
        if field in column_of or field in unwanted:
            continue
        found = _candidates(table, field, column_of)
        if found:
            column_of[field] = next((name for name in found if has_values(table, name)), found[0])
    _drop_wrong_guesses(table, column_of, given)
    if "price" in column_of and _is_amazons_line_total(table, column_of["price"]):
        total = column_of.pop("price")
        if "value" not in unwanted:
            column_of.setdefault("value", total)
    _add_item(table, column_of, catalog)
    for field, column in _measures(table, column_of).items():
        if field not in unwanted:
            column_of.setdefault(field, column)
    return {field: column_of[field] for field in get_args(EventField) if field in column_of}


def is_order_lines(column_of: LogColumns) -> bool:
    """Return whether each row is something bought, though no column says so."""
    if "type" in column_of:
        return False
    counts_units = "quantity" in column_of and bool(
        named([column_of["quantity"]], NAMES["quantity"])
    )
    paid_for = "price" in column_of and mentions(column_of.get("user", ""), BUYERS - {"member"})
    return "order" in column_of or "status" in column_of or counts_units or paid_for


def _require_people_and_items(table: TextTable, column_of: LogColumns) -> None:
    """Refuse a table that has no column for whose an event is, or none for its item."""
    listed = ", ".join(map(shown, list(table.columns)[:_COLUMNS_OFFERED]))
    if not any(field in column_of for field in _PEOPLE):
        raise InvalidInput(
            f"Cannot tell {table.name}'s column of users. Pass --log-user, one of: {listed}."
        )
    if "item" not in column_of:
        raise InvalidInput(
            f"Cannot tell {table.name}'s column of items. Pass --log-item, one of: {listed}."
        )
    if column_of.get("user") == column_of["item"]:
        raise InvalidInput(
            f"{shown(column_of['user'])} cannot be both user and item. Pass --log-user and --log-item."
        )


def _free(table: TextTable, taken: LogColumns) -> list[str]:
    """Return the columns that hold no field yet."""
    return [name for name in table.columns if name not in taken.values()]


def _add_item(table: TextTable, column_of: LogColumns, catalog: TextTable | None) -> None:
    """Add the columns of the item's id and name. With no id, the name serves as one."""
    if "item" not in column_of:
        item = find_item(table, _free(table, column_of), catalog)
        if item:
            column_of["item"] = item
    are_sales = is_order_lines(column_of) or _are_sales(table, column_of)
    name = find_item_name(table, _free(table, column_of), column_of, are_sales)
    if name and "item" in column_of:
        column_of["name"] = name
    elif name:
        column_of["item"] = name


def _candidates(table: TextTable, field: EventField, taken: LogColumns) -> list[str]:
    """Return the columns that may hold a field, the likeliest first."""
    free = _free(table, taken)
    found = named(free, NAMES[field])
    if field == "order" and any(spelling(name).startswith("lineitem") for name in table.columns):
        # Shopify calls an order's number its name. Its receipt number is only for sales at a till.
        own = [name for usual in ("name", "id") for name in free if spelling(name) == usual]
        return [name for name in found if spelling(name).startswith("order")] + own + found
    if field in ("quantity", "value"):
        return named(filter(_NET_OF_REFUNDS.search, free), NAMES[field]) + found
    if field == "time" and not found:
        return [
            name
            for name in free
            if hint(name) in ("date", None) and _is_time(profile_of(table, name))
        ]
    if field == "rating" and not found:
        return [
            name
            for name in free
            if key(name).endswith("rating") and not mentions(name, _NOT_ONES_OWN)
        ]
    return found


def _is_time(profile: ColumnProfile) -> bool:
    """Return whether a column holds dates, or epoch times under a name that allows for them."""
    are_epochs = profile.is_numeric and min(profile.numbers) > MIN_EPOCH
    last_word = words(profile.name)[-1:]
    may_be_time = profile.hint == "date" or last_word in (("at",), ("on",), ("column",))
    return profile.dated > NEARLY_ALL or (are_epochs and may_be_time)


def _by_position(table: TextTable, catalog: TextTable | None, given: LogColumns) -> LogColumns:
    """Guess the columns of a log with no header.

    The user and the item come first by custom. The rest are told by their values.
    """
    column_of = dict(given)
    times = [name for name in _free(table, column_of) if profile_of(table, name).dated > NEARLY_ALL]
    if "time" not in column_of and times:
        column_of["time"] = times[0]

    free = _free(table, column_of)
    if "item" not in column_of and free:
        leading = free[:1] if "user" in column_of else free[:2]
        # The item is the later of the two, unless the earlier matches the catalog far better.
        column_of["item"] = best_match(table, leading[::-1], catalog)
    free = _free(table, column_of)
    if "user" not in column_of and free:
        column_of["user"] = free[0]

    for name in _free(table, column_of):
        profile = profile_of(table, name)
        if _is_time(profile):
            column_of.setdefault("time", name)
        elif profile.distinct <= _MAX_LEVELS:
            column_of.setdefault("rating" if profile.is_numeric else "type", name)
    free = _free(table, column_of)
    if "rating" not in column_of and len(free) == 1 and profile_of(table, free[0]).is_numeric:
        column_of["rating"] = free[0]  # the scale will show whether they are counts
    return column_of


def _drop_wrong_guesses(table: TextTable, column_of: LogColumns, given: LogColumns) -> None:
    """Take back the guesses that a column's values do not bear out."""
    guessed = {field: name for field, name in column_of.items() if field not in given}
    if "rating" in guessed:
        ratings = profile_of(table, column_of["rating"])
        if ratings.numeric < 0.5 and not ratings.binary:
            del column_of["rating"]
            # A few words, such as "like" and "dislike", are types.
            if 0 < ratings.distinct <= _MAX_LEVELS and "order" not in column_of:
                column_of.setdefault("type", ratings.name)
    for field in _NUMERIC:
        if field in guessed and profile_of(table, column_of[field]).numeric < NEARLY_ALL:
            del column_of[field]
    if "day" in column_of and not _has_times_of_day(table, column_of):
        del column_of["day"]
    if "order" in guessed and not _are_orders(table, column_of):
        del column_of["order"]
    if (
        "status" in guessed
        and "order" not in column_of
        and not profile_of(table, column_of["status"]).share(_OF_A_SALE.search)
    ):
        del column_of["status"]
    if "order" not in column_of:
        column_of.pop("line_status", None)
    if "type" in guessed and "order" in column_of and _is_other_type(table, column_of):
        del column_of["type"]
    if (
        "visitor" in guessed
        and is_order_lines(column_of)
        and "device" in spelling(column_of["visitor"])
    ):
        del column_of["visitor"]  # the device on an order line is the shop's till
    if "order" not in column_of and not is_order_lines(column_of):
        column_of.pop("returned", None)  # a library's loans are all returned
        column_of.pop("cancelled", None)


def _is_clock(text: str) -> bool:
    """Return whether the text begins as "9:30" or "09:30" does."""
    return ":" in text[:3]


def _has_times_of_day(table: TextTable, column_of: LogColumns) -> bool:
    """Return whether the time column holds only times of day, and so needs a column of days."""
    return (
        "time" in column_of and profile_of(table, column_of["time"]).share(_is_clock) > NEARLY_ALL
    )


def _are_orders(table: TextTable, column_of: LogColumns) -> bool:
    """Return whether the order column holds orders.

    Called only "order", it may hold places in a sequence.
    """
    if not has_values(table, column_of["order"]):
        return False
    if "user" not in column_of or spelling(column_of["order"]).endswith("id"):
        return True
    pairs = head(table, [column_of["order"], column_of["user"]]).drop_duplicates()
    return bool(pairs[column_of["order"]].nunique() >= _ORDERS_PER_PAIR * len(pairs))


def _is_other_type(table: TextTable, column_of: LogColumns) -> bool:
    """Return whether the orders' type column holds kinds of product or payment, not of event."""
    if not spelling(column_of["type"]).endswith("type") or spelling(column_of["type"]).startswith(
        "event"
    ):
        return False
    in_an_order = np.asarray(pc.not_equal(table.columns[column_of["order"]], "")).mean()
    return bool(
        in_an_order > NEARLY_ALL
        and profile_of(table, column_of["type"]).share(_is_step_of_an_order) < 0.5
    )


def _is_step_of_an_order(name: str) -> bool:
    """Return whether a type is an event that may have an order number.

    Some shops number an order from its first item in the cart. A mere "Bag" is a kind of product.
    """
    action = event_type(name, {}).action
    if action in (Action.CART, Action.REMOVE_FROM_CART):
        return "add" in name.casefold() or "remov" in name.casefold()
    return action is Action.CHECKOUT or action in _ON_AN_ORDER


def _are_sales(table: TextTable, column_of: LogColumns) -> bool:
    """Return whether the rows are order lines with types, like a till's "Payment" and "Refund"."""
    return (
        "order" in column_of
        and "type" in column_of
        and _share_of_sales(table, column_of["type"]) > NEARLY_ALL
    )


def _share_of_sales(table: TextTable, types: str) -> float:
    """Return the share of a column's types that are purchases, returns or cancellations."""
    return profile_of(table, types).share(lambda text: event_type(text, {}).action in _ON_AN_ORDER)


def _is_amazons_line_total(table: TextTable, price: str) -> bool:
    """Return whether this is Amazon's "item-price", which is that of all the line's units."""
    names = set(map(spelling, table.columns))
    is_amazons = "amazonorderid" in names or names >= {"orderitemid", "quantitypurchased"}
    return is_amazons and spelling(price) == "itemprice"


def _measures(table: TextTable, column_of: LogColumns) -> LogColumns:
    """Find the counts and totals whose names can also mean other things."""
    found: LogColumns = {}
    free = _free(table, column_of)
    if "order" not in column_of and "price" not in column_of:
        counts = [
            name
            for name in named(free, COUNTS)
            if "." not in name and profile_of(table, name).is_numeric
        ]
        counts += [
            name for name in named(free, ["duration"]) if _is_time_played(table, name, column_of)
        ]
        if counts:
            found["quantity"] = counts[0]
    if "price" not in column_of and "item" in column_of:
        # A total that stands beside a list of items is that of them all.
        parent = column_of["item"].rpartition(".")[0]
        beside = [name for name in free if name.rpartition(".")[0] == parent]
        totals = [
            name
            for name in named(beside, TOTALS)
            if _is_line_total(table, name, column_of.get("order"))
        ]
        if totals:
            found["value"] = totals[0]
    return found


def _is_time_played(table: TextTable, name: str, column_of: LogColumns) -> bool:
    """Return whether a duration is how long someone played an item.

    The item's own length is the same on all its rows.
    """
    if (
        "item" not in column_of
        or "type" not in column_of
        or profile_of(table, name).numeric < NEARLY_ALL
    ):
        return False
    rows = head(table, [column_of["item"], column_of["type"], name])
    types = rows[column_of["type"]]
    is_play = types.map(lambda text: event_type(text, {}).action is Action.PLAY).astype(bool)
    durations = rows[is_play].groupby(column_of["item"])[name].nunique()
    return bool((durations > 1).any())


def _is_line_total(table: TextTable, name: str, order: str | None) -> bool:
    """Return whether a column holds each line's total.

    An order's total is repeated on its lines, or is only on the first.
    """
    if profile_of(table, name).numeric < NEARLY_ALL:
        return False
    if order is None:
        return True
    lines = head(table, [order])
    lines["total"] = texts_at(table, name, lines.index.to_numpy()).to_pylist()
    has_several_lines = lines[order].duplicated().any()
    totals = lines[lines["total"] != ""].drop_duplicates()
    return bool(not has_several_lines or totals[order].duplicated().any())
