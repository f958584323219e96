"""The kernels against slow and obvious versions of the same sums."""

import numpy as np
import pandas as pd
import pytest

from suchlike_engine.behaviour.channels import COUNTED
from suchlike_engine.behaviour.config import BehaviourConfig, EaseConfig, FoldConfig, NetworkConfig
from suchlike_engine.behaviour.cooccurrence import Sequences, count_links
from suchlike_engine.behaviour.features import CONTEXT, POOLINGS, pool_features
from suchlike_engine.behaviour.items import INPUT_ITEM_FEATURES, ITEM_FEATURES, LIFT
from suchlike_engine.behaviour.network import BEND, Network
from suchlike_engine.behaviour.scoring import BlendArrays, blend_logits
from suchlike_engine.compute.bundles import bundle
from suchlike_indexer.behaviour import training
from suchlike_indexer.behaviour.draws import Keys, uniform
from suchlike_indexer.behaviour.ease import fit_regressions
from suchlike_indexer.behaviour.examples import Examples
from suchlike_indexer.behaviour.folds import hold_out

EVENTS = 150
ITEMS = 12
USERS = 5


def random_events(rng):
    """Every other step is an order of a few lines, and some events name their session."""
    users = np.sort(rng.integers(USERS, size=EVENTS)).astype(np.int32)
    rows = rng.integers(ITEMS, size=EVENTS).astype(np.int32)
    runs = np.cumsum(rng.random(EVENTS) < 0.3) + EVENTS * users
    return Sequences(
        users=users,
        rows=rows,
        weights=rng.random(EVENTS, np.float32),
        times=np.cumsum(rng.integers(3, size=EVENTS)).astype(float),
        orders=np.where(runs % 2, runs, 0).astype(np.int32),
        sessions=rng.integers(3, size=EVENTS).astype(np.int32),
        repeats=pd.Series(rows).groupby([users, rows]).cumcount().to_numpy(np.uint8),
    )


def step_of_each(events):
    names = [order or -1 - at for at, order in enumerate(events.orders)]
    return pd.factorize(np.array(names))[0]


@pytest.mark.parametrize("channel", COUNTED, ids=lambda channel: channel.name)
def test_links_are_counted_as_defined(channel):
    events = random_events(np.random.default_rng(0))
    step_of = step_of_each(events)
    session_seconds = 2.0
    is_one_way = channel.forward != channel.backward
    reach = 0 if channel.within_order else 3 * channel.decay + 1
    expected = np.zeros((ITEMS, ITEMS))
    people = np.zeros((ITEMS, ITEMS, USERS))
    for one, other in np.argwhere(events.users[:, None] == events.users):
        steps = abs(step_of[one] - step_of[other])
        pair = events.rows[one], events.rows[other]
        is_counted = channel.forward if other > one else channel.backward
        if not is_counted or pair[0] == pair[1] or steps > reach or (is_one_way and not steps):
            continue
        seconds = abs(events.times[one] - events.times[other])
        closeness = 1 / (1 + seconds / session_seconds)
        if events.sessions[one] and events.sessions[other]:
            closeness = 1 if events.sessions[one] == events.sessions[other] else 0
        timing = 1 - channel.timed_share + channel.timed_share * closeness
        weight = events.weights[one] * events.weights[other]
        expected[pair] += np.exp((1 - max(steps, 1)) / channel.decay) * weight * timing
        if seconds or not is_one_way:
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
    events = Sequences.of(users, rows, np.ones(len(rows), np.float32), np.zeros(len(rows)))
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
    step_of = step_of_each(events)
    keys = Keys(np.arange(USERS, dtype=np.uint64), np.arange(ITEMS, dtype=np.uint64))
    config = BehaviourConfig(folds=FoldConfig(max_held_out=most, held_out_share=0.5))
    held = hold_out(events, keys, config)
    is_training = held.training_mask(events)
    assert 0 < len(held.targets) <= most
    for target, start, cut, end in zip(*held, strict=True):
        assert is_training[start]
        assert not is_training[cut:end].any()
        assert events.rows[target] not in events.rows[start:cut]
        # Its history is all of the user's earlier steps, and no line of its own order.
        is_own = events.users == events.users[target]
        assert np.flatnonzero(is_own).tolist() == list(range(start, end))
        assert np.flatnonzero(is_own & (step_of < step_of[target])).tolist() == list(
            range(start, cut)
        )


def test_draws_are_even_and_each_salt_gives_others():
    keys = np.arange(20_000, dtype=np.uint64)
    cells, _, _ = np.histogram2d(uniform(keys, 0), uniform(keys, 1), bins=4, range=[[0, 1], [0, 1]])
    assert cells == pytest.approx(np.full((4, 4), len(keys) / 16), rel=0.1)
    assert uniform(keys[7], 0) == uniform(keys, 0)[7]


def smelu(sums):
    return np.select([sums < -BEND, sums > BEND], [0, sums], (sums + BEND) ** 2 / (4 * BEND))


@pytest.mark.parametrize("has_outside", [False, True])
def test_gradients_match_finite_differences(has_outside):
    rng = np.random.default_rng(0)
    config = NetworkConfig(first_logit=-1.0)
    starts = np.array([0, 5, 7, 8, 14])
    spans = [slice(*bounds) for bounds in zip(starts, starts[1:], strict=False)]
    labels = rng.random(14)
    for span in spans:
        labels[span] /= labels[span].sum() * (2 if has_outside else 1)
    batch = Examples(
        np.zeros(4, np.uint64), starts, rng.normal(size=(14, 7)), rng.random(14), labels
    )
    initial = training._initial_parameters(rng, 7, config)
    network = initial._make(weights.astype(float) for weights in initial)

    def loss():
        lower = smelu(batch.features @ network.first + network.first_bias)
        upper = smelu(lower @ network.second + network.second_bias)
        logits = upper @ network.output + network.output_bias + batch.offsets
        outside = 1 if has_outside else 0
        log_normalisers = np.log([outside + np.exp(logits[span]).sum() for span in spans])
        total = (log_normalisers + config.z_loss / 2 * log_normalisers**2).sum() - labels @ logits
        return total / len(spans)

    gradients = training._gradients(network, batch, config.z_loss, has_outside)
    for weights, gradient in zip(network, gradients, strict=True):
        before = loss()
        step = 1e-7 * rng.normal(size=weights.shape)
        weights += step
        assert loss() - before == pytest.approx((gradient * step).sum(), rel=1e-3)


def test_a_trained_network_scores_raw_features_as_plain_layers_do():
    """Training standardises and whitens the features, which the network must then do by itself."""
    rng = np.random.default_rng(0)
    features = (100 + rng.normal(size=(4_000, 3)) @ rng.normal(size=(3, 6))).astype(np.float32)
    best = features[:, 0].reshape(-1, 4).argmax(axis=1)
    labels = np.eye(4, dtype=np.float32)[best].ravel()
    keys = np.arange(1_000, dtype=np.uint64)
    examples = Examples(keys, np.arange(0, 4_001, 4), features.copy(), 0 * labels, labels)
    network = training.train(examples, NetworkConfig())

    logits = network.logits(features.T, 0.5)
    assert np.mean(logits.reshape(-1, 4).argmax(axis=1) == best) > 0.95
    lower = smelu(features @ network.first.T + network.first_bias)
    upper = smelu(lower @ network.second.T + network.second_bias)
    assert logits == pytest.approx(upper @ network.output + network.output_bias + 0.5, abs=0.02)
    far = np.array([[0, 1e3], [1e3, 0]], np.float32)
    assert network.clip(far) == pytest.approx(far.clip(features.min(0)[-2:], features.max(0)[-2:]))


def test_features_are_pooled_as_defined():
    rng = np.random.default_rng(0)
    pairs = rng.random((4, 6, 9), np.float32)  # plain, cubed, rooted, and one that is no input
    pooling = rng.random((len(POOLINGS), 6), np.float32)
    item_features = rng.random((9, len(ITEM_FEATURES)), np.float32)
    context = rng.random(len(CONTEXT), np.float32)
    channels = np.arange(4)
    found = pool_features(
        pairs, channels[:3], channels == 1, channels == 2, pooling, item_features, context
    )

    def pooled(values):
        return np.vstack([pooling[:-1] @ values, (pooling[-1, :, None] * values).max(axis=0)])

    expected = [
        np.sqrt(pooled(pairs[0])),
        np.sqrt(pooled(pairs[1] ** 3)),
        pooled(np.sqrt(pairs[2])),
        item_features.T[: len(INPUT_ITEM_FEATURES)],
        np.tile(context[:, None], 9),
    ]
    assert found == pytest.approx(np.vstack(expected), rel=1e-5)


def test_the_fused_blend_pools_clips_the_context_and_adds_the_lift():
    rng = np.random.default_rng(0)

    def drawn(*shape):
        return rng.random(shape, np.float32)

    pairs = drawn(4, 6, 9)
    pooling = drawn(len(POOLINGS), 6)
    item_features = drawn(9, len(ITEM_FEATURES))
    context = drawn(len(CONTEXT)) * 3 - 1
    channels = np.arange(4)
    kinds = channels[:3], channels == 1, channels == 2
    features = pool_features(pairs, *kinds, pooling, item_features, context.clip(0, 1))
    width = len(features)
    layers = drawn(8, width) - 0.5, drawn(8), drawn(5, 8) - 0.5, drawn(5), drawn(5), drawn(1)
    network = Network(
        *layers, np.zeros(width, np.float32), np.ones(width, np.float32), drawn(width)
    )

    lower = smelu(features.T @ network.first.T + network.first_bias)
    upper = smelu(lower @ network.second.T + network.second_bias)
    expected = upper @ network.output + network.output_bias + item_features[:, LIFT] + 0.5
    blend = bundle(BlendArrays(network, *kinds, channels, item_features[0]))
    found = blend_logits(blend, pairs, item_features, pooling, context, 0.5)
    assert found == pytest.approx(expected, abs=1e-4)
