"""What the log says of each item by itself: how popular it is, since when, and among whom.

suchlike_engine/behaviour/items.py lists the features. Every column here is (items + 1,), and its
last entry is for an item that the build never had.
"""

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.behaviour.config import BehaviourConfig, ItemFeatureConfig
from suchlike_engine.behaviour.cooccurrence import Neighbours, Sequences
from suchlike_engine.behaviour.items import ITEM_FEATURES
from suchlike_engine.behaviour.model import ItemStatistics
from suchlike_indexer.behaviour.sequences import elapsed_shares

# An item with no events is taken to have arrived halfway through the log.
_UNSEEN_ARRIVAL = 0.5
# Keeps the mean over no neighbours at 0.
_EPSILON = 1e-12


def item_statistics(
    events: Sequences, counts: Array, content_neighbours: Neighbours, config: BehaviourConfig
) -> ItemStatistics:
    """Return the item features and what goes with them. `counts` is (items,).

    The events are each user's first on each item, as those are what the blend predicts.
    """
    padded_counts = np.append(counts, 0)
    is_seen = padded_counts > 0
    columns = {
        **_popularity_columns(events, padded_counts, config.item_features),
        **_position_columns(events, padded_counts, config.item_features),
        "unseen": ~is_seen,
        "neighbour count": _neighbour_counts(content_neighbours, counts),
        "lift": _lifts(padded_counts, config.item_features),
        "live": np.zeros(len(padded_counts)),
    }
    features = np.column_stack([columns[name].astype(np.float32) for name in ITEM_FEATURES])
    median = np.median(features[is_seen], axis=0) if is_seen.any() else features[-1].copy()

    leaders = [
        np.argsort(-columns[name][:-1], kind="stable")[: config.retrieval.popular]
        for name in ("count", "trending")
    ]
    popular = np.unique(leaders)
    priors = (counts + config.graph.count_smoothing) ** config.retrieval.popularity_power
    return ItemStatistics(
        counts=counts.astype(np.int32),
        priors=priors.astype(np.float32),
        features=features,
        median_features=median,
        popular=popular[is_seen[popular]],
    )


def _popularity_columns(
    events: Sequences, counts: Array, config: ItemFeatureConfig
) -> dict[str, Array]:
    """Return the counts, plain and fading, and when each item first had an event."""
    elapsed = elapsed_shares(events.times)
    arrival = np.where(counts > 0, 1.0, _UNSEEN_ARRIVAL)
    np.minimum.at(arrival, events.rows, elapsed)

    def fading_count(decay: float) -> Array:
        logs: Array = np.log1p(np.bincount(events.rows, np.exp((elapsed - 1) / decay), len(counts)))
        return logs

    return {
        "count": np.log1p(counts),
        "recent": fading_count(config.recent_decay),
        "trending": fading_count(config.trending_decay),
        "hot": fading_count(config.hot_decay),
        "arrival": arrival,
    }


def _position_columns(
    events: Sequences, counts: Array, config: ItemFeatureConfig
) -> dict[str, Array]:
    """Return how early in a history each item comes, and how long those histories are."""
    starts, ends = events.user_bounds()
    positions = np.arange(len(starts)) - starts
    lengths = ends - starts

    def smoothed_mean(values: Array) -> Array:
        imagined = config.prior_events * values.sum() / max(1, len(values))
        totals = np.bincount(events.rows, values, len(counts)) + imagined
        means: Array = totals / (counts + config.prior_events)
        return means

    return {
        "position": smoothed_mean(np.log1p(positions)),
        "relative position": smoothed_mean((positions + 0.5) / lengths),
        "history length": smoothed_mean(np.log(lengths)),
    }


def _neighbour_counts(neighbours: Neighbours, counts: Array) -> Array:
    """Return log(1 + the weighted mean count of each item's content neighbours)."""
    totals = (neighbours.values * counts[neighbours.rows]).sum(axis=1)
    means = totals / (neighbours.values.sum(axis=1) + _EPSILON)
    logs: Array = np.log1p(np.append(means, 0))
    return logs


def _lifts(counts: Array, config: ItemFeatureConfig) -> Array:
    """Return what is added to each item's logit, which is 0 for an item with events.

    An unseen item has the benefit of the doubt. But where much of the catalog is unseen, most of
    that is unwanted rather than new. An item that is added later always has the whole lift.
    """
    unseen_per_seen = np.count_nonzero(counts == 0) / max(1, int(np.count_nonzero(counts)))
    whole_lift = np.log(config.unseen_lift)
    doubt = 2 * np.log1p(config.unseen_penalty * unseen_per_seen)
    lifts = np.where(counts == 0, whole_lift - doubt, 0)
    lifts[-1] = whole_lift
    return lifts
