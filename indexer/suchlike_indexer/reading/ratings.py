"""What a log's ratings mean."""

from typing import Any

import numpy as np

from suchlike_schemas.errors import InvalidInput
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.settings import Settings


def rating_scale(log: Any, settings: Settings) -> RatingScale:
    """1 to 5, unless the settings or the log show otherwise."""
    if settings.rating_scale:
        if settings.rating_scale[0] >= settings.rating_scale[1]:
            raise InvalidInput(f"The rating scale is {settings.rating_scale}. Give the lowest first, as in 1,10.")
        return RatingScale(*settings.rating_scale)
    ratings = np.zeros(0) if log is None else log["rating"].dropna().to_numpy()
    low, high = float(ratings.min(initial=1)), float(ratings.max(initial=-np.inf))
    if low < 0:
        return RatingScale(-max(-low, high), max(-low, high))
    if high <= 1 and (low < 1 or len(ratings) >= 20):  # thumbs, or a column of ones that only marks an event
        return RatingScale(0.0, 1.0)
    return RatingScale(low, next((top for top in (5.0, 10.0, 20.0, 100.0) if high <= top), high))
