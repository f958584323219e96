"""Keep a long-standing taste in the list when its user glances at something else.

A next-item model leans on the last event, and a log of purchases never shows it a stray view. So a
history that ends in a few views is read in two ways: as a new interest, and as if they had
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
    items: int  # how many of the history's it has


def readings(space: BehaviourSpace, liked: History, recent: RecentHistory) -> list[Reading]:
    """Return one or two readings of a history, whose end is `recent`. They share its items."""
    config = space.model.config.glances
    size = len(liked.rows)
    whole = Reading(recent, 1.0, size)
    views = _last_views(liked, config)
    if not views or liked.weights[:-views].sum() < config.min_weight:
        return [whole]
    # From a log of views, the blend has learned what one means. From purchases it may not have.
    has_only_views = liked.weights.max() <= _VIEW
    vectors = recent.items.vectors
    if has_only_views:
        is_in_keeping = (vectors[views:] @ vectors[0]).max() >= config.max_cosine
        if is_in_keeping or size - views < config.min_earlier_views:
            return [whole]

    def reading(events: slice, ages: slice, share: float) -> Reading:
        part = liked.take(events)
        pooling_weights = np.zeros_like(recent.pooling_weights)
        candidate_weights = np.zeros_like(recent.candidate_weights)
        pooling_weights[:, ages], candidate_weights[ages], context = space.weigh(
            part, recent.items.features[ages]
        )
        history = RecentHistory(recent.items, pooling_weights, candidate_weights, context)
        return Reading(history, share, len(part.rows))

    odds = config.odds_per_view * views
    earlier = reading(slice(-views), slice(views, None), 1 / (1 + odds))
    if has_only_views:
        return [whole._replace(share=1 - earlier.share), earlier]
    return [reading(slice(-views, None), slice(views), 1 - earlier.share), earlier]


def averaged(found: list[Reading]) -> RecentHistory:
    """Return a history whose weights are the mean of its readings', to find candidates by."""
    if len(found) == 1:
        return found[0].history
    return found[0].history._replace(
        pooling_weights=np.mean([each.history.pooling_weights for each in found], axis=0),
        candidate_weights=np.mean([each.history.candidate_weights for each in found], axis=0),
    )


def _last_views(liked: History, config: GlanceConfig) -> int:
    """Count the views that end a history, within its last visit. Too many count as none."""
    for count in range(min(config.max_views + 1, len(liked.rows))):
        at = -1 - count
        is_view = not liked.stated[at] and liked.orders[at] == NO_ID and liked.weights[at] <= _VIEW
        if not is_view:
            return count
        is_earlier_visit = (
            liked.sessions[at] != liked.sessions[-1]
            or liked.times[-1] - liked.times[at] >= config.visit_seconds
        )
        if is_earlier_visit:
            return count
    return 0
