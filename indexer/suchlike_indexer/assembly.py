"""Everything in a generation that follows from its items and histories. Builds and migrations both make it here."""

from suchlike_engine.arrays import Array, Arrays, Floats, prefixed, under
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.users.histories import Histories
from suchlike_indexer.catalog.packing import catalog_arrays
from suchlike_indexer.content.blocks import choose_config, set_chosen_weights
from suchlike_indexer.embedding.encode import TEXT_KEYS, Model, embed
from suchlike_indexer.prepared_answers import prepared_answers
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.training import content_arrays, learned_arrays
from suchlike_schemas.manifest import Manifest


def item_arrays(
    manifest: Manifest,
    catalog: ParsedCatalog,
    histories: Arrays,
    model: Model | None,
    vectors: Floats | None,
    previous: Generation | None,
) -> dict[str, Array]:
    """Store and encode the items. `vectors` (items, width) are the user's own; `previous` lends the model's."""
    settings = manifest.settings
    arrays = catalog_arrays(catalog)
    config = choose_config(
        catalog, settings, manifest.language, model is not None, vectors is not None
    )
    set_chosen_weights(config, settings.weights)  # a wrong name is refused before the encoding
    if model:
        vectors, arrays[TEXT_KEYS] = embed(
            catalog, config, model.folder, previous, settings.cluster
        )
    return arrays | content_arrays(
        manifest, catalog, config, vectors, Histories.load(under("histories", histories))
    )


def ranking_arrays(manifest: Manifest, arrays: Arrays) -> dict[str, Array]:
    """Learn from the histories, and prepare answers. It needs no catalog in memory, and sets `manifest.ranking`."""
    learned = learned_arrays(manifest, arrays)
    return learned | prefixed(
        "prepared", prepared_answers(Snapshot(manifest, {**arrays, **learned}))
    )
