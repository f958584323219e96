"""Which items match a query by its words or as a code, and how well."""

import re

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Floats, Mask, Rows
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.real_words import LanguageModel
from suchlike_engine.search.scan import BM25, COVERAGE, FEATURES, TITLE_START, Reading, scan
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
_ALL = 0.999  # 1, but for rounding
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
        self._try_a_slip()
        self.rows = corpus.rows_of(self.scan.documents)  # (found,)
        # Each row's position in `rows`, counted from 1, or 0: (rows of the catalog,).
        self._positions = np.zeros(len(corpus.allowed), np.int32)
        self._positions[self.rows] = np.arange(1, len(self.rows) + 1)
        self._features = np.concatenate([np.zeros((1, FEATURES), np.float32), self.scan.features])
        self.permitted = self._permitted()
        self.titled = self._find_titled()

    def positions(self, rows: Rows) -> Rows:
        """Return each row's position in `rows` and in the scan, or -1."""
        return self._positions[rows].astype(np.int64) - 1

    def features(self, rows: Rows) -> Floats:
        """Return the scan's features, which are 0 for an item with no word: (rows, FEATURES)."""
        return self._features.take(self._positions[rows], axis=0)

    def bm25(self, rows: Rows) -> Floats:
        """Return BM25 as a share of the highest possible."""
        shares: Floats = self._features[self._positions[rows], BM25]
        return shares

    def prefer(self, row: int) -> None:
        """Put a row first among those whose codes differ only in case or punctuation."""
        if row in self.codes and len(self.codes) > 1:
            self.codes[row] += _LITERAL_CODE

    def sufficiency(self) -> float:
        """Return how near there are to enough items with all the words, from 0 for none to 1."""
        complete = int(np.count_nonzero(self.scan.features[:, COVERAGE] >= _ALL))
        return min(1.0, complete / _ENOUGH)

    def mask(self) -> Mask:
        """Return the items that match by words, title or code: (rows of the catalog,)."""
        if not self.query.terms and self.query.excluded:
            return self.permitted.copy()
        features = self.scan.features
        coverage = features[self.permitted[self.rows], COVERAGE]
        least = _MIN_COVERAGE * coverage.max(initial=0)
        if np.count_nonzero(coverage >= _ALL) >= _ENOUGH:
            least = _MIN_COVERAGE_BESIDE_ENOUGH
        matches = np.zeros(len(self.permitted), bool)
        matches[self.rows] = (features[:, COVERAGE] >= least) | (features[:, TITLE_START] > 0)
        matches[self.titled] = True
        matches[list(self.codes)] = True
        matches &= self.permitted
        return matches

    def _try_a_slip(self) -> None:
        """If no item has all the words, let the rarest be a slip that made another word.

        That finds the title "Breaking Bad" for "braking bad". The query stays as it was typed.
        """
        meant = self.meant
        if not 1 < len(meant.terms) <= _MAX_SLIPPED_TERMS or self.sufficiency() > 0:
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
        permitted = corpus.allowed
        for words in self.query.phrases:
            having = np.zeros(len(permitted), bool)
            having[corpus.rows_at(corpus.phrase(words, corpus.spelled))] = True
            permitted = permitted & having
        if self.query.excluded:
            permitted = permitted.copy()
        for words in self.query.excluded:
            permitted[corpus.rows_at(corpus.phrase(words))] = False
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

    def _find_titled(self) -> Rows:
        """Return the items whose title is the query, or is the query without their year."""
        meant = self.meant
        plain = rewritten(self.query.text, dict.fromkeys(self.query.operators, ""))
        texts = dict.fromkeys([plain, meant.text] if meant.corrected else [plain])
        found = [NO_ROWS, *(self.corpus.titled(text) for text in texts if text)]
        years = [each.text for each in meant.terms if _YEAR.fullmatch(each.text)]
        if years and len(meant.terms) > 1:
            before, _, after = meant.text.rpartition(years[-1])
            rows = self.corpus.titled(before + after)
            of_year = self.corpus.rows_at(self.corpus.word(years[-1], "names"))
            is_of_year = np.isin(rows, of_year)
            # People misremember a year, so with none that fits, the title alone will do.
            found.append(rows[is_of_year] if is_of_year.any() or any(map(len, found)) else rows)
        return np.concatenate(found)
