"""Every part that depends on the log. An evaluation makes them again from less of it."""

from suchlike_engine.content.recipe import Recipe
from suchlike_engine.content.space import Content
from suchlike_engine.history import Histories
from suchlike_engine.parts import Array, Floats, Parts, prefixed, under
from suchlike_engine.view import View
from suchlike_indexer.behaviour import learn, learn_field_weights
from suchlike_indexer.content_parts import ContentBuilder
from suchlike_indexer.history_parts import popularity
from suchlike_indexer.prepared_answers import typicality
from suchlike_indexer.reading import Catalog
from suchlike_indexer.recipes import set_chosen_weights
from suchlike_schemas.manifest import Manifest


def content_parts(
    manifest: Manifest, catalog: Catalog, recipe: Recipe, meaning: Floats | None, histories: Histories
) -> dict[str, Array]:
    """The user's field weights beat the learned ones, which beat the defaults."""
    builder = ContentBuilder(catalog, recipe, meaning)
    if manifest.events and recipe.encoder == "auto":
        set_chosen_weights(recipe, learn_field_weights(Content(builder.parts()), histories))
    set_chosen_weights(recipe, manifest.settings.weights)
    parts = builder.parts()
    return prefixed("content", parts) | {"typical": typicality(Content(parts))}


def learned_parts(manifest: Manifest, parts: Parts) -> dict[str, Array]:
    """All that comes from the histories in `parts`. It sets `manifest.ranking`."""
    learned = {"popularity": popularity(Histories.load(under("histories", parts)), manifest.items)}
    if manifest.events:
        behaviour, manifest.ranking = learn(View(manifest, {**parts, **learned}))
        learned |= prefixed("behaviour", behaviour)
    return learned
