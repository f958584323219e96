"""Fold text, so that spellings which people take for the same are equal."""

import unicodedata

import regex

# Marks that people leave off when they type: Latin and Greek accents, the dots of the Russian ё,
# Hebrew and Arabic vowels, the Hindi nukta and variation selectors.
_ACCENTS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}е])[\u0300-\u036f]+"
    r"|[\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u093c\ufe00-\ufe0f]"
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\ufeff™®"))
TYPOGRAPHY = {**_INVISIBLE, ord("’"): "'", ord("‘"): "'"}
# Letters that Unicode does not decompose, but that people type as plain ones.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "þ": "th"}
)


def fold(text: str) -> str:
    """Return the text without case or accents, and with single spaces."""
    if text.isascii():
        return single_spaced(text.lower())
    letters = unicodedata.normalize("NFKD", text.translate(TYPOGRAPHY)).casefold()
    letters = _ACCENTS.sub("", letters).translate(_PLAIN_LETTERS)
    return single_spaced(unicodedata.normalize("NFC", letters))


def single_spaced(text: str) -> str:
    """Return the text with one space for each run of white space, and none at its ends."""
    # The space is the only printable white space. Most prose passes, and is spared the splitting.
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.split())
