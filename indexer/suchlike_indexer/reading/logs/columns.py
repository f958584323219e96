"""Which of a log's columns holds what."""

import re
from typing import get_args

import numpy as np
import pyarrow.compute as pc

from suchlike_engine.users.event_types import Action, event_type
from suchlike_indexer.reading.inference.profiles import ColumnProfile
from suchlike_indexer.reading.logs.column_names import (
    BUYERS,
    COUNTS,
    NAMES,
    TOTALS,
    Part,
    Parts,
    named,
    spelling,
)
from suchlike_indexer.reading.logs.item_columns import best_match, find_item, find_item_name
from suchlike_indexer.reading.logs.samples import has_values, head, profile_of, texts_at
from suchlike_indexer.reading.names import hint, key, mentions, vocabulary, words
from suchlike_indexer.reading.table import Table
from suchlike_schemas.errors import InvalidInput, shown

_FEW = 21  # the most distinct values that ratings or types have: 0 to 10 in halves
_COLUMNS_NAMED = 12  # of those that were not used; an order export has some seventy
_NOT_ONES_OWN = vocabulary("avg average mean imdb content age")
_ON_AN_ORDER = (Action.PURCHASE, Action.RETURN, Action.CANCEL)
_OF_A_SALE = re.compile(r"paid|refund|shipped|void", re.IGNORECASE)  # statuses that only a sale has
_NET_OF_REFUNDS = re.compile(
    r"\(\s*-\s*refund", re.IGNORECASE
)  # WooCommerce's "Quantity (- Refund)"
_NUMERIC: tuple[Part, ...] = ("quantity", "price", "value")
_PEOPLE: tuple[Part, ...] = ("user", "visitor", "session", "order")


def find_parts(
    table: Table, catalog: Table | None, flags: dict[Part, str], notes: list[str]
) -> Parts:
    """Gives each part of an event its column, and refuses a table that has no people or no items.

    `flags` holds the columns that the settings name, or "none" to turn a guess off.
    """
    parts = guess_parts(table, catalog, flags)
    if not table.named:
        notes.append(
            f"{table.name}: took {', '.join(f'{name} for the {part}' for part, name in parts.items())}."
        )
    _require_people_and_items(table, parts)
    if spare := _free(table, parts):
        more = " and more" if len(spare) > _COLUMNS_NAMED else ""
        notes.append(
            f"{table.name}: did not use {', '.join(map(shown, spare[:_COLUMNS_NAMED]))}{more}."
        )
    return parts


def guess_parts(table: Table, catalog: Table | None, flags: dict[Part, str]) -> Parts:
    """The parts that the table seems to have. There is no catalog when it is to be made from this table."""
    unwanted = {
        part for part, name in flags.items() if name == "none" and name not in table.columns
    }
    given: Parts = {
        part: table.find(name, f"--log-{part}")
        for part, name in flags.items()
        if part not in unwanted
    }
    parts = dict(given) if table.named else _by_position(table, catalog, given)
    for part in NAMES:
        if (
            part not in parts
            and part not in unwanted
            and (found := _candidates(table, part, parts))
        ):
            parts[part] = next((name for name in found if has_values(table, name)), found[0])
    _drop_wrong_guesses(table, parts, given)
    if "price" in parts and _is_amazons_line_total(table, parts["price"]):
        total = parts.pop("price")
        if "value" not in unwanted:
            parts.setdefault("value", total)
    if "item" not in parts and (item := find_item(table, _free(table, parts), catalog)):
        parts["item"] = item
    if name := find_item_name(
        table, _free(table, parts), parts, is_order_lines(parts) or _are_sales(table, parts)
    ):
        parts["name"] = name
    if "item" not in parts and "name" in parts:
        parts["item"] = parts.pop("name")
    for part, column in _measures(table, parts).items():
        if part not in unwanted:
            parts.setdefault(part, column)
    return {part: parts[part] for part in get_args(Part) if part in parts}


def is_order_lines(parts: Parts) -> bool:
    """Whether each row is something bought, though no column says so."""
    if "type" in parts:
        return False
    counts_units = "quantity" in parts and bool(named([parts["quantity"]], NAMES["quantity"]))
    paid_for = "price" in parts and mentions(parts.get("user", ""), BUYERS - {"member"})
    return "order" in parts or "status" in parts or counts_units or paid_for


def _require_people_and_items(table: Table, parts: Parts) -> None:
    listed = ", ".join(map(shown, list(table.columns)[:30]))
    if not any(part in parts for part in _PEOPLE):
        raise InvalidInput(
            f"Cannot tell {table.name}'s column of users. Pass --log-user, one of: {listed}."
        )
    if "item" not in parts:
        raise InvalidInput(
            f"Cannot tell {table.name}'s column of items. Pass --log-item, one of: {listed}."
        )
    if parts.get("user") == parts["item"]:
        raise InvalidInput(
            f"{shown(parts['user'])} cannot be both user and item. Pass --log-user and --log-item."
        )


def _free(table: Table, taken: Parts) -> list[str]:
    return [name for name in table.columns if name not in taken.values()]


def _candidates(table: Table, part: Part, taken: Parts) -> list[str]:
    """The columns that may hold a part, the likeliest first."""
    free = _free(table, taken)
    found = named(free, NAMES[part])
    if part == "order" and any(spelling(name).startswith("lineitem") for name in table.columns):
        # Shopify calls an order's number its name. Its receipt number is only for sales at a till.
        own = [name for usual in ("name", "id") for name in free if spelling(name) == usual]
        return [name for name in found if spelling(name).startswith("order")] + own + found
    if part in ("quantity", "value"):
        return named(filter(_NET_OF_REFUNDS.search, free), NAMES[part]) + found
    if part == "time" and not found:
        return [
            name
            for name in free
            if hint(name) in ("date", None) and _is_time(profile_of(table, name))
        ]
    if part == "rating" and not found:
        return [
            name
            for name in free
            if key(name).endswith("rating") and not mentions(name, _NOT_ONES_OWN)
        ]
    return found


def _is_time(profile: ColumnProfile) -> bool:
    epochs = profile.numeric > 0.9 and min(profile.numbers) > 1e8
    timely = profile.hint == "date" or words(profile.name)[-1:] in (("at",), ("on",), ("column",))
    return profile.dated > 0.9 or (epochs and timely)


def _by_position(table: Table, catalog: Table | None, given: Parts) -> Parts:
    """User and item come first by custom. The rest are told by their values."""
    parts = dict(given)
    times = [name for name in _free(table, parts) if profile_of(table, name).dated > 0.9]
    if "time" not in parts and times:
        parts["time"] = times[0]
    if "item" not in parts and (pair := _free(table, parts)[: 1 if "user" in parts else 2]):
        parts["item"] = best_match(table, pair[::-1], catalog)
    if "user" not in parts and (rest := _free(table, parts)):
        parts["user"] = rest[0]
    for profile in (profile_of(table, name) for name in _free(table, parts)):
        if _is_time(profile):
            parts.setdefault("time", profile.name)
        elif profile.distinct <= _FEW:
            parts.setdefault("rating" if profile.numeric > 0.9 else "type", profile.name)
    rest = _free(table, parts)
    if "rating" not in parts and len(rest) == 1 and profile_of(table, rest[0]).numeric > 0.9:
        parts["rating"] = rest[0]  # the scale will show whether they are counts
    return parts


def _drop_wrong_guesses(table: Table, parts: Parts, given: Parts) -> None:
    """Takes back the guesses that a column's values do not bear out."""
    guessed = {part: name for part, name in parts.items() if part not in given}
    if "rating" in guessed:
        ratings = profile_of(table, parts["rating"])
        if ratings.numeric < 0.5 and not ratings.binary:
            del parts["rating"]
            if (
                0 < ratings.distinct <= _FEW and "order" not in parts
            ):  # such as "like" and "dislike"
                parts.setdefault("type", ratings.name)
    for part in _NUMERIC:
        if part in guessed and profile_of(table, parts[part]).numeric < 0.9:
            del parts[part]
    if "day" in parts and not (
        "time" in parts and profile_of(table, parts["time"]).share(_is_clock) > 0.9
    ):
        del parts["day"]
    if "order" in guessed and not _are_orders(table, parts):
        del parts["order"]
    if (
        "status" in guessed
        and "order" not in parts
        and not profile_of(table, parts["status"]).share(_OF_A_SALE.search)
    ):
        del parts["status"]
    if "order" not in parts:
        parts.pop("line_status", None)
    if "type" in guessed and "order" in parts and _is_other_type(table, parts):
        del parts["type"]
    if "visitor" in guessed and is_order_lines(parts) and "device" in spelling(parts["visitor"]):
        del parts["visitor"]  # the device on an order line is the shop's till
    if "order" not in parts and not is_order_lines(parts):
        parts.pop("returned", None)  # a library's loans are all returned
        parts.pop("cancelled", None)


def _is_clock(text: str) -> bool:
    return ":" in text[:3]


def _are_orders(table: Table, parts: Parts) -> bool:
    """Whether the order column holds orders. Called only "order", it may hold places in a sequence."""
    if not has_values(table, parts["order"]):
        return False
    if "user" not in parts or spelling(parts["order"]).endswith("id"):
        return True
    pairs = head(table, [parts["order"], parts["user"]]).drop_duplicates()
    return bool(pairs[parts["order"]].nunique() >= 0.8 * len(pairs))


def _is_other_type(table: Table, parts: Parts) -> bool:
    """Whether the type column of a table of orders holds kinds of product or payment, and not of event."""
    if not spelling(parts["type"]).endswith("type") or spelling(parts["type"]).startswith("event"):
        return False
    in_an_order = np.asarray(pc.not_equal(table.columns[parts["order"]], "")).mean()
    return bool(
        in_an_order > 0.9 and profile_of(table, parts["type"]).share(_is_step_of_an_order) < 0.5
    )


def _is_step_of_an_order(name: str) -> bool:
    """Some shops number an order from its first item in the cart. A mere "Bag" is a kind of product."""
    action = event_type(name, {}).action
    if action in (Action.CART, Action.REMOVE_FROM_CART):
        return "add" in name.casefold() or "remov" in name.casefold()
    return action is Action.CHECKOUT or action in _ON_AN_ORDER


def _are_sales(table: Table, parts: Parts) -> bool:
    """Whether the rows are order lines that have a type, such as a till's "Payment" and "Refund"."""
    return "order" in parts and "type" in parts and _share_of_sales(table, parts["type"]) > 0.9


def _share_of_sales(table: Table, types: str) -> float:
    """The share of a column's types that are purchases, returns or cancellations."""
    return profile_of(table, types).share(lambda text: event_type(text, {}).action in _ON_AN_ORDER)


def _is_amazons_line_total(table: Table, price: str) -> bool:
    """Whether this is the "item-price" of one of Amazon's order reports, which is that of all the line's units."""
    names = set(map(spelling, table.columns))
    is_amazons = "amazonorderid" in names or names >= {"orderitemid", "quantitypurchased"}
    return is_amazons and spelling(price) == "itemprice"


def _measures(table: Table, parts: Parts) -> Parts:
    """Counts and totals under names that can also mean other things."""
    found: Parts = {}
    free = _free(table, parts)
    if "order" not in parts and "price" not in parts:
        counts = [
            name
            for name in named(free, COUNTS)
            if "." not in name and profile_of(table, name).numeric > 0.9
        ]
        counts += [
            name for name in named(free, ["duration"]) if _is_time_played(table, name, parts)
        ]
        if counts:
            found["quantity"] = counts[0]
    if "price" not in parts and "item" in parts:
        # A total that stands beside a list of items is that of them all.
        parent = parts["item"].rpartition(".")[0]
        beside = [name for name in free if name.rpartition(".")[0] == parent]
        totals = [
            name
            for name in named(beside, TOTALS)
            if _is_line_total(table, name, parts.get("order"))
        ]
        if totals:
            found["value"] = totals[0]
    return found


def _is_time_played(table: Table, name: str, parts: Parts) -> bool:
    """Whether a duration is how long someone played an item. The item's own length is the same on all its rows."""
    if "item" not in parts or "type" not in parts or profile_of(table, name).numeric < 0.9:
        return False
    rows = head(table, [parts["item"], parts["type"], name])
    is_play = (
        rows[parts["type"]]
        .map(lambda text: event_type(text, {}).action is Action.PLAY)
        .astype(bool)
    )
    durations = rows[is_play].groupby(parts["item"])[name].nunique()
    return bool((durations > 1).any())


def _is_line_total(table: Table, name: str, order: str | None) -> bool:
    """Whether a column holds each line's total. An order's total is repeated on its lines, or is only on the first."""
    if profile_of(table, name).numeric < 0.9:
        return False
    if order is None:
        return True
    lines = head(table, [order])
    lines["total"] = texts_at(table, name, lines.index.to_numpy()).to_pylist()
    has_several_lines = lines[order].duplicated().any()
    totals = lines[lines["total"] != ""].drop_duplicates()
    return bool(not has_several_lines or totals[order].duplicated().any())
