"""Split text into words and search terms, in any script."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import chain

import regex
import Stemmer

from suchlike_engine.search.stop_words import STOP_WORDS
from suchlike_engine.values.folding import TYPOGRAPHY, fold

_CACHED_STEMS = 200_000
# A word with more characters than this is not stemmed.
_MAX_STEMMED_LENGTH = 64

# "C++", "C#" and "don't" are one word each. Other apostrophes divide, as in "l'homme".
WORD_ENDING = r"(?:\+\+|#(?!\w)|'(?:s|t|d|m|re|ve|ll)\b)?"
_ASCII_WORD = re.compile(r"[a-z0-9]+" + WORD_ENDING)

# These scripts put no spaces between words, or glue particles on, so character bigrams stand in
# for words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
# The first group is a run of an unspaced script. The second is a word of any other.
_WORD = regex.compile(
    rf"([{UNSPACED}&&[\p{{L}}\p{{M}}\p{{N}}]]+)|({_LETTER}[{_LETTER}\p{{M}}]*{WORD_ENDING})",
    regex.VERSION1,
)
HAN = regex.compile(r"\p{Han}")


def plain_words(text: str) -> list[str]:
    """Return every word, in lower case, with no stemming or stop list."""
    return _split(text, single_han=False)


def words_for_terms(text: str) -> list[str]:
    """Return the words, in lower case, of which an `Analyser` makes terms."""
    return _split(text, single_han=True)


def _split(text: str, single_han: bool) -> list[str]:
    """Return the words in lower case. With `single_han`, each Han character is one as well."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(TYPOGRAPHY))
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    words: list[str] = []
    for run, word in _WORD.findall(text.lower()):
        if len(run) < 2:
            words.append(word or run)
            continue
        words += [run[start : start + 2] for start in range(len(run) - 1)]
        if single_han:
            words += HAN.findall(run)
    return words


class Analyser:
    """Makes the terms that search and the `auto` encoder compare: folded, stemmed, no stop words.

    Accents come off before stemming, so a query typed without them has the same terms. A Han
    character is often a word by itself, so it is a term as well as its bigrams.
    """

    def __init__(self, language: str) -> None:
        self.language = language
        self._stop_words = STOP_WORDS.get(language, frozenset())
        self._stemmer = None
        if language in Stemmer.algorithms():
            self._stemmer = Stemmer.Stemmer(language, maxCacheSize=0)
        self._stemming = threading.Lock()  # a Snowball stemmer keeps state between calls
        self._term = lru_cache(_CACHED_STEMS)(self._stem_unless_stop_word)

    def __reduce__(self) -> tuple[type["Analyser"], tuple[str]]:
        """Pickle by language alone, as neither the stemmer nor the lock can be pickled."""
        return Analyser, (self.language,)

    def terms(self, text: str) -> list[str]:
        """Return a text's terms in order, with repeats."""
        return list(filter(None, map(self._term, words_for_terms(text))))

    def spelling(self, term: str, words: list[str]) -> str:
        """Return the word that a term came from, among a text's `words_for_terms`, or else the term."""
        if term in words:
            return term
        # A word nearly always starts as its term does, so few have to be stemmed.
        likely = [word for word in words if word.startswith(term[:2])]
        for word in chain(likely, words):
            if self._term(word) == term:
                return word
        return term

    def is_stop_word(self, word: str) -> bool:
        """Return whether a word in lower case is one of the language's function words."""
        return fold(word) in self._stop_words

    def stem(self, word: str) -> str:
        """Return the stem of a word in lower case. A stop word is its own."""
        return self._term(word) or word

    def _stem_unless_stop_word(self, word: str) -> str:
        """Return a word's term, or "" for a stop word."""
        folded = fold(word)
        if folded in self._stop_words:
            return ""
        if self._stemmer is None or len(folded) > _MAX_STEMMED_LENGTH:
            return folded
        with self._stemming:
            return str(self._stemmer.stemWord(folded)) or folded


@cache
def analyser_of(language: str) -> Analyser:
    """Return the process's analyser of a language, so that no word has to be stemmed twice."""
    return Analyser(language)
