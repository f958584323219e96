"""Work out a generation from its items and histories.

Builds, migrations and evaluations all do so here.
"""

from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.compute.fixed_point import to_fixed_point
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.content.space import Content
from suchlike_engine.content.stored import ContentArrays
from suchlike_engine.search.segment import SearchArrays
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.stored import GenerationArrays, SourceArrays
from suchlike_engine.together.model import TogetherArrays
from suchlike_engine.together.siblings import Families
from suchlike_engine.users.histories import Histories
from suchlike_indexer.behaviour.field_weights import learn_field_weights
from suchlike_indexer.behaviour.learning import content_neighbours_of, learn
from suchlike_indexer.behaviour.shortlists import with_shortlists
from suchlike_indexer.content.blocks import choose_config, set_chosen_weights
from suchlike_indexer.content.vectoriser import ContentBuilder, CountedTokens
from suchlike_indexer.embedding.encode import PreparedModel, embed
from suchlike_indexer.events.popularity import popularity
from suchlike_indexer.progress import logger
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.search.indexing import index_text
from suchlike_indexer.similar.preparing import prepare_similar
from suchlike_indexer.together.learning import learn_together
from suchlike_indexer.workers.background import in_background
from suchlike_schemas.manifest import Manifest

# The catalog's mean vector is taken over this many items.
_MEAN_SAMPLE = 2_000
# Above this many items, the dense vectors are most of a server's memory, and worth halving.
FIXED_POINT_ABOVE = 200_000


class Words(NamedTuple):
    """What a build makes of the items' words and tags, with no model."""

    search: SearchArrays
    tokens: CountedTokens


def read_words(manifest: Manifest, catalog: ParsedCatalog, config: EncoderConfig) -> Future[Words]:
    """Start to index and count the words. That is Python, so it goes well beside a model or FAISS."""
    return in_background(
        lambda: Words(index_text(manifest, catalog), CountedTokens(catalog, config))
    )


class Embeddings(NamedTuple):
    """The dense part of the item vectors, and how the items are encoded around it."""

    config: EncoderConfig
    vectors: Floats | None  # (items, width), from the text model or the user
    text_keys: Array | None  # (items,), hashes of the texts that the model read
    words: Future[Words]


def embed_items(
    manifest: Manifest,
    catalog: ParsedCatalog,
    model: PreparedModel | None,
    own_vectors: Floats | None,
    previous: Generation | None,
) -> Embeddings:
    """Choose the blocks of the item vectors, and encode the texts that `previous` has not."""
    settings = manifest.settings
    config = choose_config(
        catalog, settings, manifest.language, model is not None, own_vectors is not None
    )
    # A wrong name in --weights is refused here, before the long step.
    set_chosen_weights(config, settings.weights)
    words = read_words(manifest, catalog, config)
    if model is None:
        return Embeddings(config, own_vectors, None, words)
    vectors, text_keys = embed(catalog, config, model, previous, settings.cluster)
    return Embeddings(config, vectors, text_keys, words)


def with_content(
    manifest: Manifest, source: SourceArrays, embeddings: Embeddings
) -> GenerationArrays:
    """Return a generation that ranks by content and popularity."""
    histories = source.users.histories
    content = _content(manifest, embeddings, histories)
    return GenerationArrays(
        catalog=source.catalog,
        users=source.users,
        edits=source.edits,
        content=content,
        search=embeddings.words.result().search,
        text_keys=embeddings.text_keys,
        typicality=_typicality(Content(content)),
        popularity=popularity(histories, manifest.items),
    )


def with_models(manifest: Manifest, arrays: GenerationArrays) -> GenerationArrays:
    """Return the generation with what `recommend`, `together` and `similar` read.

    That sets `manifest.ranking`. It needs no parsed catalog, so the caller can free that first.
    """
    snapshot = Snapshot(manifest, arrays)
    families = Families.of(snapshot.catalog.text.built_titles)
    if not manifest.events:
        similar = prepare_similar(snapshot, None)
        arrays = replace(arrays, together=TogetherArrays(families, []), similar=similar)
        return _with_fixed_point(arrays)
    config = BehaviourConfig()
    content_neighbours = content_neighbours_of(snapshot, config)
    behaviour, manifest.ranking = learn(snapshot, config, content_neighbours)
    behaviour = with_shortlists(snapshot, behaviour)
    together = TogetherArrays(families, learn_together(snapshot, content_neighbours))
    similar = prepare_similar(snapshot, content_neighbours)
    arrays = replace(arrays, behaviour=behaviour, together=together, similar=similar)
    return _with_fixed_point(arrays)


def _with_fixed_point(arrays: GenerationArrays) -> GenerationArrays:
    """Add the copy of a large catalog's dense vectors that a server reads in their place.

    It is made last, since training needs the memory. The floats stay, for `vectors()` and rebuilds.
    """
    vectors = arrays.content.index.vectors
    if len(vectors) <= FIXED_POINT_ABOVE:
        return arrays
    return replace(arrays, content=replace(arrays.content, fixed_point=to_fixed_point(vectors)))


def _content(manifest: Manifest, embeddings: Embeddings, histories: Histories) -> ContentArrays:
    """Encode the items. The user's field weights beat the learned ones, which beat the defaults."""
    config = embeddings.config
    if not config.has_content and not manifest.events:
        logger.info(
            "The catalog has nothing to compare items by, and there are no events, so no item is "
            "like any other yet. Give a log with --events, send live events and rebuild, or name "
            "columns to compare with --use."
        )
    builder = ContentBuilder(config, embeddings.vectors, lambda: embeddings.words.result().tokens)
    if manifest.events and config.encoder == "auto":
        learned = learn_field_weights(Content(builder.arrays()), histories, BehaviourConfig())
        set_chosen_weights(config, learned)
    set_chosen_weights(config, manifest.settings.weights)
    return builder.arrays()


def _typicality(content: Content) -> Floats:
    """Return each item's cosine with the catalog's mean (items,)."""
    rows = np.random.default_rng(0).permutation(content.built.size)[:_MEAN_SAMPLE]
    return content.all_cosines(content.query_vector(rows, np.ones(len(rows), np.float32)))
