"""The fit function of each signal that learns from the log.

suchlike_engine/behaviour/signals.py says how to add a signal. Its fit function is called several
times in a build, at times from two threads at once, and on different events, which may be none.
"""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from suchlike_engine.arrays import Array
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.signals import (
    EaseSignal,
    GraphSignal,
    Signal,
    Signals,
    signal_classes,
)
from suchlike_indexer.behaviour.ease import fit_regressions

S = TypeVar("S", bound=Signal)


class FitInputs(NamedTuple):
    """What a signal learns from. Held-out events, and private ones, are left out already."""

    events: Sequences  # each user's first on each item
    counts: Array  # (built items,), of those events
    graph: GraphSignal  # fitted first, since the behaviour vectors are made from its counts
    config: BehaviourConfig


_FIT_FUNCTIONS: dict[type[Signal], Callable[[FitInputs], Signal]] = {}


def fits(signal_class: type[S]) -> Callable[[Callable[[FitInputs], S]], Callable[[FitInputs], S]]:
    """Return a decorator that makes a function the one that fits this class of signal."""

    def register(function: Callable[[FitInputs], S]) -> Callable[[FitInputs], S]:
        _FIT_FUNCTIONS[signal_class] = function
        return function

    return register


def fit_signals(inputs: FitInputs) -> Signals:
    """Fit every signal."""
    fitted: dict[str, Signal] = {}
    for name, signal_class in signal_classes().items():
        if signal_class in _FIT_FUNCTIONS:
            fitted[name] = _FIT_FUNCTIONS[signal_class](inputs)
        elif dataclasses.fields(signal_class):
            raise NotImplementedError(
                f"{signal_class.__name__} has fields, but nothing fits them. "
                f"Add a function under @fits({signal_class.__name__}) to {__name__}."
            )
        else:
            fitted[name] = signal_class()
    return Signals(**fitted)  # type: ignore[arg-type]


@fits(GraphSignal)
def _fit_graph(inputs: FitInputs) -> GraphSignal:
    return inputs.graph


@fits(EaseSignal)
def _fit_ease(inputs: FitInputs) -> EaseSignal:
    places, weights = fit_regressions(inputs.events, inputs.counts, inputs.config.ease)
    return EaseSignal(places, weights)
