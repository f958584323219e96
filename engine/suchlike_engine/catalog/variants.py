"""A product's variants, such as its sizes: their codes, and how their values make its own."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec
import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.compute.strings import Strings, StringTable, pack_bytes, pack_table
from suchlike_schemas.columns import Column, Value, Variant

# The words by which a column of availability says that a variant is not in stock.
_SOLD_OUT = re.compile(
    r"out[ _-]?of|sold[ _-]?out|unavailable|discontinued|\bnot?\b|nicht|rupture|agotado",
    re.IGNORECASE,
)
_ON_ORDER = re.compile(r"order|pre[ _-]?sale", re.IGNORECASE)


class _Availability(IntEnum):
    SOLD_OUT = 0
    ON_ORDER = 1
    IN_STOCK = 2


def merge_values(column: Column, values: Sequence[Value]) -> Value:
    """Return a product's value from those of its variants, by the column's `merge` rule."""
    present = [value for value in values if value is not None]
    if not present:
        return None
    numbers = [value for value in present if isinstance(value, int | float)]
    match column.merge:
        case "min":
            return min(numbers)
        case "sum":
            # An oversold variant takes nothing from the stock of the others.
            return sum(number for number in numbers if number > 0) or sum(numbers)
        case "any":
            return max(present, key=_availability)
        case "union":
            tags = []
            for value in present:
                tags += value if isinstance(value, list) else [str(value)]
            return list(dict.fromkeys(tags))
    return present[0]


def _availability(value: Value) -> _Availability:
    if not isinstance(value, str):
        return _Availability.IN_STOCK if value else _Availability.SOLD_OUT
    if _SOLD_OUT.search(value):
        return _Availability.SOLD_OUT
    if _ON_ORDER.search(value):
        return _Availability.ON_ORDER
    return _Availability.IN_STOCK


class VariantArrays(NamedTuple):
    """What a generation stores about its items' variants."""

    codes: StringTable  # every variant's ids, SKUs and barcodes
    rows: Array  # (codes,), int32: the built row of the item that has each code
    lists: Strings  # by built row, the item's variants as JSON, or nothing if it has none

    @classmethod
    def of(cls, ids: Sequence[str], variants: Mapping[str, list[Variant]]) -> "VariantArrays":
        """Pack variants that are listed by item id. A code that two items have is the first's."""
        rows: dict[str, int] = {}
        for row, item_id in enumerate(ids):
            for variant in variants.get(item_id, ()):
                for code in variant.codes:
                    rows.setdefault(code, row)
        lists = (
            msgspec.json.encode(variants[item_id]) if item_id in variants else b""
            for item_id in ids
        )
        return cls(
            pack_table(list(rows)), np.array(list(rows.values()), np.int32), pack_bytes(lists)
        )


class Variants:
    """The variants of a generation's items, by built row."""

    def __init__(self, stored: VariantArrays) -> None:
        self._codes = stored.codes
        self._rows = stored.rows
        self._lists = stored.lists

    def product(self, code: str) -> int:
        """Return the built row of the item that has a variant with this code, or -1."""
        position = self._codes.find(code)
        return int(self._rows[position]) if position >= 0 else -1

    def of(self, row: int) -> list[Variant]:
        """Return the variants of the item in a built row."""
        stored = self._lists.raw(row)
        return msgspec.json.decode(stored, type=list[Variant]) if len(stored) else []


def variant_named(code: str, variants: Sequence[Variant]) -> Variant | None:
    """Return the variant that has this code, or None if the code stands for the whole product."""
    named = next((variant for variant in variants if code in variant.codes), None)
    if named is None or named.kind == "parent" or len(variants) == 1:
        return None
    return named


def all_deleted(variants: Sequence[Variant]) -> bool:
    """Return whether a product has lost its last variant, which deletes it too."""
    return {variant.kind for variant in variants} - {"parent"} == {"deleted"}
