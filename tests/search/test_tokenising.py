"""Tokenising many texts chunk by chunk gives what the tokeniser does for each whole text."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike_engine.compute.strings import pack_strings
from suchlike_engine.compute.tokenising import tokenise_all
from suchlike_engine.search.analyser import Analyser, plain_words
from suchlike_engine.search.words import split_words

PIECES = [
    *"aAsté_1,.'’#+-ΣİßﬁＡ٣東京のー™",
    *" \t\n\x00\x1f\xa0\u3000\u0301\u200b",
    *["the", "Running", "u.s", "1,000", "c++", "'ll"],
]
TEXTS = st.lists(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(), max_size=6
)


@pytest.mark.parametrize("split", [split_words, plain_words, Analyser("english").terms])
@settings(derandomize=True, deadline=None, max_examples=400)
@given(texts=TEXTS)
def test_the_tokens_and_their_numbers_are_those_of_whole_texts(split, texts):
    numbers = {}

    def numbered(text):
        return [numbers.setdefault(word, len(numbers)) for word in split(text)]

    tokens, starts = tokenise_all(pack_strings(texts), numbered)
    found = [tokens[start:end].tolist() for start, end in pairwise(starts)]
    numbers.clear()
    assert found == list(map(numbered, texts))
