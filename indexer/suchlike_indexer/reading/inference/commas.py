"""Tell commas that divide a list from those in names such as "Marsh, Lowe and Company"."""

import re
from collections import Counter

from suchlike_engine.values import lists
from suchlike_indexer.reading.inference.profiles import ColumnProfile, word_count
from suchlike_indexer.reading.names import mentions, vocabulary

# Columns that usually name one firm or one work, and those that name one place.
_PROPER_NAMES = vocabulary("""
    publisher imprint company studio network developer supplier seller employer band album series franchise editeur
    verlag
""")
_PLACES = vocabulary("city town location address place venue birthplace region")
_JOINED = re.compile(r"(?:^|\s)(?:and|&|und|et)\s")
# In a list, at least this share of the cells with a comma hold a part that is a value in its own
# right.
_MIN_LISTED_SHARE = 0.3
# Names are surname first if over this share look so, and over the next have a one-word surname.
_INVERTED_SHARE = 0.7
_SINGLE_SURNAME_SHARE = 0.6
_MAX_NAME_WORDS = 4


def commas_are_in_names(profile: ColumnProfile) -> bool:
    """Return whether each cell is one value, although some have commas."""
    if profile.hint == "list":
        return False
    if _is_surname_first(profile):
        return True
    cells = []  # the parts of each cell that has several
    for text in profile.plain:
        parts = [part.strip().casefold() for part in lists.split(text, ",") if part.strip()]
        if len(parts) > 1:
            cells.append(parts)
    is_name = profile.hint == "person" or mentions(profile.name, _PROPER_NAMES)
    if not cells:  # the only commas are like that of "Acme, Inc."
        return is_name

    whole = {text.casefold() for text in profile.cells.texts}
    frequency = Counter(part for parts in cells for part in set(parts))

    def is_list(parts: list[str]) -> bool:
        if not whole.isdisjoint(parts):
            return True
        if mentions(profile.name, _PLACES):
            return False
        if is_name:
            # "Ann Lee, Bo Kim" is two people. "Tyler, The Creator" and "Earth, Wind & Fire" are one
            # act each.
            are_full_names = sum(word_count(part) > 1 for part in parts) * 2 > len(parts)
            return are_full_names or all(frequency[part] > 1 for part in parts)
        return not _JOINED.search(parts[-1]) or any(frequency[part] > 1 for part in parts)

    return sum(map(is_list, cells)) < _MIN_LISTED_SHARE * len(cells)


def _is_surname_first(profile: ColumnProfile) -> bool:
    """Return whether the column names people as "Lee, Ann" does."""
    if profile.hint != "person":
        return False
    inverted = profile.share(
        lambda text: (
            re.fullmatch(r"(?:\w+ )?[^\s,]+, [^,]+", text) and word_count(text) <= _MAX_NAME_WORDS
        )
    )
    single_surnames = profile.share(lambda text: re.match(r"[^\s,]+,", text))
    return inverted > _INVERTED_SHARE and single_surnames > _SINGLE_SURNAME_SHARE
