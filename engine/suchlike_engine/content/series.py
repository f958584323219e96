"""The part of a title that sequels, volumes and editions have in common."""

import re

from suchlike_engine.words import Analyser

_SUBTITLE = re.compile(r"\s*(?::\s|\s[-–—|]\s|\s[(\[]).*")
_NUMBERING = re.compile(
    r"[\s,]+(?:(?i:part|vol\.?|volume|chapter|book|season|episode)\s+\w+|#?\d{1,2}|I{2,3}|IV|VI{0,3}|IX|X)$"
)


def series_names(title: str, analyser: Analyser) -> dict[str, str]:
    """Tokens with their labels: the title without its subtitle and number, and the first two words of that."""
    name = _NUMBERING.sub("", _SUBTITLE.sub("", title))
    terms = analyser.terms(name) or analyser.terms(name, keep_stop_words=True)
    names = {" ".join(terms): name} if terms else {}
    if len(terms) > 2:
        names[" ".join(terms[:2])] = _up_to(name, terms[1], analyser)
    return names


def _up_to(name: str, term: str, analyser: Analyser) -> str:
    words = name.split()
    end = next((at for at, word in enumerate(words) if term in analyser.terms(word)), len(words))
    return " ".join(words[: end + 1]).rstrip(",;")
