"""Learn all that a generation stores about the items that go together.

Pairs are counted for each kind of basket. For the most telling kind, the newest baskets are then
held out to choose how popular items are damped, and whether a network beats the counts.
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.behaviour.cooccurrence import Neighbours
from suchlike_engine.behaviour.network import Network
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.compute.one_thread import on_one_thread
from suchlike_engine.filtering.scope import Allowed, Scope
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.rankers.popular import PopularRanker
from suchlike_engine.pipeline.rankers.together import TogetherRanker
from suchlike_engine.pipeline.ranking import retrieve_and_score
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.together.model import BasketFacts, BasketKind, BasketModel
from suchlike_indexer.evaluation import metrics
from suchlike_indexer.progress import logger
from suchlike_indexer.together.baskets import BASKET_NAMES, Baskets, baskets_by_kind
from suchlike_indexer.together.carts import draw_carts, mask_of, oldest_first
from suchlike_indexer.together.evidence import gather_evidence
from suchlike_indexer.together.pairs import Pairs, count_pairs
from suchlike_indexer.together.training import TrainingSet

# How much popular items are damped, unless the log shows that another of these is better.
_DEFAULT_DAMPING = 0.25
_DAMPINGS = (0.0, _DEFAULT_DAMPING, 0.5)

# Here, baskets are counted only if they have two items. With fewer than this, none is held out.
_MIN_TO_VALIDATE = 200
# A fold holds out this share of the baskets, up to so many, and is fitted on all the earlier ones.
_FOLD_SHARE = 0.15
_MAX_FOLD = 20_000
_MAX_FOLDS = 3
# So many carts are drawn for training, and no more than so many of one basket.
_TRAINING_CARTS = 24_000
_MAX_CARTS_PER_BASKET = 4
# A network is trained on no fewer examples than this; with so many personal ones, it uses a history.
_MIN_EXAMPLES = 50
_MIN_PERSONAL_EXAMPLES = 500
# The validation set is so many baskets of the newest fold, or all of it.
_MAX_VALIDATION = 800
_CARTS_PER_VALIDATION_BASKET = 2
# NDCG is taken over this many results.
_K = 10
# A choice must lead the simpler one by this many standard errors.
_MIN_LEAD = 0.5

# Sessions are not counted if orders link this share of the catalog.
_ENOUGH_LINKED_SHARE = 0.9

# People come back for more if this share of returning people's lines are items that they had.
_MIN_REPEAT_SHARE = 0.05


class _Choice(NamedTuple):
    """How a kind of basket is ranked by."""

    damping: float = _DEFAULT_DAMPING
    network: Network | None = None
    is_personal: bool = False


def learn_together(snapshot: Snapshot, alike: Neighbours) -> list[BasketModel]:
    """Return a model for each kind of basket that a snapshot's histories have.

    `alike` has each item's content neighbours.
    """
    items = snapshot.catalog.size
    models: list[BasketModel] = []
    for kind, baskets in baskets_by_kind(snapshot.histories, items):
        choice = _Choice() if models else _Chooser(snapshot, kind, baskets, alike).choose()
        facts = BasketFacts(kind, _has_repeats(baskets), choice.is_personal)
        if not models:
            method = "a network that beat pair counts" if choice.network else "pair counts"
            size = np.count_nonzero(baskets.sizes > 1)
            logger.info(f"`together` ranks by {method}, over {size:,} {BASKET_NAMES[kind]}.")
        pairs = count_pairs(baskets, items)
        if choice.network:
            links, evidence = gather_evidence(baskets, pairs, alike)
            models.append(BasketModel(facts, links, evidence, choice.network))
        else:
            models.append(BasketModel(facts, pairs.damped(choice.damping)))
        # Other kinds of basket are only for the items that this one does not link.
        if np.count_nonzero(np.diff(pairs.links.starts)) >= _ENOUGH_LINKED_SHARE * items:
            break
    return models


def _has_repeats(baskets: Baskets) -> bool:
    """Return whether people who come back often have an item again."""
    is_return = np.append(False, np.diff(baskets.users) == 0)
    later_lines = int(baskets.sizes[is_return].sum())
    users = np.repeat(baskets.users.astype(np.int64), baskets.sizes)
    pairs = np.sort(users << 32 | baskets.rows)
    repeats = int(np.count_nonzero(pairs[1:] == pairs[:-1]))
    return repeats > _MIN_REPEAT_SHARE * later_lines


class _Chooser:
    """Tries the ways of ranking on baskets that are newer than all that they were fitted on."""

    def __init__(
        self, snapshot: Snapshot, kind: BasketKind, baskets: Baskets, alike: Neighbours
    ) -> None:
        self._snapshot = snapshot
        self._facts = BasketFacts(kind)
        self._baskets = baskets
        self._alike = alike
        self._items = snapshot.catalog.size
        self._everything = Scope(Allowed(np.ones(self._items, bool), self._items))
        self._order = oldest_first(baskets)
        # The places in that order of the baskets that can make a cart.
        self._usable = np.flatnonzero(baskets.sizes[self._order] > 1)
        self._fold_size = min(int(_FOLD_SHARE * len(self._usable)), _MAX_FOLD)

    @on_one_thread
    def choose(self) -> _Choice:
        """Return the network if it beats the best of the counts, and else that."""
        if len(self._usable) < _MIN_TO_VALIDATE:
            return _Choice()
        earlier, held_out = self._fold(0)
        held_out = held_out[np.argsort(self._baskets.keys[held_out])]
        validation = held_out[:_MAX_VALIDATION]

        pairs = count_pairs(earlier, self._items)
        # The index's own popularity has counted the held-out baskets.
        popular = PopularRanker(pairs.masses, self._snapshot.arrays.typicality)
        ndcgs = {
            damping: self._ndcgs(
                BasketModel(self._facts, pairs.damped(damping)), validation, popular
            )
            for damping in _DAMPINGS
        }
        best = max(ndcgs, key=lambda damping: ndcgs[damping].sum())
        is_better = metrics.lead(ndcgs[best], ndcgs[_DEFAULT_DAMPING]) > _MIN_LEAD
        by_counts = _Choice(best if is_better else _DEFAULT_DAMPING)

        newest = self._untrained(earlier, pairs)
        del earlier, pairs
        examples = self._examples(newest, held_out[len(validation) :])
        if examples.size < _MIN_EXAMPLES:
            return by_counts
        network = examples.train()
        by_network = self._ndcgs(newest._replace(network=network), validation, popular)
        if metrics.lead(by_network, ndcgs[best]) <= _MIN_LEAD:
            return by_counts
        return _Choice(network=network, is_personal=examples.personal >= _MIN_PERSONAL_EXAMPLES)

    def _fold(self, age: int) -> tuple[Baskets, Rows]:
        """Return the baskets to fit on, and the later ones to hold out. Fold 0 is the newest."""
        end = len(self._usable) - age * self._fold_size
        held_out = self._usable[end - self._fold_size : end]
        earlier = mask_of(self._baskets, self._order[: held_out[0]])
        return self._baskets.take(earlier), self._order[held_out]

    def _untrained(self, baskets: Baskets, pairs: Pairs) -> BasketModel:
        return BasketModel(self._facts, *gather_evidence(baskets, pairs, self._alike))

    def _examples(self, newest: BasketModel, held_out: Rows) -> TrainingSet:
        """Make examples from the newest fold's baskets and, unless it is full, from older folds."""
        folds = 1 if self._fold_size == _MAX_FOLD else _MAX_FOLDS
        count = len(held_out) + (folds - 1) * self._fold_size
        each = int(np.clip(_TRAINING_CARTS // count, 1, _MAX_CARTS_PER_BASKET))
        examples = TrainingSet(self._snapshot, self._baskets, self._everything, count * each)
        examples.add(newest, held_out, each)
        for age in range(1, folds):
            earlier, held_out = self._fold(age)
            model = self._untrained(earlier, count_pairs(earlier, self._items))
            examples.add(model, held_out, each)
        return examples

    def _ndcgs(self, model: BasketModel, validation: Rows, popular: Ranker) -> Array:
        """Return a model's mean NDCG on each basket. Every model is given the same carts."""
        visibility = Visibility(self._snapshot.catalog)
        ndcgs = []
        for cart in draw_carts(self._baskets, validation, _CARTS_PER_VALIDATION_BASKET):
            rankers = [TogetherRanker(visibility, model, cart.shown), popular]
            rows = retrieve_and_score(rankers, self._everything.without(cart.shown), _K).rows
            ranks = 1 + np.flatnonzero((rows[:, None] == cart.hidden).any(axis=1))
            # This is the mean over each of the hidden items as the one to find.
            ndcgs.append(metrics.ndcg(ranks).sum() / len(cart.hidden))
        by_basket: Array = np.reshape(ndcgs, (len(validation), -1)).mean(axis=1)
        return by_basket
