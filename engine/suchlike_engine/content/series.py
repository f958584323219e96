"""The part of a title that sequels, volumes and editions have in common."""

import re

from suchlike_engine.search.analyser import Analyser
from suchlike_engine.search.titles import title_key

_SUBTITLE = re.compile(r"(?::\s|\s[-–—|]\s|\s[(\[]).*")
_NUMBERING = re.compile(
    r",? (?:(?i:part|vol\.?|volume|chapter|book|season|episode) \w+|#?\d{1,2}|I{2,3}|IV|VI{0,3}|IX|X)$"
)
_ARTICLE = re.compile(r"^(?:the|an?) |, (?:the|an?)$", re.IGNORECASE)


def series_names(title: str, analyser: Analyser) -> dict[str, str]:
    """Tokens with their labels: the title without its subtitle and number, and its first two words if both tell."""
    name = _ARTICLE.sub("", _NUMBERING.sub("", _SUBTITLE.sub("", " ".join(title.split())).rstrip()))
    words = name.split(" ", 2)
    opening = " ".join(words[:2]).rstrip(",;")
    labels = [name, opening] if len(words) > 2 and len(analyser.terms(opening)) > 1 else [name]
    return {title_key(label).removesuffix("s"): label for label in labels if label}
