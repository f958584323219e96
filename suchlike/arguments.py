"""Turn Python values, as people pass them, into the plain data that the schemas take."""

import math
import os
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

# The query options that hold a list.
_LIST_OPTIONS = frozenset(
    {"items", "likes", "dislikes", "among", "exclude", "fields", "facets", "boost", "pin"}
)
_PLAIN_TYPES = (str, int, bool, type(None))
# pandas's missing values, by name, so that pandas need not be imported.
_MISSING_TYPES = ("NaTType", "NAType")
# Below this, a float holds every whole number exactly.
_EXACT_INTEGERS = 2**53


def plain(value: Any) -> Any:
    """Convert NumPy and pandas values, dates and paths to Python's basic types, at any depth.

    A whole float becomes an int, so that 7.0 is the id "7".
    """
    if type(value) in _PLAIN_TYPES:
        return value
    if isinstance(value, float):
        if value.is_integer() and abs(value) < _EXACT_INTEGERS:
            return int(value)
        return float(value)
    if type(value).__name__ in _MISSING_TYPES:
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {name: plain(member) for name, member in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [plain(member) for member in value]
    return value


def as_list(value: object) -> list[Any]:
    """Return a collection as a list. One id stands for a list of one, never for its letters."""
    values = plain(value)
    return values if isinstance(values, list) else [values]


def query_options(options: Mapping[str, object]) -> dict[str, Any]:
    """Return the options that were given, as plain data."""
    return {
        name: as_list(value) if name in _LIST_OPTIONS else plain(value)
        for name, value in options.items()
        if value is not None
    }


def records(values: Any) -> list[Any]:
    """Return a DataFrame, one dict or several as a list of dicts. NaN becomes None."""
    if hasattr(values, "columns"):
        values = values.to_dict("records")
    rows = as_list(values)
    for row in rows:
        # Anything else is left for the schema to refuse.
        if isinstance(row, dict):
            for name, value in row.items():
                if isinstance(value, float) and math.isnan(value):
                    row[name] = None
    return rows
