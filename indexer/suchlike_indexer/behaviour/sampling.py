"""Training examples: for each held-out event, the features of the true item and of a sample of its rivals."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Floats, Rows
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.features import Recent, feature_count
from suchlike_engine.behaviour.space import POOL, BehaviourSpace
from suchlike_engine.compute.jit import kernel
from suchlike_engine.filtering.scope import Allowed, Scope
from suchlike_engine.users.histories import History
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


class _Rivals(NamedTuple):
    rows: Rows
    bars: Array  # by row, how many reasons there are not to draw it


def history_of(events: Sequences, start: int, target: int, alone: bool) -> History:
    """What a request would know before the target: all the history, or for `similar` its last item."""
    if alone:
        return History.of([events.rows[target - 1]], 1.0)
    _, rows, weights, times = events.take(slice(start, target))
    return History(rows.astype(np.int64), weights, times, np.zeros(len(rows), bool))


def everything(space: BehaviourSpace) -> Scope:
    """A standing filter is ignored: it may hide today what the log was about."""
    return Scope(Allowed(space.catalog.alive, space.catalog.size))


def make_examples(
    lessons: list[tuple[BehaviourSpace, HeldOut]], events: Sequences, alone: bool
) -> Examples:
    size, width = (
        sum(len(held.targets) for _, held in lessons),
        feature_count(len(lessons[0][0].cubed)),
    )
    examples = Examples(
        np.zeros((size, _SIZE, width), np.float32), np.empty((size, _SIZE), np.float32)
    )
    found = (
        example for space, held in lessons for example in _examples(space, events, held, alone)
    )
    for at, (features, offsets) in enumerate(found):
        examples.features[at, : features.shape[1]], examples.offsets[at] = features.T, offsets
    return examples


def _examples(
    space: BehaviourSpace, events: Sequences, held: HeldOut, alone: bool
) -> Iterator[tuple[Floats, Floats]]:
    allowed, counts = (
        everything(space).allowed,
        np.bincount(events.rows, minlength=space.catalog.size),
    )
    # An item that no one ever had is no rival: the network would learn that very item to be unwanted.
    rivals = _Rivals(np.flatnonzero(counts), (counts == 0).astype(np.int32))
    lots = np.random.default_rng(held.targets[0]).random((len(held.targets), 2 + _FROM_REST))
    for draws, target, start, end in zip(lots, *(column.tolist() for column in held), strict=True):
        history = _varied(history_of(events, start, target, alone), draws[0])
        recent = space.recent(history.rows, history.weights, history.times)
        seen = (
            history.rows
            if alone
            else NO_ROWS
            if space.repeat
            else events.rows[start:target].astype(np.int64)
        )
        pool = _pool(space, recent, Scope(allowed, np.sort(seen)))
        # What the user had, or goes on to have, is no wrong answer.
        had = seen if space.repeat else np.concatenate([seen, events.rows[target + 1 : end]])
        rows, offsets = _sample(
            pool, _chances(len(pool)), int(events.rows[target]), had, draws[1:], rivals
        )
        items = space.items(rows)
        yield space.features(recent, space.pairs(recent, items), items.traits), offsets


def _varied(history: History, draw: float) -> History:
    if draw < _SHORTENED:
        history = history.take(slice(-1 - int(3 * draw / _SHORTENED), None))
    return history._replace(times=history.times * np.nan) if draw < _UNTIMED else history


def _pool(space: BehaviourSpace, recent: Recent, scope: Scope) -> Rows:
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
    pool: Rows, chances: Array, target: int, had: Rows, draws: Array, rivals: _Rivals
) -> tuple[Rows, Floats]:
    """Rivals from the pool, by systematic sampling, and then from the rest of the catalog.

    The true item gets the offset that it would have as a rival. Otherwise the network would learn to prefer
    whatever is seldom drawn.
    """
    rows, offsets, bars = np.full(_SIZE, target), np.full(_SIZE, _ABSENT, np.float32), rivals.bars
    offsets[0] = rest = np.log(max(1, len(rivals.rows) / _FROM_REST))
    size, due = 1, draws[0]
    _bar(bars, had, 1)
    for at, row in enumerate(pool):
        is_drawn, due = due + chances[at] >= 1, (due + chances[at]) % 1
        if row == target and not bars[row]:
            offsets[0] = -np.log(chances[at])
        elif is_drawn and not bars[row] and size <= _FROM_POOL:
            rows[size], offsets[size], size = row, -np.log(chances[at]), size + 1
        bars[row] += 1
    for draw in draws[1:]:
        row = rivals.rows[int(draw * len(rivals.rows))]
        if not bars[row] and not (rows[:size] == row).any():
            rows[size], offsets[size], size = row, rest, size + 1
    _bar(bars, pool, -1)
    _bar(bars, had, -1)
    return rows[:size], offsets


@kernel
def _bar(bars: Array, rows: Rows, change: int) -> None:
    for row in rows:
        bars[row] += change
