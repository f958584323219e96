"""Which fields search reads, and an item as it sees one."""

from typing import Literal, NamedTuple

from msgspec import Struct

# An "option" is what variants differ in, such as their colour. A "year" is that of a number or a
# date, read as a word.
FieldKind = Literal["title", "tags", "option", "year", "text", "code"]

# The kinds of field that say what an item is called or what it is. Suggestions and stop words are
# looked for in these alone, so the index keeps their places apart.
NAMING_KINDS = ("title", "tags", "option", "year")


class SearchedField(Struct):
    """One column that search reads."""

    name: str
    kind: FieldKind
    boost: float  # what one of its words counts for in BM25


class SearchConfig(Struct):
    """How a generation's items were indexed, so that a live item or a query is read the same way."""

    language: str
    fields: list[SearchedField]  # the title, if there is one, is first
    # The columns that hold ids, SKUs or barcodes. A code's source is its position here, or else
    # the position after the last if its column is not known.
    code_columns: list[str]


class Document(NamedTuple):
    """All that search knows of one item."""

    cells: list[list[str]]  # for each searched field, its text or its tags
    codes: list[tuple[str, int]]  # each with its source
