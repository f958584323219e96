"""Turn histories into the sequences of liked events that are learned from."""

from collections.abc import Callable

import numpy as np

from suchlike_engine.behaviour.config import BehaviourConfig, SequenceConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.model import LogScales
from suchlike_engine.users.histories import Histories, merge_repeats

# No more simultaneous pairs than this are looked at, to tell whether a log is sorted by item.
_TIES_SAMPLED = 2_000
_DEFAULT_CONFIG = SequenceConfig()


def liked_sequences(
    histories: Histories, items: int, repeat: bool, config: SequenceConfig = _DEFAULT_CONFIG
) -> Sequences:
    """Return each user's liked items: each once, as a request sees them, unless they `repeat`.

    Crawlers are left out.
    """
    events = histories.events
    users = histories.owners().astype(np.int32)
    pairs = users.astype(np.int64) * items + events.rows  # a number for each user and item
    order = np.argsort(pairs, kind="stable")
    weights = events.weights.copy()
    is_last = np.ones(len(pairs), bool)
    merge_repeats(pairs, weights, events.stated.copy(), order, is_last)
    is_kept = is_last & (weights > 0) & histories.by_people(items)
    if repeat:
        weights = events.weights
        is_kept = np.isin(pairs, pairs[is_kept]) & (weights > 0)
        # An event is dropped if its user has `max_repeats` later ones on the same item.
        sorted_pairs = pairs[order]
        is_excess = sorted_pairs[: -config.max_repeats] == sorted_pairs[config.max_repeats :]
        is_kept[order[: -config.max_repeats][is_excess]] = False
    return Sequences(users, events.rows.astype(np.int32), weights, events.times).take(is_kept)


def without_false_order(
    events: Sequences, id_of: Callable[[int], str], config: BehaviourConfig
) -> Sequences:
    """Shuffle simultaneous events if they are sorted by item, as that order teaches nothing."""
    rng = np.random.default_rng(config.seed)
    times = np.nan_to_num(events.times, nan=-np.inf)
    is_tie = (events.users[1:] == events.users[:-1]) & (times[1:] == times[:-1])
    ties = np.flatnonzero(is_tie & (events.rows[1:] != events.rows[:-1]))
    sample = rng.permutation(ties)[:_TIES_SAMPLED]
    if len(sample) < config.sequences.min_ties:
        return events
    pairs = list(zip(events.rows[sample].tolist(), events.rows[sample + 1].tolist(), strict=True))
    sort_keys: list[Callable[[int], tuple[int, str]]] = [
        lambda row: (row, ""),  # as in the catalog
        lambda row: (0, id_of(row)),  # by id as text
        lambda row: (len(id_of(row)), id_of(row)),  # by id as a number
    ]
    threshold = config.sequences.sorted_share
    for key in sort_keys:
        rising = np.mean([key(left) < key(right) for left, right in pairs])
        if rising >= threshold or rising <= 1 - threshold:
            return events.take(np.lexsort((rng.random(len(times)), times, events.users)))
    return events


def log_scales(events: Sequences) -> LogScales:
    """Measure the usual gap between a user's events, and the mean weight of an event."""
    gaps = np.diff(events.times)[np.diff(events.users) == 0]
    gaps = gaps[gaps > 0]
    return LogScales(
        usual_gap=float(np.median(gaps)) if len(gaps) else 0.0,
        mean_weight=float(events.weights.mean()) if len(events.rows) else 1.0,
    )
