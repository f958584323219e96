"""Infer what a log's ratings mean. Where that is in doubt, none of them becomes a dislike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from suchlike_indexer.reading.logs.times import Floats
from suchlike_indexer.reading.table import count
from suchlike_schemas.errors import InvalidInput
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.settings import Settings

# The highest ratings of the scales in use.
_TOPS = (1.0, 5.0, 10.0, 20.0, 100.0)
# The top of a scale of stars. Mostly low numbers that go above it are counts.
_FIVE_STARS = 5
# This share of the ratings may lie off the scale, and always one where there are enough.
_STRAY_SHARE = 0.01
# It takes this many ratings to tell a stray one from the rest, and to see which way they lean.
_MIN_RATINGS = 10
# If no rating reaches this share of the scale, its top may be another, such as 3 or 7.
_NEAR_THE_TOP = 0.8
# Numbers are mostly low if over this share are below the middle. People rate most things above it,
# whereas most counts are small.
_MOSTLY_LOW = 0.6
# The highest value is a code for "unrated", such as 99, if it is over this many times the top of
# the scale that the others fit, and there are this many others.
_FAR_OFF = 3
_MIN_OTHER_VALUES = 3


def rating_scale(files: Sequence[Floats], settings: Settings, notes: list[str]) -> RatingScale:
    """Return the scale of nearly all ratings, unless the settings give one.

    `files` holds the ratings of each file.
    """
    tallies = [
        pd.Series(ratings[~np.isnan(ratings)]).value_counts().sort_index() for ratings in files
    ]
    tallies = [tally for tally in tallies if len(tally)]
    if settings.rating_scale:
        scale = _given(*settings.rating_scale)
    else:
        scale = _common([_scale_of(tally) for tally in tallies])
    _report_unrated(tallies, scale, notes)
    return scale


def describe_scale(scale: RatingScale) -> str:
    """Say in a few words what the ratings do."""
    if scale.meaning == "counts":
        return "counts, such as plays: more counts for more, and none is a dislike"
    span = f"{scale.low:g} to {scale.high:g}"
    if scale.meaning == "likes":
        return f"{span}, in doubt: a low one counts for less, and is no dislike unless you pass --rating-scale"
    return f"{span}: a high one is a like, and a low one a dislike"


def _given(low: float, high: float) -> RatingScale:
    if low >= high:
        raise InvalidInput(f"The rating scale is {(low, high)}. Give the lowest first, as in 1,10.")
    return RatingScale(low, high)


def _common(scales: list[RatingScale]) -> RatingScale:
    """Choose one scale for all files.

    Where they differ, the top of one may be the middle of another.
    """
    if not scales:
        return RatingScale()
    low = min(scale.low for scale in scales)
    high = max(scale.high for scale in scales)
    agree = len({(scale.high, scale.meaning) for scale in scales}) == 1
    if agree or all(scale.meaning == "counts" for scale in scales):
        return RatingScale(low, high, scales[0].meaning)
    return RatingScale(low, high, "likes")


def _scale_of(tally: Any) -> RatingScale:
    """Infer one file's scale. `tally` counts the rows that have each rating, lowest first."""
    highest = float(tally.index[-1])
    if highest == 0 and len(tally) == 1:
        return RatingScale()
    tally = _without_strays(tally)
    low = float(tally.index[0])
    high = float(tally.index[-1])
    # A lone -1 under a scale of 1 to 10 is a code for "unrated", and no half of a scale around 0.
    if low < 0 and ((tally.index < 0).sum() > 1 or high <= -low):
        top = max(-low, high)
        return RatingScale(-top, top)
    if high <= 1:
        thumbs = tally.index.isin([0, 1]).all() and not _is_mostly_low(tally, 0.5)
        return RatingScale(0.0, 1.0, "opinions" if thumbs else "likes")
    return _positive_scale(tally[tally.index > 0], highest)


def _positive_scale(tally: Any, highest: float) -> RatingScale:
    """Return the scale of ratings above 0.

    `highest` includes the strays, which counts do not have.
    """
    low = min(1.0, float(tally.index[0]))
    high = float(tally.index[-1])
    top = _top_for(high)
    mostly_low = _is_mostly_low(tally, (low + top) / 2)
    whole = bool((tally.index % 1 == 0).all())
    if high > _TOPS[-1] or (
        mostly_low and (high > _FIVE_STARS or (whole and highest > _FIVE_STARS))
    ):
        return RatingScale(low, highest, "counts")
    if mostly_low or high < _NEAR_THE_TOP * top:
        return RatingScale(low, top, "likes")
    return RatingScale(low, top)


def _top_for(high: float) -> float:
    """Return the top of the smallest usual scale that holds this rating."""
    return next((top for top in _TOPS if high <= top), high)


def _without_strays(tally: Any) -> Any:
    """Leave out the few ratings that lie off the scale of the rest."""
    if len(tally) > _MIN_OTHER_VALUES and tally.index[-1] > _FAR_OFF * _top_for(tally.index[-2]):
        tally = tally.iloc[:-1]
    if tally.sum() < _MIN_RATINGS:
        return tally
    allowed = max(1, _STRAY_SHARE * tally.sum())
    if tally[tally.index < 0].sum() <= allowed and tally.index[-1] > 1:
        tally = tally[tally.index >= 0]
    # Rows that are unrated say nothing of the top.
    rated = tally[tally.index > 0].sum()
    allowed = max(1, _STRAY_SHARE * rated) if rated >= _MIN_RATINGS else 0
    for top in _TOPS:
        if tally[tally.index > top].sum() <= allowed:
            return tally[tally.index <= top]
    return tally


def _is_mostly_low(tally: Any, middle: float) -> bool:
    return bool(
        tally.sum() >= _MIN_RATINGS
        and tally[tally.index < middle].sum() > _MOSTLY_LOW * tally.sum()
    )


def _report_unrated(tallies: list[Any], scale: RatingScale, notes: list[str]) -> None:
    """Note how many ratings are off the scale."""
    top = np.inf if scale.meaning == "counts" else scale.high
    off = [tally[(tally.index < scale.low) | (tally.index > top)] for tally in tallies]
    number = sum(int(tally.sum()) for tally in off)
    if number:
        commonest = pd.concat(off).idxmax()
        notes.append(
            f"Read {count(number, 'rating')} off the scale, such as {commonest:g}, as no rating."
        )
