"""Detect the language of a catalog's text."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

# The languages that can be detected, by ISO 639-1 code. A name is Snowball's if it has a stemmer.
_NAMES = {
    "ar": "arabic", "bg": "bulgarian", "bn": "bengali", "ca": "catalan", "cs": "czech",
    "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "et": "estonian", "fa": "persian", "fi": "finnish", "fr": "french", "gu": "gujarati",
    "he": "hebrew", "hi": "hindi", "hr": "croatian", "hu": "hungarian", "hy": "armenian",
    "id": "indonesian", "it": "italian", "ja": "japanese", "ka": "georgian", "kn": "kannada",
    "ko": "korean", "lt": "lithuanian", "lv": "latvian", "ml": "malayalam", "mr": "marathi",
    "ne": "nepali", "nl": "dutch", "no": "norwegian", "pa": "punjabi", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sk": "slovak", "sl": "slovene",
    "sr": "serbian", "sv": "swedish", "ta": "tamil", "te": "telugu", "th": "thai",
    "tr": "turkish", "uk": "ukrainian", "ur": "urdu", "vi": "vietnamese", "zh": "chinese",
}  # fmt: skip
# Up to this many distinct texts are read, from a spread of four times as many that may repeat.
_SAMPLED_TEXTS = 400
_SCANNED_TEXTS = 4 * _SAMPLED_TEXTS
# This many characters are read of each text, and each passage of this many has one vote.
_PASSAGE_LENGTH = 400
# How far ahead of English another language must be, in log probability: in all, and for each
# character of the passage.
_MIN_LEAD = 40
_MIN_LEAD_PER_CHARACTER = 0.4

_DIGITS = regex.compile(r"\d+")
_LATIN = regex.compile(r"\p{Latin}+")
_OTHER_SCRIPTS = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")


def detect_language(texts: Sequence[str]) -> str:
    """Return "english", unless most passages are clearly in another language.

    English is the default because names and short titles prove little.
    """
    sample = _sample(texts)
    starts = range(0, len(sample), _PASSAGE_LENGTH)
    votes = Counter(_vote(sample[start : start + _PASSAGE_LENGTH]) for start in starts)
    english_votes = votes.pop("en", 0)
    if votes.total() <= english_votes:
        return "english"
    [(code, _)] = votes.most_common(1)
    return _NAMES[code]


def _sample(texts: Sequence[str]) -> str:
    """Join the openings of evenly spread texts, in lower case and without digits."""
    scanned = texts[:: len(texts) // _SCANNED_TEXTS + 1]
    distinct = list(dict.fromkeys(text for text in scanned if text))
    sampled = distinct[:: len(distinct) // _SAMPLED_TEXTS + 1]
    sample = " ".join(text[:_PASSAGE_LENGTH] for text in sampled)
    sample = " ".join(_DIGITS.sub(" ", sample.lower()).split())
    latin_letters = sum(map(len, _LATIN.findall(sample)))
    other_letters = len(_OTHER_SCRIPTS.findall(sample))
    if other_letters > latin_letters / 2:
        # Beside this much of another script, the Latin words are brands and model names.
        sample = " ".join(_LATIN.sub(" ", sample).split())
    return sample


def _vote(passage: str) -> str:
    """Return the code of a passage's language, or "en" if that is in doubt."""
    scores: dict[str, float] = dict(load_identifier().rank(passage))
    best = max(scores, key=scores.__getitem__)
    if _LATIN.search(passage):
        min_lead = max(_MIN_LEAD, len(passage) * _MIN_LEAD_PER_CHARACTER)
        is_clear = scores[best] - scores["en"] > min_lead
    else:
        is_clear = _OTHER_SCRIPTS.search(passage) is not None
    return best if is_clear else "en"


@cache
def load_identifier() -> Any:
    """Load langid's naive Bayes classifier (Lui and Baldwin, 2012)."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(list(_NAMES))
    return identifier
