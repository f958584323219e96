"""The repeat model: which of the items in a history its user comes back to next.

The blend ranks the items that are new to a user. This model gives each item that is not new its
odds against all of those together, so that the logits of the two can be sorted into one list. The
split is that of RepeatNet (Ren and others 2019).

A step is a whole order, or any other one event. Times are in hours, and are counted back from the
history's last event. Counts and times are stored as log(1 + x).
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.network import Network
from suchlike_engine.compute.jit import kernel
from suchlike_engine.users.event_table import NO_ID
from suchlike_engine.users.histories import History, step_numbers

HOUR = 3_600  # in seconds

# Counts of an item fade with these decays, in steps. Each is a feature.
_STEP_DECAYS = np.array([1.0, 3.0, 10.0, 40.0])
# They also fade with these, in hours: a day, two weeks, two months and eight.
_TIME_DECAYS = 24 * np.array([1.0, 14.0, 60.0, 240.0])
# The faded count that ranks where there is no network.
_PLAIN_DECAY = 2
# Keeps the logarithm of a count that has faded away finite.
_MIN_SHARE = 1e-4
# A cycle of n steps scores exp(-this × its error in steps / n).
_CYCLE_SHARPNESS = 3.0

# What the log says of each item. suchlike_indexer/behaviour/repeats.py counts them.
REPEAT_STATISTICS = (
    "people",  # who had it
    "recent events",  # repeats too, with older events fading slowly
    "trending events",  # fading faster
    "hot events",  # fading fastest
    "return rate",  # the share of its people who came back to it
    "repeat rate",  # the share of their later steps that had it again
    "next-step rate",  # the share of its events after which the very next step had it again
    "cycle",  # the mean log of the hours until someone had it again
)
_ITEM_CYCLE = REPEAT_STATISTICS.index("cycle")

_OWN_FEATURES = (
    "steps",  # that had the item
    "orders",  # that had it
    "frequency",  # the share of the steps that had it, since the first that did
    "share of its steps",  # the sum of 1 / the size of each, faded, so a small order says more
    "steps since last",
    "steps since first",
    "hours since last",
    "own cycle",  # the mean hours between the times that this user had it
    "due by own cycle",  # the log of the hours that will have passed by the next step, over that
    "due by item's cycle",  # the same, by the cycle of everyone who had it
    "on cycle",  # 1 if the next step is as far from its last as its steps usually are apart
    "last weight",
    "mean weight",
    "last was an order",
    "cosine with the last steps",  # of behaviour vectors, so what like people choose counts
    "cosine with the history",
    "in the last session",
)
_HISTORY_FACTS = (
    "is timed",
    "steps",
    "items",
    "last step size",
    "mean step size",
    "mean weight",
    "repeat share",  # of its events, lately
    "usual gap",  # the mean hours between its steps
    "last gap",
    "last was an order",
)
REPEAT_FEATURES = (
    *(f"count, fading over {decay:g} steps" for decay in _STEP_DECAYS),
    *(f"count, fading over {decay:g} hours" for decay in _TIME_DECAYS),
    *(f"own: {name}" for name in _OWN_FEATURES),
    *(f"item: {name}" for name in REPEAT_STATISTICS),
    *(f"history: {name}" for name in _HISTORY_FACTS),
)
_FEATURE_COUNT = len(REPEAT_FEATURES)
_FADED_COUNTS = len(_STEP_DECAYS) + len(_TIME_DECAYS)
_FIRST_STATISTIC = _FADED_COUNTS + len(_OWN_FEATURES)
_FIRST_FACT = _FIRST_STATISTIC + len(REPEAT_STATISTICS)


class RepeatModel(NamedTuple):
    """All that scores the items of a history. Its tables go by built row."""

    odds: float  # that a step is a repeat, over the whole log
    network: Network | None = None  # None if too few people came back to train one
    statistics: Floats | None = None  # (items + 1, REPEAT_STATISTICS); the last is for a new item
    vectors: Floats | None = None  # (items, rank), the behaviour vectors

    def logits(self, tally: "Tally", origins: Array) -> Floats:
        """Return the log of each item's odds against something new: (items,).

        `origins` are the items' built rows, or -1.
        """
        if self.network is None or self.statistics is None or self.vectors is None:
            plain: Floats = np.log(np.float32(self.odds) * plain_shares(tally))
            return plain
        features = repeat_features(tally, origins, self.statistics, self.vectors)
        return self.network.logits(self.network.clip(features).T)


class Tally(NamedTuple):
    """What one history did with each of its items. An item counts once in a step."""

    rows: Rows  # (items,), rising
    faded: Array  # (items, decays), the faded share of the steps that had it
    steps: Array  # (items,), how many had it
    orders: Array  # (items,), how many of those were orders
    step_shares: Array  # (items,), the faded sum of 1 / the size of each
    weights: Array  # (items,), summed
    firsts: Rows  # (items,), the place of its first event
    lasts: Rows  # (items,), and of its last
    history: History
    ages: Rows  # (events,), in steps
    hours: Array  # (events,), before the last event; 0 where that is not known
    repeat_share: float  # the faded share of its events that were repeats


def plain_shares(tally: Tally) -> Floats:
    """Return each item's share of the history, with older steps fading: (items,)."""
    counts = tally.faded[:, _PLAIN_DECAY] + _MIN_SHARE
    shares: Floats = (counts / counts.sum()).astype(np.float32)
    return shares


@kernel
def tally_history(history: History) -> Tally:
    """Count up a history of one or more liked events."""
    rows = np.unique(history.rows)
    items = np.searchsorted(rows, history.rows)
    steps = step_numbers(history.orders)
    step_sizes = np.bincount(steps)
    ages = steps[-1] - steps
    hours = np.abs(history.times[-1] - history.times) / HOUR
    hours[np.isnan(hours)] = 0

    faded = np.zeros((len(rows), _FADED_COUNTS))
    counts = np.zeros(len(rows))
    orders = np.zeros(len(rows))
    step_shares = np.zeros(len(rows))
    weights = np.zeros(len(rows))
    firsts = np.full(len(rows), -1)
    lasts = np.full(len(rows), -1)
    fading = np.zeros(_FADED_COUNTS)  # of the step at hand
    faded_steps = np.zeros(_FADED_COUNTS)
    faded_repeats = 0.0
    for event, item in enumerate(items):
        if event == 0 or steps[event] != steps[event - 1]:
            for column, decay in enumerate(_STEP_DECAYS):
                fading[column] = np.exp(-ages[event] / decay)
            for column, decay in enumerate(_TIME_DECAYS):
                fading[len(_STEP_DECAYS) + column] = np.exp(-hours[event] / decay)
            faded_steps += fading
        share = fading[_PLAIN_DECAY] / step_sizes[steps[event]]
        if firsts[item] < 0:
            firsts[item] = event
        elif steps[lasts[item]] == steps[event]:
            continue  # another variant of the item, in the same order
        else:
            faded_repeats += share
        lasts[item] = event
        for column in range(_FADED_COUNTS):
            faded[item, column] += fading[column]
        counts[item] += 1
        step_shares[item] += share
        weights[item] += history.weights[event]
        if history.orders[event] != NO_ID:
            orders[item] += 1
    all_steps = faded_steps[_PLAIN_DECAY]
    return Tally(
        rows,
        faded / faded_steps,
        counts,
        orders,
        step_shares / all_steps,
        weights,
        firsts,
        lasts,
        history,
        ages,
        hours,
        faded_repeats / all_steps,
    )


@kernel
def repeat_features(tally: Tally, origins: Array, statistics: Floats, vectors: Floats) -> Floats:
    """Return the repeat network's inputs: (items, REPEAT_FEATURES)."""
    history = tally.history
    ages = tally.ages
    hours = tally.hours
    is_timed = not np.isnan(history.times[-1])
    step_count = ages[0] + 1
    last_step_size = int(np.count_nonzero(ages == 0))
    usual_gap = hours.max() / max(1, step_count - 1)
    facts = (  # in the order of _HISTORY_FACTS
        1.0 if is_timed else 0.0,
        np.log1p(step_count),
        np.log1p(len(tally.rows)),
        np.log1p(last_step_size),
        np.log1p(len(ages) / step_count),
        tally.weights.sum() / tally.steps.sum(),
        tally.repeat_share,
        np.log1p(usual_gap),
        np.log1p(hours[max(0, len(ages) - last_step_size - 1)]),
        1.0 if history.orders[-1] != NO_ID else 0.0,
    )
    near_last_steps = _cosines_with_the_rest(vectors, origins, tally.faded[:, 0])
    near_history = _cosines_with_the_rest(vectors, origins, tally.faded[:, _PLAIN_DECAY + 1])

    out = np.empty((len(tally.rows), _FEATURE_COUNT), np.float32)
    for item, origin in enumerate(origins):
        first = tally.firsts[item]
        last = tally.lasts[item]
        steps = tally.steps[item]
        waited = np.log1p(hours[last] + usual_gap)
        own_cycle = 0.0
        due = 0.0
        on_cycle = 0.0
        if steps > 1:
            own_cycle = np.log1p(abs(hours[first] - hours[last]) / (steps - 1))
            due = waited - own_cycle
            period = (ages[first] - ages[last]) / (steps - 1)
            on_cycle = np.exp(-_CYCLE_SHARPNESS * abs(ages[last] + 1 - period) / period)
        session = history.sessions[last]
        own = (  # in the order of _OWN_FEATURES
            np.log1p(steps),
            np.log1p(tally.orders[item]),
            steps / (ages[first] + 1),
            np.log(tally.step_shares[item] + _MIN_SHARE),
            np.log1p(ages[last]),
            np.log1p(ages[first]),
            np.log1p(hours[last]),
            own_cycle,
            due,
            waited - statistics[origin, _ITEM_CYCLE] if is_timed else 0.0,
            on_cycle,
            np.float64(history.weights[last]),
            tally.weights[item] / steps,
            1.0 if history.orders[last] != NO_ID else 0.0,
            near_last_steps[item],
            near_history[item],
            1.0 if session != NO_ID and session == history.sessions[-1] else 0.0,
        )
        for column in range(_FADED_COUNTS):
            out[item, column] = np.sqrt(tally.faded[item, column])
        for column in range(len(own)):
            out[item, _FADED_COUNTS + column] = own[column]
        for column in range(statistics.shape[1]):
            out[item, _FIRST_STATISTIC + column] = statistics[origin, column]
        for column in range(len(facts)):
            out[item, _FIRST_FACT + column] = facts[column]
    return out


@kernel
def _cosines_with_the_rest(vectors: Floats, origins: Array, weights: Array) -> Array:
    """Return the weighted mean of each item's cosines with the others. A new item has none."""
    total = np.zeros(vectors.shape[1], np.float32)
    for item, origin in enumerate(origins):
        if origin >= 0:
            weight = np.float32(weights[item])
            for dimension in range(len(total)):
                total[dimension] += weight * vectors[origin, dimension]
    all_weights = weights.sum()
    cosines = np.zeros(len(origins))
    for item, origin in enumerate(origins):
        if origin >= 0:
            weight = np.float32(weights[item])
            product = np.float32(0)
            for dimension in range(len(total)):
                own = vectors[origin, dimension]
                product += own * (total[dimension] - weight * own)
            cosines[item] = product / (all_weights - weights[item] + _MIN_SHARE)
    return cosines
