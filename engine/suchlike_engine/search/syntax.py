"""Parse what someone typed into terms, "quoted phrases" and -excluded words. Any text is valid."""

import re
from collections import Counter
from typing import NamedTuple

from suchlike_engine.search.words import is_number, is_unspaced, normalised, word_spans
from suchlike_engine.values.folding import single_spaced

# Only this many characters and words are read, which bounds the work of a query.
MAX_CHARACTERS = 1_000
MAX_WORDS = 48
_MAX_REPEATS = 3
# Beside a number and a hyphen, this many letters or fewer are part of a code, as in "TN-2420".
_MAX_CODE_LETTERS = 3

_QUOTES = '"“”„«»「」'
# A quote opens only at the start of a word, so that 27" is a size. A minus before a digit is a sign.
_OPERATOR = re.compile(
    rf"(?<![^\s(])(?:(?P<minus>-?)[{_QUOTES}][^{_QUOTES}]+[{_QUOTES}]|-(?P<excluded>[^\W\d_]\S*))"
)


class Term(NamedTuple):
    """One word of a query, or the pieces of one code."""

    words: tuple[str, ...]
    start: int  # where it is in the query's normalised text
    end: int
    is_fixed: bool = False  # it is not to be corrected, being quoted or a piece of a code


class ParsedQuery(NamedTuple):
    """A query's parts. The words of `phrases` are among the terms too."""

    text: str  # normalised
    terms: list[Term]
    phrases: list[list[str]]  # an item must have each
    excluded: list[list[str]]  # and none of these
    operators: list[tuple[int, int]]  # the stretches of `text` that are quotes or exclusions


def parse_query(typed: str) -> ParsedQuery:
    """Split a query into its parts."""
    text = _read(typed)
    spans = word_spans(text)[:MAX_WORDS]
    query = ParsedQuery(text, [], [], [], [])
    quoted: set[tuple[int, int]] = set()
    for operator in _OPERATOR.finditer(text):
        opening, closing = operator.span()
        inside = [span for span in spans if opening <= span[0] < closing]
        if not inside:
            continue
        words = [text[start:end] for start, end in inside]
        if operator["minus"] or operator["excluded"]:
            query.excluded.append(words)
            query.operators.append((opening, closing))
            spans = [span for span in spans if span not in inside]
        else:
            query.phrases.append(words)
            query.operators.extend([(opening, opening + 1), (closing - 1, closing)])
            quoted.update(inside)

    for start, end in spans:
        word = text[start:end]
        before = query.terms[-1] if query.terms else None
        if before and _continues_code(before.words[-1], text[before.end : start], word):
            query.terms[-1] = Term((*before.words, word), before.start, end, before.is_fixed)
        else:
            query.terms.append(Term((word,), start, end, (start, end) in quoted))
    if len({term.words for term in query.terms}) == len(query.terms):
        return query
    return query._replace(terms=_without_many_repeats(query.terms))


def as_typed(typed: str) -> str:
    """Return the text that the model gets for a query with no operator and nothing to correct."""
    return rewritten(_read(typed), {})


def _read(typed: str) -> str:
    return normalised(typed.strip()[:MAX_CHARACTERS])[:MAX_CHARACTERS]


def _without_many_repeats(terms: list[Term]) -> list[Term]:
    """Leave out a word's later repeats, as each would be another pass over its places."""
    counts: Counter[tuple[str, ...]] = Counter()
    kept = []
    for term in terms:
        counts[term.words] += 1
        if counts[term.words] <= _MAX_REPEATS:
            kept.append(term)
    return kept


def _continues_code(before: str, between: str, word: str) -> bool:
    """Return whether two words are pieces of one code or measure, such as "xm5" or "1/2"."""
    if between not in ("", "-", "/", ".", "_") or is_unspaced(before) or is_unspaced(word):
        return False
    letters = [piece for piece in (before, word) if not is_number(piece)]
    if len(letters) == 2:
        return False
    return not between or all(len(piece) <= _MAX_CODE_LETTERS for piece in letters)


def rewritten(text: str, edits: dict[tuple[int, int], str]) -> str:
    """Return a text with some stretches, which do not overlap, replaced."""
    for (start, end), replacement in sorted(edits.items(), reverse=True):
        text = text[:start] + replacement + text[end:]
    return single_spaced(text)
