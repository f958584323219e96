"""Give each item a number by which a field sorts it."""

from bisect import bisect_left
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.catalog.built import Built
from suchlike_engine.catalog.facets import values_at
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.layout import Layout
from suchlike_engine.values.folding import fold
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import InvalidRequest

_NUMERIC_ROLES = ("number", "date", "flag")
_ALPHABETIC_ROLES = ("title", "tags", "id", "code")


class _Alphabet(NamedTuple):
    """A column's built values in alphabetical order."""

    texts: list[str]  # folded, distinct and sorted
    places: Array  # (built entries,), where each entry's value is in `texts`


# By column name. Sorting a column's text takes seconds in a large catalog, so it outlasts writes.
_alphabets: WeakKeyDictionary[Built, dict[str, _Alphabet]] = WeakKeyDictionary()


def check_sortable(column: Column) -> None:
    """Refuse a column of prose or links."""
    if column.role not in _NUMERIC_ROLES + _ALPHABETIC_ROLES:
        raise InvalidRequest(
            f"{column.name!r} holds {column.role}, which cannot be sorted by. "
            "Name a number, a date, a flag, the title or tags."
        )


def sort_keys(catalog: Catalog, column: Column, descending: bool) -> Array:
    """Return keys (rows,) whose lowest comes first. An item with no value comes last either way."""
    key = ("sort", column.name, descending)
    return catalog.derived(key, partial(_sort_keys, catalog, column, descending), [column.name])


def _sort_keys(catalog: Catalog, column: Column, descending: bool) -> Array:
    field = catalog.field(column.name)
    values = field.keys if column.role in _NUMERIC_ROLES else _alphabetical_places(catalog, column)
    values = -values if descending else values
    if len(values) == catalog.size and not column.many:
        return values
    keys = np.full(catalog.size, np.inf)
    # An item with several tags stands where the one that comes first does.
    np.minimum.at(keys, field.owners, values)
    return keys


def _alphabetical_places(catalog: Catalog, column: Column) -> Array:
    """Return numbers (entries,) that are in the order of the entries' texts."""
    alphabets = _alphabets.setdefault(catalog.built, {})
    if column.name not in alphabets:
        as_built = Catalog.of(Layout(catalog.built, catalog.content, catalog.text))
        alphabets[column.name] = _alphabet(as_built, column)
    texts, built_places = alphabets[column.name]

    # An entry that has the key of the built one in its position has its place too.
    keys = catalog.field(column.name).keys
    common = min(len(keys), len(built_places))
    is_built = np.zeros(len(keys), bool)
    is_built[:common] = keys[:common] == catalog.built.fields[column.name].keys[:common]
    places = np.zeros(len(keys))
    places[:common] = built_places[:common]
    others = np.flatnonzero(~is_built)
    _, firsts, which = np.unique(keys[others], return_index=True, return_inverse=True)
    live_texts = list(map(fold, values_at(catalog, column, others[firsts])))
    places[others] = _places_among(texts, live_texts)[which]
    return places


def _places_among(texts: list[str], live_texts: list[str]) -> Array:
    """Return where each live text stands among the built ones, which are sorted."""
    live_order = sorted(set(live_texts))
    places: dict[str, float] = {}
    for position, text in enumerate(live_order):
        place = bisect_left(texts, text)
        is_built = texts[place : place + 1] == [text]
        # A new text goes between two built ones, by a fraction that keeps new texts in order.
        places[text] = place if is_built else place - 1 + (position + 1) / (len(live_order) + 1)
    return np.array([places[text] for text in live_texts], np.float64)


def _alphabet(catalog: Catalog, column: Column) -> _Alphabet:
    """Return the alphabet of a catalog that has no live changes."""
    keys = catalog.field(column.name).keys
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    folded = list(map(fold, values_at(catalog, column, firsts)))
    texts = sorted(set(folded))
    place_of = {text: place for place, text in enumerate(texts)}
    return _Alphabet(texts, np.array([place_of[text] for text in folded], np.int32)[which])
