"""Train the blend on held-out events, and validate it against simpler methods."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from suchlike_engine.behaviour.config import NetworkConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.model import BehaviourModel, Blend, RankingMethod
from suchlike_engine.behaviour.network import Network
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.snapshot import Snapshot
from suchlike_indexer.behaviour.draws import Keys, uniform
from suchlike_indexer.behaviour.examples import Examples
from suchlike_indexer.behaviour.fitting import Fitter
from suchlike_indexer.behaviour.folds import Fold, HeldOutEvents, hold_out
from suchlike_indexer.behaviour.model_selection import select_method
from suchlike_indexer.behaviour.sampling import history_examples, single_like_examples
from suchlike_indexer.behaviour.training import train
from suchlike_indexer.progress import logger

# In the work of a fold, an item counts as this many events.
_EVENTS_PER_ITEM = 10

_DESCRIPTIONS: dict[RankingMethod, str] = {
    "blend": "a learned blend of content and behaviour",
    "links": "co-occurrence and content, unblended",
    "popular": "popularity, leaning to content",
    "content": "content",
}


class Blending(NamedTuple):
    """The method that won, and the blend if one could be trained."""

    method: RankingMethod
    description: str  # the method, in words
    blend: Blend | None = None


def learn_blend(snapshot: Snapshot, events: Sequences, keys: Keys, fitter: Fitter) -> Blending:
    """Train the blend, and choose the method that ranks the items that are new to a user."""
    config = fitter.config
    held = hold_out(events, keys, config)
    # Validation takes up to a third of the events, and training the rest.
    needed = config.folds.min_training * 3 // 2
    if len(held.targets) < needed and events.orders.any():
        # Hardly anyone ordered twice, as where every order is a guest's. The rest of an order is
        # then the only thing that there is to predict.
        held = hold_out(events._replace(orders=np.zeros_like(events.orders)), keys, config)
    if len(held.targets) < config.folds.min_held_out:
        logger.info("The log is too small to learn from, so items are ranked by content.")
        return Blending("content", "content, as the log is too small to learn from")

    blend = None
    if len(held.targets) >= needed:
        training_folds, validation = _make_folds(snapshot, events, held, keys, fitter)
        blend = Blend(
            of_many=_train(history_examples(training_folds, events, keys), config.network),
            of_one=_train(single_like_examples(training_folds, events, keys), config.network),
        )
    else:
        validation = Fold(_fit(snapshot, events.take(held.training_mask(events)), fitter), held)

    method, ndcgs = select_method(validation, events, blend, snapshot.arrays.typicality)
    description = _DESCRIPTIONS[method]
    figures = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in ndcgs.items())
    logger.info(
        f"Recommend ranks by {description}. "
        f"NDCG on {len(ndcgs[method]):,} held-out events: {figures}."
    )
    if method != "blend":
        description += ", as nothing else did clearly better on held-out events"
    return Blending(method, description, blend)


def _train(examples: Examples, config: NetworkConfig) -> Network:
    """Train one of the blend's networks, with more weight decay the fewer examples there are."""
    shortage = max(1, config.ample_examples / len(examples.keys))
    decay = min(config.weight_decay * shortage, config.max_weight_decay)
    return train(examples, replace(config, weight_decay=decay))


def _make_folds(
    snapshot: Snapshot, events: Sequences, held: HeldOutEvents, keys: Keys, fitter: Fitter
) -> tuple[list[Fold], Fold]:
    """Return the training folds and the validation set."""
    config = fitter.config.folds
    size = len(held.targets)
    wanted = max(config.validation_events, size // config.validation_one_in)
    validation_size = min(size // 3, wanted)
    affordable = config.fold_budget // (len(events.rows) + _EVENTS_PER_ITEM * len(keys.items))
    fold_count = min(config.max_folds, max(1, affordable))

    folds = []
    for number, places in enumerate(np.array_split(np.arange(validation_size, size), fold_count)):
        # The first fold's fit also leaves out the validation set, and so serves for both.
        hidden = held.take(slice(places[-1] + 1)) if number == 0 else held.take(places)
        is_item_kept = uniform(keys.items, fitter.config.seed + number) >= config.erased_share
        kept = events.take(hidden.training_mask(events) & is_item_kept[events.rows])
        folds.append(Fold(_fit(snapshot, kept, fitter), held.take(places)))
    return folds, Fold(folds[0].space, held.take(slice(validation_size)))


def _fit(snapshot: Snapshot, events: Sequences, fitter: Fitter) -> BehaviourSpace:
    return BehaviourSpace(BehaviourModel(fitter.fit(events), fitter.config), snapshot.catalog)
