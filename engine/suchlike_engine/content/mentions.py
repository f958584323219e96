"""The people, places and works that a text names, such as a director who has no column."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import groupby

import regex

from suchlike_engine.search.analyser import Analyser, analyser_of

# An initial, or a word that starts with a capital and ends without one.
_CAPITALISED = r"(?:\p{Lu}\.|\p{Lu}[\p{L}\p{M}-]*\p{Ll}\p{M}*)"
# Two or more of those in a row, perhaps with a Roman numeral.
_NAME = regex.compile(
    rf"(?<![\p{{L}}-]){_CAPITALISED}(?: {_CAPITALISED})+(?: [IVX]{{2,}})?(?!\p{{L}})"
)
_ALSO_NAMES = frozenset({"May", "Will"})  # stop words that people are called
_MAX_NAMES = 8  # the first names in a text are those that it is about
_MAX_WORDS = 4  # a longer run of capitalised words is a heading
_CACHED_WORDS = 50_000


def mentions(text: str, known: str, analyser: Analyser) -> list[str]:
    """Return the first proper names in a text, in order, leaving out any that `known` contains."""
    is_in_a_name = _name_test(analyser.language)
    names: dict[str, None] = {}
    for run in _NAME.findall(text):
        for name in _names_in(run, is_in_a_name):
            if name not in known:
                names[name] = None
        if len(names) >= _MAX_NAMES:
            break
    return list(names)[:_MAX_NAMES]


def _names_in(run: str, is_in_a_name: Callable[[str], bool]) -> list[str]:
    """Return the names in a run of capitalised words.

    A stop word with a capital opens a sentence, as in "When Ann Lee" or, where a paragraph had no
    full stop, in "Pure Cycles The". So it is part of no name, and it ends the name before it.
    """
    words = run.split(" ")
    if all(map(is_in_a_name, words)):
        return [run] if len(words) <= _MAX_WORDS else []
    groups = [list(group) for is_name, group in groupby(words, is_in_a_name) if is_name]
    return [" ".join(group) for group in groups if 1 < len(group) <= _MAX_WORDS]


@cache
def _name_test(language: str) -> Callable[[str], bool]:
    """Return a function that tells whether a capitalised word can be part of a name."""
    analyser = analyser_of(language)

    @lru_cache(_CACHED_WORDS)
    def is_in_a_name(word: str) -> bool:
        return "." in word or word.isupper() or word in _ALSO_NAMES or bool(analyser.terms(word))

    return is_in_a_name
