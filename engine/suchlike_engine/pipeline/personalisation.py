"""Reorder the best results toward one user, while relevance still leads."""

import numpy as np

from suchlike_engine.arrays import Array, Floats

# This many of the best results are reordered, even for a shorter page.
PERSONALISED_POOL = 50

# A score moves by at most this share of itself.
_STRENGTH = 0.5


def personal_boosts(scores: Array, affinities: Floats) -> Array:
    """Return what to add to each score (pool,), given the user's affinities on any scale.

    A boost is in proportion to the item's own score, so that an irrelevant item gains nothing.
    """
    spread = float(np.ptp(affinities)) or 1.0
    boosts: Array = _STRENGTH * np.clip(scores, 0, 1) * (affinities - affinities.mean()) / spread
    return boosts
