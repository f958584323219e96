"""Find where a text names another item, as in: the prequel to "Breaking Bad"."""

import re
from collections.abc import Iterator

# A phrase in double quotation marks, and in single ones that are no apostrophes. The second group
# is the first letter of a word that follows it directly.
_QUOTED = (
    re.compile(r"""["“„«]\s?([^"“”„«»\n]{2,80}?)\s?["”“»](?= (\w)|)"""),
    re.compile(r"['‘](?<!\w.)([^'‘’\n]{2,80})['’](?!\w)(?= (\w)|)"),
)
# Words after which a title follows, with no quotation marks. A plain search for each is far quicker
# than one pattern for all, and the first letter, which may be a capital, is left off.
_CUES = (
    "equel to ",
    "ollow-up to ",
    "ompanion to ",
    "pin-off of ",
    "pin-off from ",
    "pinoff of ",
    "emake of ",
)
_AFTER_CUE = re.compile(r"(?:the \d{4} \w+ |\d{4}['’]s )?([^\n.;(]{2,80})")
# A title that follows a cue has at most this many words.
_MAX_TITLE_WORDS = 8
# What a title has after its name proper: a year, or a subtitle.
_YEAR = re.compile(r"\s*\(\d{4}\)$")
_SUBTITLE = re.compile(r":\s.*")
_TRAILING = " ,.;:!?"


def named_phrases(text: str) -> Iterator[list[str]]:
    """Yield, for each place where a text seems to name a work, its likely titles, longest first."""
    for pattern in _QUOTED:
        for quoted, next_letter in pattern.findall(text):
            phrase = quoted.rstrip(_TRAILING)
            # A nickname has a name right after it, as in: Dwayne "The Rock" Johnson.
            is_nickname = phrase == quoted and next_letter.isupper()
            if phrase and not phrase[0].islower() and not is_nickname:
                yield [phrase]
    for cue in _CUES:
        if cue in text:
            yield from _after_cue(text.split(cue)[1:])


def _after_cue(rests: list[str]) -> Iterator[list[str]]:
    for found in filter(None, map(_AFTER_CUE.match, rests)):
        words = found[1].split()[:_MAX_TITLE_WORDS]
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
