"""Tell a second listing of an item from a sibling, such as another colour, or from a sequel."""

import math
import re

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.strings import hash_text
from suchlike_engine.content.config import cell_tags, cell_text
from suchlike_engine.search.titles import title_key
from suchlike_engine.values.cells import tag_key
from suchlike_schemas.columns import Column, Item, Value

NO_HASH = -1

# Two items with a lower cosine are taken to differ, and are not compared.
_MIN_COSINE = 0.7

# An item is taken to be listed no more often than this.
_MAX_COPIES = 20
# Numbers this close, such as the years 2020 and 2021, are the same.
_NUMBER_TOLERANCE = 0.001
# Listings whose texts or tags differ are of one work only if they credit this many of the same people.
_MIN_SHARED_CREDITS = 3

_LANGUAGES = (
    "english|spanish|french|german|italian|portuguese|hindi|tamil|telugu|malayalam|kannada|bengali"
    "|marathi|arabic|japanese|korean|mandarin|cantonese"
)
# What a copy, or the same film in another language, has in its title.
_COPY_MARK = re.compile(
    rf"^copy of |[(\[](?:copy(?: \d+)?|duplicate|dubbed|(?:{_LANGUAGES})(?: version| dub\w*)?)[)\]]",
    re.IGNORECASE,
)
_ARTICLE = re.compile(r"\b(?:the|an?) ")
_PRICE = re.compile(r"pri[cxs]|pre[icç]|prezzo|cost|msrp|amount", re.IGNORECASE)
_OPTION = re.compile(
    r"colou?r|size|material|finish|flavou?r|scent|style|option"
    r"|width|height|length|weight|volume|capacity",
    re.IGNORECASE,
)
_CREDITS = re.compile(r"cast|actor|star|author|artist", re.IGNORECASE)


def title_hashes(catalog: Catalog) -> Array:
    """Return a hash of each item's title, which its duplicates have too: (items,) int64.

    It is NO_HASH where very many items have the title. Those are no copies, but differ in something
    that the catalog does not compare, such as a place.
    """
    if not catalog.built.title_column:
        return np.full(catalog.size, NO_HASH, np.int64)
    rows = range(catalog.size)
    hashes = np.fromiter((_title_hash(catalog, row) for row in rows), np.int64, catalog.size)
    _, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    hashes[counts[places] > _MAX_COPIES] = NO_HASH
    return hashes


def duplicates_of(
    catalog: Catalog, hashes: Array, seed: int, rows: Rows, cosines: Floats
) -> list[int]:
    """Return the places in `rows` of the seed's duplicates. `hashes` is from `title_hashes`."""
    own = int(hashes[seed]) if seed < len(hashes) else _title_hash(catalog, seed)
    if own == NO_HASH:
        return []
    suspects = _suspects(hashes, own, rows, cosines).tolist()
    return [place for place in suspects if is_duplicate(catalog, seed, int(rows[place]))]


@kernel
def _suspects(hashes: Array, own: int, rows: Rows, cosines: Floats) -> Rows:
    """Return the places of the close rows that have this hash, or whose title may have changed."""
    places = np.empty(len(rows), np.int64)
    size = 0
    for at, row in enumerate(rows):
        if cosines[at] >= np.float32(_MIN_COSINE) and (row >= len(hashes) or hashes[row] == own):
            places[size] = at
            size += 1
    return places[:size]


def _title_hash(catalog: Catalog, row: int) -> int:
    return hash_text(_bare_title(catalog.name(row)))


def is_duplicate(catalog: Catalog, row: int, other: int) -> bool:
    """Return whether two items have one title and one text, and no field that tells them apart."""
    if not catalog.built.title_column:
        return False
    if _bare_title(catalog.name(row)) != _bare_title(catalog.name(other)):
        return False
    left = catalog.item(row)
    right = catalog.item(other)
    columns = list(catalog.columns.values())
    if _have_one_cast(columns, left, right):
        # Two listings of one film are often described and tagged apart. Its year still tells.
        columns = [column for column in columns if column.role == "number" or _is_option(column)]
    if any(_conflict(column, left[column.name], right[column.name]) for column in columns):
        return False
    return _have_one_text(columns, left, right)


def telling_columns(catalog: Catalog) -> list[str]:
    """Return the columns whose values may tell two items apart."""
    return [name for name, column in catalog.columns.items() if _may_tell(column)]


def _may_tell(column: Column) -> bool:
    is_price = column.role == "number" and bool(_PRICE.search(column.name))
    return (column.encoded or _is_option(column)) and not is_price


def _bare_title(title: str) -> str:
    return _ARTICLE.sub("", title_key(_COPY_MARK.sub("", title))).replace(" ", "")


def _is_option(column: Column) -> bool:
    """Return whether a shopper chooses between the values of this column, as between colours."""
    return column.merge == "union" or bool(_OPTION.search(column.name))


def _conflict(column: Column, left: Value, right: Value) -> bool:
    """Return whether two cells of a column show that their items are different things."""
    if left is None or right is None or left == right or not _may_tell(column):
        return False
    if isinstance(left, int | float) and isinstance(right, int | float):
        return not math.isclose(left, right, rel_tol=_NUMBER_TOLERANCE)
    if _is_option(column) and column.role in ("tags", "text"):
        return _keys(column, left) != _keys(column, right)
    if column.role != "tags":
        return False
    left_keys = _keys(column, left)
    right_keys = _keys(column, right)
    # One listing may have fewer tags than the other. Each having its own is a difference.
    return not (left_keys <= right_keys or right_keys <= left_keys)


def _keys(column: Column, value: Value) -> set[str]:
    return {tag_key(tag) for tag in cell_tags(column, value)}


def _have_one_text(columns: list[Column], left: Item, right: Item) -> bool:
    for column in columns:
        if column.role == "text" and column.encoded:
            texts = {title_key(cell_text(column, item[column.name])) for item in (left, right)}
            if len(texts - {""}) > 1:
                return False
    return True


def _have_one_cast(columns: list[Column], left: Item, right: Item) -> bool:
    shared = 0
    for column in columns:
        if column.role == "tags" and _CREDITS.search(column.name):
            shared += len(_keys(column, left[column.name]) & _keys(column, right[column.name]))
    return shared >= _MIN_SHARED_CREDITS
