"""Hold out the ends of histories, to train the blend on and to validate it."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_indexer.behaviour.draws import Keys, uniform
from suchlike_indexer.behaviour.sequences import elapsed_shares


class HeldOutEvents(NamedTuple):
    """Events that are each to be found from its user's earlier steps. All are places in a log."""

    targets: Rows  # (held-out events,)
    starts: Rows  # where the events of each one's user start
    cuts: Rows  # where its own step starts; what comes before that is its history
    ends: Rows  # where its user's events end

    def take(self, places: Array | slice) -> "HeldOutEvents":
        """Return some of the held-out events."""
        return HeldOutEvents._make(array[places] for array in self)

    def training_mask(self, events: Sequences) -> Mask:
        """Return which of the events come before every held-out step of their user."""
        size = len(events.rows) + 1
        opened = np.bincount(self.cuts, minlength=size) - np.bincount(self.ends, minlength=size)
        is_training: Mask = np.cumsum(opened)[:-1] == 0
        return is_training


class Fold(NamedTuple):
    """Some held-out events, and a model that was fitted without them."""

    space: BehaviourSpace
    held: HeldOutEvents


def hold_out(events: Sequences, keys: Keys, config: BehaviourConfig) -> HeldOutEvents:
    """Hold out events on items that were new to their users, from the end of each history.

    A user gives a share of their steps: at least one, but never the first. Where that is too many,
    everyone's last step is taken first, then the one before, and so on. The result is grouped by
    user, with the users in random order.
    """
    folds = config.folds
    starts, ends = events.user_bounds()
    steps = events.steps()
    new = np.flatnonzero(events.repeats == 0)
    users = events.users[new]

    # From here on, only the steps that have a new item count.
    _, first_lines, numbers = np.unique(steps[new], return_index=True, return_inverse=True)
    steps_by_user = np.bincount(users[first_lines])
    from_end = np.cumsum(steps_by_user)[users] - 1 - numbers
    quotas = (folds.held_out_share * (steps_by_user - folds.spared_steps)).astype(int)
    quotas = np.clip(quotas, 1, folds.max_steps)
    is_held = from_end < np.minimum(quotas, steps_by_user - 1)[users]
    is_held &= np.arange(len(new)) - first_lines[numbers] < folds.max_lines
    targets = new[is_held]

    # Requests come after the log, so recent users teach more about them.
    user_keys = keys.users[events.users[targets]]
    ages = 1 - elapsed_shares(events.times[targets])
    turns = folds.recency * ages + (1 - folds.recency) * uniform(user_keys, config.seed)
    chosen = np.sort(np.argsort(from_end[is_held] + turns, kind="stable")[: folds.max_held_out])
    shuffle = np.argsort(uniform(user_keys[chosen], config.seed + 1), kind="stable")
    targets = targets[chosen[shuffle]]
    cuts = np.searchsorted(steps, steps[targets])
    return HeldOutEvents(targets, starts[targets], cuts, ends[targets])
