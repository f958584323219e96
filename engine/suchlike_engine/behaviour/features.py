"""The blend network's inputs. Training and requests both make them here.

A candidate's features are, in this order:

1. each input channel, pooled over the history in each of the POOLINGS;
2. its own item features;
3. the CONTEXT, which describes the history and is the same for every candidate.

A history is newest first here. An event's age is the number of steps after it, so the lines of one
order are equally old.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.behaviour.channels import Channel
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.items import COUNT, INPUT_ITEM_FEATURES, ItemBatch
from suchlike_engine.compute.bundles import Bundle
from suchlike_engine.compute.jit import kernel
from suchlike_engine.users.event_table import NO_ID
from suchlike_engine.users.histories import History, step_numbers

# The ways to reduce a channel's value for each history item to one number. All are weighted sums
# but for "max", which takes the strongest single pair.
POOLINGS = ("last", "short", "long", "session", "max")
LAST = POOLINGS.index("last")
SHORT = POOLINGS.index("short")
LONG = POOLINGS.index("long")
SESSION = POOLINGS.index("session")
MAX = POOLINGS.index("max")
POOLING_COUNT = len(POOLINGS)

# Times are in units of the log's usual gap. Times and sizes are stored as log(1 + x).
_HISTORY_FACTS = (
    "is timed",  # 1 if the events have times. If not, the next three are 0
    "simultaneous events",  # at the time of the last
    "last gap",  # the time between the last two events
    "window span",  # the time from the window's oldest event to the last, if it has three or more
    "session size",  # the sum of the session's pooling weights, before they are normalised
    "last step size",  # the lines of the last order; 1 if the last event is no order
    "length",  # of the whole history
    "last item's count",
    "mean count",  # under the long pooling
)
CONTEXT = (*_HISTORY_FACTS, *(f"mean {name} lately" for name in INPUT_ITEM_FEATURES))
_IS_TIMED = CONTEXT.index("is timed")
_SIMULTANEOUS = CONTEXT.index("simultaneous events")
_SESSION_SIZE = CONTEXT.index("session size")
_LAST_GAP = CONTEXT.index("last gap")
_WINDOW_SPAN = CONTEXT.index("window span")
_LAST_STEP_SIZE = CONTEXT.index("last step size")
_LENGTH = CONTEXT.index("length")
_LAST_COUNT = CONTEXT.index("last item's count")
_MEAN_COUNT = CONTEXT.index("mean count")
_FIRST_MEAN_FEATURE = len(_HISTORY_FACTS)
_LOGGED_FACTS = (_SIMULTANEOUS, _SESSION_SIZE, _LAST_GAP, _WINDOW_SPAN, _LAST_STEP_SIZE, _LENGTH)

# Sizes, as plain numbers for the kernels.
_CONTEXT_SIZE = len(CONTEXT)
_ITEM_INPUTS = len(INPUT_ITEM_FEATURES)

# An event counts as this many usual gaps old at most, and so does one with no time.
_MAX_GAPS = 1e6


class RecentHistory(NamedTuple):
    """The latest liked events of a history, newest first."""

    items: ItemBatch
    pooling_weights: Floats  # (POOLINGS, events)
    candidate_weights: Floats  # (events,), each event's say in which items become candidates
    context: Floats  # (CONTEXT,)


class AgeWeights(NamedTuple):
    """The part of an event's weights that goes by its age alone. Each is (window,)."""

    short: Floats
    long: Floats
    candidate: Floats

    @classmethod
    def of(cls, config: BehaviourConfig) -> "AgeWeights":
        """Tabulate the decays of a config."""
        ages = np.arange(config.pooling.window)
        fast = np.exp(-ages / config.retrieval.fast_decay)
        slow = np.exp(-ages / config.retrieval.slow_decay)
        return cls(
            short=np.exp(-ages / config.pooling.short_decay).astype(np.float32),
            long=np.exp(-ages / config.pooling.long_decay).astype(np.float32),
            candidate=(fast + config.retrieval.slow_weight * slow).astype(np.float32),
        )


def feature_names(channels: Iterable[Channel]) -> list[str]:
    """Return the name of each row of what `pool_features` returns."""
    names = []
    for channel in channels:
        if channel.is_input:
            names += [f"{channel.name} ({pooling})" for pooling in POOLINGS]
    names += [f"item: {name}" for name in INPUT_ITEM_FEATURES]
    names += [f"history: {name}" for name in CONTEXT]
    return names


@kernel
def weigh_history(
    history: History,
    item_features: Floats,
    age_weights: Bundle[AgeWeights],
    usual_gap: float,
    session_fading: float,
) -> tuple[Floats, Floats, Floats]:
    """Return the pooling weights, the candidate weights and the context of a `RecentHistory`.

    `history` is whole, and oldest first. `item_features` is of the window, newest first.
    """
    by_age = age_weights.contents
    size = len(item_features)
    weights = history.weights
    times = history.times
    sessions = history.sessions
    pooling = np.zeros((POOLING_COUNT, size), np.float32)
    candidate_weights = np.empty(size, np.float32)
    context = np.zeros(_CONTEXT_SIZE, np.float32)

    ages = step_numbers(history.orders[::-1][:size].copy())
    step_sizes = np.bincount(ages)
    is_timed = usual_gap > 0 and not np.isnan(times[-1])
    for at, age in enumerate(ages):
        # A large order counts for more than a small one, but not in proportion.
        share = 1 / np.sqrt(step_sizes[age])
        pooling[LAST, at] = 1 if age == 0 else 0
        pooling[SHORT, at] = share * by_age.short[age]
        pooling[LONG, at] = share * by_age.long[age]
        pooling[SESSION, at] = pooling[SHORT, at]  # the best guess with no sessions and no times
        pooling[MAX, at] = weights[-1 - at]
        candidate_weights[at] = share * by_age.candidate[age]
        if is_timed:
            gaps = np.fmin(abs(times[-1] - times[-1 - at]) / usual_gap, _MAX_GAPS)
            pooling[SESSION, at] = np.sqrt(by_age.long[age]) / (1 + session_fading * gaps)
            if gaps == 0:
                context[_SIMULTANEOUS] += 1
            if age <= 1:
                context[_LAST_GAP] = gaps
            else:
                context[_WINDOW_SPAN] = gaps
        if sessions[-1] != NO_ID:
            pooling[SESSION, at] = (
                np.sqrt(by_age.long[age]) if sessions[-1 - at] == sessions[-1] else 0
            )
        if is_timed or sessions[-1] != NO_ID:
            context[_SESSION_SIZE] += pooling[SESSION, at]
    context[_IS_TIMED] = 1 if is_timed else 0
    context[_LAST_STEP_SIZE] = step_sizes[0]
    context[_LENGTH] = len(weights)
    for fact in _LOGGED_FACTS:
        context[fact] = np.log1p(context[fact])

    _normalise(pooling)
    for age in range(size):
        context[_LAST_COUNT] += pooling[LAST, age] * item_features[age, COUNT]
        context[_MEAN_COUNT] += pooling[LONG, age] * item_features[age, COUNT]
        for column in range(_ITEM_INPUTS):
            context[_FIRST_MEAN_FEATURE + column] += (
                pooling[SHORT, age] * item_features[age, column]
            )

    # A stronger event, such as a purchase, counts for more in every pooling.
    for age in range(size):
        strength = pooling[MAX, age]
        candidate_weights[age] *= strength
        for kind in range(POOLING_COUNT):
            if kind != MAX:
                pooling[kind, age] *= strength
    return pooling, candidate_weights, context


@kernel
def _normalise(pooling: Floats) -> None:
    """Make the weights of each sum add up to 1, and those of "max" average 1."""
    size = pooling.shape[1]
    for kind in range(POOLING_COUNT):
        wanted = size if kind == MAX else 1
        divisor = pooling[kind].sum() / wanted
        for age in range(size):
            pooling[kind, age] /= divisor


@kernel
def pool_features(
    pair_scores: Floats,
    inputs: Rows,
    is_cubed: Mask,
    is_rooted: Mask,
    pooling: Floats,
    item_features: Floats,
    context: Floats,
) -> Floats:
    """Return the network's inputs, (features, candidates).

    `pair_scores` is (channels, history items, candidates), and the two masks are (channels,).
    `inputs` lists the channels that the network sees. `item_features` is (candidates,
    ITEM_FEATURES).
    """
    _, ages, size = pair_scores.shape
    first_item_feature = len(inputs) * POOLING_COUNT
    first_context = first_item_feature + _ITEM_INPUTS
    out = np.zeros((first_context + _CONTEXT_SIZE, size), np.float32)
    for place in range(len(inputs)):
        channel = np.uint64(inputs[place])
        first = place * POOLING_COUNT
        cubes = is_cubed[channel]
        roots = is_rooted[channel]
        for age in range(ages):
            last = pooling[LAST, age]
            short = pooling[SHORT, age]
            long = pooling[LONG, age]
            session = pooling[SESSION, age]
            strength = pooling[MAX, age]
            for at in range(size):
                value = pair_scores[channel, age, at]
                if cubes:
                    value = value * value * value
                if roots:
                    value = np.sqrt(value)
                out[first + LAST, at] += last * value
                out[first + SHORT, at] += short * value
                out[first + LONG, at] += long * value
                out[first + SESSION, at] += session * value
                out[first + MAX, at] = max(out[first + MAX, at], strength * value)
        if not roots:
            # Most pooled values are near 0, and a signed root spreads those out.
            for feature in range(first, first + POOLING_COUNT):
                for at in range(size):
                    pooled = out[feature, at]
                    out[feature, at] = np.copysign(np.sqrt(abs(pooled)), pooled)
    for column in range(_ITEM_INPUTS):
        for at in range(size):
            out[first_item_feature + column, at] = item_features[at, column]
    for fact in range(_CONTEXT_SIZE):
        for at in range(size):
            out[first_context + fact, at] = context[fact]
    return out
