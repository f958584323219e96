"""Tell from their titles which items are colours or sizes of one product.

A catalog that ties its variants to a product has them folded when it is read. This is for one that
lists them as separate items. It knows the words of English alone.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import first_entry
from suchlike_engine.compute.strings import hash_text
from suchlike_engine.together.links import Links
from suchlike_engine.users.audience import MIN_PEOPLE

_COLOURS = (
    "beige|black|blue|bronze|brown|burgundy|charcoal|cream|gold|gr[ae]y|green|ivory|khaki|lilac|"
    "maroon|navy|olive|orange|pink|purple|red|silver|tan|teal|turquoise|white|yellow"
)
_SHADES = "dark|light|pale|bright|matte?"
_SIZES = r"x{0,3}[sl]|m|[2-6]xl|(?:extra |x-)?(?:small|large)|medium"
_NUMBER = r"\d{1,4}(?:[.,]\d{1,2})?"
_UNITS = "ml|cl|l|g|kg|oz|lbs?|mm|cm|gb|tb"
# The apostrophes keep the "s" of "men's" from being a size.
_OPTION = (
    rf"(?<![\w'’])(?:(?:(?:{_SHADES}) )?(?:{_COLOURS})|{_SIZES}|(?:size|eu|uk|us) {_NUMBER}|"
    rf"{_NUMBER} ?(?:{_UNITS})|size|colou?r)(?![\w'’])"
)
_ANY_OPTION = re.compile(_OPTION)
# What sets options off from a product's name, as in "Tee - Red / M", "Tee (Red)" or "Tee, size M".
_SEPARATOR = re.compile(r"\s[-–—]\s|[,/|()\[\]]|\s(?=size\b)")
_WORD = re.compile(r"\w+")

# The key of an item whose title says nothing.
_NO_KEY = 0
# More items than this under one title are no product's variants: the title is only a category.
_MAX_FAMILY = 100
_NO_LINKS = Links.empty()
# The keys of this many live items' titles are remembered.
_LIVE_TITLES_KEPT = 2**16


class TitleKeys(NamedTuple):
    """Hashes of what is left of a title without its options."""

    family: int  # without any colour or size, so "Red clock" is of the family of "Blue clock"
    product: int  # without only those that are set off, as a shop names its variants


class Families(NamedTuple):
    """The keys of the built items' titles. Every array is (items,)."""

    families: Rows
    products: Rows
    by_family: Array  # int32, the rows in the order of their family keys
    sorted_families: Rows

    @classmethod
    def of(cls, titles: Iterable[str]) -> "Families":
        """Index the titles of the built items."""
        keys = np.fromiter(map(title_keys, titles), np.dtype((np.int64, 2)))
        families, products = keys.T.copy()
        by_family = np.argsort(families, kind="stable")
        return cls(families, products, by_family.astype(np.int32), families[by_family])


def title_keys(title: str) -> TitleKeys:
    """Return the keys of a title. One that is nothing but options, such as "Red", keeps them."""
    title = title.casefold()
    whole = _key(title)
    bare, options = _ANY_OPTION.subn(" ", title)
    if not options:
        return TitleKeys(whole, whole)
    name, *parts = _SEPARATOR.split(title)
    kept = [part for part in parts if _WORD.search(_ANY_OPTION.sub(" ", part))]
    return TitleKeys(_key(bare) or whole, _key(" ".join([name, *kept])) or whole)


def _key(text: str) -> int:
    words = _WORD.findall(text)
    return hash_text(" ".join(words)) if words else _NO_KEY


def find_siblings(catalog: Catalog, built: Families, cart: Rows, bought_with: Links | None) -> Rows:
    """Return the rows of the cart's other colours and sizes, some perhaps twice.

    One that is not named as a variant is spared if a crowd links it to the cart in `bought_with`.
    People buy the red clock and the green one, though they choose between two sizes of a shirt.
    """
    origins = catalog.origin[cart].astype(np.int64)
    families = built.families[origins]
    products = built.products[origins]
    new_siblings = []
    if catalog.live:
        for at in np.flatnonzero(origins < 0).tolist():
            families[at], products[at] = _live_keys(catalog, cart[at])
        new_items = catalog.derived("new families", lambda: _new_families(catalog))
        for family in set(families.tolist()) - {_NO_KEY}:
            new_siblings += new_items.get(family, [])
    links = _NO_LINKS if bought_with is None else bought_with
    rows = _built_siblings(built, origins, families, products, links, catalog.current)
    return np.append(rows, new_siblings) if new_siblings else rows


def _new_families(catalog: Catalog) -> dict[int, list[int]]:
    """Return the rows of the items that were added since the build, by family."""
    rows: dict[int, list[int]] = defaultdict(list)
    for row in catalog.layout.added.tolist():
        rows[_live_keys(catalog, row).family].append(row)
    return {family: found for family, found in rows.items() if len(found) <= _MAX_FAMILY}


def _live_keys(catalog: Catalog, row: int) -> TitleKeys:
    return _remembered_keys(catalog.built.title_of(catalog.item(row)))


_remembered_keys = lru_cache(_LIVE_TITLES_KEPT)(title_keys)


@kernel
def _built_siblings(
    built: Families, origins: Rows, families: Rows, products: Rows, links: Links, current: Array
) -> Rows:
    items = len(built.families)
    rows = np.empty(len(origins) * _MAX_FAMILY, np.int64)
    size = 0
    for at, family in enumerate(families):
        start = first_entry(built.sorted_families, 0, items, family)
        end = first_entry(built.sorted_families, start, items, family + 1)
        if family == _NO_KEY or end - start > _MAX_FAMILY:
            continue
        for sibling in built.by_family[start:end]:
            if sibling == origins[at] or current[sibling] < 0:
                continue
            is_variant = built.products[sibling] == products[at]
            if is_variant or not _has_crowd(links, origins[at], sibling):
                rows[size] = current[sibling]
                size += 1
    return rows[:size]


@kernel
def _has_crowd(links: Links, source: int, target: int) -> bool:
    if source < 0 or source >= len(links.is_common):
        return False
    for link in range(links.starts[source], links.starts[source + 1]):
        if links.targets[link] == target:
            return bool(links.people[link] >= MIN_PEOPLE)
    return False
