"""Put the content evidence for each hit into a sentence."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.content.config import Block
from suchlike_engine.content.evidence import ContentEvidence, gather_evidence
from suchlike_engine.content.space import QueryVector
from suchlike_engine.explain.phrases import listed, the_words
from suchlike_schemas.results import Why

# The cosines of two embeddings from which their items are called close, and loosely related.
_CLOSE_COSINE = 0.5
_RELATED_COSINE = 0.25
# A word is too common to give as a reason if it is in this share of the items, plus this many.
_COMMON_WORD_SHARE = 0.012
_COMMON_WORD_ITEMS = 10
# A category that weighs less, such as a language that all share, is named only as a last resort.
_MIN_CATEGORY_WEIGHT = 0.05
# A sentence names at most this many things of each kind, and this many disliked items.
_MAX_NAMED = 3
_MAX_DISLIKES_NAMED = 2
_MAX_NAME_CHARACTERS = 80
# Signals are rounded to four decimal places.
_SIGNAL_SCALE = np.float64(10**4)


class SharedFeatures(NamedTuple):
    """The labels of what two items have in common. Each list has the most telling first."""

    series: list[str]
    tags: list[str]  # also the proper names in their texts
    words: list[str]
    numbers: list[str]  # the columns in which they are close
    categories: list[str]

    def list_for(self, block: Block) -> list[str]:
        """Return the list that a block's tokens go in."""
        if block.category:
            return self.categories
        if block.kind in ("words", "plain"):
            return self.words
        if block.kind == "name":
            return self.series
        if block.kind == "closeness":
            return self.numbers
        return self.tags


class Reasons:
    """Words one request's reasons. It names no item, field, word or tag that is hidden."""

    def __init__(self, visibility: Visibility) -> None:
        self.visibility = visibility
        self._catalog = visibility.catalog
        self._content = visibility.catalog.content
        self._blocks = self._content.config.blocks
        # The hits of a page mostly have the same few sources, so what is read of them is kept.
        self._names: dict[int, str] = {}
        self._spellings: dict[int, dict[str, str]] = {}
        self._words: dict[tuple[int, int], str] = {}

    def name(self, row: int) -> str:
        """Return what to call an item in a sentence. A long name is cut between words."""
        if row not in self._names:
            name = self.visibility.name(row)
            if len(name) > _MAX_NAME_CHARACTERS:
                name = name[:_MAX_NAME_CHARACTERS].rsplit(" ", 1)[0] + "…"
            self._names[row] = name
        return self._names[row]

    def by_content(
        self, query_vector: QueryVector, history: Rows, weights: Floats, rows: Rows
    ) -> list[Why]:
        """Say why each row is near `query_vector`, which is the weighted sum of `history`.

        A reason's signals add up to its cosine.
        """
        evidence = gather_evidence(
            self._content, query_vector, history, weights, rows, self._is_nameable
        )
        sentences = self._sentences(evidence, history, weights, rows)
        amounts = np.rint(evidence.by_block * _SIGNAL_SCALE) / _SIGNAL_SCALE
        ids = self.visibility.ids_by_row(set(evidence.sources.ravel().tolist()))
        signal_names = self._signal_names()
        whys = []
        for sentence, sources, by_block in zip(
            sentences, evidence.sources.tolist(), amounts.tolist(), strict=True
        ):
            because = [ids[source] for source in sources if source in ids]
            whys.append(Why(sentence, because, _signals(signal_names, by_block)))
        return whys

    @cached_property
    def _is_nameable(self) -> Mask:
        """For each block, whether the caller may see every field that it reads."""
        return np.array([self.visibility.sees_block(block) for block in self._blocks])

    def _signal_names(self) -> list[str]:
        """Return each block's name in a reason. A hidden column's name must not show."""
        return [
            block.name if is_nameable or block.kind == "meaning" else "other"
            for block, is_nameable in zip(self._blocks, self._is_nameable.tolist(), strict=True)
        ]

    def _sentences(
        self, evidence: ContentEvidence, history: Rows, weights: Floats, rows: Rows
    ) -> list[str]:
        """Compare each hit with its source: the history item that adds most to its cosine."""
        hits = zip(
            rows.tolist(),
            evidence.sources[:, 0].tolist(),
            evidence.shared.tolist(),
            self._content.block_of[evidence.shared].tolist(),
            evidence.meaning.tolist(),
            strict=True,
        )
        sentences = []
        for row, source, columns, blocks, meaning in hits:
            if source < 0:
                sentences.append(self._unrelated(history, weights))
            elif source == row:
                sentences.append("Had before")
            else:
                shared = self._shared(source, columns, blocks, meaning)
                sentences.append(self._sentence(self.name(source), shared, meaning))
        return sentences

    def _unrelated(self, history: Rows, weights: Floats) -> str:
        """Return the sentence for a hit that no liked item adds to."""
        liked = history[weights > 0]
        if len(liked) > 1:
            return "Has nothing in common with the liked items"
        if len(liked) == 1:
            return f"Has nothing in common with {self.name(int(liked[0]))}"
        disliked = [self.name(row) for row in history[-_MAX_DISLIKES_NAMED:].tolist()]
        return f"Among the least like the disliked {listed(disliked)}"

    def _shared(
        self, source: int, columns: list[int], blocks: list[int], meaning: float
    ) -> SharedFeatures:
        """Label the sparse columns that a hit shares with its source. `blocks` has their blocks.

        Of the categories, only the block that weighs most is named: a genre says more than a
        country.
        """
        shared = SharedFeatures([], [], [], [], [])
        category_weight = _MIN_CATEGORY_WEIGHT if meaning >= _RELATED_COSINE else 0.0
        frequencies = self._content.frequencies.data
        max_frequency = _COMMON_WORD_ITEMS + _COMMON_WORD_SHARE * self._content.config.items
        for column, position in zip(columns, blocks, strict=True):
            if column < 0:
                break
            block = self._blocks[position]
            is_built_word = block.kind == "words" and column < len(frequencies)
            if is_built_word and frequencies[column] > max_frequency:
                continue
            if block.category:
                if block.weight < category_weight:
                    continue
                if block.weight > category_weight:
                    category_weight = block.weight
                    shared.categories.clear()
            labels = shared.list_for(block)
            if len(labels) < _MAX_NAMED:
                labels.append(self._label(source, block, column))
        return shared

    def _label(self, source: int, block: Block, column: int) -> str:
        """Return how to show a sparse column. A stem is shown as the source item spells it."""
        if block.kind == "closeness":
            return block.columns[0]
        if block.kind != "words":
            return self._content.vocabulary.label(column)
        word = self._words.get((source, column))
        if word is None:
            stem = self._content.vocabulary.label(column)
            word = self._spellings_in(source, block).get(stem, stem).removesuffix("'s")
            self._words[source, column] = word
        return word

    def _spellings_in(self, source: int, block: Block) -> dict[str, str]:
        if source not in self._spellings:
            item = self._catalog.item(source)
            text = " ".join([str(item[name] or "") for name in block.columns])
            self._spellings[source] = self._content.analyser.spellings(text)
        return self._spellings[source]

    def _sentence(self, name: str, shared: SharedFeatures, meaning: float) -> str:
        """Say the most specific thing that ties a hit to the item called `name`."""
        in_common = _in_common(shared)
        categories = listed(shared.categories)
        if meaning >= _CLOSE_COSINE:
            how = "by its vector" if self._content.config.own_vectors else "in meaning"
            close = f"Close {how} to {name}"
            if in_common:
                return f"{close}, and shares {in_common}"
            if categories:
                return f"{close}, and also tagged {categories}"
            return close
        if in_common:
            return f"Shares {in_common} with {name}"
        if categories:
            return f"Tagged {categories}, like {name}"
        if meaning >= _RELATED_COSINE:
            return f"Loosely related to {name}"
        if shared.numbers:
            return f"Close to {name} in {shared.numbers[0]}"
        if self.visibility.is_public:  # the two may have much in common in hidden fields
            return f"Comparable to {name}"
        return f"Has only a little in common with {name}"


def _in_common(shared: SharedFeatures) -> str:
    """List the series, tags and words in common, or return "" if there are none worth giving.

    Words that repeat a series or a tag are left out. So is a lone word, if a category says more.
    """
    phrases = []
    if shared.series:
        phrases.append(f"the name “{max(shared.series, key=len)}”")
    phrases += dict.fromkeys(shared.tags)
    words = shared.words
    if phrases:
        already_said = " ".join(phrases).casefold()
        words = [word for word in words if word not in already_said]
    if len(words) == 1 and not phrases and shared.categories:
        return ""
    if words:
        phrases.append(the_words(", ".join(words), len(words)))
    return listed(phrases)


def _signals(names: list[str], amounts: list[float]) -> dict[str, float]:
    """Add up the amounts by name, and leave out those that are 0."""
    signals: dict[str, float] = {}
    for name, amount in zip(names, amounts, strict=True):
        if amount:
            signals[name] = signals.get(name, 0) + amount
    return signals
