"""Find what the titles of a product's variants have in common."""

from collections.abc import Iterable, Sequence

import regex

from suchlike_engine.values.folding import single_spaced

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:['’.][\p{L}\p{N}]+)*")
# What is left once "Red" and "M" are cut from "Tee (Red, M)", "Tee - Red - Acme" or "Tee in Red,
# size M".
_EMPTY_BRACKETS = regex.compile(r"[(\[][\s,/|:;–—-]*+[)\]]")
_SEPARATOR_RUN = regex.compile(r"([,/|:;–—-])(?:\s*+[,/|:;–—-])++")
_LOOSE_END = regex.compile(r"(?r)(?:[\s,/|:;–—-]|\b(?:in|size|colou?r)\b)+$", regex.IGNORECASE)
_SEPARATORS = " ,/|:;–—-"


def share_a_stem(titles: Iterable[str]) -> bool:
    """Return whether the titles share their opening words, for at least half of the shortest.

    Blank titles are skipped.
    """
    worded = [_WORD.findall(title.casefold()) for title in set(titles) if title]
    if len(worded) < 2:
        return True
    half = (min(map(len, worded)) + 1) // 2
    return half > 0 and all(title[:half] == worded[0][:half] for title in worded)


def product_title(titles: Sequence[str], options: Sequence[Sequence[str]]) -> str:
    """Return the first title without what sets the variants apart.

    `options` holds each variant's colour, size and so on.
    """
    if len(set(titles)) == 1:
        return titles[0]
    shared_options = set(options[0]).intersection(*options[1:])
    bare = [
        _without(title, set(own) - shared_options)
        for title, own in zip(titles, options, strict=True)
    ]
    shared = set.intersection(*(set(_WORD.findall(title.casefold())) for title in bare))
    title = _WORD.sub(lambda word: word[0] if word[0].casefold() in shared else "", bare[0])
    title = _EMPTY_BRACKETS.sub("", title)
    title = _SEPARATOR_RUN.sub(r"\1", title)
    title = _LOOSE_END.sub("", title).lstrip(_SEPARATORS)
    title = single_spaced(title).replace(" ,", ",")
    return title if _WORD.search(title) else titles[0]


def _without(title: str, options: set[str]) -> str:
    """Cut the last mention of each option, since "Red Wing Boot - Red" is still a Red Wing."""
    for option in sorted(options, key=lambda option: (-len(option), option)):
        start = title.lower().rfind(option.lower())
        end = start + len(option)
        is_whole = (
            start >= 0
            and not title[start - 1 : start].isalnum()
            and not title[end : end + 1].isalnum()
        )
        if is_whole:
            title = title[:start] + title[end:]
    return title
