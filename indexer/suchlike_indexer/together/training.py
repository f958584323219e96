"""Train the network to pick the rest of a basket from the shortlist of a part of it."""

import numpy as np
from msgspec.structs import replace

from suchlike_engine.arrays import Rows
from suchlike_engine.behaviour.config import NetworkConfig
from suchlike_engine.behaviour.network import Network
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.together import SHORTLIST, TogetherRanker
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.together.features import FEATURES, Past, without_cart
from suchlike_engine.together.model import BasketModel
from suchlike_indexer.behaviour.examples import ExampleWriter
from suchlike_indexer.behaviour.training import train
from suchlike_indexer.together.baskets import Baskets
from suchlike_indexer.together.carts import Cart, draw_carts, history_before

# An example has so many of the shortlist's most strongly linked items, and so many others at random.
_STRONGEST = 16
_DRAWN = 16
# Memory is set aside for so many more in each example, which are the hidden items among the rest.
_SPARE = 16
# The share of carts that come with their owner's history.
_PERSONAL_SHARE = 0.4

_NETWORK = NetworkConfig(examples_seen=120_000, min_epochs=3, first_logit=-5.0)
# From so many examples on, a network is less likely to memorise them than to fit them too loosely.
_MANY_EXAMPLES = 8_000
_NETWORK_FOR_MANY = replace(
    _NETWORK, examples_seen=200_000, learning_rate=0.02, weight_decay=0.02, z_loss=0.005
)


class TrainingSet:
    """Gathers examples from several folds."""

    def __init__(self, snapshot: Snapshot, baskets: Baskets, everything: Scope, most: int) -> None:
        """There is room for about `most` examples."""
        self._snapshot = snapshot
        self._visibility = Visibility(snapshot.catalog)
        self._baskets = baskets
        self._everything = everything
        self._writer = ExampleWriter(most * (_STRONGEST + _DRAWN + _SPARE), len(FEATURES))
        self.size = 0  # how many of the examples have an item to find
        self.personal = 0  # how many of those have a history

    def add(self, model: BasketModel, held_out: Rows, each: int) -> None:
        """Add examples from `each` carts of these baskets, which the model has not seen."""
        for cart in draw_carts(self._baskets, held_out, each):
            past = Past()
            if cart.rng.random() < _PERSONAL_SHARE:
                history = history_before(self._snapshot.histories, self._baskets, cart.basket)
                past = Past.of(without_cart(history, cart.shown), self._snapshot.catalog.origin)
            ranker = TogetherRanker(self._visibility, model, cart.shown, past)
            if self._add_example(ranker, cart):
                self.size += 1
                if len(past.rows):
                    self.personal += 1

    def _add_example(self, ranker: TogetherRanker, cart: Cart) -> bool:
        """Add a cart's example if there is room, and return whether it has an item to find.

        The hidden items share a chance of 1. What is left for those off the shortlist teaches the
        network how often nothing on it is wanted, so that the scores of two carts compare.
        """
        key = cart.rng.bit_generator.random_raw()
        rows = ranker.retrieve(Scope(self._everything.allowed, cart.shown), SHORTLIST)
        rows = rows[np.argsort(-ranker.strengths(rows), kind="stable")]
        hidden = set(cart.hidden.tolist())
        is_hidden = np.array([row in hidden for row in rows.tolist()], bool)

        is_kept = is_hidden.copy()
        is_kept[:_STRONGEST] = True
        others = np.flatnonzero(~is_kept)
        # Evenly spaced from a random start, they stand for the rest better than a random sample.
        step = max(1, len(others) // _DRAWN)
        drawn = others[key % step :: step]
        is_kept[drawn] = True
        offsets = np.zeros(len(rows), np.float32)
        offsets[drawn] = np.log(step)

        rows = rows[is_kept]
        if not len(rows) or not self._writer.has_room(len(rows)):
            return False
        labels = np.where(is_hidden[is_kept], 1 / len(hidden), 0)
        self._writer.add(np.uint64(key), ranker.features(rows), offsets[is_kept], labels)
        return bool(is_hidden.any())

    def train(self) -> Network:
        """Return a network that is trained on the examples, which are spent."""
        config = _NETWORK_FOR_MANY if self.size >= _MANY_EXAMPLES else _NETWORK
        return train(self._writer.finish(), config, has_outside=True)
