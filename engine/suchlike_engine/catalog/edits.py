"""Fold all the live changes to one item into one edit, as both workers and builds do."""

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

# The field of a variant's edit that publishes, unpublishes or deletes it. No column has this name.
KIND = "\0kind"


class Product(NamedTuple):
    """An item's fields, with its variants."""

    item: Item
    variants: list[Variant]


class Edit(msgspec.Struct, omit_defaults=True):
    """What the API has changed of one item.

    Fields are named by `field_key`, so that an edit still applies when an export changes a column's
    case.
    """

    fields: Item | None  # None is a delete
    fresh: bool = False  # it came after a delete, so nothing of the old item is left
    vector: bytes | None = None  # float32
    vector_key: str | None = None  # OWN_VECTOR, or what `vector_key` gives for a model's
    variants: dict[str, Item] = {}  # by one of the variant's codes

    def can_create(self, columns: Mapping[str, Column]) -> bool:
        """Return whether it says what the item is.

        A price or a stock level alone must not bring an item into being.
        """
        if self.fields is None:
            return False
        describing = [field_key(column.name) for column in columns.values() if _describes(column)]
        if self.vector_key == OWN_VECTOR or not describing:
            return True
        return any(self.fields.get(key) is not None for key in describing)

    def applied(
        self, item_id: str, before: Product | None, columns: Mapping[str, Column]
    ) -> Product | None:
        """Return the product after this edit, or None if there is none."""
        if self.fields is None:
            return None
        item: Item = dict.fromkeys(columns)
        if before and not self.fresh:
            item = dict(before.item)
        variants = []
        remerged: set[str] = set()
        for variant in before.variants if before else ():
            sent: Item = {}
            for code in variant.codes:
                sent |= self.variants.get(code, {})
            kind = cast(VariantKind, sent.get(KIND, variant.kind))
            variants.append(
                replace(variant, values=variant.values | parsed(sent, columns), kind=kind)
            )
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
    """Return the name under which an edit holds a column's value."""
    return name.casefold()


def _describes(column: Column) -> bool:
    """Return whether a column says what an item is."""
    if column.role in ("title", "text"):
        return True
    # A stock feed may send tags too, such as "in stock", but those shape no similarity.
    return column.role == "tags" and column.encoded and column.merge != "any"


def _remerged(sent: Item, columns: Mapping[str, Column]) -> set[str]:
    """Return the columns to merge again for a product, once a variant has these fields."""
    return {
        name
        for name, column in columns.items()
        if column.merge and (KIND in sent or field_key(name) in sent)
    }


def as_switch(column: Column, value: object) -> object:
    """Convert between the two ways in which a column can mark drafts.

    A column of numbers gets true and false as 1 and 0, and a column of flags gets a number by its
    sign. WooCommerce's "Published" holds flags in one export, and numbers in the next that has a
    draft's -1.
    """
    if column.role == "number" and isinstance(value, bool):
        return int(value)
    if column.role == "flag" and isinstance(value, int | float):
        is_nan = value != value
        return value if is_nan else value > 0
    if column.role == "flag" and value == "-1":
        return False
    return value


def parsed(fields: Item, columns: Mapping[str, Column]) -> Item:
    """Parse those of an edit's fields that have a column, and return them by its name."""
    values: Item = {}
    for name, column in columns.items():
        if field_key(name) in fields:
            # The column may have another role than when the change was written. Markup was removed
            # back then.
            with suppress(InvalidInput):
                value = as_switch(column, fields[field_key(name)])
                values[name] = parse_cell(replace(column, html=False), value)
    return values


def edit_of(change: ItemChange) -> Edit:
    """Return the edit that one stored change makes."""
    if change.fields is None:
        return Edit(None)
    fields = {field_key(name): value for name, value in msgspec.json.decode(change.fields).items()}
    if change.variant is not None:
        return Edit({}, variants={change.variant: fields})
    return Edit(fields, vector=change.vector, vector_key=change.vector_key)


def followed_by(earlier: Edit | None, later: Edit, columns: Mapping[str, Column]) -> Edit:
    """Return one edit that does what the two do in turn."""
    if earlier is None or later.fields is None:
        return later
    if earlier.fields is None:
        return replace(later, fresh=True) if later.can_create(columns) else earlier
    # Once a variant's value changes, the product's comes from its variants again.
    by_variant: set[str] = set()
    for sent in later.variants.values():
        by_variant.update(map(field_key, _remerged(sent, columns)))
    fields = {key: value for key, value in earlier.fields.items() if key not in by_variant}
    fields |= later.fields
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
    """Return the new edit of each item that `changes` touch, by id, the latest last."""
    folded: dict[str, Edit] = {}
    for change in changes:
        earlier = folded.pop(change.id, None) or edits.get(change.id)
        folded[change.id] = followed_by(earlier, edit_of(change), columns)
    return folded


def vector_key(fingerprint: str, text: str) -> str:
    """Return a name for the vector that the model with this fingerprint makes of a text."""
    return xxh3_128_hexdigest(f"{fingerprint}\0{text}".encode())
