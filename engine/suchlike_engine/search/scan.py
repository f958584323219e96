"""Measure how each document matches a query, in one pass over the places of the query's terms.

BM25 is that of Robertson and Zaragoza, "The Probabilistic Relevance Framework: BM25 and Beyond"
(2009). A document's score is a sum over the query's terms:

    idf × tf / (tf + K)        K = k1 × (1 - b + b × length / mean length)

As in their BM25F, a term's frequency `tf` and a document's length are sums over the searched fields,
each times its boost. All readings of a term add to one `tf` and share one `idf`, so that a rare
synonym or inflection counts for no more than the word itself.

A run is a stretch of the query that a title, tag or text has in the same order, with nothing
between. Runs tell of words side by side, of a title that starts with the query, and of a full name.
"""

from collections.abc import Sequence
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
    NOWHERE,
    POSITION_SHIFT,
    Places,
)

# How slowly the repeats of a term saturate. Both values are the usual defaults.
K1 = 1.2
# How far a long text is discounted, from 0 for not at all to 1 for in proportion.
B = 0.75
# A run that passes over one of the query's stop words keeps this much of its fit.
_SKIPPED_FIT = 0.4

# The columns of `Scan.features`. Each is from 0 to 1, and shares of the query are weighted by idf.
BM25 = 0  # as a share of the highest possible
COVERAGE = 1  # the share of the query that the document has
IN_TITLE = 2  # the share that its title has
ADJACENT = 3  # the share that it has in runs of more than one term
TITLE_START = 4  # how well the whole query fits the start of its title
WHOLE_TITLE = 5  # and how well it fits the whole of it
NAME = 6  # the square of the largest share that is one whole tag
FEATURES = 7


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

    def places_in(self, documents: Rows) -> list[list[int]]:
        """Return the places in each of some documents."""
        starts = self.places.searchsorted(documents << DOCUMENT_SHIFT).tolist()
        ends = self.places.searchsorted((documents + 1) << DOCUMENT_SHIFT).tolist()
        return [self.places[start:end].tolist() for start, end in zip(starts, ends, strict=True)]


def scan(corpus: Corpus, readings: Sequence[Reading], importance: Floats) -> Scan:
    """Measure every document that has a reading. `importance` is (terms,), and 0 for a stop word."""
    readings = [each for each in readings if len(each.places)][:MAX_READINGS]
    # Where a word is two terms, as in "bang bang", the later must take up its run first.
    readings.sort(key=lambda each: -each.start)
    places = np.concatenate([NOWHERE, *(each.places | at for at, each in enumerate(readings))])
    places.sort()
    spans = np.array([(each.start, each.end, each.length) for each in readings], np.int64)
    worth = np.array([(each.weight, each.fit) for each in readings], np.float32)
    spans = spans.reshape(-1, 3)
    worth = worth.reshape(-1, 2)

    frequencies, found = _document_frequencies(places, spans, worth, len(importance))
    # The 1, as in Lucene, keeps an idf above 0.
    idf = np.log(1 + (corpus.size - frequencies + 0.5) / (frequencies + 0.5))
    idf = (idf * importance).astype(np.float32)
    documents = np.empty(found, np.int64)
    features = np.zeros((found, FEATURES), np.float32)
    size = _measure(
        places,
        spans,
        worth,
        idf,
        corpus.boosts,
        corpus.is_title,
        corpus.is_tags,
        corpus.lengths,
        corpus.mean_length,
        documents,
        features,
    )
    return Scan(documents[:size], features[:size], idf, readings, places)


@kernel
def _document_frequencies(
    places: Places, spans: Array, worth: Floats, terms: int
) -> tuple[Rows, int]:
    """Return how many documents have each term, and how many have any place."""
    frequencies = np.zeros(terms, np.int64)
    last_counted = np.full(terms, -1, np.int64)
    found = 0
    previous = -1
    for place in places:
        document = place >> DOCUMENT_SHIFT
        reading = place % MAX_READINGS
        if document != previous:
            found += 1
            previous = document
        for term in range(spans[reading, 0], spans[reading, 1]):
            if worth[reading, 0] > 0 and last_counted[term] != document:
                frequencies[term] += 1
                last_counted[term] = document
    return frequencies, found


@kernel
def _measure(
    places: Places,
    spans: Array,  # (readings, 3): start, end and length
    worth: Floats,  # (readings, 2): weight and fit
    idf: Floats,
    boosts: Floats,
    is_title: Mask,
    is_tags: Mask,
    lengths: Floats,
    mean_length: float,
    documents: Rows,
    features: Floats,
) -> int:
    """Fill in `documents` and the zeros of `features`, and return how many rows were used."""
    terms = len(idf)
    shares = np.zeros(terms + 1)  # of the query, before each term
    meaningful = np.zeros(terms + 1, np.int64)  # the terms before each that are not stop words
    for term in range(terms):
        shares[term + 1] = shares[term] + idf[term]
        meaningful[term + 1] = meaningful[term] + (1 if idf[term] > 0 else 0)
    shares /= max(shares[terms], 1e-9)

    # By term, in the present document.
    tf = np.zeros(terms, np.float32)
    in_title = np.zeros(terms, np.bool_)
    adjacent = np.zeros(terms, np.float32)
    # The latest run that ends before each term: the position that it goes on at, its first term,
    # its fit, and whether it starts its title or tag.
    run_next = np.full(terms + 1, -1, np.int64)
    run_start = np.zeros(terms + 1, np.int64)
    run_fit = np.zeros(terms + 1, np.float32)
    run_opens = np.zeros(terms + 1, np.bool_)

    size = 0
    for at, place in enumerate(places):
        document = place >> DOCUMENT_SHIFT
        field = (place >> FIELD_SHIFT) % MAX_FIELDS
        position = place >> POSITION_SHIFT
        reading = place % MAX_READINGS
        start = spans[reading, 0]
        end = spans[reading, 1]
        weight = worth[reading, 0]
        if weight > 0:
            for term in range(start, end):
                tf[term] += weight * boosts[field]
                in_title[term] |= is_title[field]

        first = start
        fit = worth[reading, 1]
        opens = place & FIRST != 0
        if run_next[start] == position and (run_opens[start] or not opens):
            first = run_start[start]
            fit = min(fit, run_fit[start])
            opens = run_opens[start]
        if end - first > 1:
            for term in range(first, end):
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

        following = position + spans[reading, 2]
        while True:
            is_longer = first < run_start[end] or (first == run_start[end] and fit > run_fit[end])
            if run_next[end] != following or is_longer:
                run_next[end] = following
                run_start[end] = first
                run_fit[end] = fit
                run_opens[end] = opens
            if end == terms or idf[end] > 0:
                break
            end += 1
            fit *= np.float32(_SKIPPED_FIT)

        if at + 1 < len(places) and places[at + 1] >> DOCUMENT_SHIFT == document:
            continue
        norm = K1 * (1 - B + B * lengths[document] / mean_length)
        for term in range(terms):
            share = shares[term + 1] - shares[term]
            if tf[term] > 0:
                features[size, BM25] += share * tf[term] / (tf[term] + norm)
                features[size, COVERAGE] += share
            if in_title[term]:
                features[size, IN_TITLE] += share
            features[size, ADJACENT] += share * adjacent[term]
            tf[term] = 0
            in_title[term] = False
            adjacent[term] = 0
        if features[size, COVERAGE] > 0 or features[size, TITLE_START] > 0:
            documents[size] = document
            size += 1
        else:
            features[size] = 0
    return size
