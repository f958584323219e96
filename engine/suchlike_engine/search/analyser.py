"""Text into words, in any script."""

import re
import threading
import unicodedata
from functools import lru_cache

import regex
import Stemmer

from suchlike_engine.search.stop_words import STOP_WORDS

_STEMS_KEPT = 200_000
_LONGEST_STEMMED = 64

# "C++", "C#" and "don't" are one word each. Other apostrophes divide, as in "l'homme".
_ENDING = r"(?:\+\+|#(?!\w)|'(?:s|t|d|m|re|ve|ll)\b)?"
_ASCII_WORD = re.compile(r"[a-z0-9]+" + _ENDING)

# These scripts put no spaces between words, or glue particles on, so overlapping pairs stand in for words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_WORD = regex.compile(
    rf"([{_UNSPACED}&&[\p{{L}}\p{{M}}\p{{N}}]]+)|({_LETTER}[{_LETTER}\p{{M}}]*{_ENDING})",
    regex.VERSION1,
)
_HAN = regex.compile(r"\p{Han}")

# Marks that people leave off when they type: Latin and Greek accents, Hebrew and Arabic vowels, the Hindi nukta.
_ACCENTS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}е])[\u0300-\u036f]+|[\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u093c\ufe00-\ufe0f]"
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\ufeff™®"))
_TYPOGRAPHY = {**_INVISIBLE, ord("’"): "'", ord("‘"): "'"}
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "þ": "th"}
)


def fold(text: str) -> str:
    """The text with case and accents off and spaces collapsed."""
    if text.isascii():
        return " ".join(text.lower().split())
    letters = unicodedata.normalize("NFKD", text.translate(_TYPOGRAPHY)).casefold()
    return " ".join(
        unicodedata.normalize("NFC", _ACCENTS.sub("", letters).translate(_PLAIN_LETTERS)).split()
    )


def plain_words(text: str) -> list[str]:
    """Every word, in lower case, with no stemming or stop list."""
    return _split(text, single_han=False)


def _split(text: str, single_han: bool) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    words: list[str] = []
    for run, word in _WORD.findall(text.lower()):
        if len(run) < 2:
            words.append(word or run)
            continue
        words += [run[start : start + 2] for start in range(len(run) - 1)]
        if single_han:
            words += _HAN.findall(run)
    return words


class Analyser:
    """Words as search and the `auto` encoder compare them: folded, stemmed, and without stop words.

    Accents come off before stemming, so a query typed without them has the same terms. A Han character is
    often a word by itself, so it is a term as well as its pairs.
    """

    def __init__(self, language: str) -> None:
        self.language = language
        self._stop_words = STOP_WORDS.get(language, frozenset())
        self._stemmer = Stemmer.Stemmer(language, 0) if language in Stemmer.algorithms() else None
        self._stemming = threading.Lock()  # a Snowball stemmer keeps state between calls
        self._term = lru_cache(_STEMS_KEPT)(self._stem_unless_stop_word)

    def __reduce__(self) -> tuple[type["Analyser"], tuple[str]]:
        return Analyser, (self.language,)

    def terms(self, text: str, keep_stop_words: bool = False) -> list[str]:
        words = _split(text, single_han=True)
        if keep_stop_words:
            return [self._term(word) or fold(word) for word in words]
        return list(filter(None, map(self._term, words)))

    def spellings(self, text: str) -> dict[str, str]:
        """Each term with the word that it first came from."""
        found: dict[str, str] = {}
        for word in _split(text, single_han=True):
            if term := self._term(word):
                found.setdefault(term, word)
        return found

    def _stem_unless_stop_word(self, word: str) -> str:
        folded = fold(word)
        if folded in self._stop_words:
            return ""
        if self._stemmer is None or len(folded) > _LONGEST_STEMMED:
            return folded
        with self._stemming:
            return str(self._stemmer.stemWord(folded)) or folded
