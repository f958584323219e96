"""The people, places and works that a text names, such as a director who has no column."""

import regex

from suchlike_engine.text.words import Analyser

_CAPITALISED = r"(?:\p{Lu}\.|\p{Lu}[\p{L}\p{M}-]*\p{Ll}\p{M}*)"
_NAME = regex.compile(rf"(?<![\p{{L}}-]){_CAPITALISED}(?: {_CAPITALISED})+(?: [IVX]{{2,}})?(?!\p{{L}})")
_MOST = 8  # the first names in a text are those that it is about
_LONGEST = 4  # words; a longer run is a heading


def mentions(text: str, known: str, analyser: Analyser) -> list[str]:
    """In order, without the names that are in `known`."""
    names: dict[str, None] = {}
    for name in _NAME.findall(text):
        first, _, rest = name.partition(" ")
        name = name if "." in first or analyser.terms(first) else rest  # such as "When", which opens a sentence
        if 0 < name.count(" ") < _LONGEST and name not in known:
            names[name] = None
    return list(names)[:_MOST]
