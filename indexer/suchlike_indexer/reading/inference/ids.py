"""Which column identifies an item, and ids for catalogs that have none."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import regex
import xxhash

from suchlike_engine.search.analyser import fold
from suchlike_engine.values.cells import tag_key
from suchlike_indexer.reading.inference.profiles import ColumnProfile
from suchlike_indexer.reading.names import ITEM_WORDS, YEAR_WORDS, hint, mentions, vocabulary, words
from suchlike_indexer.reading.table import Cells, Table
from suchlike_schemas import limits
from suchlike_schemas.columns import Column, Role, Value
from suchlike_schemas.errors import InvalidInput, shown

_OWN_IDS = vocabulary("id sku handle uuid key isbn asin") | ITEM_WORDS
_NUMBERED = vocabulary("no nr number num")
_QUALIFIERS = [
    ("number", YEAR_WORDS),
    ("date", vocabulary("release released published publication")),
    ("tags", vocabulary("author authors artist artists director brand vendor")),
]
_NOT_IN_SLUG = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_FLOAT_ID = re.compile(r"(\d+)\.0")
_SLUG_LENGTH = 60


def id_cells(cells: Cells) -> Cells:
    """One blank makes pandas write a column of whole numbers as 7.0, which is the id 7."""
    if not all(_FLOAT_ID.fullmatch(text) for text in cells.texts if text):
        return cells
    return Cells([text.removesuffix(".0") for text in cells.texts], cells.codes)


def matched_share(cells: Cells, wanted: Mapping[str, int]) -> float:
    """The share of a log's events that name one of these values."""
    return sum(wanted.get(text, 0) for text in id_cells(cells).texts if text) / max(
        sum(wanted.values()), 1
    )


def id_candidates(
    profiles: Sequence[ColumnProfile], roles: dict[str, Role], title: ColumnProfile | None
) -> list[ColumnProfile]:
    """Columns that may identify an item, leftmost first."""
    plausible = [
        profile
        for place, profile in enumerate(profiles)
        if _looks_like_id(profile, roles[profile.name], place)
    ]
    return [
        profile
        for profile in plausible
        if identifies(profile, title, 0.5 if _is_own_id(profile.name) else 0.95)
    ]


def _is_own_id(name: str) -> bool:
    return hint(name) == "id" and _OWN_IDS.issuperset(words(name))


def _looks_like_id(profile: ColumnProfile, role: Role, place: int) -> bool:
    if (
        role in ("link", "image", "date") and profile.name != "id"
    ) or profile.listed:  # a feed's ids are links
        return False
    parts = words(profile.name)
    if profile.hint == "id":  # but not the id of a brand or a category
        return _is_own_id(profile.name) or not any(
            hint(word) in ("person", "tags", "list", "user") for word in parts
        )
    if parts and (ITEM_WORDS | _NUMBERED).issuperset(parts):
        return profile.words == 1 and (role != "title" or parts == ("item",))
    whole_numbers = role == "number" and profile.share(str.isdecimal) == 1
    return profile.hint is None and (
        (role == "code" and profile.variety > 0.95) or (place == 0 and whole_numbers)
    )


def identifies(profile: ColumnProfile, title: ColumnProfile | None, least: float) -> bool:
    """Whether nearly every row has a value, and a value belongs to one title. Variants may repeat both."""
    cells = profile.cells
    if cells.filled.mean() < least:
        return False
    distinct = len(cells.texts) - ("" in cells.texts)
    if title is None or title is profile:
        return bool(distinct >= cells.filled.sum() * least)
    rows = cells.filled & title.cells.filled
    pairs = np.unique(
        cells.codes[rows].astype(np.int64) * len(title.cells.texts) + title.cells.codes[rows]
    )
    return len(np.unique(cells.codes[rows])) >= len(pairs) * least


def looks_rounded(text: str) -> bool:
    """Whether a spreadsheet has turned a long code into a number such as 4.00638E+12."""
    return "+" in text and bool(re.fullmatch(r"\d[.,]\d+[eE]\+\d+", text))


def check_ids(table: Table, name: str, cells: Cells, notes: list[str]) -> None:
    if not cells.filled.any():
        raise InvalidInput(
            f"--id: {shown(name)} is empty in every row of {table.name}. Name another column."
        )
    if len(
        rows := np.flatnonzero(
            cells.rows_where(len(text) > limits.ID_LENGTH for text in cells.texts)
        )
    ):
        raise InvalidInput(
            f"{table.name}, {table.where(rows)}: the id in {shown(name)} is over the limit of {limits.ID_LENGTH:,} "
            "characters. Name another column with --id."
        )
    rounded = cells.rows_where(map(looks_rounded, cells.texts))
    if len(rows := np.flatnonzero(rounded)):
        notes.append(
            f"{table.name}, {table.where(rows)}: ids such as {shown(cells.at(rows[0]))} look rounded by a spreadsheet. "
            f"Export {shown(name)} as text."
        )


def qualifier_of(columns: Sequence[Column]) -> str | None:
    """What tells remakes apart. It is chosen by name alone, so that the choice stands as the catalog grows."""
    for role, telling in _QUALIFIERS:
        if names := [
            column.name
            for column in columns
            if column.role == role and mentions(column.name, telling)
        ]:
            return min(names)
    return None


def derive_ids(
    values: dict[str, list[Value]],
    title: str | None,
    qualifier: str | None,
    given: list[str],
    rows: Iterable[int],
) -> list[str]:
    """`given` with ids for `rows`. An id depends on its own row alone, unless another has its title and year."""

    slugs = {
        row: _slug(values[title][row], values[qualifier][row] if qualifier else None)
        if title
        else ""
        for row in rows
    }
    uses = Counter([*given, *slugs.values()])
    ids, columns = list(given), [values[name] for name in sorted(values, key=str.casefold)]
    for row, slug in slugs.items():
        ids[row] = (
            slug
            if slug and uses[slug] == 1
            else f"{slug or 'item'}-{_digest([column[row] for column in columns])}"
        )
    return ids


def _slug(title: Value, qualifier: Value) -> str:
    if not title:
        return ""
    first = str(qualifier[0] if isinstance(qualifier, list) else qualifier or "")
    parts = [
        str(title)[:_SLUG_LENGTH],
        first[:4] if re.match(r"\d{4}-\d\d", first) else first[:_SLUG_LENGTH],
    ]
    return str(_NOT_IN_SLUG.sub("-", fold(" ".join(parts)).replace("'", ""))).strip("-")


def _digest(row: list[Value]) -> str:
    plain = [
        list(map(tag_key, value)) if isinstance(value, list) else value
        for value in row
        if value is not None
    ]
    return xxhash.xxh3_64_hexdigest(repr(plain).encode())[:12]
