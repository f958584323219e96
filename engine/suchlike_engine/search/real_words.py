"""Ask a text model whether a word is a real one, which the catalog alone cannot say."""

from typing import Protocol

from suchlike_engine.arrays import Floats

# A vocabulary has few plurals, so these endings are tried off too.
_PLURAL_ENDINGS = ("s", "es")
# Random letters break into tokens of about two letters each. Rare words break into longer ones.
_MIN_LETTERS_PER_TOKEN = 2.6
# Two spellings of one word, such as "colour" and "color", are this far above chance, as a share of
# the way to a cosine of 1.
_SAME_MEANING = 0.7


class LanguageModel(Protocol):
    """What search uses of the text model, besides the query's embedding."""

    @property
    def chance_cosine(self) -> float:
        """The cosine of unrelated texts."""

    def count_pieces(self, word: str) -> int:
        """Return how many tokens a word is, or 0 if it cannot be read."""

    def encode_query(self, text: str) -> Floats:
        """Return a text's unit vector."""


def is_real_word(model: LanguageModel | None, word: str) -> bool:
    """Return whether a word, or its singular, is in the model's vocabulary."""
    if model is None:
        return False
    forms = dict.fromkeys([word, *map(word.removesuffix, _PLURAL_ENDINGS)])
    return any(model.count_pieces(form) == 1 for form in forms if form == word or len(form) > 3)


def looks_like_a_word(model: LanguageModel, word: str) -> bool:
    """Return whether a word's embedding can mean anything. One of random letters does not."""
    pieces = model.count_pieces(word)
    if not word.isascii():
        return pieces > 0  # other scripts have shorter tokens, so there is no telling
    return word.isalpha() and (pieces == 1 or 0 < pieces <= len(word) / _MIN_LETTERS_PER_TOKEN)


def above_chance(model: LanguageModel, share: float) -> float:
    """Return the cosine that is this share of the way from that of unrelated texts to 1."""
    return model.chance_cosine + share * (1 - model.chance_cosine)


def mean_the_same(model: LanguageModel, word: str, other: str) -> bool:
    """Return whether the model takes two words for nearly the same."""
    cosine = float(model.encode_query(word) @ model.encode_query(other))
    return cosine >= above_chance(model, _SAME_MEANING)
