"""Cells into counts of tokens, one sparse row an item."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from suchlike_engine.arrays import Array
from suchlike_engine.content.config import Block, cell_tags, cell_text, searched_text
from suchlike_engine.content.mentions import mentions
from suchlike_engine.content.series import series_names
from suchlike_engine.content.vocabulary import TERMS, Vocabulary
from suchlike_engine.search.analyser import Analyser, plain_words
from suchlike_engine.values.cells import tag_key, to_seconds
from suchlike_schemas.columns import Column, Value

_WIDEST = 2**31 - 1  # the vocabulary is still growing while rows are counted
_TITLE_SHARE = 0.5
_SPREAD = 0.8  # of a number over the knots beside it

Tokens = Iterable[str]  # of one cell; a dict also gives the label of each


class Counter:
    def __init__(
        self,
        values: Mapping[str, Sequence[Value]],
        columns: Mapping[str, Column],
        vocabulary: Vocabulary,
        analyser: Analyser,
    ) -> None:
        self._values, self._columns, self._vocabulary, self._analyser = (
            values,
            columns,
            vocabulary,
            analyser,
        )
        self._terms: dict[str, Any] = {}
        self.items = len(next(iter(values.values())))

    def empty(self) -> Any:
        return csr_array((self.items, _WIDEST), dtype=np.float32)

    def block(self, block: Block) -> Any:
        if not block.columns:
            return self.empty()
        if block.kind == "closeness":
            return self._closeness(block)
        if block.kind == "mentions":
            return self._mentions(block)
        if block.kind == "words":
            return summed(
                [self._own_terms(name) * self._share(name, block) for name in block.columns]
            )
        tokens = {"plain": self._plain, "name": self._series, "tags": self._tags}[block.kind]
        return summed([self._column(name, block.namespace, tokens) for name in block.columns])

    def terms(self, name: str) -> Any:
        if name not in self._terms:
            self._terms[name] = self._column(name, TERMS, self._searched)
        return self._terms[name]

    def _own_terms(self, name: str) -> Any:
        """The terms of a column without those of its boilerplate."""
        if not self._columns[name].boilerplate:
            return self.terms(name)
        return self._column(name, TERMS, self._stemmed)

    def _share(self, name: str, block: Block) -> float:
        """Beside a description, a word that two titles share is mostly chance."""
        return (
            _TITLE_SHARE if self._columns[name].role == "title" and len(block.columns) > 1 else 1.0
        )

    def _plain(self, column: Column, value: Value) -> Tokens:
        return plain_words(cell_text(column, value))

    def _stemmed(self, column: Column, value: Value) -> Tokens:
        return self._analyser.terms(cell_text(column, value))

    def _searched(self, column: Column, value: Value) -> Tokens:
        return self._analyser.terms(searched_text(column, value))

    def _series(self, column: Column, value: Value) -> Tokens:
        return series_names(cell_text(column, value), self._analyser)

    def _tags(self, column: Column, value: Value) -> Tokens:
        if isinstance(value, bool):
            return [column.name] if value else []
        return {tag_key(tag): tag for tag in cell_tags(column, value)}

    def _column(self, name: str, namespace: str, tokens: Callable[[Column, Value], Tokens]) -> Any:
        column = self._columns[name]
        cells = (() if value is None else tokens(column, value) for value in self._values[name])
        found, starts = self._looked_up(cells, namespace)
        return self._matrix(np.ones(len(found), np.float32), found, starts)

    def _mentions(self, block: Block) -> Any:
        """Earlier names count more. A name in the item's own title or tags is already counted there."""
        others = [
            column
            for column in self._columns.values()
            if column.encoded and column.role in ("title", "tags")
        ]

        def text(columns: list[Column], row: int) -> str:
            return ". ".join(
                cell_text(column, self._values[column.name][row]) for column in columns
            )

        prose = [self._columns[name] for name in block.columns]
        cells = (
            mentions(text(prose, row), text(others, row), self._analyser)
            for row in range(self.items)
        )
        found, starts = self._looked_up(cells, block.namespace)
        places = np.arange(len(found)) - np.repeat(starts[:-1], np.diff(starts))
        return self._matrix((1 + places).astype(np.float32) ** -0.75, found, starts)

    def _looked_up(self, cells: Iterable[Tokens], namespace: str) -> tuple[Array, Array]:
        known, found, starts = _Columns(self._vocabulary, namespace), array("i"), array("q", [0])
        for cell in cells:
            known.cell = cell
            found.extend(map(known.__getitem__, cell))
            starts.append(len(found))
        return np.asarray(found), np.asarray(starts)

    def _closeness(self, block: Block) -> Any:
        """A bump around the value's place among the quantiles, so that near values have a high cosine."""
        numbers = as_numbers(self._values[block.columns[0]])
        present, knots = ~np.isnan(numbers), np.arange(len(block.knots))
        distance = np.interp(numbers[present], block.knots, knots)[:, None] - knots
        near = np.abs(distance) < 2
        known = _Columns(self._vocabulary, block.namespace)
        columns = np.array([known[str(knot)] for knot in knots], np.int32)
        sizes = np.zeros(self.items + 1, np.int64)
        sizes[1:][present] = near.sum(axis=1)
        heights = np.exp(-0.5 * (distance[near] / _SPREAD) ** 2).astype(np.float32)
        return self._matrix(heights, columns[near.nonzero()[1]], sizes.cumsum())

    def _matrix(self, values: Array, columns: Array, starts: Array) -> Any:
        index_type = np.int32 if starts[-1] < _WIDEST else np.int64
        matrix = csr_array(
            (values, columns, starts.astype(index_type)), shape=(self.items, _WIDEST)
        )
        matrix.sum_duplicates()
        return matrix


class _Columns(dict[str, int]):
    """Tokens to columns. Only a token's first appearance leaves C."""

    def __init__(self, vocabulary: Vocabulary, namespace: str) -> None:
        self._vocabulary, self._namespace = vocabulary, namespace
        self.cell: Tokens = ()

    def __missing__(self, token: str) -> int:
        column = self._vocabulary.find(self._namespace, token)
        label = self.cell[token] if isinstance(self.cell, dict) else token
        self[token] = column if column >= 0 else self._vocabulary.add(self._namespace, token, label)
        return self[token]


def summed(matrices: Sequence[Any]) -> Any:
    return sum(matrices[1:], matrices[0])


def as_numbers(values: Sequence[Value]) -> Array:
    """Numbers, flags and dates on one scale each. Missing is NaN."""
    seconds = cache(to_seconds)
    return np.array(
        [seconds(value) if isinstance(value, str) else value for value in values], np.float64
    )
