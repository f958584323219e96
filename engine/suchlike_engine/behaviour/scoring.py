"""From pair scores to the blend's logits, in one step."""

from typing import NamedTuple

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.behaviour.features import pool_features
from suchlike_engine.behaviour.items import LIFT
from suchlike_engine.behaviour.network import Network, clip_last, forward
from suchlike_engine.compute.bundles import Bundle
from suchlike_engine.compute.jit import kernel


class BlendArrays(NamedTuple):
    """One of the blend's networks, with what a fit says of its inputs."""

    network: Network
    inputs: Rows  # the channels that it sees
    is_cubed: Mask  # (channels,)
    is_rooted: Mask  # (channels,)
    group_of: Rows  # (channels,), positions in REASON_GROUPS
    median_features: Floats  # (ITEM_FEATURES,), over the items that have events


@kernel
def blend_logits(
    blend: Bundle[BlendArrays],
    pair_scores: Floats,
    item_features: Floats,
    pooling: Floats,
    context: Floats,
    shift: float,
) -> Floats:
    """Return each candidate's logit, plus its lift and `shift`: (candidates,).

    The arrays are as for `pool_features`.
    """
    network, inputs, is_cubed, is_rooted, _, _ = blend.contents
    clipped = clip_last(context.reshape(1, -1), network.lowest, network.highest)[0]
    features = pool_features(
        pair_scores, inputs, is_cubed, is_rooted, pooling, item_features, clipped
    )
    logits = forward(network, features, shift)
    for at in range(len(logits)):
        logits[at] += item_features[at, LIFT]
    return logits
