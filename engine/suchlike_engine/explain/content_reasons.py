"""Give each hit a reason from its content evidence."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.content.config import Block
from suchlike_engine.content.evidence import ContentEvidence, gather_evidence
from suchlike_engine.content.mentions import mentions
from suchlike_engine.content.space import QueryVector
from suchlike_engine.explain.content_sentences import (
    RELATED_COSINE,
    Sentence,
    SharedFeatures,
    compared_with,
    is_fit_to_cite,
)
from suchlike_engine.explain.phrases import listed
from suchlike_schemas.results import Why

# What `why.signals` calls a signal that comes from a field that the caller may not see.
HIDDEN_SIGNAL = "other"

# A category that weighs less, such as a language that all share, is named only as a last resort.
_MIN_CATEGORY_WEIGHT = 0.05
# So is one that more than this share of the items have.
_BROAD_SHARE = 0.3
# One that weighs this much, and that no more than this share have, says what kind of thing it is.
_MIN_KIND_WEIGHT = 0.15
_NARROW_SHARE = 0.12
_MIN_ITEMS_FOR_SHARES = 50
# A sentence names at most this many disliked items.
_MAX_DISLIKES_NAMED = 2
_MAX_NAME_CHARACTERS = 80
# Signals are rounded to four decimal places.
_SIGNAL_SCALE = np.float64(10**4)


class _Category(NamedTuple):
    label: str
    weight: float  # of its block
    share: float  # of the items that have it


class _Wording(NamedTuple):
    """How one item's text writes its words."""

    spellings: dict[str, str]  # by stem, a word in lower case
    names: dict[str, str]  # by word, the proper name of several words that it is only a part of


class Reasons:
    """Words one request's reasons. It names no item, field, word or tag that is hidden."""

    def __init__(self, visibility: Visibility) -> None:
        self.visibility = visibility
        self._catalog = visibility.catalog
        self._content = visibility.catalog.content
        self._blocks = self._content.config.blocks
        # The hits of a page mostly have the same few sources, so what is read of them is kept.
        self._names: dict[int, str] = {}
        self._wordings: dict[int, _Wording] = {}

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
            signals = _signals(signal_names, by_block)
            whys.append(Why(sentence.text, because, signals, sentence.kind, sentence.args))
        return whys

    @cached_property
    def _is_nameable(self) -> Mask:
        """For each block, whether the caller may see every field that it reads."""
        return np.array([self.visibility.sees_block(block) for block in self._blocks])

    def _signal_names(self) -> list[str]:
        """Return each block's name in a reason. A hidden column's name must not show."""
        return [
            block.name if is_nameable or block.kind == "meaning" else HIDDEN_SIGNAL
            for block, is_nameable in zip(self._blocks, self._is_nameable.tolist(), strict=True)
        ]

    def _sentences(
        self, evidence: ContentEvidence, history: Rows, weights: Floats, rows: Rows
    ) -> list[Sentence]:
        """Compare each hit with its source: the history item that adds most to its cosine."""
        hits = zip(
            rows.tolist(),
            evidence.sources[:, 0].tolist(),
            evidence.shared.tolist(),
            self._content.block_of[evidence.shared].tolist(),
            evidence.closeness.tolist(),
            strict=True,
        )
        has_hidden = not self._is_nameable.all()
        sentences = []
        for row, source, columns, blocks, closeness in hits:
            if source < 0:
                sentences.append(self._unrelated(history, weights))
            elif source == row:
                sentences.append(Sentence("had_before", "From your history", {}))
            else:
                shared = self._shared(source, row, columns, blocks, closeness)
                sentence = compared_with(self.name(source), shared, closeness, has_hidden)
                sentence.args["titles"] = self._titles([source])
                sentences.append(sentence)
        return sentences

    def _unrelated(self, history: Rows, weights: Floats) -> Sentence:
        """Return the sentence for a hit that no liked item adds to."""
        liked = history[weights > 0]
        if len(liked) > 1:
            return Sentence(
                "unrelated", "Has nothing in common with the liked items", {"titles": []}
            )
        named = (liked if len(liked) else history[-_MAX_DISLIKES_NAMED:]).tolist()
        names = listed([self.name(row) for row in named])
        args = {"titles": self._titles(named)}
        if len(liked):
            return Sentence("unrelated", f"Has nothing in common with {names}", args)
        return Sentence("unlike_disliked", f"Among the least like the disliked {names}", args)

    def _titles(self, rows: list[int]) -> list[str]:
        return [self.name(row) for row in rows if self.visibility.items.mask[row]]

    def _shared(
        self, source: int, row: int, columns: list[int], blocks: list[int], closeness: float
    ) -> SharedFeatures:
        """Label the sparse columns that a hit shares with its source. `blocks` has their blocks."""
        shared = SharedFeatures()
        categories = []
        words = []
        for column, position in zip(columns, blocks, strict=True):
            if column < 0:
                break
            block = self._blocks[position]
            if block.kind == "closeness":
                shared.numbers.append(block.columns[0])
                continue
            if block.kind in ("words", "plain"):
                words.append((block, column))
                continue
            label = self._content.vocabulary.label(column)
            if block.kind == "mentions":
                shared.names.append(label)
            elif block.kind == "name":
                shared.series.append(label)
            elif not any(map(str.isalpha, label)):
                shared.codes.append(block.columns[0])
            elif block.category:
                categories.append(_Category(label, block.weight, self._share_with(column)))
            elif block.maker:
                shared.makers.append(label)
            else:
                shared.tags.append(label)
        self._add_categories(shared, categories, source, closeness)
        if shared.needs_words():  # to spell them, the source's text must be read
            for block, column in words:
                self._add_word(shared, source, row, block, self._content.vocabulary.label(column))
        return shared

    def _share_with(self, column: int) -> float:
        """Return the share of the items that have a column, which in a tiny catalog says little."""
        frequencies = self._content.frequencies
        items = int(frequencies[column]) if column < len(frequencies) else 0
        return items / max(self._content.config.items, _MIN_ITEMS_FOR_SHARES)

    def _add_categories(
        self, shared: SharedFeatures, categories: list[_Category], source: int, closeness: float
    ) -> None:
        """Name those of the block that weighs most, since a genre says more than a country."""
        if closeness >= RELATED_COSINE:
            categories = [
                category
                for category in categories
                if category.weight >= _MIN_CATEGORY_WEIGHT and category.share <= _BROAD_SHARE
            ]
        categories = [category for category in categories if category.label != self.name(source)]
        heaviest = max((category.weight for category in categories), default=0.0)
        for category in categories:
            if category.weight == heaviest:
                shared.categories.append(category.label)
                if heaviest >= _MIN_KIND_WEIGHT and category.share <= _NARROW_SHARE:
                    shared.are_one_kind = True

    def _add_word(
        self, shared: SharedFeatures, source: int, row: int, block: Block, term: str
    ) -> None:
        """Add a word as the source spells it. A piece of a name, such as "kong", gives the name."""
        word = term
        if block.kind == "words":
            wording = self._wording(source, block)
            word = wording.spellings.get(term, term).removesuffix("'s")
            name = wording.names.get(word)
            if name is not None:
                if name in self._text(row, block.columns):
                    shared.names.append(name)
                return
        if is_fit_to_cite(word, self._content.config.language):
            shared.words.append(word)

    def _wording(self, source: int, block: Block) -> _Wording:
        if source not in self._wordings:
            analyser = self._content.analyser
            columns = self._catalog.columns
            prose = self._text(
                source, [name for name in block.columns if columns[name].role == "text"]
            )
            names = {
                word: name
                for name in mentions(prose, "", analyser)
                for word in name.lower().split()
                if word not in prose  # in lower case, where it is an ordinary word too
            }
            spellings = analyser.spellings(self._text(source, block.columns))
            self._wordings[source] = _Wording(spellings, names)
        return self._wordings[source]

    def _text(self, row: int, columns: list[str]) -> str:
        item = self._catalog.item(row)
        return "\n".join([str(item[name] or "") for name in columns])


def _signals(names: list[str], amounts: list[float]) -> dict[str, float]:
    """Add up the amounts by name, and leave out those that are 0."""
    signals: dict[str, float] = {}
    for name, amount in zip(names, amounts, strict=True):
        if amount:
            signals[name] = signals.get(name, 0) + amount
    return signals
