"""The language of a catalog's text."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

# Snowball's name where it has a stemmer.
_NAMES = {
    "ar": "arabic", "bg": "bulgarian", "bn": "bengali", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german",
    "el": "greek", "en": "english", "es": "spanish", "et": "estonian", "fa": "persian", "fi": "finnish", "fr": "french",
    "gu": "gujarati", "he": "hebrew", "hi": "hindi", "hr": "croatian", "hu": "hungarian", "hy": "armenian",
    "id": "indonesian", "it": "italian", "ja": "japanese", "ka": "georgian", "kn": "kannada", "ko": "korean",
    "lt": "lithuanian", "lv": "latvian", "ml": "malayalam", "mr": "marathi", "ne": "nepali", "nl": "dutch",
    "no": "norwegian", "pa": "punjabi", "pl": "polish", "pt": "portuguese", "ro": "romanian", "ru": "russian",
    "sk": "slovak", "sl": "slovene", "sr": "serbian", "sv": "swedish", "ta": "tamil", "te": "telugu", "th": "thai",
    "tr": "turkish", "uk": "ukrainian", "ur": "urdu", "vi": "vietnamese", "zh": "chinese",
}  # fmt: skip
_TEXTS = 400
_PASSAGE = 400  # characters
_DIGITS = regex.compile(r"\d+")
_LATIN = regex.compile(r"\p{Latin}+")
_OTHER_SCRIPTS = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")
# How far ahead of English another language must be, in log probability.
_LEAD = 40
_LEAD_A_CHARACTER = 0.4


def detect_language(texts: Sequence[str]) -> str:
    """English, unless most passages are clearly in another language. Names and short titles prove little."""
    spread = dict.fromkeys(text for text in texts[:: len(texts) // (_TEXTS * 4) + 1] if text)
    sample = " ".join(text[:_PASSAGE] for text in list(spread)[:: len(spread) // _TEXTS + 1])
    letters = " ".join(_DIGITS.sub(" ", sample.lower()).split())
    if len(_OTHER_SCRIPTS.findall(letters)) * 2 > sum(map(len, _LATIN.findall(letters))):
        letters = " ".join(_LATIN.sub(" ", letters).split())  # brands and model names
    votes = Counter(
        _vote(letters[start : start + _PASSAGE]) for start in range(0, len(letters), _PASSAGE)
    )
    english = votes.pop("en", 0)
    return _NAMES[votes.most_common(1)[0][0]] if votes.total() > english else "english"


def _vote(passage: str) -> str:
    scores: dict[str, float] = dict(_identifier().rank(passage))
    best = max(scores, key=scores.__getitem__)
    if not _LATIN.search(passage):
        return best if _OTHER_SCRIPTS.search(passage) else "en"
    return (
        best if scores[best] - scores["en"] > max(_LEAD, len(passage) * _LEAD_A_CHARACTER) else "en"
    )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(list(_NAMES))
    return identifier
