"""Every part that depends on the log. An evaluation makes them again from less of it."""

from suchlike_engine.arrays import (
    Array,
    Arrays,
    Floats,
    from_json_array,
    prefixed,
    to_json_array,
    under,
)
from suchlike_engine.behaviour.model import Methods
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.content.space import Content
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import Histories
from suchlike_indexer.behaviour import learn, learn_field_weights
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
    """The user's field weights beat the learned ones, which beat the defaults."""
    if not config.has_content and not manifest.events:
        logger.info(
            "The catalog has nothing to compare items by, and there are no events, so no item is like any other yet. "
            "Give a log with --events, send live events and rebuild, or name columns to compare with --use."
        )
    builder = ContentBuilder(catalog, config, meaning)
    if manifest.events and config.encoder == "auto":
        set_chosen_weights(config, learn_field_weights(Content(builder.arrays()), histories))
    set_chosen_weights(config, manifest.settings.weights)
    arrays = builder.arrays()
    return prefixed("content", arrays) | {"typical": typicality(Content(arrays))}


def learned_arrays(manifest: Manifest, arrays: Arrays) -> dict[str, Array]:
    """All that comes from the histories in `parts`. It sets `manifest.ranking`."""
    learned = {"popularity": popularity(Histories.load(under("histories", arrays)), manifest.items)}
    if manifest.events:
        snapshot = Snapshot(manifest, {**arrays, **learned})
        behaviour, manifest.ranking = learn(snapshot)
        if not snapshot.catalog.content.config.has_content:
            behaviour["methods.json"], manifest.ranking = _without_content(
                behaviour["methods.json"]
            )
        learned |= prefixed("behaviour", behaviour)
    return learned


def _without_content(stored: Array) -> tuple[Array, str]:
    """The methods for a catalog of ids alone, and those in words.

    Content is the method where the log is too small to prove another. With no content, any co-occurrence is better.
    """
    chosen = from_json_array(stored, Methods)
    methods = Methods(
        recommend="links" if chosen.recommend == "content" else chosen.recommend,
        similar="links" if chosen.similar == "content" else chosen.similar,
    )
    logger.info(
        "The catalog has nothing to compare items by, so they are ranked by behaviour alone."
    )
    return to_json_array(methods), "behaviour alone, as the catalog has nothing to compare items by"
