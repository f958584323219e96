"""Learn all that a generation stores about behaviour."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.cooccurrence import Neighbours, Sequences
from suchlike_engine.behaviour.model import BehaviourArrays, BlendInputs, Choice
from suchlike_engine.behaviour.serving import input_names
from suchlike_engine.behaviour.signals import SignalContext
from suchlike_engine.snapshot import Snapshot
from suchlike_indexer.behaviour.blending import Blending, learn_blend
from suchlike_indexer.behaviour.content_neighbours import find_content_neighbours
from suchlike_indexer.behaviour.cooccurrence import channel_width
from suchlike_indexer.behaviour.crowds import minted_users
from suchlike_indexer.behaviour.draws import Keys, text_keys
from suchlike_indexer.behaviour.fitting import Fitter, with_index
from suchlike_indexer.behaviour.repeats import learn_repeats
from suchlike_indexer.behaviour.sequences import (
    liked_sequences,
    with_orders_as_sets,
    without_false_order,
)
from suchlike_indexer.progress import logger

# Up to this size, counted in events, there is memory for the final fit to run beside the others.
_PARALLEL_UP_TO = 1_600_000
# In that size, an item counts as this many events.
_EVENTS_PER_ITEM = 40


def content_neighbours_of(snapshot: Snapshot, config: BehaviourConfig) -> Neighbours:
    """Return each item's nearest others by content, which several models learn from."""
    return find_content_neighbours(
        snapshot.arrays.content,
        channel_width(snapshot.catalog.size, config.graph),
        config.graph,
        snapshot.manifest.settings.cluster,
    )


def learn(
    snapshot: Snapshot, config: BehaviourConfig, content_neighbours: Neighbours
) -> tuple[BehaviourArrays, str]:
    """Return what is learned from a snapshot's histories, and what it ranks by, in words."""
    settings = snapshot.manifest.settings
    catalog = snapshot.catalog
    keys = Keys(text_keys(snapshot.histories.users), text_keys(catalog.built.ids))
    events = liked_sequences(snapshot.histories, catalog.size, repeat=True, config=config.sequences)
    events = with_orders_as_sets(without_false_order(events, catalog.id, keys, config), keys)
    config = _suited_to(events, config)
    is_minted = minted_users(snapshot.histories)
    vector_method = settings.behaviour  # how the behaviour vectors are found
    fitter = Fitter(catalog.content.index.vectors, content_neighbours, vector_method, config)

    # With one BLAS thread to a task, results do not depend on how many cores there are.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as background:
        final = None
        if len(events.rows) + _EVENTS_PER_ITEM * catalog.size <= _PARALLEL_UP_TO:
            final = background.submit(fitter.fit_for_serving, events, is_minted)
        if settings.encoder == "auto":
            blending = learn_blend(snapshot, events, keys, fitter)
        else:
            blending = Blending("content", "content")
        whole, public = final.result() if final else fitter.fit_for_serving(events, is_minted)
        repeats = learn_repeats(events, whole.vectors.vectors, keys, config)

    if not catalog.content.config.has_content:
        blending = _without_content(blending)
    whole = with_index(whole)
    learned = BehaviourArrays(
        scales=whole.scales,
        items=whole.items,
        vectors=whole.vectors,
        signals=whole.signals,
        repeat_statistics=whole.repeat_statistics,
        shortlists=None,
        config=config,
        public=public,
        choice=Choice(blending.method),
        inputs=BlendInputs(input_names(SignalContext(catalog))),
        blend=blending.blend,
        repeats=repeats,
    )
    return learned, blending.description


def _suited_to(events: Sequences, config: BehaviourConfig) -> BehaviourConfig:
    """Return the config with the pooling that suits the length of the log's histories."""
    users = np.count_nonzero(np.bincount(events.users))
    is_dense = np.count_nonzero(events.repeats == 0) >= config.pooling.dense_history * users
    return replace(config, pooling=replace(config.pooling, roots_links=bool(is_dense)))


def _without_content(blending: Blending) -> Blending:
    """Return the choice for a catalog of ids alone.

    Content is chosen where the log is too small to prove another method. With no content, any
    co-occurrence is better.
    """
    logger.info(
        "The catalog has nothing to compare items by, so they are ranked by behaviour alone."
    )
    method = "links" if blending.method == "content" else blending.method
    description = "behaviour alone, as the catalog has nothing to compare items by"
    return blending._replace(method=method, description=description)
