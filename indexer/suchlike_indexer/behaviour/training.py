"""Train the blend network to pick the true item from among its negatives.

The loss is a sampled softmax, plus a z-loss: the square of the log of the softmax's normaliser. The
optimiser is AdamW (Loshchilov and Hutter 2019). The gradients are written out by hand, so that
building needs no deep-learning library.
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.config import NetworkConfig
from suchlike_engine.behaviour.features import CONTEXT, POOLING_COUNT
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.compute.jit import kernel
from suchlike_indexer.behaviour.sampling import POSITIVE, Examples

# AdamW's 1 - β₁, 1 - β₂ and ε.
_MEAN_STEP = 0.1
_SQUARE_STEP = 0.01
_EPSILON = 1e-8

# The output layer starts with weights of this deviation.
_FIRST_OUTPUT_DEVIATION = 0.1
# Its bias starts here, where every item has a chance of about 1 in 1,000.
_FIRST_OUTPUT_BIAS = -7.0

# Means and deviations are measured on about this many examples.
_STANDARDISING_SAMPLE = 3_000
# A feature whose range is no more than this never varies, and is switched off.
_MIN_RANGE = 1e-4
# A feature that seldom varies is scaled up to a range of this at most.
_MAX_STANDARD_RANGE = 30

# A logit counts as no further than this below the highest. Smaller chances are slow to multiply.
_MIN_RELATIVE_LOGIT = -25


class _Parameters(NamedTuple):
    """The network's weights while it is trained, or their gradients."""

    first: Floats  # (features, first units)
    first_bias: Floats
    second: Floats  # (first units, second units)
    second_bias: Floats
    output: Floats  # (second units,)
    output_bias: Floats  # (1,)


def train(examples: Examples, input_channels: int, config: NetworkConfig) -> BlendNetwork:
    """Return a trained network. The examples are standardised in place."""
    contexts = examples.features[:, POSITIVE, -len(CONTEXT) :]
    min_context = contexts.min(axis=0)
    max_context = contexts.max(axis=0)
    mean, scale = _standardise(examples)
    parameters = _optimise(examples, config)

    # The standardisation is folded into the first layer, so that requests need not do it.
    first = parameters.first.T * scale
    pooled = first[:, : input_channels * POOLING_COUNT]
    by_channel = pooled.reshape(config.first_units, input_channels, POOLING_COUNT)
    return BlendNetwork(
        first=np.ascontiguousarray(first),
        first_bias=parameters.first_bias - first @ mean,
        second=np.ascontiguousarray(parameters.second.T),
        second_bias=parameters.second_bias,
        output=parameters.output,
        output_bias=parameters.output_bias,
        min_context=min_context,
        max_context=max_context,
        importance=np.linalg.norm(by_channel, axis=(0, 2)),
    )


def _standardise(examples: Examples) -> tuple[Floats, Floats]:
    """Subtract each feature's mean and multiply it by a scale, in place. Return those two."""
    step = max(1, len(examples.features) // _STANDARDISING_SAMPLE)
    is_filled = examples.offsets[::step] >= 0
    sample = examples.features[::step][is_filled]
    mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
    ranges = np.ptp(sample, axis=0)
    deviations = np.maximum(sample.std(axis=0), ranges / _MAX_STANDARD_RANGE)
    scale = (1 / np.maximum(deviations, _MIN_RANGE)).astype(np.float32)
    scale[ranges <= _MIN_RANGE] = 0
    np.subtract(examples.features, mean, out=examples.features)
    np.multiply(examples.features, scale, out=examples.features)
    return mean, scale


def _optimise(examples: Examples, config: NetworkConfig) -> _Parameters:
    count, _, features = examples.features.shape
    rng = np.random.default_rng(0)
    parameters = _initial_parameters(rng, features, config)
    means = [np.zeros(weights.size, np.float32) for weights in parameters]
    squares = [np.zeros(weights.size, np.float32) for weights in parameters]
    batches = _batches(rng, count, config)
    for step, batch in enumerate(batches, 1):
        warming = min(1, step / config.warm_up_steps)
        cooling = 1 - step / (len(batches) + 1)
        rate = config.learning_rate * warming * cooling
        gradients = _gradients(
            parameters, examples.features[batch], examples.offsets[batch], config.z_loss
        )
        for weights, gradient, mean, square in zip(
            parameters, gradients, means, squares, strict=True
        ):
            decay = config.weight_decay if weights.ndim == 2 else 0.0
            _adamw_step(weights.ravel(), gradient.ravel(), mean, square, step, rate, decay)
    return parameters


def _initial_parameters(
    rng: np.random.Generator, features: int, config: NetworkConfig
) -> _Parameters:
    def normal(deviation: float, *shape: int) -> Floats:
        return rng.normal(0, deviation, shape).astype(np.float32)

    return _Parameters(
        first=normal(features**-0.5 / 2, features, config.first_units),
        first_bias=np.zeros(config.first_units, np.float32),
        second=normal((2 / config.first_units) ** 0.5, config.first_units, config.second_units),
        second_bias=np.zeros(config.second_units, np.float32),
        output=normal(_FIRST_OUTPUT_DEVIATION, config.second_units),
        output_bias=np.full(1, _FIRST_OUTPUT_BIAS, np.float32),
    )


def _batches(rng: np.random.Generator, examples: int, config: NetworkConfig) -> list[Array]:
    """Return the places of the examples in each batch, over all epochs."""
    per_epoch = min(examples, max(examples // config.batch_size, config.min_batches))
    epochs = min(config.max_epochs, max(config.min_epochs, config.examples_seen // examples))
    batches = []
    for _ in range(epochs):
        batches += np.array_split(rng.permutation(examples), per_epoch)
    return batches


def _gradients(
    parameters: _Parameters, features: Floats, offsets: Floats, z_loss: float
) -> _Parameters:
    """Return the gradients of a batch's mean loss, by backpropagation."""
    inputs = features.reshape(-1, features.shape[-1])  # (examples × items, features)
    lower = _add_bias_and_relu(inputs @ parameters.first, parameters.first_bias)
    upper = _add_bias_and_relu(lower @ parameters.second, parameters.second_bias)
    logits = (upper @ parameters.output + parameters.output_bias).reshape(offsets.shape)

    errors = _logit_gradients(logits + offsets, z_loss)
    upper_errors = np.outer(errors, parameters.output)
    second_bias = _backpropagate_relu(upper_errors, upper)
    lower_errors = upper_errors @ parameters.second.T
    first_bias = _backpropagate_relu(lower_errors, lower)
    return _Parameters(
        first=inputs.T @ lower_errors,
        first_bias=first_bias,
        second=lower.T @ upper_errors,
        second_bias=second_bias,
        output=errors @ upper,
        output_bias=errors.sum(keepdims=True),
    )


def _logit_gradients(logits: Floats, z_loss: float) -> Floats:
    """Return the gradient of the mean of log Z - the true item's logit + z_loss / 2 × (log Z)².

    `logits` is (examples, items), and the result is flat.
    """
    highest = logits.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(logits - highest, _MIN_RELATIVE_LOGIT))
    total = odds.sum(axis=1, keepdims=True)
    log_normaliser = np.log(total) + highest
    errors: Floats = odds / total * (1 + z_loss * log_normaliser)
    errors[:, POSITIVE] -= 1
    errors /= len(errors)
    return errors.ravel()


@kernel
def _add_bias_and_relu(sums: Floats, bias: Floats) -> Floats:
    """Work in place on `sums`, which is (items, units): the transpose of what a request has."""
    for at in range(len(sums)):
        for unit in range(len(bias)):
            sums[at, unit] = max(sums[at, unit] + bias[unit], np.float32(0))
    return sums


@kernel
def _backpropagate_relu(errors: Floats, outputs: Floats) -> Floats:
    """Zero the errors of the units that were off. Return their sums, the gradient of the bias."""
    sums = np.zeros(errors.shape[1], np.float32)
    for at in range(len(errors)):
        for unit in range(len(sums)):
            slope = np.float32(1) if outputs[at, unit] > 0 else np.float32(0)
            errors[at, unit] *= slope
            sums[unit] += errors[at, unit]
    return sums


@kernel
def _adamw_step(
    weights: Floats,
    gradient: Floats,
    mean: Floats,
    square: Floats,
    step: int,
    rate: float,
    decay: float,
) -> None:
    """Update flat weights in place, with the running means of their gradient and of its square."""
    mean_correction = 1 - (1 - _MEAN_STEP) ** step
    square_correction = 1 - (1 - _SQUARE_STEP) ** step
    for at in range(len(weights)):
        mean[at] += _MEAN_STEP * (gradient[at] - mean[at])
        square[at] += _SQUARE_STEP * (gradient[at] ** 2 - square[at])
        move = mean[at] / mean_correction / (np.sqrt(square[at] / square_correction) + _EPSILON)
        weights[at] -= rate * (move + decay * weights[at])
