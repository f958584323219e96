"""Find the items and the tags that someone may be typing. It reads names alone, and runs no model."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.top_k import top_k
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.places import (
    DOCUMENT_SHIFT,
    FIELD_SHIFT,
    FIRST,
    MAX_FIELDS,
    NOWHERE,
    Places,
    followed_by,
    in_documents_of,
)
from suchlike_engine.search.spelling import Guess, run_together, slipped_starts, slips
from suchlike_engine.search.words import is_number, is_unspaced, key_of, split_words

# Only this many characters and words are read.
_MAX_CHARACTERS = 200
_MAX_WORDS = 12
# So many words may be misspelt, and so many corrections are tried for each.
_MAX_CORRECTED = 3
_MAX_GUESSES = 4

# A document's marks: how many of the words it has had so far, and these flags.
_COUNT = 0x0F
_OUTSIDE_TITLE = 0x10  # one of the words is only in its tags
_LATEST_OUTSIDE = 0x20  # the word being counted has not been seen in its title yet

# The grades of a document, from worst to best.
SCATTERED, IN_TITLE, TOGETHER_IN_TAG, TOGETHER_IN_TITLE, OPENS_TITLE = range(5)
# A score is the logarithm of the item's popularity, plus this for its grade. A step of 30 is more
# than any such logarithm, while the start of a title settles only a near-tie.
_GRADE_BONUSES = np.array([-90, -60, -30, 0, 0.3], np.float32)
# Of titles that are otherwise equal, the shorter comes first.
_SHORTNESS_BONUS = 0.1


class Typed(NamedTuple):
    """The documents that have every word, each once and in no order."""

    documents: Rows = NO_ROWS
    grades: Array = np.zeros(0, np.uint8)
    keys: tuple[str, ...] = ()  # the words, with any slips mended


def find_typed(corpus: Corpus, text: str, allowed: Mask) -> Typed:
    """Return the allowed documents whose names have words that start as the text's do.

    Slips are forgiven only if there are none without.
    """
    words = split_words(text[:_MAX_CHARACTERS])[:_MAX_WORDS]
    if not words:
        return Typed()
    keys = [key_of(word) for word in words]
    lists = [corpus.word(word, "names") for word in words[:-1]]
    lists.append(corpus.starting(words[-1], "names"))
    found = _having_all(corpus, lists, keys, allowed)
    if len(found.documents) or any(map(is_unspaced, words)):
        return found

    # The words may be run together, apart, inflected or unfinished. A stop word may not be there.
    joined = "".join(keys)
    if len(words) > 1 and not any(map(is_number, words)):
        found = _having_all(corpus, [corpus.starting(joined, "names")], [joined], allowed)
        if len(found.documents):
            return found
    loose = [
        (key, np.concatenate([corpus.starting(word, "names"), corpus.word(word, "names")]))
        for word, key in zip(words, keys, strict=True)
        if not corpus.analyser.is_stop_word(word) or len(words) == 1
    ]
    keys = [key for key, _ in loose]
    lists = [places for _, places in loose]
    lacking = [at for at, places in enumerate(lists) if not len(places) and not is_number(keys[at])]
    if len(lacking) > _MAX_CORRECTED or not lists:
        return Typed()
    for at in lacking:
        others = [places for places in lists if len(places)]
        keys[at], lists[at] = _mended(corpus, keys[at], at == len(keys) - 1, others)
    return _having_all(corpus, lists, keys, allowed)


def best_rows(corpus: Corpus, typed: Typed, popularity: Floats, count: int) -> Rows:
    """Return the rows of the `count` best documents, best first. `popularity` is (rows,)."""
    rows = typed.documents
    scores = _scores(rows, typed.grades, popularity[rows], corpus.title_lengths)
    return top_k(rows, scores, count).rows


@kernel
def _scores(documents: Rows, grades: Array, popularity: Floats, title_lengths: Floats) -> Floats:
    scores = np.empty(len(documents), np.float32)
    for at, document in enumerate(documents):
        shortness = _SHORTNESS_BONUS / (1 + title_lengths[document])
        scores[at] = np.log1p(popularity[at]) + shortness + _GRADE_BONUSES[grades[at]]
    return scores


def _mended(corpus: Corpus, key: str, is_last: bool, others: list[Places]) -> tuple[str, Places]:
    """Return the likeliest correction of a key, and the places of all that are as likely."""
    guesses = slipped_starts(corpus, key) if is_last else []
    guesses += run_together(corpus, key, "names", unfinished=is_last)
    guesses += [guess for guess in slips(corpus, key, "names") if others or not guess.needs_context]
    if others:
        rarest = min(others, key=len)
        guesses = [each._replace(places=in_documents_of(each.places, rarest)) for each in guesses]
    guesses = [guess for guess in guesses if len(guess.places)]
    if not guesses:
        return key, NOWHERE
    fewest = min(map(_slips_in, guesses))
    best = [guess for guess in guesses if _slips_in(guess) == fewest]
    best.sort(key=lambda guess: -len(guess.places))
    return "".join(best[0].words), np.concatenate([guess.places for guess in best[:_MAX_GUESSES]])


def _slips_in(guess: Guess) -> int:
    """Return about how many letters are wrong. A missing space is none."""
    return 0 if len(guess.words) > 1 else max(1, round(guess.cost))


def _having_all(corpus: Corpus, lists: list[Places], keys: list[str], allowed: Mask) -> Typed:
    marks = np.zeros(len(allowed), np.uint8)
    documents = NO_ROWS
    for word, places in enumerate(lists):
        documents = _count_word(places, word, corpus.is_title, allowed, marks)
    if not len(documents):
        return Typed()
    run = lists[0]
    for length, places in enumerate(lists[1:], 1):
        run = followed_by(run, length, places)
    return Typed(documents, _grade(documents, run, corpus.is_title, marks), tuple(keys))


@kernel
def _count_word(places: Places, word: int, is_title: Mask, allowed: Mask, marks: Array) -> Rows:
    """Count a word in the documents that have all before it, and return those documents."""
    documents = np.empty(len(places), np.int64)
    size = 0
    for place in places:
        document = place >> DOCUMENT_SHIFT
        mark = marks[document]
        if mark & _COUNT == word and allowed[document]:
            documents[size] = document
            size += 1
            if mark & _LATEST_OUTSIDE:
                mark |= _OUTSIDE_TITLE
            mark = (mark + 1) | _LATEST_OUTSIDE
        if mark & _COUNT == word + 1 and is_title[(place >> FIELD_SHIFT) % MAX_FIELDS]:
            mark &= ~_LATEST_OUTSIDE
        marks[document] = mark
    return documents[:size]


@kernel
def _grade(documents: Rows, run: Places, is_title: Mask, marks: Array) -> Array:
    """Return how each document has the words. `run` is where they are side by side."""
    for document in documents:
        is_outside = marks[document] & (_OUTSIDE_TITLE | _LATEST_OUTSIDE)
        marks[document] = SCATTERED if is_outside else IN_TITLE
    for place in run:
        grade = TOGETHER_IN_TAG
        if is_title[(place >> FIELD_SHIFT) % MAX_FIELDS]:
            grade = OPENS_TITLE if place & FIRST else TOGETHER_IN_TITLE
        marks[place >> DOCUMENT_SHIFT] = max(marks[place >> DOCUMENT_SHIFT], grade)
    return marks[documents]
