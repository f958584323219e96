"""Training examples: for each held-out event, the features of the true item and of a sample of its rivals."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from suchlike_engine.behaviour.counting import Sequences
from suchlike_engine.behaviour.features import Recent, feature_count
from suchlike_engine.behaviour.space import POOL, Space
from suchlike_engine.filtering.scope import Allowed, Scope
from suchlike_engine.history import Taste
from suchlike_engine.jit import kernel
from suchlike_engine.parts import NO_ROWS, Array, Floats, Rows
from suchlike_indexer.behaviour.sequences import HeldOut

_FROM_POOL, _FROM_REST = 27, 4
_SIZE = 1 + _FROM_POOL + _FROM_REST
_HEAD = 25  # the linked candidates that go before the popular ones
_UNTIMED, _SHORTENED = 0.15, 0.07  # shares of the examples that look like a stranger's likes
_ABSENT = -50.0


class Examples(NamedTuple):
    """The true item comes first. An offset is the log of how many items a sampled one stands for."""

    features: Floats  # by example, item and feature
    offsets: Floats


def history_of(events: Sequences, start: int, target: int, alone: bool) -> Taste:
    """What a request would know before the target: all the history, or for `similar` its last item."""
    if alone:
        return Taste.of([events.rows[target - 1]], 1.0)
    _, rows, weights, times = events.take(slice(start, target))
    return Taste(rows.astype(np.int64), weights, times, np.zeros(len(rows), bool))


def everything(space: Space) -> Scope:
    """A standing filter is ignored: it may hide today what the log was about."""
    return Scope(Allowed(space.catalog.alive, space.catalog.size))


def make_examples(lessons: list[tuple[Space, HeldOut]], events: Sequences, alone: bool) -> Examples:
    size, width = sum(len(held.targets) for _, held in lessons), feature_count(len(lessons[0][0].cubed))
    examples = Examples(np.zeros((size, _SIZE, width), np.float32), np.empty((size, _SIZE), np.float32))
    found = (example for space, held in lessons for example in _examples(space, events, held, alone))
    for at, (features, offsets) in enumerate(found):
        examples.features[at, : features.shape[1]], examples.offsets[at] = features.T, offsets
    return examples


def _examples(space: Space, events: Sequences, held: HeldOut, alone: bool) -> Iterator[tuple[Floats, Floats]]:
    allowed, marks = everything(space).allowed, np.zeros(space.catalog.size, bool)
    lots = np.random.default_rng(held.targets[0]).random((len(held.targets), 2 + _FROM_REST))
    for draws, target, start, end in zip(lots, *(column.tolist() for column in held), strict=True):
        taste = _varied(history_of(events, start, target, alone), draws[0])
        recent = space.recent(taste.rows, taste.weights, taste.times)
        # What the user had, or goes on to have, is no wrong answer.
        seen = taste.rows if alone else NO_ROWS if space.repeat else events.rows[start:target].astype(np.int64)
        later = NO_ROWS if space.repeat else events.rows[target + 1 : end].astype(np.int64)
        pool, offsets = _pool(space, recent, Scope(allowed, np.sort(seen))), np.empty(_SIZE, np.float32)
        items = space.items(
            _sample(pool, events.rows[target], seen, later, _chances(len(pool)), draws[1:], marks, offsets)
        )
        yield space.features(recent, space.pairs(recent, items), items.traits), offsets


def _varied(taste: Taste, draw: float) -> Taste:
    if draw < _SHORTENED:
        taste = taste.take(slice(-1 - int(3 * draw / _SHORTENED), None))
    return taste._replace(times=taste.times * np.nan) if draw < _UNTIMED else taste


def _pool(space: Space, recent: Recent, scope: Scope) -> Rows:
    """The candidates, likeliest first. Some may repeat."""
    rows, scores = space.linked(recent, scope, POOL)
    rows = rows[np.argsort(-scores)]
    return np.concatenate([rows[:_HEAD], space.others(recent, scope)[::-1], rows[_HEAD:]])


@cache
def _chances(size: int) -> Array:
    """Of each place in the pool being drawn. The likelier rivals teach more."""
    chances = 1 / (np.arange(size) + 15)
    for _ in range(20):
        chances = np.minimum(1, chances * _FROM_POOL / (chances.sum() or 1))
    return chances


@kernel
def _sample(
    pool: Rows, target: int, seen: Rows, later: Rows, chances: Array, draws: Array, marks: Array, offsets: Floats
) -> Rows:
    """Rivals from the pool, by systematic sampling, and then from the rest of the catalog.

    The true item gets the offset that it would have as a rival. Otherwise the network would learn to prefer
    whatever is seldom drawn.
    """
    rows, size, due = np.full(_SIZE, target, np.int64), 1, draws[0]
    offsets[:], offsets[0] = _ABSENT, np.log(len(marks) / _FROM_REST)
    _mark(marks, later, True)
    for at, row in enumerate(pool):
        due += chances[at]
        is_drawn, due = due >= 1, due % 1
        if row == target and not marks[row]:
            offsets[0] = -np.log(chances[at])
        elif is_drawn and not marks[row] and size <= _FROM_POOL:
            rows[size], offsets[size] = row, -np.log(chances[at])
            size += 1
        marks[row] = True
    marks[target] = True
    _mark(marks, seen, True)
    for draw in draws[1:]:
        row = int(draw * len(marks))
        if not marks[row]:
            rows[size], offsets[size], marks[row] = row, np.log(len(marks) / _FROM_REST), True
            size += 1
    for marked in (pool, seen, later, rows):
        _mark(marks, marked, False)
    return rows[:size]


@kernel
def _mark(marks: Array, rows: Array, value: bool) -> None:
    for row in rows:
        marks[row] = value
