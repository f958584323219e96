"""Pieces of sentences that several kinds of reason share."""

from collections.abc import Sequence


def listed(words: Sequence[str]) -> str:
    """Join words as in "a, b and c"."""
    if len(words) < 3:
        return " and ".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def the_words(words: str, count: int) -> str:
    """Put "the word" or "the words" before a list of this many."""
    return f"the word {words}" if count == 1 else f"the words {words}"
