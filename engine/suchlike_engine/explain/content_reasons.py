"""Give each hit a reason from its content evidence."""

import msgspec
import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.content.evidence import Comparison, compare, cosines_by_block
from suchlike_engine.content.space import QueryVector
from suchlike_engine.explain.content_sentences import LASTING_KINDS, Sentence, compared_with
from suchlike_engine.explain.phrases import listed
from suchlike_engine.explain.shared_features import SourceFeatures
from suchlike_engine.similar.prepared import SimilarModel
from suchlike_schemas.results import Why

# What `why.signals` calls a signal that comes from a field that the caller may not see.
HIDDEN_SIGNAL = "other"

# A sentence names at most this many disliked items.
_MAX_DISLIKES_NAMED = 2
_MAX_NAME_CHARACTERS = 80
# Signals are rounded to four decimal places.
_SIGNAL_SCALE = np.float64(10**4)

_UNIT_WEIGHT = np.ones(1, np.float32)

_read_sentence = msgspec.json.Decoder(Sentence).decode


class Reasons:
    """Words one request's reasons. It names no item, field, word or tag that is hidden."""

    def __init__(self, visibility: Visibility, similar: SimilarModel | None = None) -> None:
        """With `similar`, the sentences that it has stored need not be written again."""
        self.visibility = visibility
        self._similar = similar
        self._catalog = visibility.catalog
        self._content = visibility.catalog.content
        # The hits of a page mostly have the same few sources, so what is read of them is kept.
        self._names: dict[int, str] = {}
        self._features: dict[int, SourceFeatures] = {}

    def name(self, row: int) -> str:
        """Return what to call an item in a sentence. A long name is cut between words."""
        name = self._names.get(row)
        if name is None:
            name = self.visibility.name(row)
            if len(name) > _MAX_NAME_CHARACTERS:
                name = name[:_MAX_NAME_CHARACTERS].rsplit(" ", 1)[0] + "…"
            self._names[row] = name
        return name

    def because(self, row: int) -> list[str]:
        """Return a list with an item's id, or an empty one if the item may not be named."""
        return [self._catalog.id(row)] if self.visibility.items.mask[row] else []

    def by_content(
        self, query_vector: QueryVector, history: Rows, weights: Floats, rows: Rows
    ) -> list[Why]:
        """Say why each row is near `query_vector`, which is the weighted sum of `history`.

        A reason's signals add up to its cosine.
        """
        comparison = self._compare(history[None], weights, rows)
        by_block = cosines_by_block(self._content, query_vector, rows)
        amounts = np.rint(by_block * _SIGNAL_SCALE) / _SIGNAL_SCALE
        ids = self.visibility.ids_by_row(set(comparison.sources.ravel().tolist()))
        signal_names = self._signal_names()
        whys = []
        for sentence, sources, hit_amounts in zip(
            self._sentences(comparison, rows),
            comparison.sources.tolist(),
            amounts.tolist(),
            strict=True,
        ):
            sentence = sentence or self._unrelated(history, weights)
            because = [ids[source] for source in sources if source in ids]
            signals = _signals(signal_names, hit_amounts)
            whys.append(Why(sentence.text, because, signals, sentence.kind, sentence.args))
        return whys

    def comparing(self, pairs: list[tuple[int, int]]) -> list[Sentence]:
        """Return a sentence for each pair of a source and a hit, which says what the two share."""
        stored = self._stored_sentences(pairs)
        missing = [pair for pair, sentence in zip(pairs, stored, strict=True) if sentence is None]
        fresh = iter(self._fresh_sentences(missing) if missing else ())
        return [sentence or next(fresh) for sentence in stored]

    def _stored_sentences(self, pairs: list[tuple[int, int]]) -> list[Sentence | None]:
        """Return the sentences that the build wrote for `similar`, where it would write them now."""
        stored = self._similar.stored_reasons(self.visibility) if self._similar else None
        if stored is None:
            return [None] * len(pairs)
        may_name = self.visibility.items.mask
        sentences: list[Sentence | None] = []
        for source, row in pairs:
            why = stored.of_pair(source, row)
            sentence = _read_sentence(why) if why and may_name[source] else None
            sentences.append(sentence if sentence and sentence.kind in LASTING_KINDS else None)
        return sentences

    def _fresh_sentences(self, pairs: list[tuple[int, int]]) -> list[Sentence]:
        sources = np.array([[source] for source, _ in pairs], np.int64)
        rows = np.array([row for _, row in pairs], np.int64)
        sentences = self._sentences(self._compare(sources, _UNIT_WEIGHT, rows), rows)
        return [
            sentence or self._unrelated(sources[at], _UNIT_WEIGHT)
            for at, sentence in enumerate(sentences)
        ]

    def _compare(self, histories: Rows, weights: Floats, rows: Rows) -> Comparison:
        is_nameable = self.visibility.fields.sees_blocks
        return compare(self._content, histories, weights, rows, is_nameable)

    def _signal_names(self) -> list[str]:
        """Return each block's name in a reason. A hidden column's name must not show."""
        is_nameable = self.visibility.fields.sees_blocks.tolist()
        return [
            block.name if is_seen or block.kind == "meaning" else HIDDEN_SIGNAL
            for block, is_seen in zip(self._content.config.blocks, is_nameable, strict=True)
        ]

    def _sentences(self, comparison: Comparison, rows: Rows) -> list[Sentence | None]:
        """Compare each hit with its first source. A hit that has none gets no sentence."""
        hits = zip(
            rows.tolist(),
            comparison.sources[:, 0].tolist(),
            comparison.words.tolist(),
            comparison.shared.tolist(),
            comparison.closeness.tolist(),
            strict=True,
        )
        has_hidden = self.visibility.fields.has_hidden_block
        may_name = self.visibility.items.mask
        sentences: list[Sentence | None] = []
        for row, source, words, columns, closeness in hits:
            if source < 0:
                sentences.append(None)
            elif source == row:
                sentences.append(Sentence("had_before", "From your history", {}))
            else:
                features = self._features.get(source)
                if features is None:
                    features = SourceFeatures(self._catalog, source, self.name(source))
                    self._features[source] = features
                shared = features.shared_with(row, words, columns, closeness)
                sentence = compared_with(features.title, shared, closeness, has_hidden)
                sentence.args["titles"] = [features.title] if may_name[source] else []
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
