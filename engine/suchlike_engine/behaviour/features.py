"""From pairs of items to the blend's inputs: each channel, summed over each view of the history."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask
from suchlike_engine.behaviour.items import ItemBatch
from suchlike_engine.behaviour.model import FEATURES
from suchlike_engine.compute.jit import kernel

WINDOW = 100  # the latest events of a history, which are all that the signals see
VIEWS = (
    5  # the last event; the last few; the whole window; the last sitting; the strongest single pair
)
CONTEXT = 8 + FEATURES

_AGES = np.arange(WINDOW)
_FADING = np.array([_AGES == 0, np.exp(-_AGES / 2.5), np.exp(-_AGES / 45)], np.float32)
_PULLS = (np.exp(-_AGES / 1.5) + 0.3 * np.exp(-_AGES / 12)).astype(np.float32)


class Recent(NamedTuple):
    """The end of a history, newest first."""

    items: ItemBatch
    views: Floats  # each event's weight in each view
    pulls: Floats  # its weight in proposing candidates
    context: Floats  # what is known of the history as a whole


def feature_count(channels: int) -> int:
    return channels * VIEWS + FEATURES + CONTEXT


@kernel
def weigh(
    weights: Floats, times: Array, traits: Floats, length: int, gap: float
) -> tuple[Floats, Floats, Floats]:
    """The views, pulls and context of the latest events. `weights` and `times` are oldest first."""
    size = len(traits)
    views, context = np.empty((VIEWS, size), np.float32), np.zeros(CONTEXT, np.float32)
    is_timed = gap > 0 and not np.isnan(times[-1])
    for age in range(size):
        views[0, age], views[1, age], views[2, age] = (
            _FADING[0, age],
            _FADING[1, age],
            _FADING[2, age],
        )
        views[3, age], views[4, age] = _FADING[1, age], weights[-1 - age]
        if is_timed:
            apart = np.fmin(abs(times[-1] - times[-1 - age]) / gap, 1e6)
            views[3, age] = np.sqrt(_FADING[2, age]) / (1 + 4 * apart)
            context[1] += apart == 0
            context[2] += views[3, age]
            context[3 + (age > 1)] = apart
    context[0], context[5] = is_timed, length
    for at in range(1, 6):
        context[at] = np.log1p(context[at])
    _scale(views)
    for age in range(size):
        context[6] += views[0, age] * traits[age, 0]
        context[7] += views[2, age] * traits[age, 0]
        for trait in range(FEATURES):
            context[8 + trait] += views[1, age] * traits[age, trait]
    pulls = np.empty(size, np.float32)
    for age in range(size):
        pulls[age] = _PULLS[age] * views[4, age]
        for view in range(VIEWS - 1):
            views[view, age] *= views[4, age]
    return views, pulls, context


@kernel
def _scale(views: Floats) -> None:
    """Each view sums to 1, but for the last, which averages 1."""
    for view in range(VIEWS):
        total = views[view].sum() / (views.shape[1] if view == VIEWS - 1 else 1)
        for age in range(views.shape[1]):
            views[view, age] /= total


@kernel
def summarise(pairs: Floats, cubed: Mask, views: Floats, traits: Floats, context: Floats) -> Floats:
    """One column for each candidate: its channels under each view, its traits, and the context."""
    channels, ages, size = pairs.shape
    out = np.zeros((channels * VIEWS + FEATURES + CONTEXT, size), np.float32)
    for channel in range(channels):
        first, is_cubed = channel * VIEWS, cubed[channel]
        for age in range(ages):
            last, few, whole, sitting, alone = (
                views[0, age],
                views[1, age],
                views[2, age],
                views[3, age],
                views[4, age],
            )
            for at in range(size):
                value = pairs[channel, age, at]
                value = value * value * value if is_cubed else value
                out[first, at] += last * value
                out[first + 1, at] += few * value
                out[first + 2, at] += whole * value
                out[first + 3, at] += sitting * value
                out[first + 4, at] = max(out[first + 4, at], alone * value)
    for feature in range(channels * VIEWS):
        for at in range(size):
            out[feature, at] = np.copysign(np.sqrt(abs(out[feature, at])), out[feature, at])
    for trait in range(FEATURES):
        for at in range(size):
            out[channels * VIEWS + trait, at] = traits[at, trait]
    for fact in range(CONTEXT):
        for at in range(size):
            out[channels * VIEWS + FEATURES + fact, at] = context[fact]
    return out
