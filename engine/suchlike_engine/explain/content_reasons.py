"""Give each hit a reason from its content evidence."""

from functools import cached_property

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.content.evidence import ContentEvidence, gather_evidence
from suchlike_engine.content.space import QueryVector
from suchlike_engine.explain.content_sentences import (
    Sentence,
    compared_with,
)
from suchlike_engine.explain.phrases import listed
from suchlike_engine.explain.shared_features import SourceFeatures
from suchlike_schemas.results import Why

# What `why.signals` calls a signal that comes from a field that the caller may not see.
HIDDEN_SIGNAL = "other"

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
        self._ids: dict[int, list[str]] = {}
        self._features: dict[int, SourceFeatures] = {}

    def name(self, row: int) -> str:
        """Return what to call an item in a sentence. A long name is cut between words."""
        if row not in self._names:
            name = self.visibility.name(row)
            if len(name) > _MAX_NAME_CHARACTERS:
                name = name[:_MAX_NAME_CHARACTERS].rsplit(" ", 1)[0] + "…"
            self._names[row] = name
        return self._names[row]

    def because(self, row: int) -> list[str]:
        """Return a new list with an item's id, or an empty one if the item may not be named."""
        if row not in self._ids:
            self._ids[row] = list(self.visibility.ids_by_row([row]).values())
        return self._ids[row].copy()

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
            evidence.closeness.tolist(),
            strict=True,
        )
        has_hidden = not self._is_nameable.all()
        may_name = self.visibility.items.mask
        sentences = []
        for row, source, columns, closeness in hits:
            if source < 0:
                sentences.append(self._unrelated(history, weights))
            elif source == row:
                sentences.append(Sentence("had_before", "From your history", {}))
            else:
                title = self.name(source)
                if source not in self._features:
                    self._features[source] = SourceFeatures(self._catalog, source, title)
                shared = self._features[source].shared_with(row, columns, closeness)
                sentence = compared_with(title, shared, closeness, has_hidden)
                sentence.args["titles"] = [title] if may_name[source] else []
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
        args = {"titles": [self.name(row) for row in named if self.visibility.items.mask[row]]}
        if len(liked):
            return Sentence("unrelated", f"Has nothing in common with {names}", args)
        return Sentence("unlike_disliked", f"Among the least like the disliked {names}", args)


def _signals(names: list[str], amounts: list[float]) -> dict[str, float]:
    """Add up the amounts by name, and leave out those that are 0."""
    signals: dict[str, float] = {}
    for name, amount in zip(names, amounts, strict=True):
        if amount:
            signals[name] = signals.get(name, 0) + amount
    return signals
