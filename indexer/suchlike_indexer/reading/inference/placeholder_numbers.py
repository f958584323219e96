"""Find numbers that stand for "unknown", such as a year of 0 or a rank of 99999."""

import re
from collections import Counter

from suchlike_indexer.reading.inference.drafts import is_switch
from suchlike_indexer.reading.inference.parsing import Values
from suchlike_indexer.reading.names import (
    PRICE_WORDS,
    STOCK_WORDS,
    YEAR_WORDS,
    mentions,
    vocabulary,
)
from suchlike_indexer.reading.table import TextTable, count
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import shown

# Measures that no item has none of.
_NEVER_ZERO = vocabulary("budget runtime duration duree pages")
# A film that earned nothing has no known takings. A product that earned nothing has not sold yet.
_TAKINGS = vocabulary("revenue gross")
_FILM_WORDS = vocabulary("budget runtime")
_RATINGS = vocabulary("rating ratings stars")
_NEVER_NEGATIVE = _NEVER_ZERO | _TAKINGS | _RATINGS | PRICE_WORDS | YEAR_WORDS | vocabulary("""
    age count votes views reviews rank weight length width height episodes seasons minutes
""")  # fmt: skip
# Words in the names of prices that an item may well lack.
_SECOND_PRICES = vocabulary("sale special compare retail msrp strikethrough")
_COUNTS = vocabulary("count num number total")

_NEGATIVE_PLACEHOLDERS = (-1, -9, -99, -999, -9999, -99999)
_NINES = re.compile(r"9{3,}(?:\.9+)?")
# The range of a column that is named as a year.
_FIRST_YEAR = 1000
_LAST_YEAR = 2200
# A row of nines is a placeholder where it is this many times the column's next value. Real prices
# end in nines too.
_MIN_LEAP = 10
_MIN_PRICE_LEAP = 50
_MIN_PRICE_PLACEHOLDER = 9999
# How many other values a column needs to show what is usual in it, with and without a name that
# tells.
_MIN_OTHERS = 3
_MIN_OTHERS_IF_UNNAMED = 10
# The range within which whole numbers are years, whatever their column is called.
_FIRST_UNNAMED_YEAR = 1800
_LAST_UNNAMED_YEAR = 2100
# The shortest row of nines. On a single item, it may be a true value.
_FEWEST_NINES = 999
_MAX_STARS = 10


def without_placeholder_numbers(
    table: TextTable, columns: list[Column], values: Values, notes: list[str]
) -> Values:
    """Leave each column's placeholder numbers empty, with a note for each such column."""
    is_films = any(mentions(column.name, _FILM_WORDS) for column in columns)
    prices = [
        column
        for column in columns
        if column.role == "number" and mentions(column.name, PRICE_WORDS)
    ]
    cleaned = dict(values)
    for column in columns:
        cells = values[column.name]
        found = _placeholders(column.name, cells, is_films) if column.role == "number" else set()
        if column in prices and _is_unset_at_zero(column, prices, values):
            found.add(0)
        if not found:
            continue
        cleaned[column.name] = [None if value in found else value for value in cells]
        rows = [row for row, value in enumerate(cells) if value in found]
        notes.append(
            f"{table.name}: left empty {count(len(rows), 'value')} of {shown(column.name)}, at {table.where(rows)}, "
            f"where {' or '.join(map(str, sorted(found)))} stands for unknown."
        )
    return cleaned


def _placeholders(name: str, cells: list[Value], is_films: bool) -> set[float]:
    """Return the numbers that stand for "unknown" in one column."""
    # Stock is negative when oversold and 9999 when unlimited, and both say whether the item can be
    # bought.
    if mentions(name, STOCK_WORDS) or is_switch(name):
        return set()
    uses: Counter[float] = Counter(value for value in cells if isinstance(value, int | float))
    candidates = {
        value for value in uses if value in (0, *_NEGATIVE_PLACEHOLDERS) or _is_nines(value)
    }
    others = sorted(uses.keys() - candidates)
    if not candidates or not others:
        return set()
    if _are_years(name, others):
        return {value for value in candidates if value <= 0 or value > _LAST_YEAR}
    if others[0] < 0:
        return set()
    found = {
        value
        for value in candidates
        if value < 0 and _is_out_of_range(name, value, uses, len(others))
    }
    if 0 in candidates and _lacks_a_zero(name, others, is_films):
        found.add(0)
    if len(others) >= _MIN_OTHERS:
        found |= {
            value
            for value in candidates
            if value > 0 and _is_a_leap(name, value, uses[value], others[-1])
        }
    return found


def _is_unset_at_zero(column: Column, prices: list[Column], values: Values) -> bool:
    """Return whether this is a second price that is 0 on items that do have a price."""
    usual = next((price for price in prices if not mentions(price.name, _SECOND_PRICES)), None)
    if usual is None or not mentions(column.name, _SECOND_PRICES):
        return False
    pairs = zip(values[column.name], values[usual.name], strict=True)
    return any(second == 0 and first for second, first in pairs)


def _is_nines(value: float) -> bool:
    return value >= _FEWEST_NINES and bool(_NINES.fullmatch(str(value)))


def _are_years(name: str, others: list[float]) -> bool:
    """Return whether a column holds years. `others` are its ordinary values, sorted."""
    if mentions(name, YEAR_WORDS):
        # A few may be ancient or mistyped, so the lowest tenth is passed over.
        return _FIRST_YEAR <= others[len(others) // 10] <= _LAST_YEAR
    is_in_range = (
        others[0] >= _FIRST_UNNAMED_YEAR
        and others[-1] <= _LAST_UNNAMED_YEAR
        and all(isinstance(value, int) for value in others)
    )
    return is_in_range and len(others) >= _MIN_OTHERS and not mentions(name, PRICE_WORDS)


def _is_out_of_range(name: str, value: float, uses: Counter[float], others: int) -> bool:
    """Return whether a negative value is a placeholder, where no ordinary value is negative."""
    if mentions(name, _NEVER_NEGATIVE):
        return True
    # On a scale that runs on below zero, -1 is no commoner than the values beside it.
    return others >= _MIN_OTHERS_IF_UNNAMED and uses[value] > 2 * max(1, uses[0], uses[1])


def _lacks_a_zero(name: str, others: list[float], is_films: bool) -> bool:
    """Return whether 0 cannot be a true value of the column."""
    if mentions(name, PRICE_WORDS | _COUNTS):
        return False
    if mentions(name, _RATINGS):
        # An average of stars starts at 1, so 0 is an item that nobody has rated.
        return others[0] >= 1 and others[-1] <= _MAX_STARS and any(value % 1 for value in others)
    return mentions(name, _NEVER_ZERO) or (is_films and mentions(name, _TAKINGS))


def _is_a_leap(name: str, value: float, rows: int, highest: float) -> bool:
    """Return whether a row of nines lies too far above the highest ordinary value to be true."""
    if mentions(name, PRICE_WORDS):
        return value >= _MIN_PRICE_PLACEHOLDER and value >= _MIN_PRICE_LEAP * highest
    return value >= _MIN_LEAP * highest and (value > _FEWEST_NINES or rows > 1)
