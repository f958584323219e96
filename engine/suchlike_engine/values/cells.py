"""Parse one cell into its stored value. Files and live writes are both parsed here."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from suchlike_engine.values import lists
from suchlike_engine.values.dates import SECONDS_PER_DAY, SPREADSHEET_EPOCH, to_iso, to_seconds
from suchlike_engine.values.folding import single_spaced
from suchlike_engine.values.markup import readable, tidy
from suchlike_engine.values.numerals import read_number, simplest
from suchlike_schemas import limits
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import InvalidInput, shown

__all__ = [
    "FLAGS",
    "MISSING",
    "as_text",
    "flatten",
    "parse_cell",
    "parse_id",
    "tag_key",
    "to_seconds",
]

# How exports spell a missing number, date or flag. In an id or a title these are ordinary words.
MISSING = frozenset({
    "", "-", "--", "–", "—", "?", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "undefined", "unknown",
    "tba", "tbd", "\\n", "<na>", "#n/a", "#value!", "#ref!", "#div/0!", "0000-00-00", "0000-00-00 00:00:00",
})  # fmt: skip
# How exports spell true and false.
FLAGS = {
    **dict.fromkeys(
        ["true", "t", "yes", "y", "1", "1.0", "vrai", "oui", "wahr", "ja", "sí", "si", "verdadero"],
        True,
    ),
    **dict.fromkeys(
        ["false", "f", "no", "n", "0", "0.0", "faux", "non", "falsch", "nein", "nee", "falso"],
        False,
    ),
}
# A number of a greater size is refused.
_LARGEST = 1e30
# Shops list a product's pictures in one cell. A bare comma may be part of a link.
_NEXT_LINK = re.compile(r"(?:[,;]? |\|)(?=https?://)")
# A spreadsheet counts days: five digits reach from 1927 to 2173, and 2958465 is 9999-12-31.
_SPREADSHEET_DAY = re.compile(r"(?:\d{5}|2958465)(?:\.\d*)?")
# A whole number with more bits, which is some 300 digits, is refused.
_MAX_INTEGER_BITS = 1_000
# From here on, a whole number does not fit in 64 bits and is stored as a float.
_INT64_END = 2**63


def parse_cell(column: Column, raw: object) -> Value:
    """Parse text or a typed value as the column's role demands. A missing value gives None."""
    if raw is None or (isinstance(raw, float) and math.isnan(raw)):
        return None
    try:
        if isinstance(raw, str):
            _check_length(len(raw))
        return _PARSERS[column.role](column, raw)
    except InvalidInput as problem:
        raise type(problem)(f"In {shown(column.name)}: {problem}") from None


def parse_id(raw: object) -> str:
    """Return an id as text, so that 7, 7.0 and "7" are one id."""
    is_not_finite = isinstance(raw, float) and not math.isfinite(raw)
    if is_not_finite or isinstance(raw, bool | list | tuple | Mapping):
        raise InvalidInput(f"{shown(raw)} is not an id. An id is text or a number.")
    text = "" if raw is None else as_text(raw).strip()
    if not 0 < len(text) <= limits.ID_LENGTH:
        raise InvalidInput(
            f"{shown(raw)} is not an id. An id has 1 to {limits.ID_LENGTH:,} characters."
        )
    if not text.isascii() and text.encode(errors="replace").decode() != text:
        raise InvalidInput(f"The id {shown(raw)} is not valid Unicode. Send UTF-8.")
    return text


def flatten(record: Mapping[Any, Any], prefix: str = "", depth: int = 1) -> dict[str, Any]:
    """Give each field of a nested object a key like "a.b"."""
    if depth > limits.NESTING:
        raise InvalidInput(
            f"{shown(prefix)} is nested more than {limits.NESTING} levels deep, which is the limit."
        )
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if prefix and len(record) == 1 and str(key).startswith("$"):
            # MongoDB wraps typed values: {"_id": {"$oid": "…"}}.
            name = prefix.removesuffix(".")
        else:
            name = f"{prefix}{key}"
        if isinstance(value, dict):
            flat.update(flatten(value, name + ".", depth + 1))
        else:
            flat[name] = value
    return flat


def as_text(raw: object) -> str:
    """Write a plain value as a clean CSV file would hold it."""
    if isinstance(raw, str):
        return raw
    if isinstance(raw, bool):
        return "true" if raw else "false"
    if isinstance(raw, float | Decimal):
        return str(simplest(float(raw)))
    if isinstance(raw, int) and raw.bit_length() > _MAX_INTEGER_BITS:
        raise InvalidInput("A number has more than 300 digits. Write it as text.")
    return raw.isoformat() if isinstance(raw, date) else str(raw)


def tag_key(tag: str) -> str:
    """Return the key that all spellings of one tag share."""
    if not tag.isascii():
        tag = unicodedata.normalize("NFKC", tag).replace("’", "'").replace("–", "-")
    return single_spaced(tag.casefold()).removesuffix(".")


def _check_length(length: int) -> None:
    if length > limits.CELL_LENGTH:
        raise InvalidInput(
            f"a value has {length:,} characters, and the limit is {limits.CELL_LENGTH:,}. Shorten it."
        )


def _members(raw: object) -> list[str]:
    """Return the plain values in a value, which may be a nested list, as text."""
    texts = [as_text(member) for member in lists.members(raw) if member == member]  # NaN is missing
    _check_length(sum(map(len, texts)))
    return texts


def _plain(column: Column, text: str) -> str:
    """Put the text on one line. Markup is removed only in a column that is HTML."""
    return readable(text) if column.html else tidy(text)


def _id(column: Column, raw: object) -> Value:
    return parse_id(raw)


def _title(column: Column, raw: object) -> Value:
    text = raw if isinstance(raw, str) else " ".join(_members(raw))
    return _plain(column, text) or None


def _text(column: Column, raw: object) -> Value:
    """Parse prose, which unlike a title may be a list of paragraphs written in JSON."""
    if isinstance(raw, str):
        raw = lists.decode(raw.strip())
    return _title(column, raw)


def _code(column: Column, raw: object) -> Value:
    text = raw if isinstance(raw, str) else ", ".join(_members(raw))
    return tidy(text) or None


def _link(column: Column, raw: object) -> Value:
    """Parse a link, or take the first of several."""
    if isinstance(raw, str):
        raw = lists.decode(raw.strip())
    links = _members(raw)
    if not links:
        return None
    return _NEXT_LINK.split(tidy(links[0]))[0] or None


def _tags(column: Column, raw: object) -> Value:
    """Parse a list of distinct tags, or a single tag if the column has one for each item."""
    if isinstance(raw, str) and column.many:
        raw = lists.decode(raw.strip())
    if not isinstance(raw, str):
        parts = _members(raw)
    elif not column.many:
        parts = [raw]
    elif column.separator == "\n":
        parts = lists.split(raw, column.separator)
    else:
        # Markup goes first, or the semicolon of "&amp;" would pass for a separator.
        parts = lists.split(_plain(column, raw), column.separator)

    distinct: dict[str, str] = {}
    for part in parts:
        tag = _plain(column, part)
        if tag:
            distinct.setdefault(tag.casefold(), tag)
    tags = list(distinct.values())
    if column.many or not tags:
        return tags or None
    if len(tags) > 1:
        raise InvalidInput(f"{shown(raw)} is a list, but each item has one value here. Send one.")
    return tags[0]


def _number(column: Column, raw: object) -> Value:
    number: int | float | None = None
    if isinstance(raw, str):
        number = read_number(raw, column.decimal)
        if number is None and raw.strip().casefold() in MISSING:
            return None
        if number is None:  # "12.5" has one reading, whatever mark the rest of the column has
            number = read_number(raw, "," if column.decimal == "." else ".")
    elif isinstance(raw, Real | Decimal) and not isinstance(raw, bool):
        number = int(raw) if isinstance(raw, Integral) else simplest(float(raw))
    if number is None or not abs(number) <= _LARGEST:
        raise InvalidInput(
            f"{shown(raw)} is not a number between -1e30 and 1e30. Write it like 1234.5."
        )
    return number if abs(number) < _INT64_END else float(number)


def _flag(column: Column, raw: object) -> Value:
    word = as_text(raw).strip().casefold()
    if word not in FLAGS and word not in MISSING:
        raise InvalidInput(f"{shown(raw)} is neither true nor false. Write true or false.")
    return FLAGS.get(word)


def _date(column: Column, raw: object) -> Value:
    text = as_text(raw).strip()
    if text.casefold() in MISSING or text == "0":
        return None
    if _SPREADSHEET_DAY.fullmatch(text):
        return to_iso(round((float(text) - SPREADSHEET_EPOCH) * SECONDS_PER_DAY))
    return to_iso(to_seconds(text, column.day_first))


_PARSERS: dict[str, Callable[[Column, object], Value]] = {
    "id": _id,
    "title": _title,
    "text": _text,
    "tags": _tags,
    "number": _number,
    "date": _date,
    "flag": _flag,
    "link": _link,
    "image": _link,
    "code": _code,
}
