"""Find the column that identifies an item, and derive ids for catalogs that have none."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import regex
import xxhash

from suchlike_engine.values.cells import tag_key
from suchlike_engine.values.folding import fold
from suchlike_indexer.reading.inference.profiles import ColumnProfile
from suchlike_indexer.reading.names import ITEM_WORDS, YEAR_WORDS, hint, mentions, vocabulary, words
from suchlike_indexer.reading.table import Cells, TextTable
from suchlike_schemas import limits
from suchlike_schemas.columns import Column, Role, Value
from suchlike_schemas.errors import InvalidInput, shown

# A name made only of these words is that of the item's own id.
_OWN_IDS = vocabulary("id sku handle uuid key isbn asin") | ITEM_WORDS
_NUMBERED = vocabulary("no nr number num")
# The roles and names of columns that tell items with one title apart, the preferred first.
_QUALIFIERS = [
    ("number", YEAR_WORDS),
    ("date", vocabulary("release released published publication")),
    ("tags", vocabulary("author authors artist artists director brand vendor")),
]
_NOT_IN_SLUG = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_FLOAT_ID = re.compile(r"(\d+)\.0")
# A derived id has at most this many characters of the title, and as many of its qualifier.
_SLUG_LENGTH = 60
# The hexadecimal digits of the hash that sets equal slugs apart.
_DIGEST_LENGTH = 12
# The share of rows that an id has to identify, with and without a name that says it is the id.
LOOSE_ID_SHARE = 0.5
STRICT_ID_SHARE = 0.95


def id_cells(cells: Cells) -> Cells:
    """Read ids such as 7.0 as 7. One blank makes pandas write a column of whole numbers so."""
    if not all(_FLOAT_ID.fullmatch(text) for text in cells.texts if text):
        return cells
    return Cells([text.removesuffix(".0") for text in cells.texts], cells.codes)


def matched_share(cells: Cells, event_counts: Mapping[str, int]) -> float:
    """Return the share of a log's events that name one of these values."""
    matched = sum(event_counts.get(text, 0) for text in id_cells(cells).texts if text)
    return matched / max(sum(event_counts.values()), 1)


def id_candidates(
    profiles: Sequence[ColumnProfile], roles: dict[str, Role], title: ColumnProfile | None
) -> list[ColumnProfile]:
    """Return the columns that may identify an item, leftmost first."""
    candidates = []
    for position, profile in enumerate(profiles):
        if not _looks_like_id(profile, roles[profile.name], position):
            continue
        least = LOOSE_ID_SHARE if _is_own_id(profile.name) else STRICT_ID_SHARE
        if identifies(profile, title, least):
            candidates.append(profile)
    return candidates


def _is_own_id(name: str) -> bool:
    return hint(name) == "id" and _OWN_IDS.issuperset(words(name))


def _looks_like_id(profile: ColumnProfile, role: Role, position: int) -> bool:
    """Return whether the column's name, or else the form of its values, is that of an id."""
    # A feed's ids are links, but they are called "id".
    if profile.listed or (role in ("link", "image", "date") and profile.name != "id"):
        return False
    name_words = words(profile.name)
    if profile.hint == "id":
        is_anothers = any(hint(word) in ("person", "tags", "list", "user") for word in name_words)
        return _is_own_id(profile.name) or not is_anothers
    if name_words and (ITEM_WORDS | _NUMBERED).issuperset(name_words):
        return profile.words == 1 and (role != "title" or name_words == ("item",))
    if profile.hint is not None:
        return False
    if role == "code":
        return profile.variety > STRICT_ID_SHARE
    return position == 0 and role == "number" and profile.share(str.isdecimal) == 1


def identifies(profile: ColumnProfile, title: ColumnProfile | None, least: float) -> bool:
    """Return whether the share `least` of the rows have a value, and of the values one title.

    Variants may repeat both the value and the title.
    """
    cells = profile.cells
    if cells.filled.mean() < least:
        return False
    if title is None or title is profile:
        distinct = len(cells.texts) - cells.texts.count("")
        return bool(distinct >= cells.filled.sum() * least)
    rows = cells.filled & title.cells.filled
    codes = cells.codes[rows]
    pairs = np.unique(codes.astype(np.int64) * len(title.cells.texts) + title.cells.codes[rows])
    return len(np.unique(codes)) >= len(pairs) * least


def looks_rounded(text: str) -> bool:
    """Return whether a spreadsheet has turned a long code into a number such as 4.00638E+12."""
    return "+" in text and bool(re.fullmatch(r"\d[.,]\d+[eE]\+\d+", text))


def check_ids(table: TextTable, name: str, cells: Cells, notes: list[str]) -> None:
    """Refuse a column of ids that is empty or has one too long, and note any that look rounded."""
    if not cells.filled.any():
        raise InvalidInput(
            f"--id: {shown(name)} is empty in every row of {table.name}. Name another column."
        )
    too_long = cells.rows_where(len(text) > limits.ID_LENGTH for text in cells.texts)
    if too_long.any():
        rows = np.flatnonzero(too_long)
        raise InvalidInput(
            f"{table.name}, {table.where(rows)}: the id in {shown(name)} is over the limit of {limits.ID_LENGTH:,} "
            "characters. Name another column with --id."
        )
    rounded = cells.rows_where(map(looks_rounded, cells.texts))
    if rounded.any():
        rows = np.flatnonzero(rounded)
        notes.append(
            f"{table.name}, {table.where(rows)}: ids such as {shown(cells.at(rows[0]))} look rounded by a spreadsheet. "
            f"Export {shown(name)} as text."
        )


def qualifier_of(columns: Sequence[Column]) -> str | None:
    """Return the column that tells remakes apart, such as the year.

    It is chosen by name alone, so that the choice stands as the catalog grows.
    """
    for role, name_words in _QUALIFIERS:
        names = [
            column.name
            for column in columns
            if column.role == role and mentions(column.name, name_words)
        ]
        if names:
            return min(names)
    return None


def derive_ids(
    values: dict[str, list[Value]],
    title: str | None,
    qualifier: str | None,
    given: list[str],
    rows: Iterable[int],
) -> list[str]:
    """Return `given` with ids made for `rows`.

    An id depends on its own row alone, unless another row has its title and qualifier.
    """
    slugs = dict.fromkeys(rows, "")
    if title:
        for row in slugs:
            qualifying = values[qualifier][row] if qualifier else None
            slugs[row] = _slug(values[title][row], qualifying)
    uses = Counter([*given, *slugs.values()])
    ids = list(given)
    columns = [values[name] for name in sorted(values, key=str.casefold)]
    for row, slug in slugs.items():
        if slug and uses[slug] == 1:
            ids[row] = slug
        else:
            digest = _digest([column[row] for column in columns])
            ids[row] = f"{slug or 'item'}-{digest}"
    return ids


def _slug(title: Value, qualifier: Value) -> str:
    """Make an id such as "the-thing-1982"."""
    if not title:
        return ""
    suffix = str(qualifier[0] if isinstance(qualifier, list) else qualifier or "")
    if re.match(r"\d{4}-\d\d", suffix):
        suffix = suffix.partition("-")[0]  # a date gives only its year
    text = f"{str(title)[:_SLUG_LENGTH]} {suffix[:_SLUG_LENGTH]}"
    return str(_NOT_IN_SLUG.sub("-", fold(text).replace("'", ""))).strip("-")


def _digest(row: list[Value]) -> str:
    """Hash a row's values, whichever way its tags are spelled."""
    plain = [
        list(map(tag_key, value)) if isinstance(value, list) else value
        for value in row
        if value is not None
    ]
    return xxhash.xxh3_64_hexdigest(repr(plain).encode())[:_DIGEST_LENGTH]
