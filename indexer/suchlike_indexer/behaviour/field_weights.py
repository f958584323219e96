"""Learn each content field's weight, by how well it tells a history's next item from others.

The loss is a softmax over in-batch negatives, with an L2 penalty on leaving the default weights.
"""

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.content.pairs import block_cosines
from suchlike_engine.content.space import Content
from suchlike_engine.users.histories import Histories
from suchlike_indexer.behaviour.draws import combine, text_keys
from suchlike_indexer.behaviour.sequences import liked_sequences
from suchlike_indexer.content.blocks import holds_kinds

# The log of the softmax's inverse temperature is learned too. It starts here.
_FIRST_LOG_SHARPNESS = 2
# It stays within these.
_LOG_SHARPNESS_BOUNDS = (0, 5)
# Where a pair's own second item is, among its choices.
_POSITIVE = 0
# A log is one of baskets if more than this share of its consecutive events are in one order.
_BASKET_SHARE = 0.3


def learn_field_weights(
    content: Content, histories: Histories, behaviour_config: BehaviourConfig
) -> dict[str, float]:
    """Return new weights by block name, or none where the log says too little."""
    config = behaviour_config.field_weights
    blocks = content.config.blocks
    events = liked_sequences(histories, content.built.size, False, behaviour_config.sequences)
    has_next = np.flatnonzero(np.diff(events.users) == 0)
    if _has_many_baskets(events, has_next) and any(map(holds_kinds, blocks)):
        # An order spans categories, as a tent and its pegs do. It would teach that they mean little.
        return {}
    # A pair is drawn by its user and its place in their history, so other events do not move it.
    history_starts, _ = events.user_bounds()
    places = (has_next - history_starts[has_next]).astype(np.uint64)
    keys = combine(text_keys(histories.users)[events.users[has_next]], places)
    firsts = has_next[np.argsort(keys)[: config.max_pairs]]
    if len(blocks) < 2 or len(firsts) < config.min_pairs:
        return {}
    pairs = len(firsts) - len(firsts) % config.batch_size
    batches = firsts[:pairs].reshape(-1, config.batch_size)
    cosines = np.hstack(
        [_batch_cosines(content, events.rows[batch], events.rows[batch + 1]) for batch in batches]
    )

    from scipy.optimize import minimize  # slow to import, and only a build with a log needs it

    furthest = np.log(config.max_factor)
    found = minimize(
        _loss_and_gradient,
        np.append(_FIRST_LOG_SHARPNESS, np.zeros(len(blocks))),
        args=(cosines, config.l2),
        jac=True,
        bounds=[_LOG_SHARPNESS_BOUNDS] + [(-furthest, furthest)] * len(blocks),
    )
    gain_over_guessing = np.log(config.batch_size) - found.fun / pairs
    if gain_over_guessing < config.min_gain:
        return {}

    _, log_factors = _unpack(found.x)
    defaults = np.array([block.weight for block in blocks])
    weights = defaults * np.exp(log_factors)
    weights *= defaults.sum() / weights.sum()
    return {
        block.name: round(weight, 4) for block, weight in zip(blocks, weights.tolist(), strict=True)
    }


def _has_many_baskets(events: Sequences, has_next: Array) -> bool:
    """Return whether many events that have a next one are in the same order as that."""
    in_one_order = np.count_nonzero(np.diff(events.steps()) == 0)
    return bool(in_one_order > _BASKET_SHARE * len(has_next))


def _batch_cosines(content: Content, firsts: Array, seconds: Array) -> Array:
    """Return each block's part of the cosine of each first item with each second.

    The shape is (blocks, pairs, choices), and each pair's choices start with its own second item.
    """
    size = len(firsts)
    cosines = np.zeros((len(content.config.blocks), size, size), np.float32)
    block_cosines(content, firsts.astype(np.int64), seconds.astype(np.int64), cosines)
    cosines[:, firsts[:, None] == seconds] = 0  # an item is no negative for its own successor
    pairs = np.arange(size)[:, None]
    return cosines[:, pairs, (pairs + pairs.T) % size]


def _unpack(parameters: Array) -> tuple[float, Array]:
    """Return the log of the common sharpness, and the log of each block's factor."""
    return parameters[0], parameters[1:]


def _loss_and_gradient(parameters: Array, cosines: Array, l2: float) -> tuple[float, Array]:
    from scipy.special import log_softmax  # as slow to import as `minimize`

    log_sharpness, log_factors = _unpack(parameters)
    factors = np.exp(log_sharpness + log_factors)
    log_chances = log_softmax(np.einsum("b,bpc->pc", factors, cosines), axis=1)
    loss = -log_chances[:, _POSITIVE].sum() + l2 * (log_factors**2).sum()
    errors = np.exp(log_chances)
    errors[:, _POSITIVE] -= 1
    slopes = factors * np.einsum("pc,bpc->b", errors, cosines)
    return float(loss), np.append(slopes.sum(), slopes + 2 * l2 * log_factors)
