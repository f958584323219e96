"""All the live changes to one item, folded into one edit. Workers and builds both apply them this way."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple, cast

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from suchlike_engine.catalog.variants import merge_values
from suchlike_engine.values.cells import parse_cell
from suchlike_schemas.columns import Column, Item, Variant, VariantKind
from suchlike_schemas.errors import InvalidInput
from suchlike_schemas.writes import ItemChange

OWN_VECTOR = "own"  # the key of a vector that the user sent
KIND = "\0kind"  # the field of a variant's edit that publishes, unpublishes or deletes it; no column has such a name


class Product(NamedTuple):
    item: Item
    variants: list[Variant]


class Edit(msgspec.Struct, omit_defaults=True):
    """Fields are named by `field_key`, so that an edit still applies when an export changes a column's case."""

    fields: Item | None  # None is a delete
    fresh: bool = False  # it came after a delete, so nothing of the old item is left
    vector: bytes | None = None
    vector_key: str | None = None
    variants: dict[str, Item] = {}  # by one of the variant's codes

    def can_create(self, columns: Mapping[str, Column]) -> bool:
        """Whether it says what the item is. A price or a stock level alone must not bring an item into being."""
        if self.fields is None:
            return False
        describing = [field_key(column.name) for column in columns.values() if _describes(column)]
        if self.vector_key == OWN_VECTOR or not describing:
            return True
        return any(self.fields.get(key) is not None for key in describing)

    def applied(
        self, item_id: str, before: Product | None, columns: Mapping[str, Column]
    ) -> Product | None:
        """The product after this edit, or None if there is none."""
        if self.fields is None:
            return None
        item: Item = dict.fromkeys(columns) if before is None or self.fresh else dict(before.item)
        variants = []
        remerged: set[str] = set()
        for variant in before.variants if before else ():
            sent: Item = {}
            for code in variant.codes:
                sent |= self.variants.get(code, {})
            kind = cast(VariantKind, sent.get(KIND, variant.kind))
            variants.append(Variant(variant.codes, variant.values | parsed(sent, columns), kind))
            remerged |= _remerged(sent, columns)
        published = [variant for variant in variants if variant.kind in ("variant", "parent")]
        for name in remerged:
            item[name] = merge_values(
                columns[name], [variant.values.get(name) for variant in published]
            )
        item |= parsed(self.fields, columns)
        item |= {name: item_id for name, column in columns.items() if column.role == "id"}
        return Product(item, variants)


def field_key(name: str) -> str:
    return name.casefold()


def _describes(column: Column) -> bool:
    """A stock feed may send tags too, such as "in stock", but those shape no similarity."""
    return column.role in ("title", "text") or (
        column.role == "tags" and column.encoded and column.merge != "any"
    )


def _remerged(sent: Item, columns: Mapping[str, Column]) -> set[str]:
    """The columns in which a product's value has to be worked out again, once a variant has these fields."""
    return {
        name
        for name, column in columns.items()
        if column.merge and (KIND in sent or field_key(name) in sent)
    }


def as_switch(column: Column, value: object) -> object:
    """Give true and false to a column of numbers as 1 and 0, and a number to a column of flags by its sign.

    WooCommerce's "Published" holds flags in one export, and numbers in the next that has a draft's -1.
    """
    if column.role == "number" and isinstance(value, bool):
        return int(value)
    if column.role == "flag" and isinstance(value, int | float) and value == value:
        return value > 0
    return False if column.role == "flag" and value == "-1" else value


def parsed(fields: Item, columns: Mapping[str, Column]) -> Item:
    """Those that have a column, under its name."""
    values: Item = {}
    for name, column in columns.items():
        if field_key(name) in fields:
            # The column may have another role than when the change was written. Markup was removed back then.
            with suppress(InvalidInput):
                values[name] = parse_cell(
                    replace(column, html=False), as_switch(column, fields[field_key(name)])
                )
    return values


def edit_of(change: ItemChange) -> Edit:
    if change.fields is None:
        return Edit(None)
    fields = {field_key(name): value for name, value in msgspec.json.decode(change.fields).items()}
    if change.variant is not None:
        return Edit({}, variants={change.variant: fields})
    return Edit(fields, vector=change.vector, vector_key=change.vector_key)


def followed_by(earlier: Edit | None, later: Edit, columns: Mapping[str, Column]) -> Edit:
    """One edit that does what the two do in turn."""
    if earlier is None or later.fields is None:
        return later
    if earlier.fields is None:
        return replace(later, fresh=True) if later.can_create(columns) else earlier
    # Once a variant's value changes, the product's comes from its variants again.
    by_variant = {
        field_key(name) for sent in later.variants.values() for name in _remerged(sent, columns)
    }
    fields = {
        key: value for key, value in earlier.fields.items() if key not in by_variant
    } | later.fields
    variants = {
        code: earlier.variants.get(code, {}) | values for code, values in later.variants.items()
    }
    source = earlier if later.vector is None else later
    return Edit(
        fields, earlier.fresh, source.vector, source.vector_key, earlier.variants | variants
    )


def fold_changes(
    edits: Mapping[str, Edit], changes: Iterable[ItemChange], columns: Mapping[str, Column]
) -> dict[str, Edit]:
    """The new edit of each item that `changes` touch, the latest last."""
    folded: dict[str, Edit] = {}
    for change in changes:
        earlier = folded.pop(change.id, None) or edits.get(change.id)
        folded[change.id] = followed_by(earlier, edit_of(change), columns)
    return folded


def vector_key(fingerprint: str, text: str) -> str:
    """Names the vector that a model makes of a text."""
    return xxh3_128_hexdigest(f"{fingerprint}\0{text}".encode())
