"""Learn which items people come back to, and when.

suchlike_engine/behaviour/repeats.py has the model. Its features come from a user's own earlier
steps, so it needs no held-out fit: any step of the log can be an example.
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.config import BehaviourConfig, RepeatConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.network import Network
from suchlike_engine.behaviour.repeats import (
    HOUR,
    REPEAT_FEATURES,
    REPEAT_STATISTICS,
    plain_shares,
    repeat_features,
    tally_history,
)
from suchlike_engine.compute.jit import kernel
from suchlike_indexer.behaviour.draws import Keys, combine, uniform
from suchlike_indexer.behaviour.examples import ExampleWriter
from suchlike_indexer.behaviour.sequences import (
    as_likes,
    elapsed_shares,
    event_keys,
    history_between,
)
from suchlike_indexer.behaviour.training import train


def repeat_statistics(
    events: Sequences, items: int, config: BehaviourConfig, share: float = 1.0
) -> Floats:
    """Return what the events say of each item: (items + 1, REPEAT_STATISTICS).

    If they are only a `share` of the log, the counts are scaled up to the whole.
    """
    steps = events.steps()
    _, ends = events.user_bounds()
    later_steps = steps[ends - 1] - steps
    earlier = _earlier_events(events, items)
    again = np.flatnonzero(earlier >= 0)
    is_first = earlier < 0
    hours = np.abs(events.times[again] - events.times[earlier[again]]) / HOUR
    timed = again[~np.isnan(hours)]
    elapsed = elapsed_shares(events.times)

    def total(places: Array | slice, values: Array | None = None) -> Array:
        return np.bincount(events.rows[places], values, items + 1)

    def faded_count(decay: float) -> Array:
        logs: Array = np.log1p(total(slice(None), np.exp((elapsed - 1) / decay)) / share)
        return logs

    people = total(is_first)

    def mean(amounts: Array, counts: Array) -> Array:
        """Return amounts / counts, as if a few more people had behaved as the whole log does."""
        imagined = config.repeats.prior_people / max(1, people.sum())
        means: Array = (amounts + imagined * amounts.sum()) / (
            counts + imagined * max(1, counts.sum())
        )
        return means

    decays = config.item_features
    is_next_step = steps[again] == steps[earlier[again]] + 1
    columns = {
        "people": np.log1p(people / share),
        "recent events": faded_count(decays.recent_decay),
        "trending events": faded_count(decays.trending_decay),
        "hot events": faded_count(decays.hot_decay),
        "return rate": mean(total(events.repeats == 1), total(is_first & (later_steps > 0))),
        "repeat rate": mean(total(again), total(is_first, later_steps[is_first])),
        "next-step rate": mean(total(again[is_next_step]), total(later_steps > 0)),
        "cycle": mean(total(timed, np.log1p(hours[~np.isnan(hours)])), total(timed)),
    }
    return np.column_stack([columns[name].astype(np.float32) for name in REPEAT_STATISTICS])


@kernel
def _earlier_events(events: Sequences, items: int) -> Rows:
    """Return the place of the same user's last event before each on its item, or -1: (events,)."""
    latest = np.full(items, -1)
    earlier = np.full(len(events.rows), -1)
    for event, row in enumerate(events.rows):
        if latest[row] >= 0 and events.users[latest[row]] == events.users[event]:
            earlier[event] = latest[row]
        latest[row] = event
    return earlier


class _Steps(NamedTuple):
    """Steps that are each to be predicted from those before. The arrays are (steps,)."""

    starts: Rows  # where the events of each one's user start
    cuts: Rows  # where its own events start
    ends: Rows  # and where they end


def learn_repeats(
    events: Sequences, vectors: Floats, keys: Keys, config: BehaviourConfig
) -> Network | None:
    """Return the repeat network, or None if too few people came back to an item.

    `vectors` are behaviour vectors, (items, rank).
    """
    if np.count_nonzero(events.repeats) < config.repeats.min_repeats:
        return None
    steps = _choose_steps(events, keys, config)
    writer = ExampleWriter(config.repeats.max_rows, len(REPEAT_FEATURES))
    groups = config.repeats.groups
    group_of = (groups * uniform(keys.users, config.seed + 2)).astype(np.uint8)[events.users]
    for group in range(groups):
        # An item's rates must not know of the very step that they are to predict.
        others = events.take(group_of != group)
        statistics = repeat_statistics(others, len(vectors), config, share=1 - 1 / groups)
        own = _Steps._make(array[group_of[steps.cuts] == group] for array in steps)
        _write_examples(events, own, statistics, vectors, keys, config.repeats, writer)
    examples = writer.finish()
    if np.count_nonzero(examples.labels) < config.repeats.min_repeats:
        return None
    return train(examples, config.repeats.network, has_outside=True)


def _choose_steps(events: Sequences, keys: Keys, config: BehaviourConfig) -> _Steps:
    """Return everyone's last step, then the one before, and so on while there is room."""
    user_starts, user_ends = events.user_bounds()
    numbers = events.steps()
    bounds = np.searchsorted(numbers, np.arange(numbers[-1] + 2))
    is_later = bounds[:-1] > user_starts[bounds[:-1]]
    cuts = bounds[:-1][is_later]
    ends = bounds[1:][is_later]
    starts = user_starts[cuts]

    from_end = numbers[user_ends[cuts] - 1] - numbers[cuts]
    order = np.argsort(from_end + uniform(keys.users[events.users[cuts]], config.seed + 3))
    new_items = np.append(0, np.cumsum(events.repeats == 0))
    sizes = np.minimum(new_items[cuts] - new_items[starts], config.repeats.negatives + ends - cuts)
    fits = np.cumsum(sizes[order]) <= config.repeats.max_rows
    chosen = order[fits][: config.repeats.max_examples]
    return _Steps(starts[chosen], cuts[chosen], ends[chosen])


def _write_examples(
    events: Sequences,
    steps: _Steps,
    statistics: Floats,
    vectors: Floats,
    keys: Keys,
    config: RepeatConfig,
    writer: ExampleWriter,
) -> None:
    """Write an example for each step, in which each of its lines has an equal share."""
    step_keys = event_keys(events.take(steps.cuts), keys)
    is_untimed = uniform(step_keys, 0) < config.untimed_share
    for at, (start, cut, end) in enumerate(zip(*(array.tolist() for array in steps), strict=True)):
        history = history_between(events, start, cut)
        tally = tally_history(as_likes(history) if is_untimed[at] else history)
        features = repeat_features(tally, tally.rows.astype(np.int32), statistics, vectors)
        labels = _labels(tally.rows, events.rows[cut:end])
        offsets = np.zeros(len(labels))
        if len(labels) > config.negatives:
            # Half of the draws go by the plain shares, and half evenly.
            chances = np.minimum(1, config.negatives * (plain_shares(tally) + 1 / len(labels)) / 2)
            chances[labels > 0] = 1
            is_drawn = uniform(combine(keys.items[tally.rows], step_keys[at]), 0) < chances
            features = features[is_drawn]
            labels = labels[is_drawn]
            offsets = -np.log(chances[is_drawn])
        if len(labels) and writer.has_room(len(labels)):
            writer.add(step_keys[at], features, offsets, labels)


@kernel
def _labels(had: Rows, chosen: Array) -> Array:
    """Return the share of a step that each of the sorted rows `had` makes up."""
    labels = np.zeros(len(had))
    for row in chosen:
        place = np.searchsorted(had, row)
        if place < len(had) and had[place] == row:
            labels[place] = 1 / len(chosen)
    return labels
