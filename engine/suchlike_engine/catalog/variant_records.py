"""Divide an upserted record between a product and a variant, as a build does a file's rows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from suchlike_engine.catalog.built import Built
from suchlike_engine.catalog.edits import KIND, Product
from suchlike_engine.catalog.variants import variant_named
from suchlike_engine.filtering.evaluate import evaluate
from suchlike_engine.filtering.fields import Field
from suchlike_engine.filtering.syntax import parse_filter, tested_fields
from suchlike_schemas.columns import Column, Item, Value, Variant, VariantKind
from suchlike_schemas.errors import InvalidRequest, shown

# In a row of a later variant, a value in one of these roles is that variant's alone, such as its
# barcode or weight.
_PER_ROW_ROLES = ("code", "number", "image", "link")


class Record(NamedTuple):
    """One record of an upsert, parsed."""

    name: str  # the id or code that it was sent under
    codes: list[str]  # its other ids, SKUs and barcodes
    fields: Item
    vector: bytes | None
    is_row: bool  # it has most of the catalog's columns, as a row of the export does
    continues: bool  # it is a row with no title, as Shopify writes after a product's first


class Divided(NamedTuple):
    """What a record changes of the product, and of one of its variants."""

    product: Item
    variant: Variant | None = None
    own: Item = {}  # the variant's fields
    unknown: bool = False  # it is about a variant that is deleted, or that it does not name


def divide(record: Record, item_id: str, product: Product, built: Built) -> Divided:
    """Divide a record that names this product, or one of its variants."""
    if variant := variant_named(record.name, product.variants):
        divided = _under_own_id(record, item_id, product, variant, built)
    else:
        divided = _under_product_id(record, product, built.columns)
    if divided.variant is None or divided.variant.kind != "deleted":
        return divided
    # As with an item, a stock feed does not bring it back.
    if record.continues or record.fields.get(built.title_column or "") is not None:
        return divided._replace(own={KIND: "variant"} | divided.own)
    return Divided({}, unknown=True)


def _under_own_id(
    record: Record, item_id: str, product: Product, variant: Variant, built: Built
) -> Divided:
    """Divide a record that was sent under a variant's code.

    That is the form of WooCommerce and Merchant feeds, where each variant has a row that is
    complete in itself.
    """
    columns = built.columns
    own = _merged_fields(record.fields, columns)
    marks: Item = {
        name: value
        for name, value in record.fields.items()
        if name in built.draft_columns and value is not None
    }
    others = {
        name: value
        for name, value in record.fields.items()
        if name not in own and name not in built.draft_columns
    }
    shared: Item = {}
    if not record.is_row:
        _refuse_product_fields(record.name, others, item_id, product, variant)
    elif variant is product.variants[0]:
        # Its title names its size or colour, and the product's does not.
        shared = {
            name: value
            for name, value in others.items()
            if value is not None and name != built.title_column
        }
    if kind := kind_by_marks(marks, columns, built.published_filter):
        own[KIND] = kind
        # A product with no row of its own is published as long as one of its variants is.
        kinds = {other.kind for other in product.variants if other is not variant}
        if "parent" not in kinds and (kind == "variant" or "variant" not in kinds):
            shared |= marks
    return Divided(shared, variant, own)


def _under_product_id(record: Record, product: Product, columns: Mapping[str, Column]) -> Divided:
    """Divide a record that was sent under the product's id.

    That is the form of Shopify, where each row has the product's handle and one variant's SKU.
    """
    fields = record.fields
    own = _merged_fields(fields, columns)
    variant = _variant_with(record.codes, product.variants)
    if record.continues:
        if variant:
            return Divided({}, variant, own)
        is_picture = not any(
            value is not None for name, value in fields.items() if _is_amount(columns[name])
        )
        return Divided({}, unknown=not is_picture)
    shared = {name: value for name, value in fields.items() if name not in own}
    if variant and not (record.is_row and _has_totals(own, product.item, variant, columns)):
        if variant is not product.variants[0]:
            shared = {
                name: value
                for name, value in shared.items()
                if columns[name].role not in _PER_ROW_ROLES
            }
        return Divided(shared, variant, own)
    if record.is_row and variant is None and _has_one_choice(own, product.item):
        return Divided(shared, unknown=True)
    if not record.is_row or len(product.variants) < 2:
        return Divided(fields)
    # A parent's row is blank where its variants have the values.
    return Divided(shared | {name: value for name, value in own.items() if value is not None})


def _merged_fields(fields: Item, columns: Mapping[str, Column]) -> Item:
    """Return the fields that each variant has of its own, and that merge into the product's."""
    return {name: value for name, value in fields.items() if columns[name].merge}


def _variant_with(codes: Sequence[str], variants: Sequence[Variant]) -> Variant | None:
    """Return the variant that the first of these codes to name one names."""
    for code in codes:
        if variant := variant_named(code, variants):
            return variant
    return None


def _is_amount(column: Column) -> bool:
    """Return whether a column holds a price or a stock level, and not a picture's position."""
    return column.role == "number" and column.merge is not None


def _choices(value: Value) -> int:
    """Count the options, such as sizes, that a value lists."""
    return len(value) if isinstance(value, list) else 0


def _has_totals(own: Item, item: Item, variant: Variant, columns: Mapping[str, Column]) -> bool:
    """Return whether these are the whole product's values, and not the variant's.

    An item that is read and sent back has its first variant's SKU.
    """
    if options := [name for name in own if columns[name].merge == "union"]:
        return any(
            _choices(own[name]) > max(1, _choices(variant.values.get(name))) for name in options
        )
    sums = [name for name in own if columns[name].merge == "sum"]
    return any(own[name] == item[name] != variant.values.get(name) for name in sums)


def _has_one_choice(own: Item, item: Item) -> bool:
    """Return whether the fields have one size, say, of a product that has several."""
    return any(_choices(value) == 1 and _choices(item[name]) > 1 for name, value in own.items())


def kind_by_marks(
    fields: Item, columns: Mapping[str, Column], published: str | None
) -> VariantKind | None:
    """Return whether a variant with these fields is published, or None if they do not say.

    `published` is the filter that drafts fail, and the marks are the columns that it tests.
    """
    if published is None:
        return None
    condition = parse_filter(published)
    if all(fields.get(name) is None for name in tested_fields(condition)):
        return None

    def field(name: str) -> Field:
        return Field.of(columns[name], [fields.get(name)])

    (passes,) = evaluate(condition, columns, field, size=1)
    return "variant" if passes else "unpublished"


def _refuse_product_fields(
    code: str, fields: Item, item_id: str, product: Product, variant: Variant
) -> None:
    """Refuse a record that would change the whole product under one variant's code."""
    for name, value in fields.items():
        if value != product.item.get(name) and value not in variant.codes:
            raise InvalidRequest(
                f"{shown(code)} is one variant of {shown(item_id)}, and {shown(name)} belongs to the whole "
                f"product. Send it with the id {shown(item_id)}."
            )
