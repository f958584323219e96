"""What the log says of each item by itself: how popular it is, since when, and among whom."""

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.behaviour.cooccurrence import Lists, Sequences
from suchlike_engine.behaviour.model import TRAITS
from suchlike_indexer.behaviour.sequences import bounds

_MEMORIES = {"recent": 0.15, "trending": 0.03, "hot": 0.005}  # in shares of the log
_NEW_LIFT, _DOUBT = 1.5, 2.0
_POPULAR = 20  # always candidates: this many of all time, and this many trending


def item_traits(events: Sequences, counts: Array, alike: Lists) -> dict[str, Array]:
    counts = np.append(counts, 0)
    columns = _counts(events.rows, _when(events.times), counts) | _habits(events, counts)
    near = (alike.values * counts[alike.rows]).sum(axis=1) / (alike.values.sum(axis=1) + 1e-12)
    columns["neighbours"] = np.log1p(np.append(near, 0))
    traits = np.column_stack([columns[name].astype(np.float32) for name in TRAITS])
    seen = counts > 0
    usual = np.median(traits[seen], axis=0) if seen.any() else traits[-1].copy()
    leaders = [
        np.argsort(-columns[name][:-1], kind="stable")[:_POPULAR] for name in ("count", "trending")
    ]
    popular = np.unique(leaders)
    return {"traits": traits, "usual": usual, "popular": popular[seen[popular]]}


def _when(times: Array) -> Array:
    """The share of the log that is no later than each event, so that a log of days and one of years look alike."""
    _, places, sizes = np.unique(
        np.nan_to_num(times, nan=-np.inf), return_inverse=True, return_counts=True
    )
    shares: Array = (np.cumsum(sizes) / max(1, len(times)))[places]
    return shares


def _counts(rows: Array, when: Array, counts: Array) -> dict[str, Array]:
    arrival = np.where(counts > 0, 1.0, 0.5)
    np.minimum.at(arrival, rows, when)
    fading = {
        name: np.bincount(rows, np.exp((when - 1) / span), len(counts))
        for name, span in _MEMORIES.items()
    }
    logs = {name: np.log1p(count) for name, count in (fading | {"count": counts}).items()}
    return logs | {
        "unseen": counts == 0,
        "arrival": arrival,
        "lift": _lifts(counts),
        "live": np.zeros(len(counts)),
    }


def _lifts(counts: Array) -> Array:
    """What is added to an unseen item's logit. It gets no events until it is shown, so it has the benefit of the doubt.

    But where much of the catalog is unseen, most of that is unwanted rather than new.
    """
    unseen = np.count_nonzero(counts == 0) / max(1, int(np.count_nonzero(counts)))
    lifts = np.where(counts == 0, np.log(_NEW_LIFT) - 2 * np.log1p(_DOUBT * unseen), 0)
    lifts[-1] = np.log(_NEW_LIFT)
    return lifts


def _habits(events: Sequences, counts: Array) -> dict[str, Array]:
    """How early in a history the item comes, and how long the histories are that have it."""
    starts, ends = bounds(events.users)
    place, length = np.arange(len(starts)) - starts, ends - starts
    facts = {"place": np.log1p(place), "depth": (place + 0.5) / length, "fellows": np.log(length)}
    return {
        name: (np.bincount(events.rows, fact, len(counts)) + 3 * fact.sum() / max(1, len(fact)))
        / (counts + 3)
        for name, fact in facts.items()
    }
