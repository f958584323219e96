"""Adding a signal, as suchlike_engine/behaviour/signals.py says to."""

from dataclasses import dataclass

import numpy as np
import pytest

import suchlike
from behaviour.planted import IDS, SEEN, build, ids, log_of
from suchlike_engine.arrays import Rows
from suchlike_engine.behaviour import signals
from suchlike_engine.behaviour.channels import BEHAVIOUR, Channel
from suchlike_engine.behaviour.config import BehaviourConfig, RetrievalConfig
from suchlike_engine.behaviour.model import FittedArrays
from suchlike_engine.behaviour.signals import Signal, Signals
from suchlike_indexer import assembly
from suchlike_indexer.behaviour import signal_fits
from suchlike_indexer.behaviour.signal_fits import fits
from suchlike_schemas.errors import FormatTooOld


@dataclass(frozen=True)
class StrideSignal(Signal):
    """Whether the candidate lies as many rows past the history item as people usually step."""

    stride: Rows  # (1,)

    @classmethod
    def channels(cls, context):
        return [Channel("stride", BEHAVIOUR)]

    def propose(self, context, history):
        return (history.items.rows[:1] + self.stride) % context.catalog.size

    def score(self, context, history, candidates, out):
        steps = (candidates.rows - history.rows[:, None]) % context.catalog.size
        out[0] = steps == self.stride


@fits(StrideSignal)
def fit_stride(inputs):
    steps = np.diff(inputs.events.rows) % len(inputs.counts)
    return StrideSignal(np.array([np.bincount(steps, minlength=1).argmax()]))


@dataclass(frozen=True)
class WithStride(Signals):
    stride: StrideSignal  # the one line in the one list


def list_signals(patch, listed):
    """Do what editing `Signals` would."""
    patch.setattr(signals, "Signals", listed)
    patch.setattr(signal_fits, "Signals", listed)
    patch.setitem(FittedArrays.__annotations__, "signals", listed)


STRIDE = 101
# People step only from even rows, so nothing but the new signal says what follows an odd one.
LOG = log_of([IDS[row], IDS[(row + STRIDE) % len(IDS)]] for row in list(range(0, 420, 2)) * 2)
UNTRIED = range(1, 300, 14)


@pytest.fixture(scope="module")
def with_stride(tmp_path_factory):
    """An index with the signal, whose stored config has it rank only the proposed candidates."""
    path = tmp_path_factory.mktemp("stride") / "index"
    config = BehaviourConfig(retrieval=RetrievalConfig(score_all_up_to=0, linked=10))
    with pytest.MonkeyPatch.context() as patch:
        list_signals(patch, WithStride)
        patch.setattr(assembly, "BehaviourConfig", lambda: config)
        build(LOG, out=path).close()
    return path


def test_a_new_signal_is_fitted_saved_and_ranked_by(with_stride, monkeypatch):
    list_signals(monkeypatch, WithStride)
    assert np.load(next(with_stride.rglob("behaviour.signals.stride.stride.npy"))) == [STRIDE]
    with suchlike.open(with_stride) as index:
        for row in UNTRIED:
            hits = {hit.id: hit for hit in index.recommend(likes=[IDS[row]], k=3)}
            why = hits[IDS[row + STRIDE]].why
            assert why.because == [IDS[row]]
            assert why.signals["behaviour"] > 0


def test_serving_reads_the_config_that_was_stored(with_stride, monkeypatch):
    list_signals(monkeypatch, WithStride)
    with suchlike.open(with_stride) as index:
        assert index._engine.snapshot().behaviour_space().model.config.retrieval.linked == 10


def test_a_model_with_a_feature_that_the_code_lacks_is_refused(with_stride):
    with pytest.raises(FormatTooOld, match=r"the code lacks 'stride \(last\)'.*suchlike rebuild"):
        suchlike.open(with_stride).recommend()


def test_a_model_that_lacks_a_feature_is_refused_until_it_is_rebuilt(tmp_path, monkeypatch):
    path = tmp_path / "index"
    build(log_of([SEEN[:3]]), out=path).close()
    list_signals(monkeypatch, WithStride)
    with pytest.raises(FormatTooOld, match=r"the model lacks 'stride \(last\)'"):
        suchlike.open(path).recommend()
    build(log_of([SEEN[:3]]), out=path).close()
    with suchlike.open(path) as index:
        assert len(ids(index.recommend(likes=SEEN[:1]))) == 10


def test_a_signal_with_arrays_and_no_fit_function_says_so(monkeypatch):
    list_signals(monkeypatch, WithStride)
    monkeypatch.delitem(signal_fits._FIT_FUNCTIONS, StrideSignal)
    with pytest.raises(NotImplementedError, match=r"@fits\(StrideSignal\)"):
        build(log_of([SEEN[:3]]))
