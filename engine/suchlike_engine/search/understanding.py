"""Work out what a query means: its terms as they were meant, and every way to have each."""

from typing import NamedTuple

from suchlike_engine.arrays import Floats
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.correction import correct
from suchlike_engine.search.equivalents import WITH_EQUIVALENTS, countries, other_numerals
from suchlike_engine.search.places import followed_by
from suchlike_engine.search.real_words import LanguageModel, is_real_word
from suchlike_engine.search.scan import Reading
from suchlike_engine.search.spelling import halves, side_by_side, usual_spelling
from suchlike_engine.search.synonyms import Synonyms
from suchlike_engine.search.syntax import ParsedQuery, rewritten
from suchlike_engine.search.terms import (
    FoundTerm,
    find_terms,
    importance_of,
    with_something_to_go_on,
)
from suchlike_engine.search.unwanted import Unwanted, split_unwanted
from suchlike_engine.search.words import is_ideograph, is_unspaced

# What a place counts for, beside one of the word as it was typed.
_RESPACED_WEIGHT = 0.9
_SYNONYM_WEIGHT = 0.9
_USUAL_SPELLING_WEIGHT = 0.7
_COMPLETION_WEIGHT = 0.3
_LONE_IDEOGRAPH_WEIGHT = 0.3
# What a run is worth that ends in a completion of a word that the catalog has.
_COMPLETION_FIT = 0.7
# Up to this many words are tried as one, and up to this many single letters.
_MAX_JOINED = 3
_MAX_SPELLED_OUT = 8
# A query of one word is taken as the start of a title from this many letters.
_MIN_LONE_START = 4
# A last word is taken for a fragment if its completions are this many times as common in names.
_FRAGMENT_ODDS = 10
# A word may be the catalog's own misspelling if it has no more places than this, or than this
# share of the items. So many such words of a query are looked into.
_MIN_RARE_COUNT = 3
_RARE_SHARE = 0.002
_MAX_RARE_WORDS = 4
# Only so many synonyms of a query are looked up.
_MAX_SYNONYMS = 32


class Understood(NamedTuple):
    """A query as it was meant."""

    terms: list[FoundTerm]
    readings: list[Reading]
    importance: Floats  # (terms,)
    unwanted: Unwanted | None
    text: str  # for the text model: corrected and completed, without quotes and excluded words
    corrected: str | None  # the whole query, if its spelling was corrected


def understand(
    corpus: Corpus, query: ParsedQuery, synonyms: Synonyms, model: LanguageModel | None
) -> Understood:
    """Correct a query, and find the readings of its terms."""
    terms = find_terms(corpus, query)
    wider = _in_other_words(corpus, terms, synonyms)
    settled = {at for reading in wider for at in range(reading.start, reading.end)}
    corrected = correct(corpus, terms, settled, model)
    terms, unwanted = split_unwanted(corpus, with_something_to_go_on(corpus, corrected.terms))
    if corrected.edits or unwanted:
        wider = _in_other_words(corpus, terms, synonyms)
    if terms and not unwanted and not any(each.weight for each in terms[-1].others):
        _add_completions(corpus, terms, model)

    respelled = _add_usual_spellings(corpus, terms, model)
    readings = [_plain(terms, at) for at in range(len(terms))]
    for at, each in enumerate(terms):
        _add_halves(corpus, each)
        readings += [other._replace(start=at, end=at + 1) for other in each.others]
    if not query.text.isascii():
        readings += _bigrams(terms)
    readings += wider

    edits = (
        corrected.edits | dict.fromkeys(query.operators, "") | respelled | _stand_ins(terms, wider)
    )
    return Understood(
        terms=terms,
        readings=readings,
        importance=importance_of(terms),
        unwanted=unwanted,
        text=rewritten(query.text, edits),
        corrected=rewritten(query.text, corrected.edits) if corrected.is_respelled else None,
    )


def _plain(terms: list[FoundTerm], at: int) -> Reading:
    """Return a term's own reading. Among others, a character of an unspaced script says little."""
    reading = terms[at].reading(at)
    if not is_unspaced(reading.label):
        return reading
    if not (_is_bigram(terms, at - 1) or _is_bigram(terms, at)):
        return reading
    return reading._replace(weight=_LONE_IDEOGRAPH_WEIGHT if is_ideograph(reading.label) else 0.0)


def _is_bigram(terms: list[FoundTerm], at: int) -> bool:
    """Return whether a term and the next are characters of an unspaced script, side by side."""
    if not 0 <= at < len(terms) - 1 or terms[at].term.end != terms[at + 1].term.start:
        return False
    return is_unspaced(terms[at].text) and is_unspaced(terms[at + 1].text)


def _bigrams(terms: list[FoundTerm]) -> list[Reading]:
    """Return the pairs of characters that stand in for words where a script has no spaces."""
    readings = []
    for at in range(len(terms) - 1):
        if _is_bigram(terms, at):
            first, second = terms[at : at + 2]
            places = followed_by(first.places, 1, second.places)
            readings.append(Reading(places, at, at + 2, 2, first.text + second.text))
    return readings


def _in_other_words(corpus: Corpus, terms: list[FoundTerm], synonyms: Synonyms) -> list[Reading]:
    """Return the readings that stand in for terms, which then need no correction."""
    return _joined(corpus, terms) + _synonyms(corpus, terms, synonyms) + _equivalents(corpus, terms)


def _joined(corpus: Corpus, terms: list[FoundTerm]) -> list[Reading]:
    """Return the words that several terms make without their spaces: "door mat" as "doormat"."""
    readings = []
    words = [each.word for each in terms]
    for start, joined in enumerate(words):
        for end in range(start + 2, min(start + _MAX_SPELLED_OUT, len(words)) + 1):
            is_spelled_out = len(joined) == end - start - 1 and len(words[end - 1]) == 1
            if not (joined and words[end - 1] and (end - start <= _MAX_JOINED or is_spelled_out)):
                break
            if not corpus.has_start(joined + words[end - 1][0]):
                break
            joined += words[end - 1]
            places = corpus.word(joined)
            if len(places) and not corpus.analyser.is_stop_word(joined):
                readings.append(Reading(places, start, end, 1, joined, _RESPACED_WEIGHT))
    return readings


def _add_halves(corpus: Corpus, found: FoundTerm) -> None:
    """Let a word be two that the catalog has side by side: "doormat" as "door mat"."""
    for pair in halves(corpus, found.word, 1) if found.word else ():
        places = side_by_side(corpus, *pair)
        if len(places):
            found.add(places, 2, " ".join(pair), _RESPACED_WEIGHT, 1.0)


def _synonyms(corpus: Corpus, terms: list[FoundTerm], synonyms: Synonyms) -> list[Reading]:
    """Return the synonyms of the terms, even those that no item has."""
    found = synonyms.found_in([each.term.words for each in terms])[:_MAX_SYNONYMS]
    return [
        Reading(corpus.phrase(words), start, end, len(words), " ".join(words), _SYNONYM_WEIGHT)
        for start, end, words in found
    ]


def _equivalents(corpus: Corpus, terms: list[FoundTerm]) -> list[Reading]:
    """Return "13 reasons" for "thirteen reasons", and "Korea" for "korean"."""
    readings = []
    for at, each in enumerate(terms):
        if each.term.is_fixed or each.text not in WITH_EQUIVALENTS:
            continue
        for name, places in countries(corpus, each.text):
            label = " ".join(name)
            readings.append(Reading(places, at, at + 1, len(name), label, _SYNONYM_WEIGHT))
        for numeral, places in other_numerals(corpus, each.text):
            number = Reading(places, at, at + 1, 1, numeral, _SYNONYM_WEIGHT)
            readings += [number] if len(terms) == 1 else _with_a_neighbour(terms, number)
    return [reading for reading in readings if len(reading.places)]


def _with_a_neighbour(terms: list[FoundTerm], number: Reading) -> list[Reading]:
    """Return a number's readings with the term before it or after it. Alone it is a chance word."""
    pairs = []
    if number.start > 0:
        pairs.append((terms[number.start - 1].reading(number.start - 1), number))
    if number.end < len(terms):
        pairs.append((number, terms[number.end].reading(number.end)))
    return [
        Reading(
            followed_by(first.places, first.length, second.places),
            first.start,
            second.end,
            first.length + second.length,
            f"{first.label} {second.label}",
            number.weight,
        )
        for first, second in pairs
    ]


def _add_completions(corpus: Corpus, terms: list[FoundTerm], model: LanguageModel | None) -> None:
    """Let the last word be unfinished, though it is a word.

    "pan" is not to find all pants. So unless the word seems a mere fragment, a completion counts
    only in a title, and only as the end of a run.
    """
    last = terms[-1]
    [word, *more] = last.term.words
    if more or last.term.is_fixed or is_unspaced(word):
        return
    label = f"{word}…"
    if last.word and not last.is_stop_word and len(word) > 1:
        places = corpus.starting(word, "names")
        whole = len(corpus.word(word, "names"))
        if len(places) > _FRAGMENT_ODDS * whole and not (whole and is_real_word(model, word)):
            last.add(places, 1, label, _COMPLETION_WEIGHT, _COMPLETION_FIT)
            return
    if len(terms) > 1 or (last.word and len(word) >= _MIN_LONE_START):
        # The word itself is left out, as its plain reading has those places and fits better.
        last.add(corpus.extending(word, "title"), 1, label, 0.0, _COMPLETION_FIT)


def _add_usual_spellings(
    corpus: Corpus, terms: list[FoundTerm], model: LanguageModel | None
) -> dict[tuple[int, int], str]:
    """Let "matress" find mattresses, though a few items have it, and return edits for the model.

    A word that the catalog has is not corrected, so those items still match best by their words.
    """
    most = max(_MIN_RARE_COUNT, _RARE_SHARE * corpus.size)
    rare = [each for each in terms if each.word and 0 < len(each.places) <= most]
    edits = {}
    for each in rare[:_MAX_RARE_WORDS]:
        if each.is_stop_word or each.is_corrected or each.term.is_fixed:
            continue
        usual = usual_spelling(corpus, each.word, model)
        if usual:
            each.add(corpus.word(usual), 1, usual, _USUAL_SPELLING_WEIGHT, 1.0)
            edits[each.term.start, each.term.end] = usual
    return edits


def _stand_ins(terms: list[FoundTerm], wider: list[Reading]) -> dict[tuple[int, int], str]:
    """Return edits that give the model a joined word or a synonym for words that no item has."""
    edits = {}
    done = 0
    for reading in sorted(wider, key=lambda each: each.start):
        covered = terms[reading.start : reading.end]
        is_lacking = any(not len(each.places) and not each.is_stop_word for each in covered)
        is_free = not any(each.term.is_fixed or each.is_corrected for each in covered)
        if reading.start >= done and len(reading.places) and is_lacking and is_free:
            edits[covered[0].term.start, covered[-1].term.end] = reading.label
            done = reading.end
    return edits
