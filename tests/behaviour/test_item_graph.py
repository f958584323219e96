"""The kernels that read the item graph give what dense matrices do."""

import numpy as np
import pytest

from suchlike_engine.behaviour.item_graph import (
    DEQUANTISED,
    ItemGraph,
    channel_values,
    link_values,
    most_linked,
    scratch,
)
from suchlike_engine.behaviour.items import gather_items

ITEMS = 60
CHANNELS = 19


def random_graph(rng):
    """Return a graph, and its strengths (items, items) and values (items, items, channels)."""
    is_linked = rng.random((ITEMS, ITEMS)) < 0.2
    strengths = (rng.integers(1, 256, is_linked.shape) * is_linked).astype(np.uint8)
    values = (rng.integers(256, size=(ITEMS, ITEMS, CHANNELS)) * is_linked[..., None]).astype(
        np.uint8
    )
    values[rng.random(values.shape) < 0.6] = 0
    parts = []
    for span in slice(25), slice(25, None):
        kept = is_linked[span]
        starts = np.append(0, kept.sum(axis=1).cumsum())
        targets = kept.nonzero()[1].astype(np.int32)
        parts.append(ItemGraph.of(starts, targets, strengths[span][kept], values[span][kept]))
    return ItemGraph.joined(parts), strengths, values


def some_rows(rng, count):
    """Return distinct built rows, and a -1 for an item that is new."""
    return rng.permutation([*rng.permutation(ITEMS)[:count], -1]).astype(np.int32)


@pytest.mark.parametrize("seed", range(10))
def test_link_values_are_those_of_the_dense_graph(seed):
    rng = np.random.default_rng(seed)
    graph, _, values = random_graph(rng)
    sources = some_rows(rng, 6)
    rows = some_rows(rng, 25)
    padded = np.pad(DEQUANTISED[values], ((0, 1), (0, 1), (0, 0)))

    out = np.zeros((CHANNELS, len(sources), len(rows)), np.float32)
    link_values(graph, sources, rows, scratch(ITEMS), out)
    np.testing.assert_array_equal(out, padded[sources][:, rows].transpose(2, 0, 1))
    assert not scratch(ITEMS).any()


@pytest.mark.parametrize("seed", range(10))
def test_the_most_linked_are_the_top_of_a_weighted_sum_of_rows(seed):
    rng = np.random.default_rng(seed)
    graph, strengths, _ = random_graph(rng)
    sources = some_rows(rng, 6)
    weights = rng.uniform(0.1, 1, len(sources)).astype(np.float32)
    priors = rng.uniform(0.1, 1, ITEMS).astype(np.float32)
    # Items have moved to other rows since the build, and five are deleted.
    current = rng.permutation(ITEMS).astype(np.int32)
    current[:5] = -1
    allowed = rng.random(ITEMS) < 0.7
    skipped = some_rows(rng, 4)

    squares = np.pad(strengths.astype(float) ** 2, ((0, 1), (0, 0)))
    plain = weights @ squares[sources] * priors * (current >= 0) * allowed[current]
    plain[skipped[skipped >= 0]] = 0
    best = np.argsort(-plain)[:8]

    totals = scratch(ITEMS)
    rows, scores = most_linked(
        graph.links, sources, weights, priors, current, allowed, skipped, 8, totals
    )
    order = np.argsort(-scores)
    assert rows[order].tolist() == current[best].tolist()
    np.testing.assert_allclose(scores[order], plain[best], rtol=1e-5)
    assert not totals.any()


def test_a_new_item_is_gathered_from_the_last_row():
    rng = np.random.default_rng(0)
    vectors = rng.random((ITEMS + 1, 5), np.float32)
    features = rng.random((ITEMS + 1, 3), np.float32)
    origin = some_rows(rng, 20)
    rows = rng.permutation(len(origin))
    found = gather_items(rows, origin, vectors, features)
    plain = origin[rows], vectors[origin[rows]], features[origin[rows]]
    for ours, theirs in zip(found, plain, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("channel", [0, 7, CHANNELS - 1])
def test_a_channels_values_are_unpacked_with_their_zeros(channel):
    graph, strengths, values = random_graph(np.random.default_rng(channel))
    for first, end in (0, ITEMS), (30, 31), (9, 9):
        plain = values[first:end, :, channel][strengths[first:end] > 0]
        assert channel_values(graph, channel, first, end).tolist() == plain.tolist()
