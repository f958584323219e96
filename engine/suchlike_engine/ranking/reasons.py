"""Content evidence into sentences."""

from typing import Any

import numpy as np

from suchlike_engine.catalog import Catalog, Visible
from suchlike_engine.content.evidence import gather
from suchlike_engine.content.recipe import Block
from suchlike_engine.content.space import Direction
from suchlike_engine.parts import Floats, Rows
from suchlike_engine.ranking.ranker import listed
from suchlike_schemas.results import Why

# Dense cosines from which two items are called close, and related.
_CLOSE, _RELATED = 0.5, 0.25
_MOST_NAMED = 3
_LONGEST_NAME = 80


class Reasons:
    """For one request. With a public key it names no field, word or tag that the key may not see."""

    def __init__(self, catalog: Catalog, visible: Visible) -> None:
        self._catalog, self._content, self._visible = catalog, catalog.content, visible
        self._blocks = catalog.content.recipe.blocks
        self._names: dict[int, str] = {}

    def name(self, row: int) -> str:
        if row not in self._names:
            name = self._catalog.name(row, self._visible)
            self._names[row] = name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME].rsplit(" ", 1)[0] + "…"
        return self._names[row]

    def by_content(self, direction: Direction, history: Rows, weights: Floats, rows: Rows) -> list[Why]:
        """Why `rows` are near `direction`, which is the weighted sum of `history`. The signals add up to the cosine."""
        nameable = [block.is_within(self._visible) for block in self._blocks]
        signals = [
            b.name if shown or b.kind == "meaning" else "other" for b, shown in zip(self._blocks, nameable, strict=True)
        ]
        found = gather(self._content, direction, history, weights, rows, np.array(nameable))
        amounts = np.rint(found.by_block * np.float64(1e4)) / 1e4
        because = np.append(history, -1)[found.because]
        columns: Any = rows, amounts, because, found.shared, self._content.block_of[found.shared], found.meaning
        whys = []
        for row, by_block, behind, shared, blocks, meaning in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            if behind[0] < 0:
                text = self._unrelated(history, weights)
            else:
                text = "Had before" if behind[0] == row else self._sentence(behind[0], shared, blocks, meaning)
            ids = [self._catalog.id(other) for other in behind if other >= 0]
            whys.append(Why(text, ids, _summed(signals, by_block)))
        return whys

    def _unrelated(self, history: Rows, weights: Floats) -> str:
        liked = history[weights > 0]
        if not len(liked):
            return f"Among the least like {listed([self.name(row) for row in history[-2:].tolist()])}, disliked"
        return f"Has nothing in common with {self.name(int(liked[0])) if len(liked) == 1 else 'the liked items'}"

    def _sentence(self, source: int, shared: list[int], blocks: list[int], meaning: float) -> str:
        name = self.name(source)
        named: dict[str, list[str]] = {"name": [], "tags": [], "category": [], "words": [], "closeness": []}
        for column, at in zip(shared, blocks, strict=True):
            if column >= 0:
                block = self._blocks[at]
                label = block.name if block.kind == "closeness" else self._content.vocabulary.label(column)
                named[_group(block)].append(label)
        close = "Close in meaning" if not self._content.recipe.own_vectors else "Close by its vector"
        if common := _in_common(named):
            return f"{close} to {name}, and shares {common}" if meaning >= _CLOSE else f"Shares {common} with {name}"
        if tags := named["category"]:
            tagged = listed(tags[:_MOST_NAMED])
            return (
                f"{close} to {name}, and also tagged {tagged}" if meaning >= _CLOSE else f"Tagged {tagged}, like {name}"
            )
        if meaning >= _RELATED:
            return f"{close} to {name}" if meaning >= _CLOSE else f"Loosely related to {name}"
        if named["closeness"]:
            return f"Close to {name} in {named['closeness'][0]}"
        return f"Has little in common with {name}" if self._visible is None else f"Comparable to {name}"


def _group(block: Block) -> str:
    return "category" if block.category else "words" if block.kind == "plain" else block.kind


def _in_common(named: dict[str, list[str]]) -> str:
    """Names and rare tags say most, so words that only repeat them are left out."""
    things = [f"the name “{max(named['name'], key=len)}”"] if named["name"] else []
    things += dict.fromkeys(named["tags"][:_MOST_NAMED])
    said = " ".join(things).casefold()
    words = [word for word in named["words"] if word not in said][:_MOST_NAMED]
    if not things and len(words) < 2 and named["category"]:
        return ""
    if words:
        things.append(f"the word{'s' * (len(words) > 1)} {', '.join(words)}")
    return listed(things)


def _summed(names: list[str], amounts: list[float]) -> dict[str, float]:
    signals: dict[str, float] = {}
    for name, amount in zip(names, amounts, strict=True):
        if amount:
            signals[name] = signals.get(name, 0) + amount
    return signals
