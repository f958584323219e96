"""One request's taste, as the behaviour rankers need it."""

from functools import cached_property

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.behaviour.features import WINDOW, Recent
from suchlike_engine.behaviour.items import ItemBatch, block_cosines
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.users.histories import DISLIKE, History

_PUSH = 8  # what a dislike takes from the logit of an item just like it


class BehaviourQuery:
    def __init__(self, space: BehaviourSpace, history: History, profile: ContentProfile) -> None:
        self.space = space
        self.profile = profile
        merged = history.merged()
        self.liked, self._disliked = history if space.repeat else merged, None
        if history.weights.min() <= 0:
            disliked = merged.take(merged.weights < 0)
            self.liked = self.liked.take(
                (self.liked.weights > 0) & ~np.isin(self.liked.rows, disliked.rows)
            )
            self._disliked = disliked.take(slice(-WINDOW, None)) if len(disliked.rows) else None

    @cached_property
    def recent(self) -> Recent:
        return self.space.recent(self.liked.rows, self.liked.weights, self.liked.times)

    def pushes(self, items: ItemBatch) -> Floats:
        """By each item's nearest dislike, in content and behaviour together. Not learned, so it never attracts."""
        if self._disliked is None:
            return np.zeros(len(items.rows), np.float32)
        disliked = self.space.items(self._disliked.rows)
        cosines = np.zeros((1, len(disliked.rows), len(items.rows)), np.float32)
        block_cosines(self.space.catalog.content, disliked.fields, items.fields, cosines)
        closeness = (
            np.maximum(cosines[0], 0) + np.maximum(disliked.vectors @ items.vectors.T, 0)
        ) / 2
        pushes: Floats = (
            _PUSH * np.minimum(self._disliked.weights / DISLIKE, 2)[:, None] * closeness**3
        ).max(axis=0)
        return pushes
