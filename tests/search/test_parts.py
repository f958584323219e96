"""The parser and the index's structures, against plain Python."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from suchlike_engine.search import memo
from suchlike_engine.search.analyser import Analyser
from suchlike_engine.search.keys import KeyIndex
from suchlike_engine.search.lexicon import Lexicon
from suchlike_engine.search.places import DOCUMENT_SHIFT, POSITION_SHIFT, followed_by
from suchlike_engine.search.syntax import MAX_CHARACTERS, MAX_WORDS, parse_query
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


def test_a_memo_stays_within_its_bytes(monkeypatch):
    monkeypatch.setattr(memo, "_MAX_BYTES", 50_000)
    monkeypatch.setattr(memo, "_MAX_VALUE_BYTES", 10_000)
    kept = memo.Memo()
    for number in range(100):
        kept.keep((number,), np.zeros(500))
        assert (number,) in kept and sum(each.nbytes for each in kept.values()) <= 50_000
    kept.keep(("large",), np.zeros(2_000))
    assert ("large",) not in kept
