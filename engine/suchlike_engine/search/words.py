"""Split text into the words that search indexes, and give each the keys that people type it by."""

import re
import unicodedata

import regex

from suchlike_engine.search.analyser import HAN, UNSPACED, WORD_ENDING, Analyser
from suchlike_engine.values.folding import TYPOGRAPHY, fold

# "1,000", "1.5" and "1,5" are one number each.
_NUMBER = r"[0-9]+(?:(?:,[0-9]{3})+(?![0-9])|\.[0-9]+|,[0-9]{1,2}(?![0-9,]))?"
# Letters and digits are separate words, so "TN2420", "TN-2420" and "tn 2420" are the same two.
# Initials with dots, as in "U.S.A.", are one.
_ASCII_WORD = re.compile(rf"[a-z](?:(?:\.[a-z]\b)+|[a-z]*{WORD_ENDING})|{_NUMBER}")
_LETTER = rf"[[\p{{L}}\p{{N}}]--[0-9]--{UNSPACED}]"
# Each character of a script without spaces is a word.
_WORD = regex.compile(
    rf"[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*"
    rf"|{_LETTER}(?:(?:\.{_LETTER}\b)+|[{_LETTER}\p{{M}}]*{WORD_ENDING})|{_NUMBER}",
    regex.VERSION1,
)
_UNSPACED = regex.compile(UNSPACED)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_THOUSANDS_MARK = re.compile(r",(?=[0-9]{3})")

_KATAKANA = range(ord("ァ"), ord("ヶ") + 1)
_KATAKANA_TO_HIRAGANA = ord("ぁ") - ord("ァ")
# Letters that people type for one another: the two kana, and the forms of some Arabic letters.
_SAME_LETTERS = {letter: chr(letter + _KATAKANA_TO_HIRAGANA) for letter in _KATAKANA} | {
    ord(letter): plain for letter, plain in zip("أإآىیکة", "اااييكه", strict=True)
}
_DROPPED = dict.fromkeys(map(ord, "'.ـ"))  # the last is the tatweel, which only stretches a word
_TWO_LETTERS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})


def normalised(text: str) -> str:
    """Return the text in lower case, with full-width forms and other scripts' digits as ASCII."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", text.translate(TYPOGRAPHY)).lower()
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def split_words(text: str) -> list[str]:
    """Return a text's words in order, in lower case but otherwise as they are written."""
    text = normalised(text)
    words: list[str] = (_ASCII_WORD if text.isascii() else _WORD).findall(text)
    return words


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return where each word of a normalised text starts and ends."""
    return [word.span() for word in (_ASCII_WORD if text.isascii() else _WORD).finditer(text)]


def key_of(word: str) -> str:
    """Return a word without its accents and punctuation."""
    if word.isascii() and word.isalnum():
        return word
    if is_number(word):
        return _THOUSANDS_MARK.sub("", word).replace(",", ".")
    return fold(word).translate(_SAME_LETTERS).translate(_DROPPED) or word


def keys_of(word: str) -> list[str]:
    """Return the ways to type a word: "müller" is "muller" and "mueller"."""
    if word.isascii():
        return [key_of(word)]
    return list(dict.fromkeys([key_of(word), key_of(word.translate(_TWO_LETTERS))]))


def is_number(word: str) -> bool:
    """Return whether one of the words of `split_words` is a number."""
    return "0" <= word[0] <= "9"


def is_unspaced(word: str) -> bool:
    """Return whether a word is a character of a script that puts no spaces between words."""
    return not word.isascii() and _UNSPACED.match(word) is not None


def is_ideograph(word: str) -> bool:
    """Return whether a word is a Han character, which often means something by itself."""
    return HAN.match(word) is not None


def stems_of(word: str, analyser: Analyser) -> list[str]:
    """Return the stems that a word is found by: "james's" by those of "jamess" and "james"."""
    if word.isascii() and word.isalnum():
        return [analyser.stem(word)]
    keys = keys_of(word)
    if word.endswith("'s"):
        keys += keys_of(word.removesuffix("'s"))
    return list(dict.fromkeys(map(analyser.stem, keys)))
