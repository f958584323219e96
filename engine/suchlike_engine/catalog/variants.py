"""A product's variants, such as its sizes: finding the product by a variant's code, and its values from theirs."""

import re
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from suchlike_engine.arrays import Array, Arrays, load, prefixed, save, under
from suchlike_engine.compute.strings import Strings, StringTable, pack_bytes, pack_table
from suchlike_schemas.columns import Column, Value, Variant

_SOLD_OUT = re.compile(
    r"out[ _-]?of|sold[ _-]?out|unavailable|discontinued|\bnot?\b|nicht|rupture|agotado",
    re.IGNORECASE,
)
_ON_ORDER = re.compile(r"order|pre[ _-]?sale", re.IGNORECASE)


def merge_values(column: Column, values: Sequence[Value]) -> Value:
    """A product's value from those of its variants, by the column's `merge` rule."""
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
            tags = (
                tag
                for value in present
                for tag in (value if isinstance(value, list) else [str(value)])
            )
            return list(dict.fromkeys(tags))
    return present[0]


def _availability(value: Value) -> int:
    """2 for what is in stock, 1 for what can be ordered, and 0 for what cannot be bought."""
    if not isinstance(value, str):
        return 2 if value else 0
    if _SOLD_OUT.search(value):
        return 0
    return 1 if _ON_ORDER.search(value) else 2


def pack_variants(ids: Sequence[str], variants: Mapping[str, list[Variant]]) -> dict[str, Array]:
    """`variants` is by item id. A code that two items have belongs to the first."""
    rows: dict[str, int] = {}
    for row, item_id in enumerate(ids):
        for variant in variants.get(item_id, ()):
            for code in variant.codes:
                rows.setdefault(code, row)
    lists = (
        msgspec.json.encode(variants[item_id]) if item_id in variants else b"" for item_id in ids
    )
    return {
        **prefixed("codes", save(pack_table(list(rows)))),
        "rows": np.array(list(rows.values()), np.int32),
        **prefixed("lists", save(pack_bytes(lists))),
    }


class Variants:
    """The variants of a generation's items, by built row."""

    def __init__(self, arrays: Arrays) -> None:
        self._codes = load(StringTable, under("codes", arrays))
        self._rows = arrays["rows"]  # (codes,)
        self._lists = load(Strings, under("lists", arrays))

    def product(self, code: str) -> int:
        """The built row of the item that has a variant with this code, or -1."""
        position = self._codes.find(code)
        return int(self._rows[position]) if position >= 0 else -1

    def of(self, row: int) -> list[Variant]:
        stored = self._lists.raw(row)
        return msgspec.json.decode(stored, type=list[Variant]) if len(stored) else []


def variant_named(code: str, variants: Sequence[Variant]) -> Variant | None:
    """The one of a product's variants that has this code, or None if the code stands for the whole product."""
    named = next((variant for variant in variants if code in variant.codes), None)
    return named if named and named.kind != "parent" and len(variants) > 1 else None


def all_deleted(variants: Sequence[Variant]) -> bool:
    """Whether a product has lost its last variant, which deletes it too."""
    return {variant.kind for variant in variants} - {"parent"} == {"deleted"}
