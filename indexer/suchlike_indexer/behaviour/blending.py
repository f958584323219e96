"""Train a blend for each task on held-out events, and validate it against simpler methods."""

from concurrent.futures import Executor, Future
from typing import NamedTuple, get_args

import numpy as np

from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.model import BehaviourModel, ChosenMethods, RankingMethod, Task
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.snapshot import Snapshot
from suchlike_indexer.behaviour.fitting import Fitter
from suchlike_indexer.behaviour.model_selection import select_method
from suchlike_indexer.behaviour.sampling import Fold, make_examples
from suchlike_indexer.behaviour.training import train
from suchlike_indexer.evaluation.splits import HeldOutEvents, hold_out
from suchlike_indexer.progress import logger

# In the work of a fold, an item counts as this many events.
_EVENTS_PER_ITEM = 10

_DESCRIPTIONS: dict[RankingMethod, str] = {
    "blend": "a learned blend of content and behaviour",
    "links": "co-occurrence and content, unblended",
    "popular": "popularity, leaning to content",
    "content": "content",
}


class Blends(NamedTuple):
    """The methods that won, and the network of each task if one could be trained."""

    methods: ChosenMethods
    description: str  # the methods, in words
    recommend: BlendNetwork | None = None
    similar: BlendNetwork | None = None


def learn_blends(
    snapshot: Snapshot, events: Sequences, fitter: Fitter, background: Executor
) -> Blends:
    """Train the networks, and choose each task's method."""
    config = fitter.config
    held = hold_out(events, config.folds.max_held_out, config.folds.held_out_share, config.seed)
    if len(held.targets) < config.folds.min_held_out:
        logger.info("The log is too small to learn from, so items are ranked by content.")
        return Blends(ChosenMethods(), "content, as the log is too small to learn from")
    training_folds, validation = _make_folds(snapshot, events, held, fitter)

    # Gathering examples holds the interpreter's lock and training does not, so the two overlap.
    pending: dict[Task, Future[BlendNetwork]] = {}
    if training_folds:
        for task in get_args(Task):
            pending[task] = background.submit(
                train,
                make_examples(training_folds, events, task),
                len(validation.space.inputs),
                config.network,
            )

    networks: dict[Task, BlendNetwork] = {}
    chosen: dict[Task, RankingMethod] = {}
    for task in get_args(Task):
        if task in pending:
            networks[task] = pending[task].result()
        method, ndcgs = select_method(
            validation, events, task, networks.get(task), snapshot.arrays.typicality
        )
        chosen[task] = method
        figures = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in ndcgs.items())
        logger.info(
            f"{task.capitalize()} ranks by {_DESCRIPTIONS[method]}. "
            f"NDCG on {len(ndcgs[method]):,} held-out events: {figures}."
        )
    methods = ChosenMethods(chosen["recommend"], chosen["similar"])
    return Blends(methods, _describe(methods), networks.get("recommend"), networks.get("similar"))


def _make_folds(
    snapshot: Snapshot, events: Sequences, held: HeldOutEvents, fitter: Fitter
) -> tuple[list[Fold], Fold]:
    """Return the training folds, of which a very small log has none, and the validation set."""
    config = fitter.config.folds
    size = len(held.targets)
    items = snapshot.catalog.size
    rng = np.random.default_rng(fitter.config.seed + 1)

    def fit_without(hidden: HeldOutEvents, erased_share: float) -> BehaviourSpace:
        is_item_kept = rng.random(items) >= erased_share
        kept = events.take(hidden.training_mask(events) & is_item_kept[events.rows])
        model = BehaviourModel(fitter.fit(kept), fitter.config)
        return BehaviourSpace(model, snapshot.catalog, snapshot.manifest.settings.repeat)

    # Validation takes up to a third of the events, and training the rest.
    if size * 2 // 3 < config.min_training:
        return [], Fold(fit_without(held, erased_share=0), held)
    wanted = max(config.validation_events, size // config.validation_one_in)
    validation_size = min(size // 3, wanted)
    affordable = config.fold_budget // (len(events.rows) + _EVENTS_PER_ITEM * items)
    fold_count = min(config.max_folds, max(1, affordable))
    first, *others = np.array_split(np.arange(validation_size, size), fold_count)

    # The first fold's fit also leaves out the validation set, and so serves for both.
    shared = fit_without(held.take(slice(validation_size + len(first))), config.erased_share)
    folds = [Fold(shared, held.take(first))]
    for places in others:
        hidden = held.take(places)
        folds.append(Fold(fit_without(hidden, config.erased_share), hidden))
    return folds, Fold(shared, held.take(slice(validation_size)))


def _describe(methods: ChosenMethods) -> str:
    words = _DESCRIPTIONS[methods.recommend]
    if methods.recommend != "blend":
        words += ", as nothing else did clearly better on held-out events"
    if methods.similar != methods.recommend:
        words += f"; similar items by {_DESCRIPTIONS[methods.similar]}"
    return words
