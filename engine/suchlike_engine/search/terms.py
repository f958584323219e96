"""Find each term of a query in the catalog as it was typed, before anything is corrected."""

from dataclasses import dataclass, field, replace

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.equivalents import ROMAN_NUMERALS
from suchlike_engine.search.places import NOWHERE, Places, followed_by
from suchlike_engine.search.scan import Reading
from suchlike_engine.search.spelling import run_together
from suchlike_engine.search.syntax import ParsedQuery, Term
from suchlike_engine.search.words import is_number, is_unspaced, key_of

# A code with this many characters is also looked for with its punctuation in other places.
_MIN_RESPACED_CODE = 5
_MIN_RESPACED_NUMBER = 6
# In a code that no item has, this many letters in a row are a word, as in "iphone15".
_MIN_WORD_IN_CODE = 4


@dataclass(slots=True)
class FoundTerm:
    """A term with the places that have it."""

    term: Term
    text: str  # as a reason and the text model get it
    places: Places
    length: int = 1  # of each place, in words
    is_stop_word: bool = False
    is_corrected: bool = False
    # The other ways to have it. Their `start` and `end` are not set until the terms are final.
    others: list[Reading] = field(default_factory=list)
    # Its one word of letters, or "" if it is a number, a code or a lone character.
    word: str = field(init=False)

    def __post_init__(self) -> None:
        words = self.term.words
        is_word = len(words) == 1 and not is_number(words[0]) and not is_unspaced(words[0])
        self.word = words[0] if is_word else ""

    @property
    def is_code(self) -> bool:
        """Whether it is a number or has one."""
        return any(map(is_number, self.term.words))

    def reading(self, at: int) -> Reading:
        """Return the plain reading of the term, as the query's term number `at`."""
        weight = 0.0 if self.is_stop_word else 1.0
        return Reading(self.places, at, at + 1, self.length, self.text, weight)

    def add(self, places: Places, length: int, label: str, weight: float, fit: float) -> None:
        """Add another way to have the term."""
        self.others.append(Reading(places, 0, 1, length, label, weight, fit))


def find_terms(corpus: Corpus, query: ParsedQuery) -> list[FoundTerm]:
    """Look up the terms. A stop word is looked for only in what names an item."""
    found: list[FoundTerm] = []
    for term in query.terms:
        if len(term.words) == 1:
            found.append(find_word(corpus, term, term.words[0]))
        else:
            found += _find_code(corpus, query, term)
    return with_something_to_go_on(corpus, found)


def with_something_to_go_on(corpus: Corpus, terms: list[FoundTerm]) -> list[FoundTerm]:
    """Return the terms with stop words as ordinary ones, if there is nothing else."""
    if not all(each.is_stop_word for each in terms):
        return terms
    return [
        replace(
            each,
            is_stop_word=False,
            places=each.places if len(each.places) else corpus.word(each.text),
        )
        for each in terms
    ]


def find_word(corpus: Corpus, term: Term, word: str) -> FoundTerm:
    """Look up a word that stands for a term, or for a part of one."""
    if term.words != (word,):
        term = term._replace(words=(word,))
    if corpus.analyser.is_stop_word(word):
        return FoundTerm(term, word, corpus.word(word, "names"), is_stop_word=True)
    places = corpus.word(word)
    if not len(places) and word.isdigit() and len(word) >= _MIN_RESPACED_NUMBER:
        for pieces in run_together(corpus, word):
            return FoundTerm(term, word, pieces.places, len(pieces.words))
    return FoundTerm(term, word, places)


def _find_code(corpus: Corpus, query: ParsedQuery, term: Term) -> list[FoundTerm]:
    """Look up a code whole, then spaced otherwise, then unfinished, and at last piece by piece."""
    text = query.text[term.start : term.end]
    *opening, last = term.words
    started = corpus.phrase(opening)
    places = followed_by(started, len(opening), corpus.word(last)) if len(started) else NOWHERE
    if len(places):
        return [FoundTerm(term, text, places, len(term.words))]
    key = "".join(map(key_of, term.words))
    for pieces in run_together(corpus, key) if len(key) >= _MIN_RESPACED_CODE else ():
        return [FoundTerm(term, text, pieces.places, len(pieces.words))]
    if last in ROMAN_NUMERALS and len(opening) == 1 and len(opening[0]) > 1:
        in_letters = opening[0] + ROMAN_NUMERALS[last]  # "ww2" is "WWII"
        if corpus.has(in_letters):
            return [FoundTerm(term, in_letters, corpus.spelled(in_letters))]
    if len(started) and term is query.terms[-1] and not term.is_fixed:
        places = followed_by(started, len(opening), corpus.starting(last))
        if len(places):
            return [FoundTerm(term, f"{text}…", places, len(term.words))]
    if any(word.isalpha() and len(word) >= _MIN_WORD_IN_CODE for word in term.words):
        return [find_word(corpus, term._replace(is_fixed=True), word) for word in term.words]
    return [FoundTerm(term, text, NOWHERE)]


def importance_of(terms: list[FoundTerm]) -> Floats:
    """Return what each term counts for: nothing for a stop word, and a share for a repeated one."""
    texts = [each.text for each in terms]
    shares = [0 if each.is_stop_word else 1 / texts.count(each.text) for each in terms]
    return np.array(shares, np.float32)
