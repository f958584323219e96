"""Content evidence into sentences."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.content.config import Block
from suchlike_engine.content.evidence import Evidence, gather
from suchlike_engine.content.space import QueryVector
from suchlike_engine.explain.phrases import listed
from suchlike_schemas.results import Why

# Dense cosines from which two items are called close, and related.
_CLOSE, _RELATED = 0.5, 0.25
_COMMON = 0.012  # a word in more of the items than this is no reason to give
_SLIGHT = 0.05  # a category that weighs less, such as a language that all share, is named only as a last resort
_MOST_NAMED = 3
_LONGEST_NAME = 80


class Shared(NamedTuple):
    """What two items have in common, the most telling first."""

    names: list[str]
    tags: list[str]
    words: list[str]
    numbers: list[str]
    categories: list[str]


_LIST_FOR = {"name": 0, "tags": 1, "mentions": 1, "words": 2, "plain": 2, "closeness": 3}


class Reasons:
    """For one request. It names no item, field, word or tag that the caller may not see."""

    def __init__(self, visibility: Visibility) -> None:
        self.visibility = visibility
        self._catalog = visibility.catalog
        self._content = visibility.catalog.content
        self._blocks = self._content.config.blocks
        self._words: dict[tuple[int, int], str] = {}
        self._names: dict[int, str] = {}
        self._spellings: dict[int, dict[str, str]] = {}

    def name(self, row: int) -> str:
        if row not in self._names:
            name = self.visibility.name(row)
            self._names[row] = (
                name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME].rsplit(" ", 1)[0] + "…"
            )
        return self._names[row]

    def by_content(
        self, query_vector: QueryVector, history: Rows, weights: Floats, rows: Rows
    ) -> list[Why]:
        """Why `rows` are near `direction`, which is the weighted sum of `history`. The signals add up to the cosine."""
        found = gather(self._content, query_vector, history, weights, rows, self._nameable)
        shown = zip(self._blocks, self._nameable.tolist(), strict=True)
        signals = [
            block.name if nameable or block.kind == "meaning" else "other"
            for block, nameable in shown
        ]
        amounts = (np.rint(found.by_block * np.float64(1e4)) / 1e4).tolist()
        ids = self.visibility.ids_by_row(set(found.because.ravel().tolist()))
        because = [[ids[row] for row in behind if row in ids] for behind in found.because.tolist()]
        hits = zip(self._sentences(found, history, weights, rows), because, amounts, strict=True)
        return [Why(text, behind, _summed(signals, by_block)) for text, behind, by_block in hits]

    @cached_property
    def _nameable(self) -> Mask:
        return np.array([self.visibility.sees_block(block) for block in self._blocks])

    def _sentences(self, found: Evidence, history: Rows, weights: Floats, rows: Rows) -> list[str]:
        columns = (
            rows,
            found.because[:, 0],
            found.shared,
            self._content.block_of[found.shared],
            found.meaning,
        )
        sentences = []
        for row, source, shared, blocks, meaning in zip(
            *map(np.ndarray.tolist, columns), strict=True
        ):
            if source < 0:
                sentences.append(self._unrelated(history, weights))
            elif source == row:
                sentences.append("Had before")
            else:
                sentences.append(
                    self._sentence(
                        self.name(source), self._shared(source, shared, blocks, meaning), meaning
                    )
                )
        return sentences

    def _unrelated(self, history: Rows, weights: Floats) -> str:
        liked = history[weights > 0]
        if not len(liked):
            return f"Among the least like the disliked {listed([self.name(row) for row in history[-2:].tolist()])}"
        return f"Has nothing in common with {self.name(int(liked[0])) if len(liked) == 1 else 'the liked items'}"

    def _shared(self, source: int, columns: list[int], blocks: list[int], meaning: float) -> Shared:
        """Of the categories, only the weightiest is named: a genre says more than a country."""
        shared, heaviest = Shared([], [], [], [], []), _SLIGHT if meaning >= _RELATED else 0.0
        holders, most_holders = (
            self._content.frequencies.data,
            10 + _COMMON * self._content.config.items,
        )
        for column, at in zip(columns, blocks, strict=True):
            if column < 0:
                break
            block = self._blocks[at]
            if block.kind == "words" and column < len(holders) and holders[column] > most_holders:
                continue
            named = shared.categories if block.category else shared[_LIST_FOR[block.kind]]
            if block.category and block.weight > heaviest:
                heaviest = block.weight
                named.clear()
            if len(named) < _MOST_NAMED and (not block.category or block.weight == heaviest):
                named.append(self._label(source, block, column))
        return shared

    def _label(self, source: int, block: Block, column: int) -> str:
        if block.kind != "words":
            return (
                block.columns[0]
                if block.kind == "closeness"
                else self._content.vocabulary.label(column)
            )
        if (word := self._words.get((source, column))) is None:
            stem = self._content.vocabulary.label(column)
            word = self._words[source, column] = (
                self._spelled(source, block).get(stem, stem).removesuffix("'s")
            )
        return word

    def _spelled(self, source: int, block: Block) -> dict[str, str]:
        if source not in self._spellings:
            item = self._catalog.item(source)
            text = " ".join([str(item[name] or "") for name in block.columns])
            self._spellings[source] = self._content.analyser.spellings(text)
        return self._spellings[source]

    def _sentence(self, name: str, shared: Shared, meaning: float) -> str:
        close = f"Close {'by its vector' if self._content.config.own_vectors else 'in meaning'} to {name}"
        if common := _in_common(shared):
            return (
                f"{close}, and shares {common}"
                if meaning >= _CLOSE
                else f"Shares {common} with {name}"
            )
        if tagged := listed(shared.categories):
            return (
                f"{close}, and also tagged {tagged}"
                if meaning >= _CLOSE
                else f"Tagged {tagged}, like {name}"
            )
        if meaning >= _RELATED:
            return close if meaning >= _CLOSE else f"Loosely related to {name}"
        if shared.numbers:
            return f"Close to {name} in {shared.numbers[0]}"
        return (
            f"Comparable to {name}"
            if self.visibility.is_public
            else f"Has only a little in common with {name}"
        )


def _in_common(shared: Shared) -> str:
    """Nothing where one word is all there is, and a category would say more. Words that repeat a name are left out."""
    things = [f"the name “{max(shared.names, key=len)}”"] if shared.names else []
    things += dict.fromkeys(shared.tags)
    said = " ".join(things).casefold()
    words = [word for word in shared.words if word not in said] if said else shared.words
    if len(words) > 1 or (words and (things or not shared.categories)):
        things.append(f"the word{'s' * (len(words) > 1)} {', '.join(words)}")
    return listed(things)


def _summed(names: list[str], amounts: list[float]) -> dict[str, float]:
    signals: dict[str, float] = {}
    for name, amount in zip(names, amounts, strict=True):
        if amount:
            signals[name] = signals.get(name, 0) + amount
    return signals
