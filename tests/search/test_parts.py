"""The parser and the index's structures, against plain Python."""

from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from suchlike_engine.compute.strings import pack_strings
from suchlike_engine.search import memo, scan
from suchlike_engine.search.analyser import Analyser
from suchlike_engine.search.config import Document, SearchConfig, SearchedField
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.keys import KeyIndex
from suchlike_engine.search.lexicon import Lexicon
from suchlike_engine.search.live import TextIndex
from suchlike_engine.search.places import DOCUMENT_SHIFT, NOWHERE, POSITION_SHIFT, followed_by
from suchlike_engine.search.segment import SearchArrays, make_segment
from suchlike_engine.search.synonyms import Synonyms
from suchlike_engine.search.syntax import MAX_CHARACTERS, MAX_WORDS, parse_query
from suchlike_engine.search.understanding import understand
from suchlike_schemas import limits

seeded = settings(derandomize=True, deadline=None, max_examples=100)

PIECES = [
    '"',
    "-",
    " ",
    " ",
    "“",
    "”",
    "(",
    ".",
    "'",
    "/",
    ",",
    "the",
    "without",
    "desk",
    "lmap",
    "kx",
    "44",
    "71",
]
PIECES += [
    "東",
    "京",
    "ß",
    "İ",
    "ﷺ",
    "\u0301",
    "\u200b",
    "\0",
    "٣",
    "²",
    "+",
    "#",
    "door",
    "mat",
    "…",
]
typed = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=14).map("".join)


@seeded
@given(typed)
def test_any_text_parses_into_words_that_are_in_it(text):
    query = parse_query(text)
    ends = [0, *(term.end for term in query.terms)]
    for term, end_before in zip(query.terms, ends, strict=False):
        assert end_before <= term.start < term.end
        assert all(word in query.text[term.start : term.end] for word in term.words)
    assert all(query.phrases) and all(query.excluded)


@seeded
@given(text=typed)
def test_any_text_is_answered(hardware, text):
    hits = hardware.search(text, k=100)
    assert hits.total == len(hits) == len({hit.id for hit in hits})
    assert len(hardware.suggest(text, k=3)) <= 3


@pytest.mark.parametrize("piece", ["a b ", '"a" ', "-a ", "ﷺ", "x", "a1", "東"])
def test_only_the_start_of_a_long_query_is_read(piece):
    query = parse_query((piece * limits.QUERY_LENGTH)[: limits.QUERY_LENGTH])
    words = sum(len(term.words) for term in query.terms) + sum(map(len, query.excluded))
    assert 0 < words <= MAX_WORDS and len(query.text) <= MAX_CHARACTERS


keys = st.text("abcé東𝄞", max_size=4)


@seeded
@given(st.lists(keys), keys)
def test_a_key_index_finds_what_a_scan_does(stored, key):
    index = KeyIndex.of((each, at) for at, each in enumerate(stored))
    assert index.find(key).tolist() == [at for at, each in enumerate(stored) if each == key]
    started = [at for at, each in enumerate(stored) if each.startswith(key)]
    assert sorted(index.find(key, prefix=True).tolist()) == started
    assert sorted(index.extending(key).tolist()) == [at for at in started if stored[at] != key]


words = st.text("abcdж", min_size=1, max_size=7)


@seeded
@given(st.sets(words, max_size=60), words, st.integers(1, 2))
def test_the_filter_by_letters_loses_no_near_word(stored, key, edits):
    lexicon = Lexicon.of(sorted(stored), Analyser("english"))
    assert set(lexicon.near(key, edits)) == {
        word for word in stored if OSA.distance(key, word) <= edits
    }
    if len(key) >= 4:
        starts = {word[:end] for word in stored for end in range(1, len(word) + 1)}
        assert set(lexicon.near_starts(key)) == {
            start for start in starts if OSA.distance(key, start) <= 1
        }


@seeded
@given(st.lists(keys), keys, keys)
def test_a_key_is_cut_wherever_both_halves_are_stored(stored, start, end):
    stored = [*stored, start, end]
    key = start + end
    pairs = [(key[:cut], key[cut:]) for cut in range(1, len(key))]
    index = KeyIndex.of((each, 0) for each in stored)
    assert index.halves(key) == [pair for pair in pairs if set(pair) <= set(stored)]


spots = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), unique=True)


@seeded
@given(spots, spots, st.integers(1, 2))
def test_a_phrase_goes_on_where_the_word_comes_next(phrase, word, length):
    def as_places(spots):
        places = [document << DOCUMENT_SHIFT | at << POSITION_SHIFT for document, at in spots]
        return np.array(places, np.int64)

    expected = [(document, at) for document, at in phrase if (document, at + length) in word]
    longer = followed_by(as_places(phrase), length, as_places(word))
    assert longer.tolist() == as_places(expected).tolist()


def corpus_of(titles):
    config = SearchConfig("english", [SearchedField("title", "title", 2.0)], [])
    segment = make_segment([Document([[title]], []) for title in titles], config)
    index = TextIndex(SearchArrays(config, segment, pack_strings(titles)))
    return Corpus(index, np.ones(len(titles), bool), ["title"])


stop_words = st.sampled_from(["the", "of", "in"])
texts = st.lists(stop_words | st.sampled_from(["door", "mat", "doormat", "red"]), max_size=12)


@seeded
@given(st.lists(texts.map(" ".join), min_size=1, max_size=8), texts.map(" ".join))
@example(["doormat", "door mat in"], "doormat in")
def test_a_scan_needs_no_stop_word_that_it_leaves_out(titles, text):
    def every_place(readings, importance, documents):
        numbered = [each.places | number for number, each in enumerate(readings)]
        return np.sort(np.concatenate([NOWHERE, *numbered]))

    corpus = corpus_of(titles)
    meant = understand(corpus, parse_query(text), Synonyms((), corpus.analyser), None)
    found = scan.scan(corpus, meant.readings, meant.importance)
    with mock.patch.object(scan, "_numbered", every_place):
        expected = scan.scan(corpus, meant.readings, meant.importance)
    assert found.documents.tolist() == expected.documents.tolist()
    assert found.features.tolist() == expected.features.tolist()


colours = st.lists(
    st.sampled_from(["red", "green", "blue", "pink", "grey"]), min_size=1, max_size=6
)


@seeded
@given(st.lists(colours, min_size=1, max_size=8), colours.map(dict.fromkeys).map(list))
def test_a_scan_measures_what_plain_python_does(titles, words):
    corpus = corpus_of([" ".join(title) for title in titles])
    readings = [
        scan.Reading(corpus.word(word), at, at + 1, 1, word) for at, word in enumerate(words)
    ]
    found = scan.scan(corpus, readings, np.ones(len(words), np.float32))

    has = np.array([[word in title for word in words] for title in titles])
    idf = np.log(1 + (len(titles) - has.sum(axis=0) + 0.5) / (has.sum(axis=0) + 0.5))
    shares = idf / idf.sum()
    mean_length = np.mean([len(title) for title in titles])
    assert found.documents.tolist() == np.flatnonzero(has.any(axis=1)).tolist()
    for document, features in zip(found.documents, found.features, strict=True):
        title = titles[document]
        coverage = has[document] @ shares
        # The title's boost is 2, and it counts a word once.
        saturated = 2 / (2 + scan.K1 * (1 - scan.B + scan.B * len(title) / mean_length))
        in_pairs = set().union(*set(pairwise(words)) & set(pairwise(title)))
        expected = {
            scan.BM25: coverage * saturated,
            scan.COVERAGE: coverage,
            scan.IN_TITLE: coverage,
            scan.ADJACENT: [word in in_pairs for word in words] @ shares,
            scan.TITLE_START: float(title[: len(words)] == words),
            scan.WHOLE_TITLE: float(title == words),
            scan.NAME: 0,
        }
        assert dict(enumerate(features)) == pytest.approx(expected, abs=1e-5)


def test_a_memo_stays_within_its_bytes(monkeypatch):
    monkeypatch.setattr(memo, "_MAX_SMALL_BYTES", 20_000)
    monkeypatch.setattr(memo, "_MAX_LARGE_BYTES", 30_000)
    monkeypatch.setattr(memo, "_MAX_VALUE_BYTES", 10_000)
    kept = memo.Memo()
    for number, length in enumerate([500, 50] * 200):
        kept.keep((number,), np.zeros(length))
        assert (number,) in kept and sum(each.nbytes for each in kept.values()) <= 50_000
    kept.keep(("large",), np.zeros(2_000))
    assert ("large",) not in kept


def test_long_lists_push_no_small_value_out_of_a_memo(monkeypatch):
    monkeypatch.setattr(memo, "_MAX_LARGE_BYTES", 30_000)
    kept = memo.Memo()
    kept.keep(("has", "door"), True)
    for number in range(100):
        kept.keep((number,), np.zeros(500))
    assert kept["has", "door"] and (0,) not in kept
