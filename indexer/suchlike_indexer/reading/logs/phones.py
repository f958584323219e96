"""Know a buyer by their phone number, where an order export has no e-mail address for them."""

import re
from collections import defaultdict
from dataclasses import replace

from suchlike_indexer.reading.inference.ids import id_cells
from suchlike_indexer.reading.logs.column_names import LogColumns, spelling
from suchlike_indexer.reading.logs.orders import with_order_details
from suchlike_indexer.reading.table import Cells, TextTable, as_texts, count, equal

# The buyer's own numbers, the preferred first. A shipping phone may be that of a gift's recipient.
_PHONE_COLUMNS = ("phone", "customerphone", "buyerphone", "billingphone", "phonebilling")
# This rules out 1.55512E+10, which a spreadsheet has rounded and many buyers may share.
_PHONE_NUMBER = re.compile(r"['+0-9\s().-]+")
_MIN_DIGITS = 7
# A number with fewer different digits, such as 000-000-0000, was typed to get past the form.
_MIN_DISTINCT_DIGITS = 3
# A number that is billed under more names than this is the shop's own, typed in at the till.
_MAX_BILLING_NAMES = 2


def phone_columns(table: TextTable, column_of: LogColumns) -> list[str]:
    """Return the columns of buyers' phone numbers, in order lines whose users are addresses."""
    if "order" not in column_of or "type" in column_of:
        return []
    if "email" not in spelling(column_of.get("user", "")):
        return []
    by_spelling = {spelling(name): name for name in table.columns}
    return [by_spelling[usual] for usual in _PHONE_COLUMNS if usual in by_spelling]


def with_phones_as_users(table: TextTable, column_of: LogColumns, notes: list[str]) -> TextTable:
    """Give a user to each order that has a phone number and no e-mail address.

    The user is the address that other orders have with that number, or else an id such as
    "phone:15550100123". A number that is seen with several addresses, or with many names, stands
    for nobody.
    """
    names = phone_columns(table, column_of)
    if not names:
        return table
    table = with_order_details(table, column_of)
    user_column = column_of["user"]
    if not equal(table.columns[user_column], "").any():
        return table

    users = table.columns[user_column].to_pylist()
    orders = table.columns[column_of["order"]].to_pylist()
    billed = _billing_names(table)
    phone_of_order: dict[str, str] = {}
    billed_by_phone: dict[str, set[str]] = defaultdict(set)
    addresses_of_phone: dict[str, set[str]] = defaultdict(set)
    for name in names:
        cells = id_cells(Cells.of(table.columns[name]))
        phones = [_digits(text) for text in cells.texts]
        for row, code in enumerate(cells.codes.tolist()):
            phone = phones[code]
            if not phone:
                continue
            if billed[row]:
                billed_by_phone[phone].add(billed[row].casefold())
            if users[row]:
                addresses_of_phone[phone].add(users[row])
            elif orders[row]:
                phone_of_order.setdefault(orders[row], phone)

    user_of_order = {}
    for order, phone in phone_of_order.items():
        addresses = addresses_of_phone[phone]
        if len(addresses) <= 1 and len(billed_by_phone[phone]) <= _MAX_BILLING_NAMES:
            user_of_order[order] = next(iter(addresses), f"phone:{phone}")
    if not user_of_order:
        return table
    notes.append(
        f"{table.name}: told the buyer by phone number in {count(len(user_of_order), 'order')} "
        "with no e-mail address."
    )
    users = [
        user or user_of_order.get(order, "") for user, order in zip(users, orders, strict=True)
    ]
    return replace(table, columns=table.columns | {user_column: as_texts(users)})


def _billing_names(table: TextTable) -> list[str]:
    """Return the name that each row is billed to, or "" where it has none."""
    for name, texts in table.columns.items():
        if spelling(name) == "billingname":
            return list(texts.to_pylist())
    return [""] * len(table)


def _digits(text: str) -> str:
    """Return the digits of a phone number, or "" if the text is none."""
    if not _PHONE_NUMBER.fullmatch(text):
        return ""
    digits = "".join(filter(str.isdecimal, text))
    if len(digits) < _MIN_DIGITS or len(set(digits)) < _MIN_DISTINCT_DIGITS:
        return ""
    return digits
