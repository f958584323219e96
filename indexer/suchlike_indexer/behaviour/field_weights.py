"""Learn what each field weighs: more, the better it tells the next item of a history from another."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from suchlike_engine.arrays import Array
from suchlike_engine.behaviour.items import block_cosines, fields_of
from suchlike_engine.content.space import Content
from suchlike_engine.users.histories import Histories
from suchlike_indexer.behaviour.sequences import liked_sequences

_FEWEST, _MOST = 200, 8_000  # pairs of events
_BATCH = 50  # each pair's rivals are the second items of the other pairs in its batch
_DOUBT = 6.0  # how firmly a weight is held to its default
_FURTHEST = np.log(3)  # and by how much it may move at most
_FAINTEST = (
    0.02  # where content predicts less than this, in nats, the log says nothing of the fields
)


def learn_field_weights(content: Content, histories: Histories) -> dict[str, float]:
    """New weights, by block name; none where the log says too little."""
    blocks, events = (
        content.config.blocks,
        liked_sequences(histories, content.built.size, repeat=False),
    )
    firsts = np.random.default_rng(0).permutation(np.flatnonzero(np.diff(events.users) == 0))[
        :_MOST
    ]
    if len(blocks) < 2 or len(firsts) < _FEWEST:
        return {}
    batches = firsts[: len(firsts) // _BATCH * _BATCH].reshape(-1, _BATCH)
    cosines = np.hstack(
        [_cosines(content, events.rows[batch], events.rows[batch + 1]) for batch in batches]
    )
    bounds = [(0, 5), *[(-_FURTHEST, _FURTHEST)] * len(blocks)]
    found = minimize(
        _loss, np.append(2, np.zeros(len(blocks))), (cosines,), jac=True, bounds=bounds
    )
    if np.log(_BATCH) - found.fun / cosines.shape[1] < _FAINTEST:
        return {}
    weights = np.array([block.weight for block in blocks])
    learned = weights * np.exp(found.x[1:])
    learned *= weights.sum() / learned.sum()
    return {
        block.name: round(weight, 4) for block, weight in zip(blocks, learned.tolist(), strict=True)
    }


def _cosines(content: Content, firsts: Array, seconds: Array) -> Array:
    """By block, pair and rival, with the pair's own second item first."""
    cosines = np.zeros((len(content.config.blocks), _BATCH, _BATCH), np.float32)
    left, right = (fields_of(content, rows.astype(np.int64)) for rows in (firsts, seconds))
    block_cosines(content, left, right, cosines)
    cosines[:, firsts[:, None] == seconds] = 0  # an item is no rival to its own successor
    pairs = np.arange(_BATCH)[:, None]
    return cosines[:, pairs, (pairs + pairs.T) % _BATCH]


def _loss(logs: Array, cosines: Array) -> tuple[float, Array]:
    """`logs` holds the log of a common sharpness, and then of each block's factor."""
    factors = np.exp(logs[0] + logs[1:])
    chances = log_softmax(np.einsum("b,bpr->pr", factors, cosines), axis=1)
    errors = np.exp(chances)
    errors[:, 0] -= 1
    slopes = factors * np.einsum("pr,bpr->b", errors, cosines)
    loss = -chances[:, 0].sum() + _DOUBT * (logs[1:] ** 2).sum()
    return float(loss), np.append(slopes.sum(), slopes + 2 * _DOUBT * logs[1:])
