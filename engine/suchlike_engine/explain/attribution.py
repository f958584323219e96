"""Find what earned a score, by zeroing each signal and each likely history item in turn and scoring again."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.behaviour.channels import REASONS, UNWEIGHED
from suchlike_engine.behaviour.features import Recent
from suchlike_engine.behaviour.model import COUNTS
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.compute.jit import kernel

_SUSPECTS = 3
_COUNTS, _GROUPS = COUNTS.stop, len(REASONS)


class Ablations(NamedTuple):
    """For each hit, a run of columns: as it is; less each suspect; less each group of signals."""

    pairs: Floats
    traits: Floats
    suspects: Rows  # for each hit, ages in the history


class ScoreDeltas(NamedTuple):
    """How far each hit's score falls without something."""

    suspects: Rows
    by_suspect: Array
    by_group: Array  # in the order of REASONS

    @classmethod
    def of(cls, trials: Ablations, drops: Array) -> "ScoreDeltas":
        suspects = trials.suspects.shape[1]
        return cls(trials.suspects, drops[:, :suspects], drops[:, suspects:])


def ablate(
    space: BehaviourSpace,
    recent: Recent,
    network: BlendNetwork,
    pairs: Floats,
    traits: Floats,
    hits: Rows,
) -> Ablations:
    """`hits` are places in `pairs` and `traits`."""
    rows = recent.items.rows
    suspects = _suspects(
        pairs[UNWEIGHED:], hits, space.cubed, network.importance, recent.views, rows
    )
    return Ablations(
        *_trials(pairs, traits, hits, suspects, rows, space.group_of, space.learned.usual), suspects
    )


@kernel
def _suspects(
    pairs: Floats, hits: Rows, cubed: Mask, importance: Floats, views: Floats, rows: Rows
) -> Rows:
    """The history items that seem to add most to each hit. If there are too few, the first stands in."""
    suspects = np.zeros((len(hits), min(_SUSPECTS, len(rows))), np.int64)
    added = np.empty(len(rows), np.float32)
    for hit, at in enumerate(hits):
        for age in range(len(rows)):
            total = np.float32(0)
            for channel in range(len(pairs)):
                value = max(pairs[channel, age, at], np.float32(0))
                total += (
                    importance[channel]
                    * value
                    * (value * value if cubed[channel] else np.float32(1))
                )
            added[age] = total * (
                views[0, age] + views[1, age] + views[2, age] + views[3, age] + 0.1 * views[4, age]
            )
        for rank in range(suspects.shape[1]):
            suspects[hit, rank] = chosen = added.argmax()
            for age in range(len(rows)):
                if rows[age] == rows[chosen]:
                    added[age] = -1
    return suspects


@kernel
def _trials(
    pairs: Floats,
    traits: Floats,
    hits: Rows,
    suspects: Rows,
    rows: Rows,
    group_of: Rows,
    usual: Floats,
) -> tuple[Floats, Floats]:
    first_group = 1 + suspects.shape[1]
    run = first_group + _GROUPS
    tried = np.empty((len(pairs), len(rows), len(hits) * run), np.float32)
    for channel in range(len(pairs)):
        for age in range(len(rows)):
            for hit, at in enumerate(hits):
                value = pairs[channel, age, at]
                for column in range(np.uint64(hit * run), np.uint64(hit * run + run)):
                    tried[channel, age, column] = value
                tried[channel, age, hit * run + first_group + group_of[channel]] = 0
    tried_traits = np.empty((len(hits) * run, traits.shape[1]), np.float32)
    for hit, at in enumerate(hits):
        for rank, suspect in enumerate(suspects[hit]):
            for age in range(len(rows)):
                if rows[age] == rows[suspect]:
                    tried[:, age, hit * run + 1 + rank] = 0
        for column in range(hit * run, hit * run + run):
            for trait in range(traits.shape[1]):
                tried_traits[column, trait] = traits[at, trait]
        for trait in range(_COUNTS):
            tried_traits[hit * run + run - 1, trait] = min(traits[at, trait], usual[trait])
    return tried, tried_traits
