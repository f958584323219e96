"""Measure how each document matches a query, in one pass over the places of the query's terms.

BM25 is that of Robertson and Zaragoza, "The Probabilistic Relevance Framework: BM25 and Beyond"
(2009). A document's score is a sum over the query's terms:

    idf × tf / (tf + K)        K = k1 × (1 - b + b × length / mean length)

As in their BM25F, a term's frequency `tf` and a document's length are sums over the searched fields,
each times its boost. All readings of a term add to one `tf` and share one `idf`, so that a rare
synonym or inflection counts for no more than the word itself. A title counts a term once, however
often it repeats it.

A run is a stretch of the query that a title, tag or text has in the same order, with nothing
between. Runs tell of words side by side, of a title that starts with the query, and of a full name.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.places import (
    DOCUMENT_SHIFT,
    FIELD_SHIFT,
    FIRST,
    LAST,
    MAX_FIELDS,
    MAX_READINGS,
    POSITION_SHIFT,
    Places,
)

# How slowly the repeats of a term saturate. Both values are the usual defaults.
K1 = 1.2
# How far a long text is discounted, from 0 for not at all to 1 for in proportion.
B = 0.75
# A run that passes over one of the query's stop words keeps this much of its fit.
_SKIPPED_FIT = 0.4
# A bit mask of positions is one byte, with a position at its remainder by this. Positions that share
# a bit only keep a few places more than are needed.
_POSITION_BITS = 8

# The columns of `Scan.features`. Each is from 0 to 1, and shares of the query are weighted by idf.
BM25 = 0  # as a share of the highest possible
COVERAGE = 1  # the share of the query that the document has
IN_TITLE = 2  # the share that its title has
ADJACENT = 3  # the share that it has in runs of more than one term
TITLE_START = 4  # how well the whole query fits the start of its title
WHOLE_TITLE = 5  # and how well it fits the whole of it
NAME = 6  # the square of the largest share that is one whole tag
FEATURES = 7
ALL = 0.999  # a share of 1, but for rounding


class Reading(NamedTuple):
    """One way in which a document can have some of the query's terms."""

    places: Places
    start: int  # the first term that it stands for
    end: int  # the one after the last
    length: int  # in the document's words
    label: str  # what a reason calls it
    weight: float = 1.0  # what a place adds to `tf`; with 0 it only takes part in runs
    fit: float = 1.0  # what a run through it is worth


class Scan(NamedTuple):
    """The documents that have something of the query, rising."""

    documents: Rows  # (found,)
    features: Floats  # (found, FEATURES)
    idf: Floats  # (terms,), each times the term's importance
    readings: list[Reading]
    places: Places  # all of them in order, each with its position in `readings`

    def places_in(self, document: int) -> list[int]:
        """Return the places in one document."""
        bounds = [document << DOCUMENT_SHIFT, (document + 1) << DOCUMENT_SHIFT]
        start, end = self.places.searchsorted(bounds)
        return list(self.places[start:end].tolist())

    def readings_at(self, positions: Rows) -> Mask:
        """Return which readings the documents at these positions have: (positions, readings).

        A position of -1 has none.
        """
        return _readings_at(self.places, self.documents, positions, len(self.readings))


# A `Reading`, as the kernels get it.
_READING = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("length", np.int64),
        ("weight", np.float32),
        ("fit", np.float32),
    ]
)
# A run, as far as it has got.
_RUN = np.dtype(
    [
        ("next", np.int64),  # the position that it goes on at
        ("start", np.int64),  # its first term
        ("fit", np.float32),
        ("opens", np.bool_),  # whether it starts its title or tag
    ],
    align=True,
)


def scan(corpus: Corpus, readings: Sequence[Reading], importance: Floats) -> Scan:
    """Measure every document that has a reading. `importance` is (terms,), and 0 for a stop word."""
    readings = [each for each in readings if len(each.places)][:MAX_READINGS]
    corpus.spend(sum([len(each.places) for each in readings]))
    # Where a word is two terms, as in "bang bang", the later must take up its run first.
    readings.sort(key=attrgetter("start"), reverse=True)
    table = np.array(
        [(each.start, each.end, each.length, each.weight, each.fit) for each in readings], _READING
    )
    places = _numbered(readings, importance.tolist(), len(corpus.visible))
    idf, found = _weigh_terms(places, table, importance, corpus.size)
    documents, features = _measure(
        places,
        table,
        idf,
        corpus.boosts,
        corpus.is_title,
        corpus.is_tags,
        corpus.lengths,
        corpus.mean_length,
        found,
    )
    return Scan(documents, features, idf, readings, places)


def _numbered(readings: list[Reading], importance: list[float], documents: int) -> Places:
    """Return the readings' places in order, each with its reading's number.

    Those of stop words are most of them, and count only in a run with another term. So they are
    kept only where they could be in one.
    """
    kept = np.empty(sum([len(each.places) for each in readings]), np.int64)
    # (documents,), each a bit mask of the positions at which a stop word could join a run.
    wanted = np.zeros(documents, np.uint8)
    size = 0
    stop_words = []
    for number, each in enumerate(readings):
        if each.length == 1 and not any(importance[each.start : each.end]):
            stop_words.append(number)
        else:
            offsets = _stop_word_offsets(each, importance)
            size = _append(kept, size, each.places, number, offsets, wanted)
    for number in stop_words:
        size = _append_wanted(kept, size, readings[number].places, number, wanted)
    places = kept[:size]
    places.sort()
    return places


def _stop_word_offsets(reading: Reading, importance: list[float]) -> int:
    """Return a bit mask of where the query's stop words on either side of a reading would be.

    The offsets are from the reading's first word. For "lord" in "the lord of rings" they are -1 and 1.
    """
    offsets = 0
    for distance, term_importance in enumerate(reversed(importance[: reading.start]), 1):
        if term_importance:
            break
        offsets |= 1 << (-distance % _POSITION_BITS)
    for distance, term_importance in enumerate(importance[reading.end :], reading.length):
        if term_importance:
            break
        offsets |= 1 << (distance % _POSITION_BITS)
    return offsets


@kernel
def _append(
    kept: Places, size: int, places: Places, number: int, offsets: int, wanted: Array
) -> int:
    """Put one reading's places after the `size` that are kept, and return how many there are now.

    The positions at these `offsets` from each place are set in `wanted`.
    """
    for at, place in enumerate(places):
        kept[np.uint64(size + at)] = place | number
    if offsets:
        for place in places:
            shifted = offsets << ((place >> POSITION_SHIFT) % _POSITION_BITS)
            rotated = shifted | (shifted >> _POSITION_BITS)
            wanted[np.uint64(place >> DOCUMENT_SHIFT)] |= rotated
    return size + len(places)


@kernel
def _append_wanted(kept: Places, size: int, places: Places, number: int, wanted: Array) -> int:
    """Append those of a stop word's places that are `wanted`, and return how many are kept now."""
    for place in places:
        kept[np.uint64(size)] = place | number  # the next overwrites it, unless it is kept
        bit = (place >> POSITION_SHIFT) % _POSITION_BITS
        size += (wanted[np.uint64(place >> DOCUMENT_SHIFT)] >> bit) & 1
    return size


@kernel
def _weigh_terms(
    places: Places, readings: Array, importance: Floats, documents: int
) -> tuple[Floats, int]:
    """Return each term's idf times its importance, and how many documents have any place."""
    frequencies = np.zeros(len(importance), np.int64)
    last_counted = np.full(len(importance), -1, np.int64)
    found = 0
    previous = -1
    for place in places:
        document = place >> DOCUMENT_SHIFT
        reading = readings[place % MAX_READINGS]
        found += document != previous
        previous = document
        if reading["weight"] > 0:
            for term in range(np.uint64(reading["start"]), np.uint64(reading["end"])):
                frequencies[term] += last_counted[term] != document
                last_counted[term] = document
    idf = np.empty(len(importance), np.float32)
    for term, frequency in enumerate(frequencies):
        # The 1, as in Lucene, keeps an idf above 0.
        idf[term] = importance[term] * np.log(1 + (documents - frequency + 0.5) / (frequency + 0.5))
    return idf, found


@kernel
def _readings_at(places: Places, documents: Rows, positions: Rows, readings: int) -> Mask:
    has_reading = np.zeros((len(positions), readings), np.bool_)
    for at, position in enumerate(positions):
        if position < 0:
            continue
        document = documents[position]
        for place in places[np.searchsorted(places, document << DOCUMENT_SHIFT) :]:
            if place >> DOCUMENT_SHIFT != document:
                break
            has_reading[at, place % MAX_READINGS] = True
    return has_reading


@kernel
def _measure(
    places: Places,
    readings: Array,
    idf: Floats,
    boosts: Floats,
    is_title: Mask,
    is_tags: Mask,
    lengths: Floats,
    mean_length: float,
    found: int,
) -> tuple[Rows, Floats]:
    """Return the documents that have something of the query, at most `found`, and their features."""
    documents = np.empty(found, np.int64)
    features = np.zeros((found, FEATURES), np.float32)
    terms = len(idf)
    shares = np.zeros(terms + 1)  # of the query, before each term
    meaningful = np.zeros(terms + 1, np.int64)  # the terms before each that are not stop words
    for term in range(terms):
        shares[term + 1] = shares[term] + idf[term]
        meaningful[term + 1] = meaningful[term] + (1 if idf[term] > 0 else 0)
    shares /= max(shares[terms], 1e-9)

    # By term, in the present document.
    tf = np.zeros(terms, np.float32)
    title_tf = np.zeros(terms, np.float32)
    adjacent = np.zeros(terms, np.float32)
    # The present document has no term outside this range, which is mostly one term long.
    low = terms
    high = 0
    # The latest run that ends before each term.
    runs = np.zeros(terms + 1, _RUN)
    runs["next"][:] = -1

    size = 0
    for at, place in enumerate(places):
        document = place >> DOCUMENT_SHIFT
        field = (place >> FIELD_SHIFT) % MAX_FIELDS
        position = place >> POSITION_SHIFT
        reading = readings[place % MAX_READINGS]
        start = reading["start"]
        end = reading["end"]
        weight = reading["weight"]
        for term in range(np.uint64(start), np.uint64(end)):
            if is_title[field]:
                title_tf[term] = max(title_tf[term], weight * boosts[field])
            else:
                tf[term] += weight * boosts[field]

        first = start
        fit = reading["fit"]
        opens = place & FIRST != 0
        run = runs[start]
        if run["next"] == position and (run["opens"] or not opens):
            first = run["start"]
            fit = min(fit, run["fit"])
            opens = run["opens"]
        low = min(low, first)
        high = max(high, end)
        if end - first > 1:
            for term in range(np.uint64(first), np.uint64(end)):
                adjacent[term] = max(adjacent[term], fit)
        # A stop word that is left out may be part of the name, as in "will smith".
        full_fit = fit if end - first == terms else fit * np.float32(_SKIPPED_FIT)
        if opens and is_tags[field] and place & LAST:
            name = full_fit * (shares[end] - shares[first]) ** 2
            features[size, NAME] = max(features[size, NAME], name)
        if opens and is_title[field] and meaningful[end] - meaningful[first] == meaningful[terms]:
            features[size, TITLE_START] = max(features[size, TITLE_START], full_fit)
            if place & LAST:
                features[size, WHOLE_TITLE] = max(features[size, WHOLE_TITLE], full_fit)

        if at + 1 < len(places) and places[at + 1] >> DOCUMENT_SHIFT == document:
            _keep_run(runs, idf, first, end, position + reading["length"], fit, opens)
            continue

        norm = K1 * (1 - B + B * lengths[document] / mean_length)
        bm25 = coverage = in_title = in_runs = 0.0
        # Which terms a document has cannot be predicted, so each is a factor and not a branch.
        for term in range(np.uint64(low), np.uint64(high)):
            share = shares[term + 1] - shares[term]
            frequency = tf[term] + title_tf[term]
            bm25 += share * frequency / (frequency + norm)
            coverage += share * (frequency > 0)
            in_title += share * (title_tf[term] > 0)
            in_runs += share * adjacent[term]
            tf[term] = 0
            title_tf[term] = 0
            adjacent[term] = 0
        low = terms
        high = 0
        if coverage > 0 or features[size, TITLE_START] > 0:
            documents[size] = document
            features[size, BM25] = bm25
            features[size, COVERAGE] = coverage
            features[size, IN_TITLE] = in_title
            features[size, ADJACENT] = in_runs
            size += 1
        else:
            features[size, NAME] = 0
    return documents[:size], features[:size]


@kernel
def _keep_run(
    runs: Array, idf: Floats, start: int, end: int, following: int, fit: np.float32, opens: bool
) -> None:
    """Let the term `end` take up a run at the position `following`, unless it has a better one.

    If that term is a stop word, the next one may take the run up too, with less of a fit.
    """
    for term in range(end, len(runs)):
        run = runs[term]
        is_better = start < run["start"] or (start == run["start"] and fit > run["fit"])
        if run["next"] != following or is_better:
            run["next"] = following
            run["start"] = start
            run["fit"] = fit
            run["opens"] = opens
        if term < len(idf) and idf[term] > 0:
            break
        fit *= np.float32(_SKIPPED_FIT)
