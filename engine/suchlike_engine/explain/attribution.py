"""Attribute a blend's score by ablation: zero one thing at a time, and score again."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.behaviour.channels import POPULARITY, REASON_GROUPS
from suchlike_engine.behaviour.features import LAST, LONG, MAX, POOLING_COUNT, SESSION, SHORT
from suchlike_engine.behaviour.items import POPULARITY_COLUMNS
from suchlike_engine.behaviour.scoring import BlendArrays
from suchlike_engine.compute.bundles import Bundle
from suchlike_engine.compute.jit import kernel

# Of a history, this many items are ablated for each hit: its likely sources.
MAX_SOURCES = 3
# The weights of "max" average 1 where the other poolings' add up to 1, so they are scaled down.
_MAX_POOLING_SHARE = 0.1

_GROUP_COUNT = len(REASON_GROUPS)
_POPULARITY_GROUP = REASON_GROUPS.index(POPULARITY)


class AblatedScores(NamedTuple):
    """What each hit scores with everything, and without one thing at a time."""

    source_ages: Rows  # (hits, sources), ages in the history
    scores: Array  # (hits, run), in the order of `ablate`


@kernel
def ablate(
    blend: Bundle[BlendArrays],
    pooling: Floats,
    pair_scores: Floats,
    item_features: Floats,
    hits: Rows,
) -> tuple[Floats, Floats, Rows]:
    """Return variants of some hits, which are places in `pair_scores` and `item_features`.

    Each hit has a run of them, to be scored as if each were an item: itself; without each source;
    without each of REASON_GROUPS. Their pair scores are (channels, history items, hits × run), and
    their item features (hits × run, ITEM_FEATURES). Last come the sources' ages: (hits, sources).
    """
    network, inputs, is_cubed, _, group_of, median_features = blend.contents
    source_ages = _likely_sources(pair_scores, hits, inputs, is_cubed, network.importance, pooling)
    ablated_scores, ablated_features = _ablated(
        pair_scores, item_features, hits, source_ages, group_of, median_features
    )
    return ablated_scores, ablated_features, source_ages


@kernel
def _likely_sources(
    pair_scores: Floats,
    hits: Rows,
    inputs: Rows,
    is_cubed: Mask,
    importance: Floats,
    pooling: Floats,
) -> Rows:
    """Return the ages of the history items that seem to add most to each hit, by a linear estimate."""
    ages = pair_scores.shape[1]
    source_ages = np.zeros((len(hits), min(MAX_SOURCES, ages)), np.int64)
    estimates = np.empty(ages, np.float32)
    by_channel = importance[: len(inputs) * POOLING_COUNT].reshape(len(inputs), POOLING_COUNT)
    channel_weights = np.sqrt(by_channel.sum(axis=1))
    for hit, at in enumerate(hits):
        for age in range(ages):
            total = np.float32(0)
            for place in range(len(inputs)):
                channel = np.uint64(inputs[place])
                value = max(pair_scores[channel, age, at], np.float32(0))
                if is_cubed[channel]:
                    value = value * value * value
                total += channel_weights[place] * value
            summed = (
                pooling[LAST, age]
                + pooling[SHORT, age]
                + pooling[LONG, age]
                + pooling[SESSION, age]
            )
            estimates[age] = total * (summed + _MAX_POOLING_SHARE * pooling[MAX, age])
        for rank in range(source_ages.shape[1]):
            chosen = estimates.argmax()
            source_ages[hit, rank] = chosen
            estimates[chosen] = -1
    return source_ages


@kernel
def _ablated(
    pair_scores: Floats,
    item_features: Floats,
    hits: Rows,
    source_ages: Rows,
    group_of: Rows,
    median_features: Floats,
) -> tuple[Floats, Floats]:
    """Return the pair scores and the item features that `ablate` does."""
    ages = pair_scores.shape[1]
    first_source = 1
    first_group = first_source + source_ages.shape[1]
    run = first_group + _GROUP_COUNT
    scores = np.empty((len(pair_scores), ages, len(hits) * run), np.float32)
    for channel in range(len(pair_scores)):
        for age in range(ages):
            for hit, at in enumerate(hits):
                value = pair_scores[channel, age, at]
                for column in range(np.uint64(hit * run), np.uint64(hit * run + run)):
                    scores[channel, age, column] = value
                scores[channel, age, hit * run + first_group + group_of[channel]] = 0

    features = np.empty((len(hits) * run, item_features.shape[1]), np.float32)
    for hit, at in enumerate(hits):
        start = hit * run
        for rank, source_age in enumerate(source_ages[hit]):
            for channel in range(len(pair_scores)):
                scores[channel, source_age, start + first_source + rank] = 0
        for column in range(start, start + run):
            for feature in range(item_features.shape[1]):
                features[column, feature] = item_features[at, feature]
        # Without its popularity, an item is no more popular than the median one.
        unpopular = start + first_group + _POPULARITY_GROUP
        for feature in POPULARITY_COLUMNS:
            features[unpopular, feature] = min(item_features[at, feature], median_features[feature])
    return scores, features
