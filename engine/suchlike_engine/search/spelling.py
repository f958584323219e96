"""What a word that the catalog lacks may have been meant as, and how unlikely each slip is."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from suchlike_engine.search.corpus import Corpus, Where
from suchlike_engine.search.lexicon import sound_of
from suchlike_engine.search.memo import remembered
from suchlike_engine.search.places import NOWHERE, Places, followed_by, in_documents_of
from suchlike_engine.search.real_words import LanguageModel, is_real_word
from suchlike_engine.search.words import is_number, key_of

# A word of this many letters may have one slip, and of this many, two.
_ONE_SLIP_FROM = 4
_TWO_SLIPS_FROM = 8
# So may a word this much shorter, if the query's other words bear it out.
_SHORTER_IN_CONTEXT = {1: 3, 2: 5}
_MAX_EDITS_BY_EAR = 3
# A longer word is not corrected or split.
_MAX_LENGTH = 40
# The likeliest corrections, this many, are weighed against the rest of the query.
_MAX_GUESSES = 24
# One of the catalog's words is a misspelling if it is this long, and another this much commoner.
_MIN_MISSPELT_LENGTH = 5
_USUAL_ODDS = 20

# Costs are in edits. These slips are commoner than others, and a wrong first letter is rarer.
_SAME_SOUND_DISCOUNT = 0.3
_SAME_SOUND_FURTHER_EDIT = 0.3  # to spell by ear is one slip, however many letters it changes
_SAME_LETTERS_DISCOUNT = 0.2  # letters swapped, doubled or not doubled
_LEFT_OUT_DISCOUNT = 0.15
_FIRST_LETTER_COST = 0.2
_SPACE_COST = 0.7
_SPACE_BEFORE_SCRAP_COST = 1.2
# Of words that are run together, one this long may be in another inflection.
_MIN_INFLECTED_PIECE = 5
# Words that the catalog has, but never side by side, must each be this long to be told apart.
_MIN_LOOSE_PIECE = 3
_LOOSE_SPACE_COST = 1.6


class Guess(NamedTuple):
    """Words that the catalog has, which may have been meant."""

    words: tuple[str, ...]
    places: Places
    cost: float
    needs_context: bool = False  # by itself, it would as likely be wrong


def slips(corpus: Corpus, key: str, where: Where = "anywhere") -> list[Guess]:
    """Return the visible words that a key may be a misspelling of, the likeliest first."""
    allowed = [edits for edits, length in _SHORTER_IN_CONTEXT.items() if len(key) >= length]
    if not allowed or len(key) > _MAX_LENGTH:
        return []
    sound = sound_of(key, corpus.analyser)
    near: set[str] = set()
    for lexicon in corpus.lexicons():
        near.update(lexicon.near(key, max(allowed)))
        sounding = lexicon.sounding(sound)
        near.update(word for word in sounding if OSA.distance(key, word) <= _MAX_EDITS_BY_EAR)
    alike = {word for word in near if sound and sound_of(word, corpus.analyser) == sound}

    guesses: list[Guess] = []
    for cost, word in sorted((_cost(key, word, word in alike), word) for word in near):
        if len(guesses) == _MAX_GUESSES:
            break
        places = corpus.spelled(word, "names" if corpus.analyser.is_stop_word(word) else where)
        if is_number(word) or not len(places):
            continue
        guesses.append(Guess((word,), places, cost, _needs_context(key, word, word in alike)))
    return guesses


@remembered
def usual_spelling(corpus: Corpus, spelling: str, model: LanguageModel | None) -> str:
    """Return the word that one of the catalog's own misspells, or "".

    It must be far commoner, and differ only in one of the commonest kinds of slip.
    """
    key = key_of(spelling)
    if not _MIN_MISSPELT_LENGTH <= len(key) <= _MAX_LENGTH:
        return ""
    if is_real_word(model, spelling):
        return ""
    near = _one_edit_away(corpus, key)
    sound = sound_of(key, corpus.analyser) if near else ""
    counts = {
        word: len(corpus.word(word))
        for word in sorted(near)
        if set(word) == set(key) or (sound and sound == sound_of(word, corpus.analyser))
        if corpus.has(word)
    }
    usual = max(counts, key=counts.__getitem__, default="")
    if not usual or counts[usual] < _USUAL_ODDS * len(corpus.word(spelling)):
        return ""
    return usual


def _one_edit_away(corpus: Corpus, key: str) -> set[str]:
    """Return the spellings that are one edit from a key. They include hidden ones."""
    return {word for lexicon in corpus.lexicons() for word in lexicon.near(key, 1)} - {key}


@remembered
def neighbours_in_titles(corpus: Corpus, key: str) -> Places:
    """Return the places in titles of the words that are one slip from a key."""
    if not _ONE_SLIP_FROM <= len(key) <= _MAX_LENGTH:
        return NOWHERE
    near = _one_edit_away(corpus, key)
    return np.concatenate([NOWHERE, *(corpus.spelled(word, "title") for word in near)])


def slipped_starts(corpus: Corpus, key: str) -> list[Guess]:
    """Return the beginnings of visible names that are one slip from a key."""
    if not _ONE_SLIP_FROM <= len(key) <= _MAX_LENGTH:
        return []
    starts = sorted({start for lexicon in corpus.lexicons() for start in lexicon.near_starts(key)})
    # To drop a letter of a short key would leave too little to go on.
    starts = [start for start in starts if len(start) >= _ONE_SLIP_FROM and not is_number(start)]
    return [Guess((start,), corpus.starting(start, "names"), 1.0) for start in starts]


def _needs_context(typed: str, word: str, sounds_alike: bool) -> bool:
    """Return whether a slip changes too much of a word to be believed by itself."""
    edits = OSA.distance(typed, word)
    if sounds_alike:
        return 2 * edits >= max(len(typed), len(word))  # "fone" is "phone", two edits in five
    return len(typed) < (_ONE_SLIP_FROM if edits == 1 else _TWO_SLIPS_FROM)


def _cost(typed: str, word: str, sounds_alike: bool) -> float:
    edits = OSA.distance(typed, word)
    each = 1.0
    if set(typed) == set(word):
        each -= _SAME_LETTERS_DISCOUNT
    elif len(word) - len(typed) == edits:
        each -= _LEFT_OUT_DISCOUNT
    if sounds_alike:
        return each - _SAME_SOUND_DISCOUNT + (edits - 1) * _SAME_SOUND_FURTHER_EDIT
    return edits * each + (_FIRST_LETTER_COST if typed[0] != word[0] else 0)


def run_together(
    corpus: Corpus, key: str, where: Where = "anywhere", unfinished: bool = False
) -> list[Guess]:
    """Return words that the catalog has side by side, and that make this key without spaces.

    With `unfinished`, the last may be only the start of a word.
    """
    guesses = []
    tried: set[int] = set()  # going on from each letter only once keeps the work quadratic

    def find(start: int, end: int) -> Places:
        if unfinished and end == len(key):
            return corpus.starting(key[start:], where)
        if end - start >= _MIN_INFLECTED_PIECE and key[start:end].isalpha():
            return corpus.word(key[start:end], where)
        return corpus.spelled(key[start:end], where)

    def go_on(words: tuple[str, ...], places: Places, start: int) -> None:
        tried.add(start)
        for end in range(len(key) if words else len(key) - 1, start, -1):
            if end in tried:
                continue
            longer = followed_by(places, len(words), find(start, end)) if words else find(0, end)
            if len(longer) and end == len(key):
                guesses.append(Guess((*words, key[start:]), longer, _space_cost(key[start:])))
            elif len(longer):
                go_on((*words, key[start:end]), longer, end)

    if len(key) <= _MAX_LENGTH:
        go_on((), NOWHERE, 0)
    return guesses


def _space_cost(last: str) -> float:
    """Return the cost of missing spaces. A last piece of a letter or two is more often a slip."""
    return _SPACE_COST if len(last) >= _MIN_LOOSE_PIECE else _SPACE_BEFORE_SCRAP_COST


@remembered
def halves(corpus: Corpus, word: str, shortest: int) -> list[tuple[str, str]]:
    """Return the ways to cut a word into two visible ones that are not stop words."""
    key = key_of(word)
    if len(key) > _MAX_LENGTH:
        return []
    # The halves are of use only where one item has both, so only within a segment.
    pairs = {pair for lexicon in corpus.lexicons() for pair in lexicon.spellings.halves(key)}
    return [
        (first, second)
        for first, second in sorted(pairs)
        if len(first) >= shortest and len(second) >= max(shortest, 2)
        if not (corpus.analyser.is_stop_word(first) or corpus.analyser.is_stop_word(second))
        if corpus.has(first) and corpus.has(second)
    ]


@remembered
def side_by_side(corpus: Corpus, first: str, second: str) -> Places:
    """Return the places of two words in a row."""
    return corpus.phrase((first, second))


def loosely_together(corpus: Corpus, key: str) -> list[Guess]:
    """Return pairs of words that make this key, and that some item has apart."""
    guesses = []
    for pair in halves(corpus, key, _MIN_LOOSE_PIECE):
        first, second = map(corpus.spelled, pair)
        places = in_documents_of(first, second)
        if len(places):
            guesses.append(Guess(pair, places, _LOOSE_SPACE_COST))
    return guesses
