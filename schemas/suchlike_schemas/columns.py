"""How a catalog's columns are read and what each is for."""

from typing import Literal

from msgspec import Struct

# A "code" is text that only identifies, such as a barcode. A "flag" is true or false.
Role = Literal["id", "title", "text", "tags", "number", "date", "flag", "link", "image", "code"]

# A cell once read: text, a number, a flag, a date in ISO 8601, or a list of tags. None is missing.
Value = str | int | float | bool | list[str] | None
Item = dict[str, Value]

# How a product's value comes from those of its variants.
Merge = Literal["first", "min", "sum", "any", "union"]

# A parent's codes name the whole product. An unpublished or deleted variant adds nothing to the
# product's values.
VariantKind = Literal["variant", "unpublished", "deleted", "parent"]


class Column(Struct, frozen=True, omit_defaults=True):
    """One column of a catalog: its role, how its cells are parsed, and whether it is encoded."""

    name: str
    role: Role
    encoded: bool = False  # it shapes similarity; every column can be filtered on
    many: bool = False  # a cell is a list of tags
    separator: str | None = None  # between the tags of a cell that is plain text
    decimal: str = "."  # the decimal mark
    day_first: bool | None = None  # whether 01/02/2024 is in February; None if nothing shows it
    # Case-folded values that are stored but say nothing, such as "unknown".
    placeholders: tuple[str, ...] = ()
    # Sentences that many texts share, longest first; they make no two items alike.
    boilerplate: tuple[str, ...] = ()
    html: bool = False  # its cells are HTML, so markup is removed from them
    merge: Merge | None = None  # set where each variant of a product has a value of its own


class Variant(Struct, omit_defaults=True):
    """One size or colour of a product. A product with a SKU but no choice has one variant."""

    codes: list[str]  # its own id, SKU and barcode, each of which stands for the product
    values: Item  # in the columns that have a `merge` rule
    kind: VariantKind = "variant"
    columns: list[str] = []  # the one that each code is from, where that is known
