"""Each column's role, from its values and its name."""

import re
from collections.abc import Iterable

from suchlike_engine.values import lists
from suchlike_indexer.reading.inference.commas import commas_are_in_names
from suchlike_indexer.reading.inference.drafts import is_switch
from suchlike_indexer.reading.inference.profiles import ColumnProfile, word_count
from suchlike_indexer.reading.names import (
    COUNT_WORDS,
    ITEM_WORDS,
    NAME_WORDS,
    TITLE_WORDS,
    mentions,
    vocabulary,
    words,
)
from suchlike_schemas.columns import Role

_LINK = re.compile(
    r"(?:\[\W{0,2})?(?:(?:https?|ftp|s3|gs)://|www\.|//\w|data:image/)", re.IGNORECASE
)
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?:$|[?#\"'])", re.IGNORECASE)
_SECOND_TITLES = vocabulary(
    "original alt alternative seo meta sort short sub japanese native option file page"
)
_WRAPPERS = vocabulary(
    "primary main full display english en fields attributes node properties source data rendered"
)
_SEPARATORS = ["|", ";", ",", "、", " > ", " / ", "\n"]
# A name that opens with one of these asks a question, as "in stock" and "allow reviews" do.
_QUESTION_WORDS = vocabulary("in on allow allows use enable manage requires can")
_PROSE_WORDS = 8
_TAG_WORDS = 4


def infer_role(profile: ColumnProfile) -> Role:
    """Any role but id and title, which are chosen among the columns."""
    if not profile.sample:
        return _role_of_empty(profile)
    return (
        _as_link(profile)
        or _as_flag(profile)
        or _as_date(profile)
        or _as_number(profile)
        or _as_words(profile)
    )


def _role_of_empty(profile: ColumnProfile) -> Role:
    """A live write may yet fill it."""
    match profile.hint:
        case "text" | "tags" | "number" | "date" | "flag" | "link" | "image":
            return profile.hint
        case "list" | "person":
            return "tags"
        case "title":
            return "text"
    return "code"


def _as_link(profile: ColumnProfile) -> Role | None:
    one_token = profile.listed or profile.words < 1.5
    if profile.share(_PICTURE.search) > 0.7 and (one_token or profile.hint == "image"):
        return "image"
    if profile.share(lambda text: _LINK.match(text)) > 0.7 and profile.sentences < 0.5:
        return "image" if profile.hint == "image" else "link"
    return (
        "code"
        if profile.hint in ("link", "image") and one_token and not profile.numeric > 0.9
        else None
    )


def _as_flag(profile: ColumnProfile) -> Role | None:
    # "ja" and "no" are also languages, and "n" and "f" grades.
    names = profile.hint in ("tags", "list") and profile.share(lambda text: len(text) > 2) == 0
    return "flag" if profile.binary and not names and not _is_count(profile) else None


def _is_count(profile: ColumnProfile) -> bool:
    """Whether a column of ones and zeros counts something, and just has no higher count today."""
    parts = words(profile.name)
    if not profile.numeric or is_switch(profile.name) or profile.hint == "flag":
        return False
    if profile.name.endswith("?") or (parts and parts[0] in _QUESTION_WORDS):
        return False
    if profile.hint in ("number", "id") or mentions(profile.name, COUNT_WORDS):
        return True
    is_plural = bool(parts) and parts[-1].endswith("s") and not parts[-1].endswith(("ss", "us"))
    return is_plural and 0 not in profile.numbers


def _as_date(profile: ColumnProfile) -> Role | None:
    named = profile.hint == "date"
    if (
        profile.dated > 0.5
        and profile.hint != "id"
        and profile.dated + profile.numeric >= (0.6 if named else 0.95)
    ):
        return "date"
    if not named or profile.numeric < 0.9:
        return None
    if profile.dated:  # full dates among bare years
        return "date"
    sizes = sorted(abs(number) for number in profile.numbers)
    middle = sizes[len(sizes) // 2]
    spreadsheet_days = "time" not in words(profile.name) and 10_000 < middle < 80_000
    return "date" if middle > 1e8 or 18_000_000 < middle < 22_000_000 or spreadsheet_days else None


def _as_number(profile: ColumnProfile) -> Role | None:
    measure = profile.hint in ("number", "date")
    if profile.numeric < (0.6 if measure else 0.98) or profile.hint == "list":
        return None
    if words(profile.name)[-2:] == (
        "product",
        "category",
    ):  # a number in Google's or Facebook's taxonomy
        return "tags"
    padded = any(re.fullmatch(r"0\d+", text) for text in profile.sample)
    long = (
        profile.share(lambda text: re.fullmatch(r"\d{12,}", text)) > 0.5
        or max(profile.numbers) >= 2**53
    )
    return (
        "code" if profile.hint in ("id", "user") or ((padded or long) and not measure) else "number"
    )


def _as_words(profile: ColumnProfile) -> Role:
    if profile.listed:
        return _as_list(profile)
    if profile.hint == "id":
        return "code"
    if profile.hint == "text":
        return "text"
    if profile.hint in ("list", "person", "tags"):
        return "tags" if _tag_words(profile, separator_of(profile)) < 2 * _PROSE_WORDS else "text"
    if separator_of(profile):
        return "tags"
    if (
        profile.words >= _PROSE_WORDS
        or profile.sentences > 0.5
        or (profile.variety > 0.5 and profile.words > 3)
    ):
        return "text"
    if profile.variety > 0.5 and mentions(profile.name, TITLE_WORDS):
        return "text"
    return "code" if profile.coded and profile.variety > 0.5 else "tags"


def _as_list(profile: ColumnProfile) -> Role:
    if profile.numeric_lists:
        return "code"
    return (
        "text"
        if _tag_words(profile, None) >= (3 if profile.hint == "text" else _PROSE_WORDS)
        else "tags"
    )


def _parts(profile: ColumnProfile, separator: str | None) -> list[str]:
    if profile.listed:
        return [
            str(member) for text in profile.sample for member in lists.members(lists.decode(text))
        ]
    texts = profile.sample if separator == "\n" else profile.plain
    return [
        part.strip().casefold()
        for text in texts
        for part in lists.split(text, separator)
        if part.strip()
    ]


def _tag_words(profile: ColumnProfile, separator: str | None) -> float:
    parts = _parts(profile, separator)
    return sum(map(word_count, parts)) / max(len(parts), 1)


def separator_of(profile: ColumnProfile, is_tags: bool = False) -> str | None:
    """What divides the tags in a cell, or None if each cell is one value."""
    named = is_tags or profile.hint in ("list", "person", "tags")
    if profile.listed:
        return (
            None
            if any("," in part for part in _parts(profile, None)) and not _bare(profile)
            else ","
        )
    shares = {
        mark: profile.share_with(mark) for mark in _SEPARATORS + ["/"] * (profile.hint == "list")
    }
    # Commas also occur inside tags, so a rarer mark wins even when it is in fewer cells.
    separator = next(
        (mark for mark, share in shares.items() if share > max(shares.values()) / 10), None
    )
    if separator is None or (separator == "," and commas_are_in_names(profile)):
        return None
    if named:
        return "," if separator == "、" else separator
    return separator if shares[separator] > 0.05 and _are_tags(profile, separator) else None


def _bare(profile: ColumnProfile) -> bool:
    return any(
        isinstance(lists.decode(text), str) and lists.is_bare_array(text) for text in profile.sample
    )


def _are_tags(profile: ColumnProfile, separator: str) -> bool:
    """Tags are short and they recur. The clauses of sentences and titles do not."""
    parts = _parts(profile, separator)
    if (
        profile.hint == "title"
        or profile.sentences > 0.5
        or _tag_words(profile, separator) > _TAG_WORDS
    ):
        return False
    return len(set(parts)) < len(parts) * 0.9 or len(parts) > len(profile.sample) * 2.5


def choose_title(profiles: Iterable[ColumnProfile], roles: dict[str, Role]) -> str | None:
    ranked = [
        (rank, profile.name)
        for profile in profiles
        if (rank := _title_rank(profile, roles[profile.name]))
    ]
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def _title_rank(profile: ColumnProfile, role: Role) -> float:
    if not profile.cells.filled.any() or role in ("link", "image", "flag") or profile.listed:
        return 0
    if profile.hint == "title" and profile.words < 60:
        return _rank_by_name(profile, role)
    names_items = (
        profile.variety > 0.7
        and profile.coverage > 0.9
        and profile.words < 25
        and profile.sentences < 0.5
    )
    if not names_items or role not in ("text", "tags") or separator_of(profile):
        return 0
    if profile.hint is None:
        return 1
    # A stock list calls its names "Description".
    return (
        0.5
        if "description" in words(profile.name)
        and profile.words < _PROSE_WORDS
        and profile.filled >= 20
        else 0
    )


def _rank_by_name(profile: ColumnProfile, role: Role) -> float:
    parts = set(words(profile.name))
    if parts <= ITEM_WORDS and (
        role in ("number", "code") or profile.coded or profile.sentences > 0.5 or profile.words > 25
    ):
        return 0
    rank = 5 if parts & TITLE_WORDS else 4 if parts & NAME_WORDS else 3
    qualified = bool(parts - TITLE_WORDS - NAME_WORDS - ITEM_WORDS - _WRAPPERS)
    doubts = qualified + mentions(profile.name, _SECOND_TITLES) + (profile.variety < 0.2)
    return max(0, rank - 2.2 * doubts + profile.coverage / 10)
