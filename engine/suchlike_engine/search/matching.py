"""Which items match a query by its words or as a code, and how well."""

import re

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.positions import positions_in, take_or_zeros
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.places import documents_of
from suchlike_engine.search.real_words import LanguageModel
from suchlike_engine.search.scan import (
    ADJACENT,
    ALL,
    BM25,
    COVERAGE,
    IN_TITLE,
    TITLE_START,
    Reading,
    scan,
)
from suchlike_engine.search.spelling import neighbours_in_titles
from suchlike_engine.search.synonyms import Synonyms
from suchlike_engine.search.syntax import MAX_CHARACTERS, MAX_WORDS, parse_query, rewritten
from suchlike_engine.search.understanding import understand
from suchlike_engine.search.words import key_of

# An item matches if it has this share of as much of the query as the best item has.
_MIN_COVERAGE = 0.6
# Where this many items have all of it, the others must have nearly all.
_ENOUGH = 5
_MIN_COVERAGE_BESIDE_ENOUGH = 0.8
# A query is in the catalog's own words if this many items have them all.
_PLENTY = 40
# It also is if a title has them side by side, and they are this many. A stop word counts for less.
_MIN_TELLING_WORDS = 3
_STOP_WORD_SHARE = 0.5
# In a query of up to this many terms, a word that the catalog has may still be a slip in a title.
_MAX_SLIPPED_TERMS = 4
_SLIPPED_FIT = 0.7
# How surely a code is meant: all of the query, one word of it, or the start of one.
_WHOLE_CODE = 1.0
_CODE_AMONG_WORDS = 0.5
_LITERAL_CODE = 0.5  # more, for the one that is written just as it was typed
_UNFINISHED_CODE = 0.25
# A number this short is a title, such as "300", sooner than an id.
_SHORT_NUMBER = re.compile(r"\d{1,4}")
_SHORT_NUMBER_CODE = 0.4
# Only a word with a digit and this many characters is taken for a code among words, or for the
# start of one.
_MIN_CODE_LENGTH = 5
# A start that more codes than this have is no help.
_MAX_STARTED = 100
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"(1[4-9]|20)\d\d")


def looks_like_a_code(text: str) -> bool:
    """Return whether a text is one word with a digit, and long enough not to be a size."""
    return len(text) >= _MIN_CODE_LENGTH and " " not in text and _DIGIT.search(text) is not None


class WordMatches:
    """One query's words, measured against every item that has any of them."""

    def __init__(
        self, corpus: Corpus, typed: str, synonyms: Synonyms, model: LanguageModel | None
    ) -> None:
        self.corpus = corpus
        self.query = parse_query(typed)
        self._typed = typed.strip()[:MAX_CHARACTERS]
        # By row, how surely the query is that item's code.
        self.codes = self._find_codes()
        is_code = _WHOLE_CODE in self.codes.values()
        self.is_code = is_code and _DIGIT.search(self._typed) is not None
        query = self.query
        if is_code:
            query = query._replace(terms=[term._replace(is_fixed=True) for term in query.terms])
        self.meant = understand(corpus, query, synonyms, model)
        self.scan = scan(corpus, self.meant.readings, self.meant.importance)
        # How many items have every word, and how many have them side by side in their titles.
        self._complete, self._quoting = _count_complete(self.scan.features)
        if not self._complete:
            self._try_a_slip()
        self.rows = self.scan.documents  # (found,)
        self.permitted = self._permitted()
        self.titled = self._find_titled()

    def positions(self, rows: Rows) -> Rows:
        """Return each row's position in `rows` and in the scan, or -1."""
        return positions_in(self.rows, rows)

    def bm25(self, rows: Rows) -> Floats:
        """Return BM25 as a share of the highest possible."""
        return take_or_zeros(self.scan.features, self.positions(rows))[:, BM25]

    def prefer(self, row: int) -> None:
        """Put a row first among those whose codes differ only in case or punctuation."""
        if row in self.codes and len(self.codes) > 1:
            self.codes[row] += _LITERAL_CODE

    def sufficiency(self) -> float:
        """Return how near there are to enough items with all the words, from 0 for none to 1."""
        return min(1.0, self._complete / _ENOUGH)

    def best(self, count: int) -> Rows:
        """Return the `count` permitted items with the highest BM25, in no order."""
        bm25 = self.scan.features[:, BM25].copy()
        return self.rows[top_allowed(bm25, self.permitted[self.rows], count, -np.inf)]

    def is_in_catalogs_words(self) -> bool:
        """Return whether the catalog plainly calls the thing by the words that were typed."""
        if self.permitted is not self.corpus.visible:
            return False  # the items that were counted may be excluded
        length = sum(_STOP_WORD_SHARE if each.is_stop_word else 1 for each in self.meant.terms)
        return self._complete >= _PLENTY or (self._quoting > 0 and length >= _MIN_TELLING_WORDS)

    def matching_rows(self) -> Rows:
        """Return the items that match by words, title or code. One may come more than once."""
        if not self.query.terms and self.query.excluded:
            return np.flatnonzero(self.permitted)
        rows = _with_enough_words(self.rows, self.scan.features, self.permitted)
        if self.titled or self.codes:
            named = np.array([*self.titled, *self.codes], np.int64)
            return np.concatenate([rows, named[self.permitted[named]]])
        return rows

    def _try_a_slip(self) -> None:
        """Let the rarest word be a slip that made another word.

        That finds the title "Breaking Bad" for "braking bad". The query stays as it was typed.
        """
        meant = self.meant
        if not 1 < len(meant.terms) <= _MAX_SLIPPED_TERMS:
            return
        at = int(self.scan.idf.argmax())
        rarest = meant.terms[at]
        if rarest.term.is_fixed or rarest.is_corrected or not rarest.word or not len(rarest.places):
            return
        places = neighbours_in_titles(self.corpus, key_of(rarest.word))
        if len(places):
            slip = Reading(places, at, at + 1, 1, "", weight=0.0, fit=_SLIPPED_FIT)
            self.scan = scan(self.corpus, [*meant.readings, slip], meant.importance)

    def _permitted(self) -> Mask:
        """Return the visible items that have each quoted phrase and no excluded word."""
        corpus = self.corpus
        permitted = corpus.visible
        for words in self.query.phrases:
            having = np.zeros(len(permitted), bool)
            having[documents_of(corpus.quoted(words))] = True
            permitted = permitted & having
        if self.query.excluded:
            permitted = permitted.copy()
        for words in self.query.excluded:
            permitted[documents_of(corpus.phrase(words))] = False
        return permitted

    def _find_codes(self) -> dict[int, float]:
        corpus = self.corpus
        typed = self._typed
        whole = corpus.coded(typed).tolist()
        if whole:
            sureness = _SHORT_NUMBER_CODE if _SHORT_NUMBER.fullmatch(typed) else _WHOLE_CODE
            return dict.fromkeys(whole, sureness)
        if looks_like_a_code(typed):
            started = corpus.coded(typed, prefix=True).tolist()
            return dict.fromkeys(started if len(started) <= _MAX_STARTED else (), _UNFINISHED_CODE)
        words = filter(looks_like_a_code, typed.split()[:MAX_WORDS])
        return {row: _CODE_AMONG_WORDS for word in words for row in corpus.coded(word).tolist()}

    def _find_titled(self) -> set[int]:
        """Return the items whose title is the query, or is the query without their year."""
        meant = self.meant
        plain = rewritten(self.query.text, dict.fromkeys(self.query.operators, ""))
        texts = dict.fromkeys([plain, meant.text] if meant.corrected else [plain])
        found = {row for text in texts if text for row in self.corpus.titled(text).tolist()}
        years = [each.text for each in meant.terms if not each.word and _YEAR.fullmatch(each.text)]
        if years and len(meant.terms) > 1:
            before, _, after = meant.text.rpartition(years[-1])
            rows = self.corpus.titled(before + after)
            of_year = documents_of(self.corpus.word(years[-1], "names"))
            is_of_year = np.isin(rows, of_year)
            # People misremember a year, so with none that fits, the title alone will do.
            found.update((rows[is_of_year] if is_of_year.any() or found else rows).tolist())
        return found


@kernel
def _count_complete(features: Floats) -> tuple[int, int]:
    complete = 0
    quoting = 0
    for at in range(len(features)):
        if features[at, COVERAGE] >= ALL:
            complete += 1
            if features[at, IN_TITLE] >= ALL and features[at, ADJACENT] >= ALL:
                quoting += 1
    return complete, quoting


@kernel
def _with_enough_words(rows: Rows, features: Floats, permitted: Mask) -> Rows:
    """Return the permitted items that have enough of the query, or a title that starts with it."""
    best = 0.0
    complete = 0
    for at, row in enumerate(rows):
        if permitted[row]:
            best = max(best, features[at, COVERAGE])
            if features[at, COVERAGE] >= ALL:
                complete += 1
    least = _MIN_COVERAGE_BESIDE_ENOUGH if complete >= _ENOUGH else _MIN_COVERAGE * best
    matches = np.empty(len(rows), np.int64)
    size = 0
    for at, row in enumerate(rows):
        has_enough = features[at, COVERAGE] >= least or features[at, TITLE_START] > 0
        if has_enough and permitted[row]:
            matches[size] = row
            size += 1
    return matches[:size]
