"""Turn a catalog's cells into counts of tokens, with one sparse row for each item."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from suchlike_engine.arrays import Array
from suchlike_engine.compute.strings import pack_strings
from suchlike_engine.compute.tokenising import tokenise_all
from suchlike_engine.content.config import Block, cell_tags, cell_text
from suchlike_engine.content.mentions import mentions
from suchlike_engine.content.series import series_names
from suchlike_engine.content.vocabulary import Vocabulary
from suchlike_engine.search.analyser import Analyser, plain_words
from suchlike_engine.values.cells import tag_key, to_seconds
from suchlike_schemas.columns import Column, Value

SparseMatrix: TypeAlias = Any  # a SciPy sparse array, which has no types; CSR unless stated
Tokens = Iterable[str]  # of one cell; a dict also gives each token's label

# Every matrix has this many columns, since the vocabulary still grows while rows are counted.
_MAX_COLUMNS = 2**31 - 1
# Beside a description, a word that two titles share is mostly chance, so it counts this much.
_TITLE_WORD_WEIGHT = 0.5
# The nth name in a text counts as n to this power.
_MENTION_DECAY = -0.75
# A number is spread over the knots near it by a Gaussian with this standard deviation, in knots.
_KNOT_SIGMA = 0.8
# The Gaussian is cut off this many knots away.
_KNOT_REACH = 2


class TokenCounter:
    """Counts the tokens of some items, and adds new tokens to the vocabulary.

    Every matrix that it returns is (items, vocabulary columns).
    """

    def __init__(
        self,
        values: Mapping[str, Sequence[Value]],
        columns: Mapping[str, Column],
        vocabulary: Vocabulary,
        analyser: Analyser,
    ) -> None:
        """`values` has every item's value for each of the catalog's columns."""
        self._values = values
        self._columns = columns
        self._vocabulary = vocabulary
        self._analyser = analyser
        self.items = len(next(iter(values.values())))

    def empty(self) -> SparseMatrix:
        """Return a matrix of zeros."""
        return csr_array((self.items, _MAX_COLUMNS), dtype=np.float32)

    def block(self, block: Block) -> SparseMatrix:
        """Count the tokens of one block. The meaning block has none."""
        if block.kind == "meaning" or not block.columns:
            return self.empty()
        if block.kind == "closeness":
            return self._closeness(block)
        if block.kind == "mentions":
            return self._mentions(block)
        if block.kind == "words":
            return summed([self._words(name, block) for name in block.columns])
        if block.kind == "plain":
            return summed([self._count_words(name, block, plain_words) for name in block.columns])
        tokenise = self._series if block.kind == "name" else self._tags
        return summed([self._count(name, block.namespace, tokenise) for name in block.columns])

    def _words(self, name: str, block: Block) -> SparseMatrix:
        """Count the terms of one column for the words block, without its boilerplate."""
        column = self._columns[name]
        counts = self._count_words(name, block, self._analyser.terms)
        is_beside_text = column.role == "title" and len(block.columns) > 1
        return counts * (_TITLE_WORD_WEIGHT if is_beside_text else 1.0)

    def _count_words(
        self, name: str, block: Block, split: Callable[[str], list[str]]
    ) -> SparseMatrix:
        """Count the words that `split` finds in each cell of one column."""
        column = self._columns[name]
        texts = pack_strings(cell_text(column, value) for value in self._values[name])
        index_of = _TokenIndices(self._vocabulary, block.namespace)
        indices, starts = tokenise_all(texts, lambda text: map(index_of.__getitem__, split(text)))
        return self._matrix(np.ones(len(indices), np.float32), indices, starts)

    def _series(self, column: Column, value: Value) -> Tokens:
        return series_names(cell_text(column, value), self._analyser)

    def _tags(self, column: Column, value: Value) -> Tokens:
        if isinstance(value, bool):
            return [column.name] if value else []
        return {tag_key(tag): tag for tag in cell_tags(column, value)}

    def _count(
        self, name: str, namespace: str, tokenise: Callable[[Column, Value], Tokens]
    ) -> SparseMatrix:
        """Count the tokens that `tokenise` finds in each cell of one column."""
        column = self._columns[name]
        cells = (() if value is None else tokenise(column, value) for value in self._values[name])
        indices, starts = self._look_up(cells, namespace)
        return self._matrix(np.ones(len(indices), np.float32), indices, starts)

    def _mentions(self, block: Block) -> SparseMatrix:
        """Count the proper names in each text, with more weight for the earlier ones.

        A name in the item's own title or tags is left out, as it is already counted there.
        """
        prose = [self._columns[name] for name in block.columns]
        counted = [
            column
            for column in self._columns.values()
            if column.encoded and column.role in ("title", "tags")
        ]
        cells = (
            mentions(self._text(prose, row), self._text(counted, row), self._analyser)
            for row in range(self.items)
        )
        indices, starts = self._look_up(cells, block.namespace)
        places = np.arange(len(indices)) - np.repeat(starts[:-1], np.diff(starts))
        return self._matrix((1 + places).astype(np.float32) ** _MENTION_DECAY, indices, starts)

    def _text(self, columns: list[Column], row: int) -> str:
        return ". ".join(cell_text(column, self._values[column.name][row]) for column in columns)

    def _closeness(self, block: Block) -> SparseMatrix:
        """Spread each number over the nearest quantiles, so that near values have a high cosine."""
        numbers = as_numbers(self._values[block.columns[0]])
        is_present = ~np.isnan(numbers)
        knots = np.arange(len(block.knots))
        positions = np.interp(numbers[is_present], block.knots, knots)
        distances = positions[:, None] - knots  # (items with a value, knots)
        is_near = np.abs(distances) < _KNOT_REACH
        heights = np.exp(-0.5 * (distances[is_near] / _KNOT_SIGMA) ** 2).astype(np.float32)

        index_of = _TokenIndices(self._vocabulary, block.namespace)
        knot_indices = np.array([index_of[str(knot)] for knot in knots], np.int32)
        _, near_knots = is_near.nonzero()
        sizes = np.zeros(self.items + 1, np.int64)
        sizes[1:][is_present] = is_near.sum(axis=1)
        return self._matrix(heights, knot_indices[near_knots], sizes.cumsum())

    def _look_up(self, cells: Iterable[Tokens], namespace: str) -> tuple[Array, Array]:
        """Return every token's vocabulary column, and where each cell's start: (items + 1,)."""
        index_of = _TokenIndices(self._vocabulary, namespace)
        indices = array("i")
        starts = array("q", [0])
        for cell in cells:
            index_of.cell = cell
            indices.extend(map(index_of.__getitem__, cell))
            starts.append(len(indices))
        return np.asarray(indices), np.asarray(starts)

    def _matrix(self, values: Array, indices: Array, starts: Array) -> SparseMatrix:
        index_type = np.int32 if starts[-1] < _MAX_COLUMNS else np.int64
        parts = (values, indices, starts.astype(index_type))
        matrix = csr_array(parts, shape=(self.items, _MAX_COLUMNS))
        matrix.sum_duplicates()
        return matrix


class _TokenIndices(dict[str, int]):
    """Maps tokens to vocabulary columns. As it is a dict, only a new token runs any Python."""

    def __init__(self, vocabulary: Vocabulary, namespace: str) -> None:
        self._vocabulary = vocabulary
        self._namespace = namespace
        self.cell: Tokens = ()  # the cell being read, which has the labels of its tokens

    def __missing__(self, token: str) -> int:
        index = self._vocabulary.find(self._namespace, token)
        if index < 0:
            label = self.cell[token] if isinstance(self.cell, dict) else token
            index = self._vocabulary.add(self._namespace, token, label)
        self[token] = index
        return index


def summed(matrices: Sequence[SparseMatrix]) -> SparseMatrix:
    """Add up one or more matrices."""
    return sum(matrices[1:], matrices[0])


def as_numbers(values: Sequence[Value]) -> Array:
    """Return a column as float64, with dates in seconds and NaN for a missing value."""
    seconds = cache(to_seconds)
    numbers = [seconds(value) if isinstance(value, str) else value for value in values]
    return np.array(numbers, np.float64)
