"""Find where a text names another item, as in: the prequel to "Breaking Bad"."""

import re
from collections.abc import Iterator

# A phrase in quotation marks. A straight single one must not be an apostrophe.
_QUOTED = re.compile(
    r"""["“„«]\s?([^"“”„«»\n]{2,80}?)\s?["”“»]|(?<!\w)['‘]([^'‘’\n]{2,80})['’](?!\w)"""
)
# Words after which a title follows, with no quotation marks.
_AFTER_CUE = re.compile(
    r"\b(?:(?:[Ss]equel|[Pp]requel|[Ff]ollow-up|[Cc]ompanion) to|(?:[Ss]pin-?off|[Rr]emake) "
    r"(?:of|from)) (?:the \d{4} \w+ |\d{4}['’]s )?(?=([^\n.;(]{2,80}))"
)
# A title that follows a cue has at most this many words.
_MAX_TITLE_WORDS = 8
# What a title has after its name proper: a year, or a subtitle.
_YEAR = re.compile(r"\s*\(\d{4}\)$")
_SUBTITLE = re.compile(r":\s.*")
_TRAILING = " ,.;:!?"


def named_phrases(text: str) -> Iterator[list[str]]:
    """Yield, for each place where a text seems to name a work, its likely titles, longest first."""
    for double, single in _QUOTED.findall(text):
        phrase = (double or single).rstrip(_TRAILING)
        if phrase and not phrase[0].islower():
            yield [phrase]
    for following in _AFTER_CUE.findall(text):
        words = following.split()[:_MAX_TITLE_WORDS]
        if words and not words[0][0].islower():
            # A title ends with the clause, or before a word in lower case.
            ends = [
                end
                for end in range(len(words), 0, -1)
                if end == len(words) or words[end][0].islower() or words[end - 1][-1] == ","
            ]
            yield [" ".join(words[:end]).rstrip(_TRAILING) for end in ends]


def short_title(title: str) -> str:
    """Return a title as a text would cite it, without its year."""
    return _YEAR.sub("", title).strip().rstrip(_TRAILING)


def main_title(title: str) -> str:
    """Return a title without its year and its subtitle."""
    return _SUBTITLE.sub("", short_title(title))


def names_work(text: str, title: str) -> bool:
    """Return whether a text has a title, with or without its subtitle."""
    return main_title(title).casefold() in text.casefold()
