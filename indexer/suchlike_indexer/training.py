"""Make the arrays that depend on the log. An evaluation makes them again from less of it."""

from suchlike_engine.arrays import Array, Arrays, Floats, prefixed, save, under
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.content.space import Content
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import Histories
from suchlike_indexer.behaviour.field_weights import learn_field_weights
from suchlike_indexer.behaviour.learning import learn
from suchlike_indexer.content.blocks import set_chosen_weights
from suchlike_indexer.content.vectoriser import ContentBuilder
from suchlike_indexer.events.histories import popularity
from suchlike_indexer.prepared_answers import typicality
from suchlike_indexer.progress import logger
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.manifest import Manifest


def content_arrays(
    manifest: Manifest,
    catalog: ParsedCatalog,
    config: EncoderConfig,
    meaning: Floats | None,
    histories: Histories,
) -> dict[str, Array]:
    """Return the content vectors and each item's typicality.

    The user's field weights beat the learned ones, which beat the defaults.
    """
    if not config.has_content and not manifest.events:
        logger.info(
            "The catalog has nothing to compare items by, and there are no events, so no item is like any other yet. "
            "Give a log with --events, send live events and rebuild, or name columns to compare with --use."
        )
    builder = ContentBuilder(catalog, config, meaning)
    if manifest.events and config.encoder == "auto":
        learned = learn_field_weights(Content(builder.arrays()), histories, BehaviourConfig())
        set_chosen_weights(config, learned)
    set_chosen_weights(config, manifest.settings.weights)
    arrays = builder.arrays()
    return prefixed("content", arrays) | {"typical": typicality(Content(arrays))}


def learned_arrays(manifest: Manifest, arrays: Arrays) -> dict[str, Array]:
    """Return popularity and behaviour, from the histories in `arrays`. Set `manifest.ranking`."""
    histories = Histories.load(under("histories", arrays))
    learned = {"popularity": popularity(histories, manifest.items)}
    if manifest.events:
        snapshot = Snapshot(manifest, {**arrays, **learned})
        behaviour, manifest.ranking = learn(snapshot, BehaviourConfig())
        learned |= prefixed("behaviour", save(behaviour))
    return learned
