"""Read audience ratings, such as "TV-Y7", "FSK 16" and "8-12 years", into a few bands of age."""

import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from msgspec import Struct

from suchlike_engine.values.folding import fold
from suchlike_schemas.columns import Value

# The bands. GUIDED is "parental guidance", which many films for grown-ups have too.
UNRATED = 0
CHILD = 1
GUIDED = 2
TEEN = 3
ADULT = 4
FAMILY = 5  # rated for teenagers, but filed under children or family

# What a result loses for its band, given the band of the item asked about: (seed's, result's).
# An infinite loss keeps it out.
LOSSES = np.zeros((6, 6), np.float32)
LOSSES[CHILD, ADULT] = np.inf
LOSSES[FAMILY, ADULT] = np.inf
LOSSES[CHILD, TEEN] = 0.15
LOSSES[CHILD, FAMILY] = 0.1
LOSSES[CHILD, UNRATED] = 0.1
LOSSES[CHILD, GUIDED] = 0.03
LOSSES[GUIDED, ADULT] = 0.03
LOSSES[TEEN, CHILD] = 0.05
LOSSES[ADULT, CHILD] = 0.1

_MIN_TEEN_AGE = 12
_MIN_ADULT_AGE = 15
_CACHED_LABELS = 4_096

# Labels with no age in them, folded and without spaces or punctuation.
_LABELS_BY_BAND = {
    CHILD: """
        g tvg tvy u uc e ec l al tp ta aa apta livre everyone earlychildhood general allages
        touspublics toutpublic ohnealtersbeschrankung kids kid children child childrens family
        baby newborn infant toddler preschool middlegrade kinder enfants infantil
        """,
    GUIDED: "pg tvpg",
    TEEN: "t ua teen teens youngadult ya jugendliche",
    ADULT: """
        r x xxx rx m ma tvma a ao adult adults adultsonly mature restricted explicit erwachsene
        adultes adultos
        """,
}
_BAND_OF_LABEL = {
    label: band for band, labels in _LABELS_BY_BAND.items() for label in labels.split()
}
# A lowest age, with the letters and words that the national schemes put around it.
_AGE = re.compile(
    r"(?:fsk|usk|pegi|cero|tvy|tv|pg|nc|ma|ua|vm|r|m|e|x|k|everyone|mature|adultsonly"
    r"|interditauxmoinsde|ages?|from|over|apartirde|des)?(?:ab)?"
    r"(?P<age>\d{1,2})(?!\d)"
    r"(?:(?:-|to|bis)\d{1,2})?"
    r"(?:(?P<months>months?|mos?|monaten?|mois|meses)|years?|yrs?|jahren?|ans|anos|anni|a|fv)?"
    r"(?:old)?(?:andup|andover|up|plus)?"
)
# What is no part of a label: a remark after it, a word before it, and all punctuation but the dash
# of a range.
_DECORATION = re.compile(r" - [a-z].*|\(.*|^(?:rated|esrb|bbfc|mpaa)\b|(?<!\d)-|-(?!\s*\d)|[^\w-]")
_FOR_CHILDREN = re.compile(
    r"\b(?:kids?|child|famil|kinder|enfant|jeunesse|infantil|bambini)", re.IGNORECASE
)


class RatingScheme(Struct, frozen=True):
    """Where a catalog has its audience rating."""

    column: str
    # Where a genre such as "Kids' TV" shows that a title is for children, whatever its rating.
    tag_columns: tuple[str, ...] = ()
    # Labels that mean all ages here, though they mean an older audience in other countries.
    all_ages: tuple[str, ...] = ()

    @property
    def columns(self) -> set[str]:
        """The columns that an item's band comes from."""
        return {self.column, *self.tag_columns}

    def band(self, item: Mapping[str, Value]) -> int:
        """Return the band of an item."""
        value = item[self.column]
        if isinstance(value, str) and value in self.all_ages:
            return CHILD
        band = band_of(value)
        if band in (GUIDED, TEEN):
            tags = " ".join(str(item[name]) for name in self.tag_columns)
            if _FOR_CHILDREN.search(tags):
                return CHILD if band == GUIDED else FAMILY
        return band


def band_of(value: Value) -> int:
    """Return the band of one cell. Of several audiences, the youngest counts."""
    if isinstance(value, list):
        bands = [band for band in map(_band_of_label, value) if band != UNRATED]
        return min(bands, default=UNRATED)
    if isinstance(value, str):
        return _band_of_label(value)
    if value is None or isinstance(value, bool):
        return UNRATED
    return _band_of_age(abs(value))  # France writes "under 16" as -16


@lru_cache(_CACHED_LABELS)
def _band_of_label(label: str) -> int:
    bare = _DECORATION.sub("", fold(label))
    if bare in _BAND_OF_LABEL:
        return _BAND_OF_LABEL[bare]
    found = _AGE.fullmatch(bare)
    if not found:
        return UNRATED
    if found["months"]:
        return CHILD
    return _band_of_age(int(found["age"]))


def _band_of_age(age: float) -> int:
    if age >= _MIN_ADULT_AGE:
        return ADULT
    if age >= _MIN_TEEN_AGE:
        return TEEN
    return CHILD
