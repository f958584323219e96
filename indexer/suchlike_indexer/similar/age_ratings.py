"""Find the column that holds an audience rating, by its values and, where they leave doubt, its name."""

import re
from collections import Counter

import numpy as np

from suchlike_engine.catalog.items import Catalog
from suchlike_engine.similar.age_ratings import ADULT, CHILD, GUIDED, UNRATED, RatingScheme, band_of
from suchlike_engine.similar.stored import AgeRatings
from suchlike_schemas.columns import Column, Value

_MAX_MEAN_LENGTH = 150  # characters; a column of longer values is prose
_SAMPLED_ITEMS = 5_000
# This share of a column's cells must be ratings, not counting those that say "not rated".
_MIN_SHARE_RATED = 0.8
# If its name does not say that it holds ratings, this share must be unmistakable ones.
_MIN_SHARE_UNMISTAKABLE = 0.2
# The lowest ages of the national schemes. Bare numbers that are all among these are no stars.
_SCHEME_AGES = frozenset({0, 3, 4, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 21})
# In a column of ages that people must have reached, the lowest and the highest are at most these.
_MAX_LOWEST_AGE = 7
_MAX_HIGHEST_AGE = 21

_NOT_RATED = re.compile(r"nr|ur|rp|n/?a|not rated|unrated|unknown|none|approved|passed|tbc", re.I)
# Labels that no sizes, grades or counts have: all but a lone letter or number, and spans of time.
_UNMISTAKABLE = re.compile(
    r"\d ?\+|\d{1,2} ?(?:-|to) ?\d{1,2} ?y|^(?!\d+ ?(?:y|mo|jahr|an))(?=.*[a-z]{2})|^\d\da$", re.I
)
_AGE_NAME = re.compile(
    r"(?<![a-z])(?:ages?|âge|alter|edad|età|idade|leeftijd)(?![a-z])|minage|agerat|agelim|agegroup"
    r"|alters|fsk|usk|pegi|bbfc|mpaa|esrb|certif|classif|clasif|audience|maturity|parental|kijkwijzer",
    re.I,
)
_RATING_NAME = re.compile(r"rating|rated", re.I)


def find_age_ratings(catalog: Catalog) -> AgeRatings | None:
    """Return each item's band of age, if a column has one."""
    step = max(1, catalog.size // _SAMPLED_ITEMS)
    sample = [catalog.item(row) for row in range(0, catalog.size, step)]
    rated = {}  # by the name of each column of ratings, how many of the sample have one
    for column in catalog.columns.values():
        values = [item[column.name] for item in sample if item[column.name] not in (None, [])]
        if _holds_ratings(column, values):
            rated[column.name] = len(values)
    if not rated:
        return None
    name = max(rated, key=rated.__getitem__)
    labels = {str(item[name]) for item in sample}
    tag_columns = [
        column.name
        for column in catalog.columns.values()
        if column.role == "tags" and column.encoded and column.name != name
    ]
    scheme = RatingScheme(name, tuple(tag_columns), _all_ages(labels))
    bands = (scheme.band(catalog.item(row)) for row in range(catalog.size))
    return AgeRatings(scheme, np.fromiter(bands, np.uint8, catalog.size))


def _holds_ratings(column: Column, values: list[Value]) -> bool:
    if column.role not in ("tags", "number", "code", "text"):
        return False
    if sum(len(str(value)) for value in values) > _MAX_MEAN_LENGTH * len(values):
        return False
    values = [value for value in values if not _NOT_RATED.fullmatch(str(value))]
    bands = Counter(map(band_of, values))
    # Ratings change nothing unless some items are for the young and others are not.
    if not (bands[CHILD] or bands[GUIDED]) or not bands[ADULT]:
        return False
    if len(values) - bands[UNRATED] < _MIN_SHARE_RATED * len(values):
        return False
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)
    if column.role == "number":
        ages = {abs(value) for value in values if isinstance(value, int | float)}
        if _AGE_NAME.search(name):
            return min(ages) <= _MAX_LOWEST_AGE and max(ages) <= _MAX_HIGHEST_AGE
        return bool(_RATING_NAME.search(name)) and ages <= _SCHEME_AGES
    if _AGE_NAME.search(name):
        return True
    labels = [str(value[0] if isinstance(value, list) else value) for value in values]
    unmistakable = [label for label in labels if _UNMISTAKABLE.search(label)]
    # Britain's are letters and bare ages, as in U, 12 and 18.
    has_ages = any(label.isdecimal() and int(label) in _SCHEME_AGES for label in labels)
    if _RATING_NAME.search(name) and (unmistakable or has_ages):
        return True
    return len(unmistakable) >= _MIN_SHARE_UNMISTAKABLE * len(labels)


def _all_ages(labels: set[str]) -> tuple[str, ...]:
    """Return the letters that mean all ages here, though "T" is Teen in games and "A" is Adult in India."""
    letters = []
    if any(label.startswith("VM") for label in labels):  # as Italy's other ratings do
        letters.append("T")
    if not any(label == "U" or label.startswith(("UA", "U/A")) for label in labels):
        letters.append("A")
    return tuple(letters)
