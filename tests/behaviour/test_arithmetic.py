"""The kernels against slow and obvious versions of the same sums."""

import numpy as np
import pytest

from suchlike_engine.behaviour.channels import COUNTED
from suchlike_engine.behaviour.config import EaseConfig, NetworkConfig
from suchlike_engine.behaviour.cooccurrence import Sequences, count_links
from suchlike_indexer.behaviour import training
from suchlike_indexer.behaviour.ease import fit_regressions
from suchlike_indexer.evaluation.splits import hold_out

EVENTS = 150
ITEMS = 12
USERS = 5


def random_events(rng):
    return Sequences(
        users=np.sort(rng.integers(USERS, size=EVENTS)).astype(np.int32),
        rows=rng.integers(ITEMS, size=EVENTS).astype(np.int32),
        weights=rng.random(EVENTS, np.float32),
        times=np.cumsum(rng.integers(3, size=EVENTS)).astype(float),
    )


@pytest.mark.parametrize("channel", COUNTED, ids=lambda channel: channel.name)
def test_links_are_counted_as_defined(channel):
    events = random_events(np.random.default_rng(0))
    session_seconds = 2.0
    expected = np.zeros((ITEMS, ITEMS))
    people = np.zeros((ITEMS, ITEMS, USERS))
    for one, other in np.argwhere(events.users[:, None] == events.users):
        steps = abs(one - other)
        is_counted = channel.forward if other > one else channel.backward
        if is_counted and 0 < steps <= 3 * channel.decay + 1:
            sessions = abs(events.times[one] - events.times[other]) / session_seconds
            timing = 1 - channel.timed_share + channel.timed_share / (1 + sessions)
            weight = events.weights[one] * events.weights[other]
            pair = events.rows[one], events.rows[other]
            expected[pair] += np.exp((1 - steps) / channel.decay) * weight * timing
            people[*pair, events.users[one]] = 1
    if channel.counts_people:
        expected = people.sum(axis=2)

    starts = np.append(0, np.bincount(events.rows).cumsum())
    places = np.argsort(events.rows, kind="stable")
    links = count_links(channel, events, starts, places, session_seconds, ITEMS)
    found = np.zeros((ITEMS, ITEMS))
    np.add.at(found, (np.arange(ITEMS)[:, None], links.rows), links.values)
    assert found == pytest.approx(expected, rel=1e-4)


def test_ease_is_a_ridge_regression_of_each_item_on_the_others():
    rng = np.random.default_rng(0)
    has = rng.random((40, ITEMS)) < 0.4
    users, rows = np.nonzero(has)
    events = Sequences(users, rows, np.ones(len(rows), np.float32), np.zeros(len(rows)))
    config = EaseConfig(min_events=1, span=10**6, l2=5.0)
    expected = np.zeros((ITEMS, ITEMS))
    for item in range(ITEMS):
        others = np.arange(ITEMS) != item
        inputs = has[:, others].astype(float)
        gram = inputs.T @ inputs + config.l2 * np.eye(ITEMS - 1)
        expected[others, item] = np.linalg.solve(gram, inputs.T @ has[:, item])

    places, weights = fit_regressions(events, has.sum(axis=0), config)
    roots = weights[np.ix_(places[:-1], places[:-1])][..., 0] / 127
    assert roots * abs(roots) == pytest.approx(expected / abs(expected).max(), abs=0.03)


@pytest.mark.parametrize("most", [3, 12, 1_000])
def test_only_the_ends_of_histories_are_held_out(most):
    events = random_events(np.random.default_rng(most))
    held = hold_out(events, most, share=0.2, seed=0)
    is_training = held.training_mask(events)
    assert 0 < len(held.targets) <= most
    for target, start, end in zip(*held, strict=True):
        assert is_training[start]
        assert not is_training[target:end].any()
        own_events = np.flatnonzero(events.users == events.users[target])
        assert own_events.tolist() == list(range(start, end))


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    config = NetworkConfig()
    features = rng.normal(size=(6, 5, 7))
    offsets = rng.random((6, 5))
    initial = training._initial_parameters(rng, 7, config)
    network = initial._make(weights.astype(float) for weights in initial)

    def loss():
        lower = np.maximum(features @ network.first + network.first_bias, 0)
        upper = np.maximum(lower @ network.second + network.second_bias, 0)
        logits = upper @ network.output + network.output_bias + offsets
        log_normaliser = np.log(np.exp(logits).sum(axis=1))
        return np.mean(log_normaliser - logits[:, 0] + config.z_loss / 2 * log_normaliser**2)

    gradients = training._gradients(network, features, offsets, config.z_loss)
    for weights, gradient in zip(network, gradients, strict=True):
        before = loss()
        step = 1e-7 * rng.normal(size=weights.shape)
        weights += step
        assert loss() - before == pytest.approx((gradient * step).sum(), rel=1e-3)
