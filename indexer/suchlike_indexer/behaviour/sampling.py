"""Make training examples: for each held-out event, the features of its item and of some negatives.

They are for a sampled softmax with the log-Q correction (Bengio and Senécal 2008).
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Floats, Rows
from suchlike_engine.behaviour.config import SamplingConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.features import RecentHistory, feature_names
from suchlike_engine.behaviour.model import Task
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.compute.jit import kernel
from suchlike_engine.filtering.scope import Allowed, Scope
from suchlike_engine.users.histories import History
from suchlike_indexer.evaluation.splits import HeldOutEvents

# Where the true item is, among the items of an example.
POSITIVE = 0
# The offset of a place that no negative fills. It takes the place out of the softmax.
_EMPTY_OFFSET = -50.0
# Chances are capped at 1 and rescaled this many times, by when they have settled.
_RESCALINGS = 20


class Fold(NamedTuple):
    """Some held-out events, and a model that was fitted without them."""

    space: BehaviourSpace
    held: HeldOutEvents


class Examples(NamedTuple):
    """Each example has the true item at POSITIVE, and then its negatives."""

    features: Floats  # (examples, items, features)
    offsets: Floats  # (examples, items), -log Q: the log of how many items a sampled one stands for


def history_before(events: Sequences, start: int, target: int, task: Task) -> History:
    """Return what a request would know before the target: for `similar`, only the last item."""
    if task == "similar":
        return History.of([events.rows[target - 1]], 1.0)
    before = events.take(slice(start, target))
    stated = np.zeros(len(before.rows), bool)
    return History(before.rows.astype(np.int64), before.weights, before.times, stated)


def whole_catalog(space: BehaviourSpace) -> Scope:
    """Return a scope that ignores any standing filter, which may hide what the log was about."""
    return Scope(Allowed(space.catalog.alive, space.catalog.size))


def make_examples(folds: list[Fold], events: Sequences, task: Task) -> Examples:
    """Return the examples of all the training folds."""
    config = folds[0].space.model.config
    if task == "similar":
        per_fold = config.folds.max_for_similar // len(folds)
        folds = [Fold(space, held.take(slice(per_fold))) for space, held in folds]
    count = sum(len(fold.held.targets) for fold in folds)
    items = 1 + config.sampling.hard_negatives + config.sampling.random_negatives
    width = len(feature_names(folds[0].space.channels))
    examples = Examples(
        features=np.zeros((count, items, width), np.float32),
        offsets=np.full((count, items), _EMPTY_OFFSET, np.float32),
    )
    at = 0
    for fold in folds:
        for features, offsets in _fold_examples(fold, events, task):
            examples.features[at, : len(offsets)] = features.T
            examples.offsets[at, : len(offsets)] = offsets
            at += 1
    return examples


def _fold_examples(fold: Fold, events: Sequences, task: Task) -> Iterator[tuple[Floats, Floats]]:
    """Yield the (features, items) and the (items,) offsets of each of a fold's examples."""
    space, held = fold
    config = space.model.config.sampling
    allowed = whole_catalog(space).allowed
    # An item that no one ever had is no negative: the network would learn that it is unwanted.
    counts = np.bincount(events.rows, minlength=space.catalog.size)
    population = np.flatnonzero(counts)
    bans = (counts == 0).astype(np.int32)

    rng = np.random.default_rng(held.targets[0])
    for target, start, end in zip(*(column.tolist() for column in held), strict=True):
        history = _augment(history_before(events, start, target, task), rng.random(), config)
        recent = space.recent_history(history.rows, history.weights, history.times)
        if task == "similar":
            seen = history.rows
        elif space.repeat:
            seen = NO_ROWS
        else:
            seen = events.rows[start:target].astype(np.int64)
        candidates = _ranked_candidates(space, recent, Scope(allowed, np.sort(seen)))
        # What the user had, or goes on to have, is no wrong answer.
        had = seen
        if not space.repeat:
            had = np.concatenate([seen, events.rows[target + 1 : end]])
        rows, offsets = _sample_negatives(
            int(events.rows[target]),
            had,
            candidates,
            _inclusion_chances(len(candidates), config.hard_negatives, config.rank_offset),
            config.hard_negatives,
            rng.random(),
            population,
            rng.random(config.random_negatives),
            bans,
        )
        items = space.items(rows)
        yield space.features(recent, space.pair_scores(recent, items), items.features), offsets


def _augment(history: History, draw: float, config: SamplingConfig) -> History:
    """Make some histories look like a stranger's likes, by a draw from 0 to 1."""
    if draw < config.shortened_share:
        length = 1 + int(config.shortened_length * draw / config.shortened_share)
        history = history.take(slice(-length, None))
    if draw < config.untimed_share:
        history = history._replace(times=np.full(len(history.times), np.nan))
    return history


def _ranked_candidates(space: BehaviourSpace, history: RecentHistory, scope: Scope) -> Rows:
    """Return the candidates that a request would get, roughly likeliest first. Some may repeat."""
    config = space.model.config
    rows, scores = space.linked(history, scope, config.retrieval.linked)
    linked = rows[np.argsort(-scores)]
    others = space.other_candidates(history, scope)[::-1]  # so that the merely popular come last
    leading = config.sampling.leading_linked
    return np.concatenate([linked[:leading], others, linked[leading:]])


@cache
def _inclusion_chances(size: int, wanted: int, rank_offset: int) -> Array:
    """Return each rank's chance of being drawn. The likelier negatives teach more."""
    chances = 1 / (np.arange(size) + rank_offset)
    for _ in range(_RESCALINGS):
        chances = np.minimum(1, chances * wanted / (chances.sum() or 1))
    return chances


@kernel
def _sample_negatives(
    target: int,
    had: Rows,
    candidates: Rows,
    chances: Array,
    max_hard: int,
    start_draw: float,
    population: Rows,
    random_draws: Array,
    bans: Array,
) -> tuple[Rows, Floats]:
    """Return the rows of one example and their offsets.

    Hard negatives come from the candidates by systematic sampling, and random ones from the rest of
    the population. The true item gets the offset that it would have as a negative, or the network
    would learn to prefer whatever is seldom drawn. `bans` counts the reasons not to draw each row,
    and is left as it was found.
    """
    most = 1 + max_hard + len(random_draws)
    rows = np.empty(most, np.int64)
    offsets = np.empty(most, np.float32)
    random_offset = np.log(max(1, len(population) / len(random_draws)))
    rows[POSITIVE] = target
    offsets[POSITIVE] = random_offset
    size = 1
    _change_bans(bans, had, 1)

    due = start_draw  # a candidate is drawn each time that the running sum of chances passes 1
    for at, row in enumerate(candidates):
        is_drawn = due + chances[at] >= 1
        due = (due + chances[at]) % 1
        if row == target and not bans[row]:
            offsets[POSITIVE] = -np.log(chances[at])
        elif is_drawn and not bans[row] and size <= max_hard:
            rows[size] = row
            offsets[size] = -np.log(chances[at])
            size += 1
        bans[row] += 1

    for draw in random_draws:
        row = population[int(draw * len(population))]
        if not bans[row] and not (rows[:size] == row).any():
            rows[size] = row
            offsets[size] = random_offset
            size += 1
    _change_bans(bans, candidates, -1)
    _change_bans(bans, had, -1)
    return rows[:size], offsets[:size]


@kernel
def _change_bans(bans: Array, rows: Rows, change: int) -> None:
    for row in rows:
        bans[row] += change
