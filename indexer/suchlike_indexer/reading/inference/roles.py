"""Infer each column's role from its values and its name, and choose the title.

The thresholds here are set by hand.
"""

import re
from collections.abc import Iterable

from suchlike_engine.values import lists
from suchlike_indexer.reading.inference.commas import commas_are_in_names
from suchlike_indexer.reading.inference.drafts import is_switch
from suchlike_indexer.reading.inference.profiles import NEARLY_ALL, ColumnProfile, word_count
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
# Words that mark a title as not the main one, as in "original title".
_SECOND_TITLES = vocabulary(
    "original alt alternative seo meta sort short sub japanese native option file page"
)
# Words that leave a title the main one, as in "fields.title".
_WRAPPERS = vocabulary(
    "primary main full display english en fields attributes node properties source data rendered"
)
# What may divide the tags of a cell, the likeliest first.
_SEPARATORS = ["|", ";", ",", "、", " > ", " / ", "\n"]
# A name that opens with one of these asks a question, as "in stock" and "allow reviews" do.
_QUESTION_WORDS = vocabulary("in on allow allows use enable manage requires can")
# Values with this many words on average are prose.
_PROSE_WORDS = 8
# Unless the column's name says so, tags have no more words than this on average.
_TAG_WORDS = 4
# Values with more words than this are text if they also vary, as subtitles do.
_PHRASE_WORDS = 3
# Values with fewer words than this on average are single tokens, such as file names.
_TOKEN_WORDS = 1.5
# A column of links or pictures has more than this share of them.
_LINK_SHARE = 0.7
# The share of a column that has to be dates or numbers: less where its name suggests them.
_SHARE_IF_NAMED = 0.6
_DATE_SHARE = 0.95
_NUMBER_SHARE = 0.98
# The sizes at which a number is a date: in epoch time, as 20240131, and in a spreadsheet's days.
MIN_EPOCH = 1e8
_COMPACT_DATES = (18_000_000, 22_000_000)
_SPREADSHEET_DAYS = (10_000, 80_000)
# A float cannot hold every whole number from here on.
_INEXACT = 2**53
# A separator counts if it is in over a tenth as many cells as the commonest one.
_SEPARATOR_RARITY = 10
# Where the name does not suggest tags, more than this share of the cells must have the separator.
_SEPARATED_SHARE = 0.05
# Tags recur, so under this share of them are distinct, or else a cell has over this many.
_DISTINCT_TAG_SHARE = 0.9
_MANY_TAGS = 2.5

# A title has fewer words than this on average, with and without a name that says it is one.
_NAMED_TITLE_WORDS = 60
_TITLE_WORDS = 25
# Without such a name, titles have more variety than this. With one, less than the second is a
# doubt.
_TITLE_VARIETY = 0.7
_LOW_TITLE_VARIETY = 0.2
# A "Description" is taken for the title only in a catalog of this many rows.
_MIN_STOCK_LIST_ROWS = 20
# How strongly a column's name claims the title. The highest score wins, and 0 never does.
_CALLED_TITLE = 5
_CALLED_NAME = 4
_CALLED_ITEM = 3
_CALLED_UNKNOWN = 1
_CALLED_DESCRIPTION = 0.5
_DOUBT_PENALTY = 2.2


def infer_role(profile: ColumnProfile) -> Role:
    """Return any role but id and title, which are chosen among the columns."""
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
    """Go by the name of an empty column, since a live write may yet fill it."""
    match profile.hint:
        case "text" | "tags" | "number" | "date" | "flag" | "link" | "image":
            return profile.hint
        case "list" | "person":
            return "tags"
        case "title":
            return "text"
    return "code"


def _as_link(profile: ColumnProfile) -> Role | None:
    """Return the role of a column of pictures or links, or None for any other."""
    one_token = profile.listed or profile.words < _TOKEN_WORDS
    if profile.share(_PICTURE.search) > _LINK_SHARE and (one_token or profile.hint == "image"):
        return "image"
    if profile.share(_LINK.match) > _LINK_SHARE and profile.sentences < 0.5:
        return "image" if profile.hint == "image" else "link"
    if profile.hint in ("link", "image") and one_token and not profile.is_numeric:
        return "code"  # a path or a key, which a browser could not follow
    return None


def _as_flag(profile: ColumnProfile) -> Role | None:
    """Return "flag" for a column of true and false, or None for any other."""
    if not profile.binary or _is_count(profile):
        return None
    # "ja" and "no" are also languages, and "n" and "f" grades.
    if profile.hint in ("tags", "list") and all(len(text) <= 2 for text in profile.sample):
        return None
    return "flag"


def _is_count(profile: ColumnProfile) -> bool:
    """Return whether a column of ones and zeros is a count that just goes no higher today."""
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
    """Return "date" for a column of dates, written out or as numbers, or None for any other."""
    is_named = profile.hint == "date"
    needed = _SHARE_IF_NAMED if is_named else _DATE_SHARE
    if profile.dated > 0.5 and profile.hint != "id" and profile.dated + profile.numeric >= needed:
        return "date"
    if not is_named or profile.numeric < NEARLY_ALL:
        return None
    if profile.dated:  # full dates among bare years
        return "date"
    sizes = sorted(abs(number) for number in profile.numbers)
    median = sizes[len(sizes) // 2]
    if median > MIN_EPOCH or _is_between(median, *_COMPACT_DATES):
        return "date"
    # A "time" of that size is more likely a duration.
    if _is_between(median, *_SPREADSHEET_DAYS) and "time" not in words(profile.name):
        return "date"
    return None


def _is_between(number: float, low: float, high: float) -> bool:
    return low < number < high


def _as_number(profile: ColumnProfile) -> Role | None:
    """Return the role of a column of numbers, which may be codes, or None for any other."""
    is_measure = profile.hint in ("number", "date")
    needed = _SHARE_IF_NAMED if is_measure else _NUMBER_SHARE
    if profile.numeric < needed or profile.hint == "list":
        return None
    if words(profile.name)[-2:] == ("product", "category"):
        return "tags"  # a number in Google's or Facebook's taxonomy
    if profile.hint in ("id", "user"):
        return "code"
    if is_measure:
        return "number"
    is_padded = any(re.fullmatch(r"0\d+", text) for text in profile.sample)
    are_barcodes = profile.share(lambda text: re.fullmatch(r"\d{12,}", text)) > 0.5
    if is_padded or are_barcodes or max(profile.numbers) >= _INEXACT:
        return "code"
    return "number"


def _as_words(profile: ColumnProfile) -> Role:
    """Tell text, tags and codes apart."""
    if profile.listed:
        return _as_list(profile)
    if profile.hint == "id":
        return "code"
    if profile.hint == "text":
        return "text"
    if profile.hint in ("list", "person", "tags"):
        # It takes twice the usual length to overrule the name.
        is_prose = _tag_words(profile, separator_of(profile)) >= 2 * _PROSE_WORDS
        return "text" if is_prose else "tags"
    if separator_of(profile):
        return "tags"
    if profile.words >= _PROSE_WORDS or profile.sentences > 0.5:
        return "text"
    if profile.variety <= 0.5:
        return "tags"
    if profile.words > _PHRASE_WORDS or mentions(profile.name, TITLE_WORDS):
        return "text"
    return "code" if profile.coded else "tags"


def _as_list(profile: ColumnProfile) -> Role:
    """Tell lists of tags from lists of sentences, and from vectors."""
    if profile.numeric_lists:
        return "code"
    prose_words = _PHRASE_WORDS if profile.hint == "text" else _PROSE_WORDS
    return "text" if _tag_words(profile, None) >= prose_words else "tags"


def _split_tags(profile: ColumnProfile, separator: str | None) -> list[str]:
    """Return the tags that the sampled cells would have, with repeats."""
    tags: list[str] = []
    if profile.listed:
        for text in profile.sample:
            tags += map(str, lists.members(lists.decode(text)))
        return tags
    texts = profile.sample if separator == "\n" else profile.plain
    for text in texts:
        tags += [tag.strip().casefold() for tag in lists.split(text, separator) if tag.strip()]
    return tags


def _tag_words(profile: ColumnProfile, separator: str | None) -> float:
    """Return the mean number of words in a tag, if cells are split at this separator."""
    parts = _split_tags(profile, separator)
    return sum(map(word_count, parts)) / max(len(parts), 1)


def separator_of(profile: ColumnProfile, is_tags: bool = False) -> str | None:
    """Return what divides the tags in a cell, or None if each cell is one value.

    `is_tags` says that the column is known to hold tags.
    """
    if profile.listed:
        # A live write may send such a list as plain text, which is split unless tags have commas.
        has_commas = any("," in tag for tag in _split_tags(profile, None))
        return None if has_commas and not _has_bare_arrays(profile) else ","

    marks = [*_SEPARATORS, "/"] if profile.hint == "list" else _SEPARATORS
    shares = {mark: profile.share_with(mark) for mark in marks}
    # Commas also occur inside tags, so a rarer mark wins even when it is in fewer cells.
    least = max(shares.values()) / _SEPARATOR_RARITY
    separator = next((mark for mark in marks if shares[mark] > least), None)
    if separator is None or (separator == "," and commas_are_in_names(profile)):
        return None
    if is_tags or profile.hint in ("list", "person", "tags"):
        return "," if separator == "、" else separator
    if shares[separator] > _SEPARATED_SHARE and _are_tags(profile, separator):
        return separator
    return None


def _has_bare_arrays(profile: ColumnProfile) -> bool:
    """Return whether any list is written without quotes, as {a,b} is."""
    return any(
        isinstance(lists.decode(text), str) and lists.is_bare_array(text) for text in profile.sample
    )


def _are_tags(profile: ColumnProfile, separator: str) -> bool:
    """Return whether the pieces are short and recur, which the clauses of sentences do not."""
    if profile.hint == "title" or profile.sentences > 0.5:
        return False
    if _tag_words(profile, separator) > _TAG_WORDS:
        return False
    tags = _split_tags(profile, separator)
    recur = len(set(tags)) < len(tags) * _DISTINCT_TAG_SHARE
    return recur or len(tags) > len(profile.sample) * _MANY_TAGS


def choose_title(profiles: Iterable[ColumnProfile], roles: dict[str, Role]) -> str | None:
    """Return the column that best names the items, and the leftmost among equals."""
    title = None
    best_score = 0.0
    for profile in profiles:
        score = _title_score(profile, roles[profile.name])
        if score > best_score:
            title = profile.name
            best_score = score
    return title


def _title_score(profile: ColumnProfile, role: Role) -> float:
    """Score a column as the title. One that cannot be the title scores 0."""
    if not profile.cells.filled.any() or role in ("link", "image", "flag") or profile.listed:
        return 0
    if profile.hint == "title" and profile.words < _NAMED_TITLE_WORDS:
        return _score_by_name(profile, role)
    names_items = (
        profile.variety > _TITLE_VARIETY
        and profile.coverage > NEARLY_ALL
        and profile.words < _TITLE_WORDS
        and profile.sentences < 0.5
    )
    if not names_items or role not in ("text", "tags") or separator_of(profile):
        return 0
    if profile.hint is None:
        return _CALLED_UNKNOWN
    # A stock list calls its names "Description".
    is_stock_list = profile.words < _PROSE_WORDS and profile.filled >= _MIN_STOCK_LIST_ROWS
    if is_stock_list and "description" in words(profile.name):
        return _CALLED_DESCRIPTION
    return 0


def _score_by_name(profile: ColumnProfile, role: Role) -> float:
    """Score a column whose name suggests the title."""
    name_words = set(words(profile.name))
    # A column called only "product" or "article" may hold its code or its whole text.
    if name_words <= ITEM_WORDS:
        is_code = role in ("number", "code") or profile.coded
        if is_code or profile.sentences > 0.5 or profile.words > _TITLE_WORDS:
            return 0
    if name_words & TITLE_WORDS:
        score = _CALLED_TITLE
    elif name_words & NAME_WORDS:
        score = _CALLED_NAME
    else:
        score = _CALLED_ITEM
    doubts = [
        bool(name_words - TITLE_WORDS - NAME_WORDS - ITEM_WORDS - _WRAPPERS),
        mentions(profile.name, _SECOND_TITLES),
        profile.variety < _LOW_TITLE_VARIETY,
    ]
    tie_break = profile.coverage / 10
    return max(0, score - _DOUBT_PENALTY * doubts.count(True) + tie_break)
