"""t-SNE, after van der Maaten and Hinton, "Visualizing Data using t-SNE" (2008).

The attraction is over each point's nearest neighbours, as in van der Maaten, "Accelerating t-SNE
using Tree-Based Algorithms" (2014). The repulsion is over all pairs. That is quadratic, but it
vectorises so well that a tree would save nothing on a few thousand points.
"""

import faiss
import numpy as np
from scipy import sparse

from suchlike_engine.arrays import Array
from suchlike_engine.compute.jit import kernel

# Neighbours beyond this many times the perplexity are taken to have no affinity (2014 paper).
_NEIGHBOURS_PER_PERPLEXITY = 3
# The range of ln(beta) that is searched, for distances whose mean is 1, and the steps taken.
_LOG_BETA_BOUND = 20.0
_BISECTIONS = 40
# The standard deviation of the first layout.
_INITIAL_SPREAD = 1e-4
# The two phases of the descent, each as (iterations, exaggeration of P, momentum). Exaggeration
# lets clusters form and move past each other before they spread out.
_PHASES = ((250, 12.0, 0.5), (500, 1.0, 0.8))
# The learning rate is the number of points over this, after Belkina et al. (2019), with a floor.
_POINTS_PER_LEARNING_RATE = 48
_MIN_LEARNING_RATE = 50.0
# A coordinate's gain grows while it keeps moving downhill, and shrinks when it overshoots
# (Jacobs, 1988).
_GAIN_STEP = 0.2
_GAIN_DECAY = 0.8
_MIN_GAIN = 0.01


def tsne(components: Array, perplexity: float) -> Array:
    """Lay out (points, dimensions) distinct points as (points, 2).

    The columns are principal components, and the first two are the layout to start from.
    """
    p = _joint_probabilities(components, perplexity)
    first_two = components[:, :2].T
    layout = np.ascontiguousarray(_INITIAL_SPREAD * first_two / first_two[0].std(), np.float32)
    learning_rate = max(len(components) / _POINTS_PER_LEARNING_RATE, _MIN_LEARNING_RATE)
    for iterations, exaggeration, momentum in _PHASES:
        velocity = np.zeros_like(layout)
        gains = np.ones_like(layout)
        for _ in range(iterations):
            attraction = _attraction(layout, p.indptr, p.indices, p.data)
            gradient = 4 * (exaggeration * attraction - _repulsion(layout))
            is_downhill = velocity * gradient < 0
            gains = np.where(is_downhill, gains + _GAIN_STEP, gains * _GAIN_DECAY)
            gains = np.maximum(gains, _MIN_GAIN)
            velocity = momentum * velocity - learning_rate * gains * gradient
            layout += velocity
    return layout.T


def nearest_neighbours(queries: Array, points: Array, k: int) -> tuple[Array, Array]:
    """Return the squared distances and the rows, both (queries, k), of the nearest points."""
    distances, rows = faiss.knn(
        np.ascontiguousarray(queries, np.float32), np.ascontiguousarray(points, np.float32), k
    )
    return distances, rows


def _joint_probabilities(points: Array, perplexity: float) -> sparse.csr_array:
    """Return P, a symmetric (points, points) matrix of affinities that sums to 1."""
    size = len(points)
    k = min(size - 1, int(_NEIGHBOURS_PER_PERPLEXITY * perplexity) + 1)
    distances, rows = nearest_neighbours(points, points, k + 1)
    # Each point is its own nearest.
    conditional = _conditional_probabilities(distances[:, 1:].astype(float), perplexity)
    starts = k * np.arange(size + 1)
    p = sparse.csr_array((conditional.ravel(), rows[:, 1:].ravel(), starts), (size, size))
    return ((p + p.T) / (2 * size)).astype(np.float32)


def _conditional_probabilities(distances: Array, perplexity: float) -> Array:
    """Return p(j|i) for (points, k) squared distances, nearest first.

    Each row is a Gaussian, exp(-beta * distance), whose beta is found by bisection so that the row
    has the given perplexity.
    """
    # Shifting and scaling a row only changes its beta, and keeps the exponentials in range.
    distances = distances - distances[:, :1]
    distances /= np.maximum(distances.mean(axis=1, keepdims=True), np.finfo(float).tiny)
    low = np.full((len(distances), 1), -_LOG_BETA_BOUND)
    high = -low
    for _ in range(_BISECTIONS):
        log_beta = (low + high) / 2
        energies = np.exp(log_beta) * distances
        weights = np.exp(-energies)
        totals = weights.sum(axis=1, keepdims=True)
        probabilities: Array = weights / totals
        entropy = np.log(totals) + (probabilities * energies).sum(axis=1, keepdims=True)
        is_too_wide = entropy > np.log(perplexity)
        low = np.where(is_too_wide, log_beta, low)
        high = np.where(is_too_wide, high, log_beta)
    return probabilities


@kernel
def _attraction(layout: Array, starts: Array, neighbours: Array, p: Array) -> Array:
    """Return the sum over j of p_ij w_ij (y_i - y_j), where w_ij = 1 / (1 + |y_i - y_j|²).

    The layout and the result are (2, points). The other arguments are P in CSR form.
    """
    x = layout[0]
    y = layout[1]
    one = np.float32(1)
    forces = np.empty_like(layout)
    for i in range(len(x)):
        force_x = np.float32(0)
        force_y = np.float32(0)
        for entry in range(starts[i], starts[i + 1]):
            dx = x[i] - x[neighbours[entry]]
            dy = y[i] - y[neighbours[entry]]
            pull = p[entry] / (one + dx * dx + dy * dy)
            force_x += pull * dx
            force_y += pull * dy
        forces[0, i] = force_x
        forces[1, i] = force_y
    return forces


@kernel
def _repulsion(layout: Array) -> Array:
    """Return the sum over j of q_ij w_ij (y_i - y_j), where q is w scaled to sum to 1.

    The layout and the result are (2, points).
    """
    x = layout[0]
    y = layout[1]
    one = np.float32(1)
    forces = np.empty_like(layout)
    total_w = 0.0
    for i in range(len(x)):
        force_x = np.float32(0)
        force_y = np.float32(0)
        row_w = np.float32(0)
        for j in range(len(x)):
            dx = x[i] - x[j]
            dy = y[i] - y[j]
            # Unlike `/`, this does not check for zero, so the loop vectorises.
            w = np.divide(one, one + dx * dx + dy * dy)
            row_w += w
            force_x += w * w * dx
            force_y += w * w * dy
        total_w += float(row_w - one)  # without the point's pair with itself
        forces[0, i] = force_x
        forces[1, i] = force_y
    return forces / np.float32(total_w)
