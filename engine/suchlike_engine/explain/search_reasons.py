"""Say why an item is a result of a search."""

from collections.abc import Iterable
from itertools import compress
from operator import attrgetter
from typing import Any

from suchlike_engine.arrays import Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.positions import take_or_zeros
from suchlike_engine.content.config import cell_tags
from suchlike_engine.explain.phrases import listed, the_words
from suchlike_engine.search.matching import WordMatches
from suchlike_engine.search.places import (
    FIELD_SHIFT,
    LAST,
    MAX_FIELDS,
    MAX_POSITION,
    POSITION_SHIFT,
)
from suchlike_engine.search.scan import ALL, COVERAGE, NAME, TITLE_START, Reading
from suchlike_engine.search.words import split_words
from suchlike_schemas.results import Why

# A reason names at most this many words.
_MAX_WORDS = 4

Sentence = tuple[str, str, dict[str, Any]]  # a reason's text, kind and arguments


def search_reasons(
    catalog: Catalog,
    matches: WordMatches,
    rows: Rows,
    signals: list[dict[str, float]],
    is_close: list[bool],
) -> list[Why]:
    """Return each row's reason. `is_close` tells which are close to the query in meaning."""
    positions = matches.positions(rows)
    features = take_or_zeros(matches.scan.features, positions).tolist()
    readings = map(tuple, matches.scan.readings_at(positions).tolist())
    idf = matches.scan.idf.tolist()
    # Most results have the same readings as another, and so the same words.
    words_of: dict[tuple[bool, ...], list[str]] = {}
    whys = []
    for at, (row, has_reading) in enumerate(zip(rows.tolist(), readings, strict=True)):
        has_all = features[at][COVERAGE] >= ALL
        sentence: Sentence | None = None
        if row in matches.titled:
            sentence = "Has this title", "exact_title", {}
        elif row in matches.codes and (matches.is_code or not has_all):
            sentence = "Has this code", "code", {}
        elif features[at][NAME] >= ALL:
            places = matches.scan.places_in(row)
            sentence = _tag_sentence(catalog, matches, row, places)
        elif features[at][TITLE_START] and not has_all:
            sentence = "Its title starts much like the query", "title_start", {}
        if sentence is None:
            if has_reading not in words_of:
                present = compress(matches.scan.readings, has_reading)
                words_of[has_reading] = _rarest_words(present, idf)
            sentence = _words_sentence(list(words_of[has_reading]), is_close[at], matches)
        text, kind, args = sentence
        whys.append(Why(text, [], signals[at], kind, args))
    return whys


def _rarest_words(present: Iterable[Reading], idf: list[float]) -> list[str]:
    """Return the few rarest words among an item's readings, in the query's order."""
    labels: dict[int, str] = {}  # by term, that of its weightiest reading
    for reading in sorted(present, key=attrgetter("weight")):
        for term in range(reading.start, reading.end):
            if reading.weight and idf[term]:
                labels[term] = reading.label
    rarest = sorted(labels, key=idf.__getitem__, reverse=True)[:_MAX_WORDS]
    return list(dict.fromkeys([labels[term] for term in sorted(rarest)]))


def _tag_sentence(
    catalog: Catalog, matches: WordMatches, row: int, places: list[int]
) -> Sentence | None:
    """Name the shortest tag that one of these places ends, which is the one that the query is."""
    named = []
    for place in places:
        field = matches.corpus.fields[(place >> FIELD_SHIFT) % MAX_FIELDS]
        if field.kind != "tags" or not place & LAST:
            continue
        position = (place >> POSITION_SHIFT) & MAX_POSITION
        cell = catalog.cells(row, [field.name])[field.name]
        for tag in cell_tags(catalog.columns[field.name], cell):
            length = len(split_words(tag))
            if position < length:
                named.append((position < len(matches.meant.terms) - 1, length, tag, field.name))
                break
            position -= length + 1
    if not named:
        return None
    *_, tag, name = min(named)
    return f"Listed under {tag}", "matched_tag", {"field": name, "tags": [tag]}


def _words_sentence(words: list[str], is_close: bool, matches: WordMatches) -> Sentence:
    has_words = f"Has {the_words(listed(words), len(words))}"
    if words and is_close:
        return (
            f"{has_words}, and is close in meaning",
            "matched_words_and_meaning",
            {"words": words},
        )
    if words:
        return has_words, "matched_words", {"words": words}
    if is_close:
        return "Close in meaning to the query", "matched_meaning", {}
    if not matches.query.terms:
        return "Has nothing that the query leaves out", "not_excluded", {}
    return "Loosely related to the query", "loosely_related", {}
