"""One request's history, as the behaviour rankers need it."""

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.behaviour.items import ItemBatch
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.content.pairs import block_cosines
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.users.histories import History
from suchlike_engine.values.event_types import DISLIKE


class BehaviourQuery:
    """A history, split into the likes that the signals see and the dislikes that cost score."""

    def __init__(self, space: BehaviourSpace, merged: History, profile: ContentProfile) -> None:
        """`merged` has each item once, and at least one like."""
        self.space = space
        self.profile = profile
        self.liked = merged
        self._disliked: History | None = None
        if not merged.has_only_likes:
            self.liked = merged.take(merged.weights > 0)
            disliked = merged.take(merged.weights < 0)
            if len(disliked.rows):
                self._disliked = disliked.take(slice(-space.model.config.pooling.window, None))
        self.has_dislikes = self._disliked is not None
        self.recent = space.recent_history(self.liked)  # the latest of the likes

    def dislike_penalties(self, candidates: ItemBatch) -> Floats:
        """Return what each candidate's logit loses, by its nearest dislike: (candidates,).

        Closeness is the mean of the content and behaviour cosines. The penalty is not learned, so a
        dislike can never attract.
        """
        if self._disliked is None:
            return np.zeros(len(candidates.rows), np.float32)
        config = self.space.model.config.scoring
        disliked = self.space.items(self._disliked.rows)
        # With room for one block, all blocks are summed into it.
        by_block = np.zeros((1, len(disliked.rows), len(candidates.rows)), np.float32)
        block_cosines(self.space.catalog.content, disliked.rows, candidates.rows, by_block)
        by_content = np.maximum(by_block[0], 0)
        by_behaviour = np.maximum(disliked.vectors @ candidates.vectors.T, 0)
        closeness = (by_content + by_behaviour) / 2
        strengths = np.minimum(self._disliked.weights / DISLIKE, config.max_dislike_strength)
        by_dislike = config.dislike_penalty * strengths[:, None] * closeness**config.dislike_power
        penalties: Floats = by_dislike.max(axis=0)
        return penalties
