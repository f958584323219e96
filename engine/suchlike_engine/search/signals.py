"""The terms of a search's score that come from its words. docs/search.md has the formula."""

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.search import scan
from suchlike_engine.search.matching import WordMatches

# The terms of a score, as a reason names them. The cosine, which is "meaning", counts for 1.
SIGNALS = ("words", "title", "name", "without", "popularity", "code", "meaning")
WORDS, TITLE, NAME, WITHOUT, POPULARITY, CODE, MEANING = range(len(SIGNALS))

# "words". BM25 and coverage are scaled by those of the best match.
_BM25_WEIGHT = 0.5
# A best match below this share of the highest BM25 possible is not scaled up to 1.
_FAIR_MATCH = 0.3
_COVERAGE_WEIGHT = 0.15
# To lack one word, even the commoner one, is usually to be another thing.
_EVERY_WORD_BONUS = 0.15
_IN_TITLE_WEIGHT = 0.2
_ADJACENT_WEIGHT = 0.2

# "title". That a title starts with the words says little, as a "Helmet mirror" is no helmet. This
# is for the share of the title that they are, so that a film comes before its sequels.
_START_WEIGHT = 0.25
# It says more where the words include stop words, which people type only when they mean a title.
_START_WITH_STOP_WORDS_WEIGHT = 0.9
_WHOLE_TITLE_WEIGHT = 0.55
# A title that starts with the query only once its last word is completed gets this in place of
# what that word would have added.
_UNFINISHED_WEIGHT = 1.6

# "name". It is enough to put a person's films before one with those words by chance.
_NAME_WEIGHT = 0.9

# "popularity": what the most popular of the best matches gains.
_POPULARITY_WEIGHT = 0.3
# For other items it fades with this power of their share of the best "words", so that a poor match
# gains next to nothing.
_POPULARITY_FADING = 4
# This many people are added to the most that a match has, so the first few lift little.
_POPULARITY_PRIOR = 5.0


def word_signals(matches: WordMatches, popularity: Floats) -> Floats:
    """Return "words", "title", "name" and "popularity" for what the scan found: (found, signals).

    `popularity` is (rows,). The other signals are left at 0.
    """
    terms = matches.meant.terms
    stop_words = sum(1 for term in terms if term.is_stop_word)
    signals = np.zeros((len(matches.rows), len(SIGNALS)), np.float32)
    best_words = _add_words(signals, matches.scan.features)
    title_lengths = matches.corpus.title_lengths
    _add_titles(
        signals,
        matches.scan.features,
        matches.rows,
        title_lengths,
        len(terms),
        stop_words,
    )
    _add_popularity(signals, popularity[matches.rows], best_words)
    return signals


@kernel
def _add_words(signals: Floats, features: Floats) -> float:
    """Fill in "words" and "name", and return the best "words", or 1 if there is none."""
    best_bm25 = _FAIR_MATCH
    best_coverage = 0.0
    for at in range(len(features)):
        best_bm25 = max(best_bm25, features[at, scan.BM25])
        best_coverage = max(best_coverage, features[at, scan.COVERAGE])
    bm25_weight = _BM25_WEIGHT / best_bm25
    coverage_weight = _COVERAGE_WEIGHT / best_coverage if best_coverage else 0.0

    best_words = 0.0
    for at in range(len(features)):
        words = bm25_weight * features[at, scan.BM25]
        words += coverage_weight * features[at, scan.COVERAGE]
        if features[at, scan.COVERAGE] >= scan.ALL:
            words += _EVERY_WORD_BONUS
        words += _IN_TITLE_WEIGHT * features[at, scan.IN_TITLE]
        words += _ADJACENT_WEIGHT * features[at, scan.ADJACENT]
        signals[at, WORDS] = words
        signals[at, NAME] = _NAME_WEIGHT * features[at, scan.NAME]
        best_words = max(best_words, words)
    return best_words if best_words else 1.0


@kernel
def _add_titles(
    signals: Floats,
    features: Floats,
    documents: Rows,
    title_lengths: Floats,
    terms: int,
    stop_words: int,
) -> None:
    """Fill in "title". The query has `terms`, of which so many are stop words."""
    for at in range(len(features)):
        start = features[at, scan.TITLE_START]
        if not start:
            continue
        whole = features[at, scan.WHOLE_TITLE]
        share = min(1.0, (terms - stop_words) / max(1.0, title_lengths[documents[at]]))
        title = _START_WEIGHT * start * share + _WHOLE_TITLE_WEIGHT * whole
        if stop_words:
            title += _START_WITH_STOP_WORDS_WEIGHT * start
        # One word is taken as the start of a longer one only where that is all of the title.
        fit = start if terms > 1 else whole
        signals[at, TITLE] = title + _UNFINISHED_WEIGHT * fit * (1 - features[at, scan.COVERAGE])


@kernel
def _add_popularity(signals: Floats, popularity: Floats, best_words: float) -> None:
    """Fill in "popularity": the root of an item's share of the highest, once both have faded."""
    highest = 0.0
    for at, people in enumerate(popularity):
        fading = (signals[at, WORDS] / best_words) ** _POPULARITY_FADING
        faded = people * fading**2
        signals[at, POPULARITY] = faded
        highest = max(highest, faded)
    scale = np.float32(_POPULARITY_WEIGHT / np.sqrt(highest + _POPULARITY_PRIOR))
    for at in range(len(signals)):
        signals[at, POPULARITY] = scale * np.sqrt(signals[at, POPULARITY])
