"""Correct, complete, split or join the words of a query that the catalog lacks.

It is a noisy channel (Kernighan, Church and Gale, 1990): a guess is as likely as its word is common,
and as its slip is small. The context is how well the best item with that word has the whole query.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.places import documents_of, fields_of, followed_by
from suchlike_engine.search.real_words import LanguageModel, is_real_word, mean_the_same
from suchlike_engine.search.scan import ADJACENT, COVERAGE, WHOLE_TITLE, Reading, Scan, scan
from suchlike_engine.search.spelling import Guess, loosely_together, run_together, slips
from suchlike_engine.search.terms import FoundTerm, find_word, importance_of
from suchlike_engine.search.words import key_of

# Only so many of a query's words are corrected, and the model is asked about so many pairs.
_MAX_CORRECTED = 8
_MAX_COMPARED = 2

# A guess's log odds: these for each edit, and for an item that has all of the query, has it in
# order, and has it as its title.
_PER_EDIT = -8.0
_CONTEXT = {COVERAGE: 8.0, ADJACENT: 5.0, WHOLE_TITLE: 3.0}
# The log of a word's count is added, and this times the log of its count in titles.
_TITLE_COUNT_WEIGHT = 0.5
# Guesses that are this close to the best, this many, still find a title that starts with them.
_RUNNER_UP_MARGIN = 8.0
_MAX_RUNNERS_UP = 4
_RUNNER_UP_FIT = 0.8

# In edits: to take the last word as unfinished, which is likelier than any slip, and to take a word
# as an inflection of one of the catalog's.
_UNFINISHED_COST = -0.2
_INFLECTED_COST = 0.3
# A shorter start is completed only to the words of titles and tags.
_MIN_COMPLETED_ANYWHERE = 4
# A real word this long is taken as finished.
_MIN_FINISHED_LENGTH = 5
# What the completions other than the likeliest count for.
_OTHER_COMPLETIONS_WEIGHT = 0.5
# An item bears a guess out if it has this share of the query in order.
_BORNE_OUT = 0.9


class _Doubt(NamedTuple):
    """A word that the catalog lacks."""

    guesses: list[Guess]  # one with no words stands for all completions
    is_real: bool


class Corrected(NamedTuple):
    """A query's terms as they were meant."""

    terms: list[FoundTerm]
    edits: dict[tuple[int, int], str]  # for stretches of the query's text
    is_respelled: bool  # some edit does more than finish the last word


def correct(
    corpus: Corpus, terms: list[FoundTerm], settled: Collection[int], model: LanguageModel | None
) -> Corrected:
    """Return the terms with the doubtful ones replaced. Those at `settled` are known to be meant."""
    lacking = [
        at
        for at, each in enumerate(terms)
        if each.word and not each.is_stop_word and not each.term.is_fixed and at not in settled
        if not corpus.has(each.word)
    ]
    doubts = {at: _doubt(corpus, terms, at, model) for at in lacking[:_MAX_CORRECTED]}
    doubts = {at: doubt for at, doubt in doubts.items() if doubt.guesses}
    if not doubts:
        return Corrected(terms, {}, False)

    chooser = _Chooser(corpus, terms, doubts, model)
    meant: list[FoundTerm] = []
    edits = {}
    is_respelled = False
    for at, each in enumerate(terms):
        guesses = chooser.ranked(at, doubts[at]) if at in doubts else []
        if not guesses:
            meant.append(each)
            continue
        best, *runners_up = guesses
        words = chooser.written(best, each.word)
        found = [replace(find_word(corpus, each.term, word), is_corrected=True) for word in words]
        if not best.words:
            found[0].add(best.places, 1, f"{each.word}…", _OTHER_COMPLETIONS_WEIGHT, 1.0)
        if len(found) == 1:
            for guess in runners_up:
                found[0].add(guess.places, len(guess.words) or 1, "", 0.0, _RUNNER_UP_FIT)
        meant += found
        if words != [each.word]:
            edits[each.term.start, each.term.end] = " ".join(words)
            # A word that lacks only its last letter, and can end in no other way, is misspelt.
            lacks_a_letter = len(words[0]) == len(each.word) + 1
            is_sole = len(found[0].places) >= len(best.places)
            is_respelled |= bool(best.words) or (lacks_a_letter and is_sole)
    return Corrected(meant, edits, is_respelled)


def _doubt(corpus: Corpus, terms: list[FoundTerm], at: int, model: LanguageModel | None) -> _Doubt:
    """Return what one word may have been meant as."""
    word = terms[at].word
    key = key_of(word)
    is_real = is_real_word(model, word)
    guesses = []
    if len(terms[at].places):
        if is_real:
            return _Doubt([], is_real)
        guesses.append(Guess((word,), terms[at].places, _INFLECTED_COST))
    if at == len(terms) - 1 and not (is_real and len(key) >= _MIN_FINISHED_LENGTH):
        places = corpus.starting(
            word, "names" if len(key) < _MIN_COMPLETED_ANYWHERE else "anywhere"
        )
        if len(places):
            guesses.append(Guess((), places, _UNFINISHED_COST))
    together = run_together(corpus, key)
    guesses += together
    if not together and not is_real:
        guesses += loosely_together(corpus, key)
    return _Doubt(guesses + slips(corpus, key), is_real)


class _Chooser:
    """Weighs the guesses for all doubtful words in one scan."""

    def __init__(
        self,
        corpus: Corpus,
        terms: list[FoundTerm],
        doubts: dict[int, _Doubt],
        model: LanguageModel | None,
    ) -> None:
        self._corpus = corpus
        self._terms = terms
        self._model = model
        self._comparisons_left = _MAX_COMPARED
        readings = [each.reading(at) for at, each in enumerate(terms) if at not in doubts]
        for at, doubt in doubts.items():
            readings += [
                Reading(guess.places, at, at + 1, len(guess.words) or 1, "")
                for guess in doubt.guesses
            ]
        importance = importance_of(terms)
        self._other_words = int(np.count_nonzero(importance)) - 1
        self._scan: Scan = scan(corpus, readings, importance)
        self._context = self._scan.features[:, list(_CONTEXT)] @ np.array(list(_CONTEXT.values()))

    def ranked(self, at: int, doubt: _Doubt) -> list[Guess]:
        """Return the guess to take and its runners-up, or nothing to leave the word alone."""
        weighed = [(self._log_odds(guess), guess) for guess in doubt.guesses if len(guess.places)]
        weighed.sort(key=lambda pair: -pair[0])
        weighed = [pair for pair in weighed if self._is_credible(pair[1], at, doubt.is_real)]
        return [
            guess
            for odds, guess in weighed[: 1 + _MAX_RUNNERS_UP]
            if odds >= weighed[0][0] - _RUNNER_UP_MARGIN
        ]

    def written(self, guess: Guess, typed: str) -> list[str]:
        """Return a guess as the catalog writes it. Of completions, it is that of the best items."""
        corpus = self._corpus
        if guess.words:
            return [corpus.commonest(word) or word for word in guess.words]
        found = self._found(guess)
        context = self._context[found]
        among = np.zeros(len(corpus.visible), bool)
        among[self._scan.documents[found[context >= context.max() - _CONTEXT[WHOLE_TITLE]]]] = True
        return [corpus.commonest(key_of(typed), prefix=True, among=among) or typed]

    def _found(self, guess: Guess) -> Rows:
        """Return where in the scan the document of each of a guess's places is."""
        return self._scan.documents.searchsorted(documents_of(guess.places))

    def _log_odds(self, guess: Guess) -> float:
        in_titles = np.count_nonzero(self._corpus.is_title[fields_of(guess.places)])
        prior = math.log(len(guess.places)) + _TITLE_COUNT_WEIGHT * math.log1p(in_titles)
        return prior + _PER_EDIT * guess.cost + float(self._context[self._found(guess)].max())

    def _is_credible(self, guess: Guess, at: int, is_real: bool) -> bool:
        """Return whether a guess is safe. "couch" must not become "pouch", nor "cap" "cat"."""
        if not guess.words:
            return True
        if not is_real:
            is_borne_out = self._other_words > 0 and self._is_borne_out(guess)
            return not guess.needs_context or is_borne_out or self._has_neighbour(guess, at)
        if len(guess.words) > 1:
            return False  # its halves are a reading of it anyway
        if self._other_words > 1 and self._is_borne_out(guess):
            return True
        if self._model is None or guess.needs_context or not self._comparisons_left:
            return False
        self._comparisons_left -= 1
        return mean_the_same(self._model, self._terms[at].word, guess.words[0])

    def _has_neighbour(self, guess: Guess, at: int) -> bool:
        """Return whether an item has a guess beside the query's word before it or after it."""
        before, after = self._terms[max(0, at - 1) : at], self._terms[at + 1 : at + 2]
        pairs = [
            followed_by(each.places, each.length, guess.places)
            for each in before
            if not each.is_stop_word
        ]
        pairs += [
            followed_by(guess.places, 1, each.places) for each in after if not each.is_stop_word
        ]
        return any(map(len, pairs))

    def _is_borne_out(self, guess: Guess) -> bool:
        return bool(self._scan.features[self._found(guess), ADJACENT].max() >= _BORNE_OUT)
