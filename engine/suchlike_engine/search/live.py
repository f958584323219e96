"""The segments of a catalog: the built one, and small ones for the text that has changed since.

As in Lucene, new documents make a new segment, and small segments are merged into larger ones. A
change that leaves an item's text and codes alone, such as a new price, touches none of them.
"""

from collections.abc import Iterator, Mapping
from copy import copy
from functools import cached_property

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.search.analyser import Analyser
from suchlike_engine.search.config import Document, SearchConfig
from suchlike_engine.search.segment import SearchArrays, Segment, make_segment
from suchlike_engine.search.synonyms import Groups, Synonyms

# A batch is merged into the one before it, unless that is this many times as large. So there are
# few segments to search, and a document is indexed again only a few times.
_MERGE_FACTOR = 6


class _Batch:
    """Live documents by item id. They are indexed when a search first needs them."""

    def __init__(self, documents: dict[str, Document], config: SearchConfig) -> None:
        self.documents = documents
        self._config = config

    @cached_property
    def segment(self) -> Segment:
        return make_segment(self.documents.values(), self._config)


class TextIndex:
    """The documents of one catalog. They are numbered through all segments, the built ones first."""

    def __init__(self, stored: SearchArrays) -> None:
        self.config = stored.config
        self.analyser = Analyser(self.config.language)
        # By id, the documents of the items that are new or that differ from their built ones.
        self.live: dict[str, Document] = {}
        self.built_titles = stored.titles
        self._built = stored.built
        self._batches: list[_Batch] = []
        self._built_lengths: dict[bytes, Floats] = {}  # by boosts; all copies share it
        self._synonyms = Synonyms((), self.analyser)

    def after(self, changed: Mapping[str, Document | None]) -> "TextIndex":
        """Return the index with these documents. None stands for the built one, or for none."""
        changed = {name: new for name, new in changed.items() if new != self.live.get(name)}
        if not changed:
            return self
        index = copy(self)
        index.live = {name: old for name, old in self.live.items() if name not in changed}
        added = {name: new for name, new in changed.items() if new is not None}
        index.live |= added
        index._batches = list(self._batches) if index.live else []
        while index._batches and len(index._batches[-1].documents) < _MERGE_FACTOR * len(added):
            earlier = index._batches.pop().documents
            added = {
                name: old for name, old in earlier.items() if index.live.get(name) is old
            } | added
        if added:
            index._batches.append(_Batch(added, self.config))
        return index

    def synonyms(self, groups: Groups) -> Synonyms:
        """Return these groups ready to look up. They are analysed once for as long as they stand."""
        synonyms = self._synonyms
        if synonyms.groups is not groups:
            synonyms = self._synonyms = Synonyms(groups, self.analyser)
        return synonyms

    def segments(self) -> list[Segment]:
        """Return the segments in the order of their documents."""
        return [self._built, *(batch.segment for batch in self._batches)]

    def live_ids(self) -> Iterator[str | None]:
        """Yield the item of each document after the built ones, or None if it is out of date."""
        for batch in self._batches:
            for name, document in batch.documents.items():
                yield name if self.live.get(name) is document else None

    def lengths(self, boosts: Floats) -> Floats:
        """Return each document's length, with each field's words times its boost: (documents,)."""
        key = boosts.tobytes()
        if key not in self._built_lengths:
            self._built_lengths[key] = boosts @ self._built.lengths
        if not self._batches:
            return self._built_lengths[key]
        live = [boosts @ batch.segment.lengths for batch in self._batches]
        return np.concatenate([self._built_lengths[key], *live])
