"""Evaluate a filter's tree into a mask of rows."""

import math
import re
import time
from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from suchlike_engine.arrays import Array, Mask
from suchlike_engine.filtering.fields import Field, find_column, key_of
from suchlike_engine.filtering.syntax import Condition, Test, leaves
from suchlike_engine.values.cells import parse_cell, to_seconds
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import InvalidFilter, InvalidInput, shown

# "now", or a time from now such as "now-30d".
_NOW = re.compile(
    r"now(?:\s*(?P<sign>[-+])\s*(?P<count>\d{1,9})(?P<unit>[smhdwy]))?", re.IGNORECASE
)
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800, "y": 31_557_600}

# A year, a month or a day. Its last moment is this many seconds before the next one starts.
_PERIOD = re.compile(r"\d{4}(-\d\d){0,2}")
_INSTANT = 1e-3

_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}

# What an error asks for, by the role of each column that does not hold text.
_WANTED = {
    "number": "a number",
    "flag": "true or false",
    "date": "a date such as 2024-03-01, now or now-30d",
}

Span = tuple[float, float]  # the lowest and highest key that equal a value


def evaluate(
    condition: Condition, columns: Mapping[str, Column], field: Callable[[str], Field], size: int
) -> Mask:
    """Return which rows (size,) meet a condition. `field` gives a column's values by its name."""
    if isinstance(condition, Test):
        column = find_column(condition.field, columns)
        return _test(condition, column, field(column.name), size)
    masks = (evaluate(member, columns, field, size) for member in condition.members)
    if condition.operator == "not":
        return ~next(masks)
    return reduce(np.logical_and if condition.operator == "and" else np.logical_or, masks)


def moves_with_time(condition: Condition) -> bool:
    """Return whether a condition compares with `now` anywhere."""
    return any(_NOW.fullmatch(value) for test in leaves(condition) for value in test.values)


def _test(test: Test, column: Column, field: Field, size: int) -> Mask:
    """Return which rows (size,) pass one test. A row with no value passes none."""

    def owning(entries: Mask) -> Mask:
        # Where each row has one value, an entry's number is its row's.
        if len(entries) == size and not column.many:
            return entries
        return field.mask(entries, size)

    if test.operator == "exists":
        return owning(np.ones(len(field.keys), bool))
    if test.seed_values:
        raise InvalidFilter(
            f"seed({test.seed_values[0].field}) needs an item to start from, and there is none here. "
            "It works in similar, together and recommend."
        )
    spans = [_span(column, value) for value in test.values]
    if test.operator in ("=", "!="):
        equal = owning(_within(field.keys, spans))
        if test.operator == "=":
            return equal
        return owning(np.ones(len(field.keys), bool)) & ~equal
    if column.role not in ("number", "date"):
        raise InvalidFilter(
            f"{test.operator} compares numbers and dates, and {column.name!r} holds neither. Use =, != or IN, "
            "or build with the column named in --number or --date."
        )
    if not spans:
        return np.zeros(size, bool)
    # Several seeds give several values, and the comparison must hold for each.
    bounds = [low if test.operator in ("<", ">=") else high for low, high in spans]
    bound = min(bounds) if test.operator in ("<", "<=") else max(bounds)
    return owning(_COMPARISONS[test.operator](field.keys, bound))


def _within(keys: Array, spans: list[Span]) -> Mask:
    """Return which keys (entries,) lie in any of the spans, which may overlap."""
    if len(spans) == 1:
        low, high = spans[0]
        return keys == low if low == high else (keys >= low) & (keys <= high)
    if all(low == high for low, high in spans):
        return np.isin(keys, [low for low, _ in spans])
    lows, highs = np.array(sorted(spans)).T
    last_begun = lows.searchsorted(keys, "right") - 1
    within: Mask = (last_begun >= 0) & (keys <= np.maximum.accumulate(highs)[last_begun])
    return within


def _span(column: Column, text: str) -> Span:
    """Return the keys that equal a value, as it is written in a filter."""
    if column.role not in _WANTED:
        return key_of(column, text), key_of(column, text)
    try:
        if column.role == "date":
            return _date_span(text, column.day_first)
        key = _key(column, text)
    except (InvalidInput, ValueError):
        raise InvalidFilter(
            f"{column.name!r} is compared with {shown(text)}. Give {_WANTED[column.role]}."
        ) from None
    return key, key


def _key(column: Column, text: str) -> float:
    """Parse a number or a flag."""
    key = float(text) if column.role == "number" else parse_cell(column, text)
    if not isinstance(key, float | bool) or not math.isfinite(key):
        raise ValueError(text)
    return float(key)


def _date_span(text: str, day_first: bool | None) -> Span:
    """Return a date's epoch seconds. A year, a month or a day stands for all of its moments."""
    if now := _NOW.fullmatch(text):
        moment = time.time()
        if now["sign"]:
            moment += int(now["sign"] + now["count"]) * _SECONDS[now["unit"].lower()]
        return moment, moment
    if _PERIOD.fullmatch(text):
        period = np.datetime64(text)
        bounds = np.array([period, period + 1]).astype("datetime64[s]")
        start, end = bounds.astype(np.float64).tolist()
        return start, end - _INSTANT
    moment = to_seconds(text, day_first)
    return moment, moment
