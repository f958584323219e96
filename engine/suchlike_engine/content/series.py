"""The part of a title that sequels, volumes and editions have in common."""

import re

from suchlike_engine.search.analyser import Analyser
from suchlike_engine.search.titles import title_key
from suchlike_engine.values.folding import single_spaced

_SUBTITLE = re.compile(r"(?::\s|\s[-–—|]\s|\s[(\[]).*")
_NUMBERING = re.compile(
    r",? (?:(?i:part|vol\.?|volume|chapter|book|season|episode) \w+"  # "Part Two"
    r"|#?\d{1,2}"  # "2" or "#2"
    r"|I{2,3}|IV|VI{0,3}|IX|X)$"  # "II"
)
_ARTICLE = re.compile(r"^(?:the|an?) |, (?:the|an?)$", re.IGNORECASE)


def series_names(title: str, analyser: Analyser) -> dict[str, str]:
    """Return the names that a title's series may have, as tokens with their labels.

    One is the title without its subtitle, number and article. Another is its first two words, as in
    "Harry Potter", unless one of them is a stop word.
    """
    name = single_spaced(title)
    name = _SUBTITLE.sub("", name).rstrip()
    name = _NUMBERING.sub("", name)
    name = _ARTICLE.sub("", name)
    labels = [name]
    words = name.split(" ", 2)
    opening = " ".join(words[:2]).rstrip(",;")
    if len(words) > 2 and len(analyser.terms(opening)) > 1:
        labels.append(opening)
    # Without a final s, "Aliens" is in the series of "Alien".
    return {title_key(label).removesuffix("s"): label for label in labels if label}
