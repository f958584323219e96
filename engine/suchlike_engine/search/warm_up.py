"""Compile search's loops, some of which only a typo, a tag or a live change would reach."""

import numpy as np

from suchlike_engine.compute.strings import pack_strings
from suchlike_engine.search.config import Document, SearchConfig, SearchedField
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.live import TextIndex
from suchlike_engine.search.matching import WordMatches
from suchlike_engine.search.segment import SearchArrays, make_segment
from suchlike_engine.search.tag_lookup import find_tags
from suchlike_engine.search.typeahead import best_rows, find_typed


def compile_search() -> None:
    """Search a catalog of one built item and one live one."""
    config = SearchConfig("english", [SearchedField("tags", "tags", 1.0)], [])
    document = Document([["warm"]], [])
    built = SearchArrays(config, make_segment([document], config), pack_strings([""]))
    index = TextIndex(built).appended([document])
    corpus = Corpus(index, np.ones(2, bool), ["tags"])
    matches = WordMatches(corpus, "wram", index.synonyms(()), None)
    matches.matching_rows()
    matches.bm25(matches.best(1))
    matches.scan.readings_at(matches.positions(matches.rows))
    corpus.phrase(["warm", "warm"])
    best_rows(corpus, find_typed(corpus, "wa", corpus.visible), np.ones(2, np.float32), 1)
    find_tags(corpus, "wa", corpus.visible, 1)
