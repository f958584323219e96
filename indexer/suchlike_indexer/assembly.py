"""Everything in a generation that follows from its items and histories. Builds and migrations both make it here."""

from suchlike_engine.history import Histories
from suchlike_engine.parts import Array, Floats, Parts, prefixed, under
from suchlike_engine.storage.folder import Generation
from suchlike_engine.view import View
from suchlike_indexer.catalog_parts import catalog_parts
from suchlike_indexer.embedding import TEXT_KEYS, Model, embed
from suchlike_indexer.prepared_answers import prepared_answers
from suchlike_indexer.reading import Catalog
from suchlike_indexer.recipes import choose_recipe, set_chosen_weights
from suchlike_indexer.training import content_parts, learned_parts
from suchlike_schemas.manifest import Manifest


def item_parts(
    manifest: Manifest,
    catalog: Catalog,
    histories: Parts,
    model: Model | None,
    vectors: Floats | None,
    previous: Generation | None,
) -> dict[str, Array]:
    """Store and encode the items. `vectors` (items, width) are the user's own; `previous` lends the model's."""
    settings = manifest.settings
    parts = catalog_parts(catalog)
    recipe = choose_recipe(catalog, settings, manifest.language, model is not None, vectors is not None)
    set_chosen_weights(recipe, settings.weights)  # a wrong name is refused before the encoding
    if model:
        vectors, parts[TEXT_KEYS] = embed(catalog, recipe, model.folder, previous, settings.cluster)
    return parts | content_parts(manifest, catalog, recipe, vectors, Histories.load(under("histories", histories)))


def ranking_parts(manifest: Manifest, parts: Parts) -> dict[str, Array]:
    """Learn from the histories, and prepare answers. It needs no catalog in memory, and sets `manifest.ranking`."""
    learned = learned_parts(manifest, parts)
    return learned | prefixed("prepared", prepared_answers(View(manifest, {**parts, **learned})))
