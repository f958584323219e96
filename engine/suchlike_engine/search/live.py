"""The segments of a catalog: the built one, and small ones for its live rows."""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.compute.growing import Growing, Runs, objects
from suchlike_engine.search.analyser import analyser_of
from suchlike_engine.search.config import Document, SearchConfig
from suchlike_engine.search.segment import SearchArrays, Segment, make_segment
from suchlike_engine.search.synonyms import Groups, Synonyms


class TextIndex:
    """The documents of one catalog. Each row has one, dead or alive, with the row's number."""

    def __init__(self, stored: SearchArrays) -> None:
        self.config = stored.config
        self.analyser = analyser_of(self.config.language)
        self.built_titles = stored.titles
        self._built = stored.built
        self._documents = Growing(objects([]))  # of the live rows
        self._live: Runs[Segment] = Runs()
        self._built_lengths: dict[bytes, Floats] = {}  # by boosts; all copies share it
        self._synonyms = Synonyms((), self.analyser)

    def appended(self, documents: Sequence[Document]) -> "TextIndex":
        """Return the index with these documents in new rows."""
        index = copy(self)
        index._documents = self._documents.appended(objects(documents))
        every = index._documents.array
        index._live = self._live.extended(len(every), partial(_segment, every, self.config))
        return index

    def keeping(self, live_rows: Array) -> "TextIndex":
        """Return the index with only these of its live rows, which count from 0."""
        index = copy(self)
        index._documents = Growing(objects([]))
        index._live = Runs()
        return index.appended(self._documents.array[live_rows].tolist())

    def synonyms(self, groups: Groups) -> Synonyms:
        """Return these groups ready to look up. They are analysed once for as long as they stand."""
        synonyms = self._synonyms
        if synonyms.groups is not groups:
            synonyms = self._synonyms = Synonyms(groups, self.analyser)
        return synonyms

    def segments(self) -> list[Segment]:
        """Return the segments in the order of their documents."""
        return [self._built, *(segment for _, segment in self._live)]

    def lengths(self, boosts: Floats) -> Floats:
        """Return each document's length, with each field's words times its boost: (documents,)."""
        key = boosts.tobytes()
        if key not in self._built_lengths:
            self._built_lengths[key] = boosts @ self._built.lengths
        live = [boosts @ segment.lengths for _, segment in self._live]
        if not live:
            return self._built_lengths[key]
        return np.concatenate([self._built_lengths[key], *live])


def _segment(documents: Array, config: SearchConfig, rows: slice) -> Segment:
    return make_segment(documents[rows], config)
