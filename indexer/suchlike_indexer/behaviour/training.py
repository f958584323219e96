"""Train a network to pick the chosen items of each example from among the others.

The loss is a sampled softmax, plus a z-loss: the square of the log of the softmax's normaliser. The
optimiser is AdamW (Loshchilov and Hutter 2019). The gradients are written out by hand, so that
building needs no deep-learning library.
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.config import NetworkConfig
from suchlike_engine.behaviour.network import BEND, Network, smooth_relu
from suchlike_engine.compute.jit import kernel
from suchlike_indexer.behaviour.draws import uniform
from suchlike_indexer.behaviour.examples import Examples

# AdamW's 1 - β₁, 1 - β₂ and ε.
_MEAN_STEP = 0.1
_SQUARE_STEP = 0.01
_EPSILON = 1e-8

# The output layer starts with weights of this deviation.
_FIRST_OUTPUT_DEVIATION = 0.1

# A feature whose range is no more than this never varies, and is switched off.
_MIN_RANGE = 1e-4
# A feature that seldom varies is scaled up to a range of this at most.
_MAX_STANDARD_RANGE = 30

# Added to the variance of each direction before it is whitened, so that noise is not blown up.
_WHITENING_FLOOR = 0.1
# The items that are whitened at once, which bounds the memory that it takes.
_WHITENED_AT_ONCE = 10_000

# Each epoch draws its batches with a salt of its own, which making the examples did not use.
_FIRST_SALT_OF_BATCHES = 1_000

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


def train(examples: Examples, config: NetworkConfig, has_outside: bool = False) -> Network:
    """Return a trained network. The examples are standardised and whitened in place.

    With `has_outside`, each example has one more choice, whose logit is 0: none of its items. That
    gets what its labels leave of 1.
    """
    mean, scale, lowest, highest = _standardise(examples.features)
    whitening = _whiten(examples.features)
    parameters = _optimise(examples, config, has_outside)

    # Both are folded into the first layer, so that requests need not do them.
    first = (whitening @ parameters.first).T * scale
    return Network(
        first=np.ascontiguousarray(first),
        first_bias=(parameters.first_bias - first @ mean).astype(np.float32),
        second=np.ascontiguousarray(parameters.second.T),
        second_bias=parameters.second_bias,
        output=parameters.output,
        output_bias=parameters.output_bias,
        lowest=lowest,
        highest=highest,
        importance=(first**2).sum(axis=0),
    )


@kernel
def _standardise(features: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Subtract each feature's mean and multiply it by a scale, in place.

    Return the means, the scales, and the lowest and highest values that there were.
    """
    items, width = features.shape
    sums = np.zeros(width)
    squares = np.zeros(width)
    lowest = features[0].copy()
    highest = features[0].copy()
    for at in range(items):
        for column in range(width):
            value = features[at, column]
            sums[column] += value
            squares[column] += np.float64(value) ** 2
            lowest[column] = min(lowest[column], value)
            highest[column] = max(highest[column], value)
    mean = (sums / items).astype(np.float32)
    ranges = highest - lowest
    deviations = np.sqrt(np.maximum(squares / items - (sums / items) ** 2, 0))
    deviations = np.maximum(deviations, ranges / _MAX_STANDARD_RANGE)
    scale = (1 / np.maximum(deviations, _MIN_RANGE)).astype(np.float32)
    scale[ranges <= _MIN_RANGE] = 0
    for at in range(items):
        for column in range(width):
            features[at, column] = (features[at, column] - mean[column]) * scale[column]
    return mean, scale, lowest, highest


def _whiten(features: Floats) -> Floats:
    """Multiply standardised features by a matrix that decorrelates them, in place, and return it.

    Many features say nearly the same, and gradient descent is slow to learn from how they differ.
    This is ZCA whitening, which unlike PCA changes little when the features do.
    """
    variances, directions = np.linalg.eigh(
        (features.T @ features).astype(np.float64) / len(features)
    )
    scaled = directions / np.sqrt(variances + _WHITENING_FLOOR)
    whitening: Floats = (scaled @ directions.T).astype(np.float32)
    for start in range(0, len(features), _WHITENED_AT_ONCE):
        chunk = features[start : start + _WHITENED_AT_ONCE]
        chunk[:] = chunk @ whitening
    return whitening


def _optimise(examples: Examples, config: NetworkConfig, has_outside: bool) -> _Parameters:
    parameters = _initial_parameters(np.random.default_rng(0), examples.features.shape[1], config)
    means = [np.zeros(weights.size, np.float32) for weights in parameters]
    squares = [np.zeros(weights.size, np.float32) for weights in parameters]
    batches = _batches(examples.keys, config)
    for step, batch in enumerate(batches, 1):
        warming = min(1, step / config.warm_up_steps)
        cooling = 1 - step / (len(batches) + 1)
        rate = config.learning_rate * warming * cooling
        gradients = _gradients(parameters, _take(examples, batch), config.z_loss, has_outside)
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
        output_bias=np.full(1, config.first_logit, np.float32),
    )


def _batches(keys: Array, config: NetworkConfig) -> list[Rows]:
    """Return the places of the examples in each batch, over all epochs.

    An example's batch goes by its key, so that one more example moves hardly any other.
    """
    examples = len(keys)
    per_epoch = max(examples // config.batch_size, config.min_batches)
    epochs = min(config.max_epochs, max(config.min_epochs, config.examples_seen // examples))
    batches = []
    for epoch in range(epochs):
        draws = uniform(keys, _FIRST_SALT_OF_BATCHES + epoch)
        order = np.argsort(draws, kind="stable")
        batches += np.split(
            order, np.searchsorted(draws[order], np.arange(1, per_epoch) / per_epoch)
        )
    return [batch for batch in batches if len(batch)]


@kernel
def _take(examples: Examples, places: Rows) -> Examples:
    """Return a copy of the examples at these places."""
    starts = np.zeros(len(places) + 1, np.int64)
    starts[1:] = np.cumsum(examples.starts[places + 1] - examples.starts[places])
    features = np.empty((starts[-1], examples.features.shape[1]), np.float32)
    offsets = np.empty(starts[-1], np.float32)
    labels = np.empty(starts[-1], np.float32)
    for at, place in enumerate(places):
        for item in range(starts[at + 1] - starts[at]):
            source = np.uint64(examples.starts[place] + item)
            target = np.uint64(starts[at] + item)
            for column in range(features.shape[1]):
                features[target, column] = examples.features[source, column]
            offsets[target] = examples.offsets[source]
            labels[target] = examples.labels[source]
    return Examples(examples.keys[places], starts, features, offsets, labels)


def _gradients(
    parameters: _Parameters, batch: Examples, z_loss: float, has_outside: bool
) -> _Parameters:
    """Return the gradients of a batch's mean loss, by backpropagation."""
    inputs = batch.features
    lower = _add_bias_and_activate(inputs @ parameters.first, parameters.first_bias)
    upper = _add_bias_and_activate(lower @ parameters.second, parameters.second_bias)
    logits = upper @ parameters.output + parameters.output_bias + batch.offsets

    errors = _logit_gradients(logits, batch.starts, batch.labels, z_loss, has_outside)
    upper_errors = np.outer(errors, parameters.output)
    second_bias = _backpropagate(upper_errors, upper)
    lower_errors = upper_errors @ parameters.second.T
    first_bias = _backpropagate(lower_errors, lower)
    return _Parameters(
        first=inputs.T @ lower_errors,
        first_bias=first_bias,
        second=lower.T @ upper_errors,
        second_bias=second_bias,
        output=errors @ upper,
        output_bias=errors.sum(keepdims=True),
    )


@kernel
def _logit_gradients(
    logits: Floats, starts: Rows, labels: Floats, z_loss: float, has_outside: bool
) -> Floats:
    """Return the gradient of the mean of log Z - Σ label × logit + z_loss / 2 × (log Z)²: (items,)."""
    examples = len(starts) - 1
    errors = np.empty_like(logits)
    for example in range(examples):
        items = range(starts[example], starts[example + 1])
        highest = 0.0 if has_outside else -np.inf
        for item in items:
            highest = max(highest, logits[item])
        total = np.exp(-highest) if has_outside else 0.0
        for item in items:
            errors[item] = np.exp(max(logits[item] - highest, _MIN_RELATIVE_LOGIT))
            total += errors[item]
        factor = (1 + z_loss * (np.log(total) + highest)) / total
        for item in items:
            errors[item] = (errors[item] * factor - labels[item]) / examples
    return errors


@kernel
def _add_bias_and_activate(sums: Floats, bias: Floats) -> Floats:
    """Work in place on `sums`, which is (items, units): the transpose of what a request has."""
    for at in range(len(sums)):
        for unit in range(len(bias)):
            sums[at, unit] = smooth_relu(sums[at, unit] + bias[unit])
    return sums


@kernel
def _backpropagate(errors: Floats, outputs: Floats) -> Floats:
    """Multiply the errors by their units' slopes. Return their sums, the gradient of the bias."""
    sums = np.zeros(errors.shape[1], np.float32)
    for at in range(len(errors)):
        for unit in range(len(sums)):
            slope = np.sqrt(min(outputs[at, unit] / BEND, np.float32(1)))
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
