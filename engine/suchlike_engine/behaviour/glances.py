"""Keep a long-standing taste in the list when its user glances at something else.

A next-item model leans on the last event, and a log of purchases never shows it a stray view. So a
history that ends in a few unusual views is read in two ways: as a new interest, and as if they had
not happened. An item's chance is a weighted mean of its chances under the two.
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.behaviour.config import GlanceConfig
from suchlike_engine.behaviour.features import RecentHistory
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.users.event_table import NO_ID
from suchlike_engine.users.histories import History
from suchlike_engine.values.event_types import DEFAULT_WEIGHTS, Action

_VIEW = DEFAULT_WEIGHTS[Action.VIEW]


class Reading(NamedTuple):
    """One way to weigh the events of a history, and the chance that it is the right one."""

    history: RecentHistory
    share: float


def readings(space: BehaviourSpace, liked: History, recent: RecentHistory) -> list[Reading]:
    """Return one or two readings of a history, whose end is `recent`. They share its items."""
    config = space.model.config.glances
    views = _last_views(liked, config)
    if not views or liked.weights[:-views].sum() < config.min_weight:
        return [Reading(recent, 1.0)]
    vectors = recent.items.vectors
    if (vectors[views:] @ vectors[0]).max() >= config.max_cosine:
        return [Reading(recent, 1.0)]

    # If the views are a real interest, they count for as much as the events before them.
    weights = liked.weights.copy()
    weights[-views:] = weights[:-views].mean()
    as_interest = space.weigh(liked._replace(weights=weights), recent.items.features)
    interest = RecentHistory(recent.items, *as_interest)

    pooling_weights = np.zeros_like(recent.pooling_weights)
    candidate_weights = np.zeros_like(recent.candidate_weights)
    pooling_weights[:, views:], candidate_weights[views:], context = space.weigh(
        liked.take(slice(-views)), recent.items.features[views:]
    )
    earlier = RecentHistory(recent.items, pooling_weights, candidate_weights, context)
    odds = config.odds_per_view * views
    return [Reading(interest, odds / (1 + odds)), Reading(earlier, 1 / (1 + odds))]


def averaged(found: list[Reading]) -> RecentHistory:
    """Return a history whose weights are the mean of its readings', to find candidates by."""
    if len(found) == 1:
        return found[0].history
    return found[0].history._replace(
        pooling_weights=np.mean([history.pooling_weights for history, _ in found], axis=0),
        candidate_weights=np.mean([history.candidate_weights for history, _ in found], axis=0),
    )


def _last_views(liked: History, config: GlanceConfig) -> int:
    """Count the views that end a history, within its last visit. Too many count as none."""
    for count in range(min(config.max_views + 1, len(liked.rows))):
        at = -1 - count
        is_view = not liked.stated[at] and liked.orders[at] == NO_ID and liked.weights[at] <= _VIEW
        is_earlier_visit = (
            liked.sessions[at] != liked.sessions[-1]
            or liked.times[-1] - liked.times[at] >= config.visit_seconds
        )
        if not is_view or is_earlier_visit:
            return count
    return 0
