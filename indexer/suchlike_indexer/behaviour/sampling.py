"""Make the blend's examples: for each held-out event, the features of its item and some negatives.

They are for a sampled softmax with the log-Q correction (Bengio and Senécal 2008).
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.config import SamplingConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.features import RecentHistory, feature_names
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.compute.jit import kernel
from suchlike_engine.filtering.scope import Allowed, Scope
from suchlike_engine.users.histories import History
from suchlike_indexer.behaviour.draws import Keys, uniform
from suchlike_indexer.behaviour.examples import Examples, ExampleWriter
from suchlike_indexer.behaviour.folds import Fold, HeldOutEvents
from suchlike_indexer.behaviour.sequences import as_likes, event_keys, history_between

# Where the true item is, among the items of an example.
_POSITIVE = 0
# An example has room for this many times the negatives that it gets on average.
_ROOM = 2
# Chances are capped at 1 and rescaled this many times, by when they have settled.
_RESCALINGS = 20

# The salts of an example's draws. Its random negatives take those after the last.
_SALT_OF_AUGMENTING = 0
_SALT_OF_SINGLE_LIKE = 1
_FIRST_SALT_OF_NEGATIVES = 2


def whole_catalog(space: BehaviourSpace) -> Scope:
    """Return a scope that ignores any standing filter, which may hide what the log was about."""
    return Scope(Allowed(space.catalog.alive, space.catalog.size))


def history_examples(folds: list[Fold], events: Sequences, keys: Keys) -> Examples:
    """Return an example for each held-out event, whose history is all that came before its step."""
    config = folds[0].space.model.config.sampling
    writer = _writer(folds)
    for space, held in folds:
        sampler = _Sampler(space, events, keys, writer)
        for key, history, target, later in _cases(held, events, keys):
            shown = _augment(history, float(uniform(key, _SALT_OF_AUGMENTING)), config)
            sampler.add(key, shown, history.rows, target, later)
    return writer.finish()


def single_like_examples(folds: list[Fold], events: Sequences, keys: Keys) -> Examples:
    """Return examples whose history is one item: the last before the held-out event's step.

    Histories that really have only one come first, and longer ones make up the number.
    """
    most = folds[0].space.model.config.sampling.single_likes // len(folds)
    chosen = []
    for space, held in folds:
        draws = uniform(event_keys(events.take(held.targets), keys), _SALT_OF_SINGLE_LIKE)
        is_longer = held.cuts - held.starts > 1
        chosen.append(Fold(space, held.take(np.lexsort((draws, is_longer))[:most])))
    writer = _writer(chosen)
    for space, held in chosen:
        sampler = _Sampler(space, events, keys, writer)
        last_only = held._replace(starts=held.cuts - 1)
        for key, history, target, later in _cases(last_only, events, keys):
            sampler.add(key, as_likes(history), history.rows, target, later)
    return writer.finish()


def _cases(
    held: HeldOutEvents, events: Sequences, keys: Keys
) -> Iterator[tuple[np.uint64, History, int, Rows]]:
    """Yield each held-out event's key, history and row, and the rows from its step onward."""
    example_keys = event_keys(events.take(held.targets), keys)
    places = zip(example_keys, *(column.tolist() for column in held), strict=True)
    for key, target, start, cut, end in places:
        history = history_between(events, start, cut).merged()
        yield key, history, int(events.rows[target]), events.rows[cut:end].astype(np.int64)


def _writer(folds: list[Fold]) -> ExampleWriter:
    """Return a writer with room for an example of each held-out event."""
    space = folds[0].space
    examples = sum(len(held.targets) for _, held in folds)
    max_items = examples * _most_items(space.model.config.sampling)
    return ExampleWriter(max_items, features=len(feature_names(space.channels)))


def _most_items(config: SamplingConfig) -> int:
    return 1 + _ROOM * config.hard_negatives + config.random_negatives


def _augment(history: History, draw: float, config: SamplingConfig) -> History:
    """Make some histories look like a stranger's likes, by a draw from 0 to 1."""
    if draw < config.shortened_share:
        length = 2 + int((config.shortened_length - 1) * draw / config.shortened_share)
        history = history.take(slice(-length, None))
    if draw < config.untimed_share:
        return as_likes(history)
    return history


class _Sampler:
    """Writes the examples of one fold."""

    def __init__(
        self, space: BehaviourSpace, events: Sequences, keys: Keys, writer: ExampleWriter
    ) -> None:
        self._space = space
        self._config = space.model.config
        self._allowed = whole_catalog(space).allowed
        self._item_keys = keys.items
        self._writer = writer
        # An item that no one ever had is no negative: the network would learn that it is unwanted.
        counts = np.bincount(events.rows, minlength=space.catalog.size)
        self._population = np.flatnonzero(counts)
        self._bans = (counts == 0).astype(np.int32)
        self._labels = np.zeros(_most_items(self._config.sampling), np.float32)
        self._labels[_POSITIVE] = 1

    def add(self, key: np.uint64, history: History, seen: Rows, target: int, later: Rows) -> None:
        """Write the example in which a request that leaves out `seen` is to find the target.

        What the user has `later` is no wrong answer, so it is never a negative.
        """
        space = self._space
        config = self._config.sampling
        recent = space.recent_history(history)
        candidates = self._ranked_candidates(recent, Scope(self._allowed, np.sort(seen)))
        rows, offsets = _sample_negatives(
            key,
            self._item_keys,
            target,
            np.concatenate([seen, later]),
            candidates,
            _inclusion_chances(len(candidates), config.hard_negatives, config.rank_offset),
            self._population,
            config.random_negatives,
            len(self._labels),
            self._bans,
        )
        items = space.items(rows)
        features = space.features(recent, space.pair_scores(recent, items), items.features)
        self._writer.add(key, features.T, offsets, self._labels[: len(rows)])

    def _ranked_candidates(self, history: RecentHistory, scope: Scope) -> Rows:
        """Return the candidates that a request would get, roughly likeliest first. Some repeat."""
        rows, scores = self._space.linked(history, scope, self._config.retrieval.linked)
        linked = rows[np.argsort(-scores)]
        others = self._space.other_candidates(history, scope)[::-1]  # the merely popular come last
        leading = self._config.sampling.leading_linked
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
    key: np.uint64,
    item_keys: Array,
    target: int,
    had: Rows,
    candidates: Rows,
    chances: Array,
    population: Rows,
    random_count: int,
    most: int,
    bans: Array,
) -> tuple[Rows, Floats]:
    """Return the rows of one example, no more than `most`, and their offsets.

    Each candidate is a hard negative by a draw of its own, and random ones come from the rest of
    the population. The true item gets the offset that it would have as a negative, or the network
    would learn to prefer whatever is seldom drawn. `bans` counts the reasons not to draw each row,
    and is left as it was found.
    """
    rows = np.empty(most, np.int64)
    offsets = np.empty(most, np.float32)
    random_offset = np.log(max(1, len(population) / random_count))
    rows[_POSITIVE] = target
    offsets[_POSITIVE] = random_offset
    target_places = np.flatnonzero(candidates == target)
    if len(target_places):
        offsets[_POSITIVE] = -np.log(chances[target_places[0]])
    size = 1
    _change_bans(bans, had, 1)

    for at, row in enumerate(candidates):
        has_room = size < most - random_count
        if has_room and not bans[row] and uniform(key, item_keys[row]) < chances[at]:
            rows[size] = row
            offsets[size] = -np.log(chances[at])
            size += 1
        bans[row] += 1

    for salt in range(_FIRST_SALT_OF_NEGATIVES, _FIRST_SALT_OF_NEGATIVES + random_count):
        row = population[int(uniform(key, salt) * len(population))]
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
