"""Train the blend to pick the true item out of its rivals: softmax, with AdamW."""

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.features import CONTEXT, VIEWS
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.compute.jit import kernel
from suchlike_indexer.behaviour.sampling import Examples

_FIRST, _SECOND = 64, 24
_FEWEST_PASSES, _MOST_PASSES, _EXAMPLES_SEEN = 6, 10, 180_000
_FEWEST_BATCHES = 40
_BATCH = 128
_RATE, _WARM_UP, _DECAY = 0.008, 30, 0.2
_ANCHOR = 0.02  # holds the chances to a sum near 1, so that scores compare across requests
_SAMPLE = 3_000


def train(examples: Examples, channels: int) -> BlendNetwork:
    """It standardises the examples in place."""
    features, offsets = examples
    context = features[:, 0, -CONTEXT:]
    low, high = context.min(axis=0), context.max(axis=0)
    mean, scale = _standardise(examples)
    rng = np.random.default_rng(0)
    weights = _start(rng, features.shape[2])
    moments = [(np.zeros_like(weight), np.zeros_like(weight)) for weight in weights]
    batches = _batches(rng, len(features))
    for step, batch in enumerate(batches, 1):
        rate = _RATE * min(1, step / _WARM_UP) * (1 - step / (len(batches) + 1))
        gradients = _gradients(weights, features[batch], offsets[batch])
        for weight, gradient, (first, second) in zip(weights, gradients, moments, strict=True):
            decay = _DECAY * (weight.ndim == 2)
            _adam(
                weight.ravel(), gradient.ravel(), first.ravel(), second.ravel(), step, rate, decay
            )
    first = weights[0].T * scale
    importance = np.linalg.norm(
        first[:, : channels * VIEWS].reshape(_FIRST, channels, VIEWS), axis=(0, 2)
    )
    layers = first, weights[1] - first @ mean, weights[2].T, *weights[3:]
    return BlendNetwork(*map(np.ascontiguousarray, (*layers, low, high, importance)))


def _standardise(examples: Examples) -> tuple[Floats, Floats]:
    """A feature that never varies is switched off, and one that seldom does is not blown up."""
    step = max(1, len(examples.features) // _SAMPLE)
    sample = examples.features[::step][examples.offsets[::step] >= 0]
    mean, span = sample.mean(axis=0, dtype=np.float64).astype(np.float32), np.ptp(sample, axis=0)
    scale = ((span > 1e-4) / np.maximum(np.maximum(sample.std(axis=0), span / 30), 1e-4)).astype(
        np.float32
    )
    np.subtract(examples.features, mean, out=examples.features)
    np.multiply(examples.features, scale, out=examples.features)
    return mean, scale


def _start(rng: np.random.Generator, inputs: int) -> list[Floats]:
    weights = [
        rng.normal(0, inputs**-0.5 / 2, (inputs, _FIRST)),
        np.zeros(_FIRST),
        rng.normal(0, (2 / _FIRST) ** 0.5, (_FIRST, _SECOND)),
        np.zeros(_SECOND),
        rng.normal(0, 0.1, _SECOND),
        np.full(1, -7.0),
    ]
    return [weight.astype(np.float32) for weight in weights]


def _batches(rng: np.random.Generator, examples: int) -> list[Array]:
    """A small log gets smaller batches and a few more passes. With many more, it would only be memorised."""
    count = min(examples, max(examples // _BATCH, _FEWEST_BATCHES))
    passes = min(_MOST_PASSES, max(_FEWEST_PASSES, _EXAMPLES_SEEN // examples))
    return [
        batch for _ in range(passes) for batch in np.array_split(rng.permutation(examples), count)
    ]


def _gradients(weights: list[Floats], features: Floats, offsets: Floats) -> list[Floats]:
    first, first_bias, second, second_bias, last, last_bias = weights
    inputs = features.reshape(-1, features.shape[2])
    lower = _rectified(inputs @ first, first_bias)
    upper = _rectified(lower @ second, second_bias)
    errors = _errors((upper @ last + last_bias).reshape(offsets.shape) + offsets)
    upper_errors = np.outer(errors, last)
    upper_sums = _gate(upper_errors, upper)
    lower_errors = upper_errors @ second.T
    lower_sums = _gate(lower_errors, lower)
    total = errors.sum(keepdims=True)
    return [
        inputs.T @ lower_errors,
        lower_sums,
        lower.T @ upper_errors,
        upper_sums,
        errors @ upper,
        total,
    ]


def _errors(logits: Floats) -> Floats:
    peak = logits.max(axis=1, keepdims=True)
    chances = np.exp(np.maximum(logits - peak, -25))  # smaller numbers would be slow to multiply
    total = chances.sum(axis=1, keepdims=True)
    errors: Floats = chances / total * (1 + _ANCHOR * (np.log(total) + peak))
    errors[:, 0] -= 1
    errors /= len(errors)
    return errors.ravel()


@kernel
def _rectified(sums: Floats, bias: Floats) -> Floats:
    for at in range(len(sums)):
        for unit in range(len(bias)):
            sums[at, unit] = max(sums[at, unit] + bias[unit], np.float32(0))
    return sums


@kernel
def _gate(errors: Floats, outputs: Floats) -> Floats:
    """Zero the errors of the units that were off, and sum the rest by unit."""
    sums = np.zeros(errors.shape[1], np.float32)
    for at in range(len(errors)):
        for unit in range(len(sums)):
            errors[at, unit] *= np.float32(outputs[at, unit] > 0)
            sums[unit] += errors[at, unit]
    return sums


@kernel
def _adam(
    weight: Floats,
    gradient: Floats,
    first: Floats,
    second: Floats,
    step: int,
    rate: float,
    decay: float,
) -> None:
    first_share, second_share = 1 - 0.9**step, 1 - 0.99**step
    for at in range(len(weight)):
        first[at] += 0.1 * (gradient[at] - first[at])
        second[at] += 0.01 * (gradient[at] ** 2 - second[at])
        move = first[at] / first_share / (np.sqrt(second[at] / second_share) + 1e-8)
        weight[at] -= rate * (move + decay * weight[at])
