"""Give each hit a reason from its content evidence."""

from functools import cached_property

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.catalog.visibility import PublicFields, Visibility
from suchlike_engine.content.config import Block
from suchlike_engine.content.evidence import ContentEvidence, gather_evidence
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
# A sentence names at most this many disliked items.
_MAX_DISLIKES_NAMED = 2
_MAX_NAME_CHARACTERS = 80
# Signals are rounded to four decimal places.
_SIGNAL_SCALE = np.float64(10**4)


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

    @property
    def fields(self) -> PublicFields:
        """The fields that a reason may speak of. Callers with the same ones get the same reasons."""
        return frozenset(self.visibility.columns) if self.visibility.is_public else None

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
        is_public = self.visibility.is_public
        sentences = []
        for row, source, columns, blocks, closeness in hits:
            if source < 0:
                sentences.append(self._unrelated(history, weights))
            elif source == row:
                sentences.append(Sentence("had_before", "You chose this before", {}))
            else:
                shared = self._shared(source, columns, blocks, closeness)
                sentence = compared_with(self.name(source), shared, closeness, is_public)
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
        self, source: int, columns: list[int], blocks: list[int], closeness: float
    ) -> SharedFeatures:
        """Label the sparse columns that a hit shares with its source. `blocks` has their blocks.

        Of the categories, only the block that weighs most is named: a genre says more than a
        country.
        """
        shared = SharedFeatures([], [], [], [], [], [], [], [])
        category_weight = _MIN_CATEGORY_WEIGHT if closeness >= RELATED_COSINE else 0.0
        for column, position in zip(columns, blocks, strict=True):
            if column < 0:
                break
            block = self._blocks[position]
            if block.kind == "closeness":
                shared.numbers.append(block.columns[0])
                continue
            label = self._content.vocabulary.label(column)
            if block.kind in ("words", "plain"):
                word = self._spelling(source, block, label)
                if is_fit_to_cite(word, self._content.config.language):
                    shared.words.append(word)
            elif block.kind == "mentions":
                shared.names.append(label)
            elif block.kind == "name":
                shared.series.append(label)
            elif not any(map(str.isalpha, label)):
                shared.codes.append(block.columns[0])
            elif not block.category:
                (shared.makers if block.maker else shared.tags).append(label)
            elif block.weight >= category_weight:
                if block.weight > category_weight:
                    category_weight = block.weight
                    shared.categories.clear()
                shared.categories.append(label)
        return shared

    def _spelling(self, source: int, block: Block, term: str) -> str:
        """Return a word as the source item spells it, since a stem may be no word at all."""
        if block.kind == "plain":
            return term
        if source not in self._spellings:
            item = self._catalog.item(source)
            text = " ".join([str(item[name] or "") for name in block.columns])
            self._spellings[source] = self._content.analyser.spellings(text)
        return self._spellings[source].get(term, term).removesuffix("'s")


def _signals(names: list[str], amounts: list[float]) -> dict[str, float]:
    """Add up the amounts by name, and leave out those that are 0."""
    signals: dict[str, float] = {}
    for name, amount in zip(names, amounts, strict=True):
        if amount:
            signals[name] = signals.get(name, 0) + amount
    return signals
