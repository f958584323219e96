"""Learn all that a generation stores about behaviour."""

from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.features import feature_names
from suchlike_engine.behaviour.model import BehaviourArrays, BlendInputs, ChosenMethods
from suchlike_engine.behaviour.signals import SignalContext, all_channels
from suchlike_engine.snapshot import Snapshot
from suchlike_indexer.behaviour.blending import Blends, learn_blends
from suchlike_indexer.behaviour.content_neighbours import find_content_neighbours
from suchlike_indexer.behaviour.cooccurrence import channel_width
from suchlike_indexer.behaviour.fitting import Fitter, with_index
from suchlike_indexer.behaviour.sequences import liked_sequences, without_false_order
from suchlike_indexer.progress import logger

# Up to this size, counted in events, there is memory for the final fit to run beside the others.
_PARALLEL_UP_TO = 3_000_000
# In that size, an item counts as this many events.
_EVENTS_PER_ITEM = 40


def learn(snapshot: Snapshot, config: BehaviourConfig) -> tuple[BehaviourArrays, str]:
    """Return what is learned from a snapshot's histories, and what it ranks by, in words."""
    settings = snapshot.manifest.settings
    catalog = snapshot.catalog
    events = liked_sequences(snapshot.histories, catalog.size, settings.repeat, config.sequences)
    events = without_false_order(events, catalog.id, config)
    content_neighbours = find_content_neighbours(
        snapshot.arrays.content,
        channel_width(catalog.size, config.graph),
        config.graph,
        settings.cluster,
    )
    vector_method = settings.behaviour  # how the behaviour vectors are found
    fitter = Fitter(catalog.content.index.vectors, content_neighbours, vector_method, config)

    # With one BLAS thread to a task, results do not depend on how many cores there are.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as background:
        final = None
        if len(events.rows) + _EVENTS_PER_ITEM * catalog.size <= _PARALLEL_UP_TO:
            final = background.submit(fitter.fit_for_serving, events)
        if settings.encoder == "auto":
            blends = learn_blends(snapshot, events, fitter, background)
        else:
            blends = Blends(ChosenMethods(), "content")
        whole, public = final.result() if final else fitter.fit_for_serving(events)

    if not catalog.content.config.has_content:
        blends = _without_content(blends)
    whole = with_index(whole)
    channels = all_channels(SignalContext(catalog, settings.repeat))
    learned = BehaviourArrays(
        scales=whole.scales,
        items=whole.items,
        vectors=whole.vectors,
        signals=whole.signals,
        config=config,
        public=public,
        methods=blends.methods,
        inputs=BlendInputs(feature_names(channels)),
        recommend=blends.recommend,
        similar=blends.similar,
    )
    return learned, blends.description


def _without_content(blends: Blends) -> Blends:
    """Return the choice for a catalog of ids alone.

    Content is chosen where the log is too small to prove another method. With no content, any
    co-occurrence is better.
    """
    logger.info(
        "The catalog has nothing to compare items by, so they are ranked by behaviour alone."
    )
    methods = ChosenMethods(blends.methods.recommend, blends.methods.similar)
    if methods.recommend == "content":
        methods.recommend = "links"
    if methods.similar == "content":
        methods.similar = "links"
    description = "behaviour alone, as the catalog has nothing to compare items by"
    return blends._replace(methods=methods, description=description)
