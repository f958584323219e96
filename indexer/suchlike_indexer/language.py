"""The language of a catalog's text."""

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
_CHARACTERS = 400
_LATIN = regex.compile(r"\p{Latin}+")
_OTHER_SCRIPTS = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")
_LEAD = 20  # in log probability


def detect_language(texts: Sequence[str]) -> str:
    """English, unless the evidence for another language is clear. Names and short titles are evidence of little."""
    present = [text for text in texts[:: len(texts) // (_TEXTS * 4) + 1] if text]
    sample = " ".join(text[:_CHARACTERS] for text in present[:: len(present) // _TEXTS + 1])
    latin = sum(map(len, _LATIN.findall(sample)))
    if len(_OTHER_SCRIPTS.findall(sample)) * 2 > latin:
        sample = _LATIN.sub("", sample)  # brands and model numbers
    elif not latin:
        return "english"
    scores = dict(_identifier().rank(sample.lower()))
    best = max(scores, key=scores.__getitem__)
    return _NAMES[best] if scores[best] - scores["en"] > _LEAD or not _LATIN.search(sample) else "english"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(list(_NAMES))
    return identifier
