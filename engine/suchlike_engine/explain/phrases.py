"""Pieces of sentences that several kinds of reason share."""

from collections.abc import Sequence

_MAX_MATCHED_WORDS = 4


def listed(words: Sequence[str]) -> str:
    """Join words as in "a, b and c"."""
    if len(words) < 3:
        return " and ".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def the_words(words: str, count: int) -> str:
    """Put "the word" or "the words" before a list of this many."""
    return f"the word {words}" if count == 1 else f"the words {words}"


def matched_words(words: Sequence[str], amounts: Sequence[float]) -> str:
    """Name the few of a query's words that add most to a score, in the query's order.

    It is empty if none adds.
    """
    if not amounts:
        return ""
    least = max(sorted(amounts)[-_MAX_MATCHED_WORDS:][0], 1e-9)
    found = [word for word, amount in zip(words, amounts, strict=True) if amount >= least][
        :_MAX_MATCHED_WORDS
    ]
    return the_words(listed(found), len(found)) if found else ""
