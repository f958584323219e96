"""The kernels against slow and obvious versions of the same sums."""

import numpy as np
import pytest

from suchlike_engine.behaviour.channels import COUNTED
from suchlike_engine.behaviour.cooccurrence import Sequences, count_links
from suchlike_indexer.behaviour import training
from suchlike_indexer.behaviour.sequences import hold_out


def random_events(rng, size=150, items=12):
    users, rows = (
        np.sort(rng.integers(5, size=size)).astype(np.int32),
        rng.integers(items, size=size).astype(np.int32),
    )
    return Sequences(
        users, rows, np.ones(size, np.float32), np.cumsum(rng.integers(3, size=size)).astype(float)
    )


@pytest.mark.parametrize("link", COUNTED, ids=lambda link: link.name)
def test_links_are_counted_as_defined(link):
    rng = np.random.default_rng(0)
    events, shares = random_events(rng), rng.random(150, np.float32)
    expected, people = np.zeros((12, 12)), np.zeros((12, 12, 5))
    for one, other in np.argwhere(events.users[:, None] == events.users):
        steps, apart = abs(one - other), abs(events.times[one] - events.times[other])
        if 0 < steps <= 3 * link.reach + 1 and (link.after if other > one else link.before):
            timing = 1 - link.timed + link.timed / (1 + apart / 2)
            pair = events.rows[one], events.rows[other]
            expected[pair] += (
                np.exp((1 - steps) / link.reach) * shares[one] * shares[other] * timing
            )
            people[*pair, events.users[one]] = 1
    starts = np.append(0, np.bincount(events.rows).cumsum())
    lists = count_links(
        link, events, shares, starts, np.argsort(events.rows, kind="stable"), 8.0, 12
    )
    found = np.zeros((12, 12))
    np.add.at(found, (np.arange(12)[:, None], lists.rows), lists.values)
    assert found == pytest.approx(people.sum(axis=2) if link.people else expected, rel=1e-4)


@pytest.mark.parametrize("most", [3, 12, 1_000])
def test_only_the_ends_of_histories_are_held_out(most):
    events = random_events(np.random.default_rng(most))
    held = hold_out(events, most)
    kept = held.kept(events)
    assert 0 < len(held.targets) <= most
    for target, start, end in zip(*held, strict=True):
        assert kept[start] and not kept[target:end].any()
        assert np.flatnonzero(events.users == events.users[target]).tolist() == list(
            range(start, end)
        )


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    features, offsets = rng.normal(size=(6, 5, 7)), rng.random((6, 5))
    weights = [weight.astype(float) for weight in training._start(rng, 7)]

    def loss():
        lower = np.maximum(features @ weights[0] + weights[1], 0)
        logits = np.maximum(lower @ weights[2] + weights[3], 0) @ weights[4] + weights[5] + offsets
        total = np.log(np.exp(logits).sum(axis=1))
        return np.mean(total - logits[:, 0] + training._ANCHOR / 2 * total**2)

    for weight, gradient in zip(
        weights, training._gradients(weights, features, offsets), strict=True
    ):
        step, before = 1e-7 * rng.normal(size=weight.shape), loss()
        weight += step
        assert loss() - before == pytest.approx((gradient * step).sum(), rel=1e-3)
