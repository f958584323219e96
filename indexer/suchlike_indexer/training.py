"""Every part that depends on the log. An evaluation makes them again from less of it."""

from suchlike_engine.behaviour.learned import Methods
from suchlike_engine.content.recipe import Recipe
from suchlike_engine.content.space import Content
from suchlike_engine.history import Histories
from suchlike_engine.parts import Array, Floats, Parts, from_json_part, prefixed, to_json_part, under
from suchlike_engine.view import View
from suchlike_indexer.behaviour import learn, learn_field_weights
from suchlike_indexer.content_parts import ContentBuilder
from suchlike_indexer.history_parts import popularity
from suchlike_indexer.prepared_answers import typicality
from suchlike_indexer.progress import say
from suchlike_indexer.reading import Catalog
from suchlike_indexer.recipes import set_chosen_weights
from suchlike_schemas.manifest import Manifest


def content_parts(
    manifest: Manifest, catalog: Catalog, recipe: Recipe, meaning: Floats | None, histories: Histories
) -> dict[str, Array]:
    """The user's field weights beat the learned ones, which beat the defaults."""
    if not recipe.has_content and not manifest.events:
        say(
            "The catalog has nothing to compare items by, and there are no events, so no item is like any other yet. "
            "Give a log with --events, send live events and rebuild, or name columns to compare with --use."
        )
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
        view = View(manifest, {**parts, **learned})
        behaviour, manifest.ranking = learn(view)
        if not view.catalog.content.recipe.has_content:
            behaviour["methods.json"], manifest.ranking = _without_content(behaviour["methods.json"])
        learned |= prefixed("behaviour", behaviour)
    return learned


def _without_content(stored: Array) -> tuple[Array, str]:
    """The methods for a catalog of ids alone, and those in words.

    Content is the method where the log is too small to prove another. With no content, any co-occurrence is better.
    """
    chosen = from_json_part(stored, Methods)
    methods = Methods(
        recommend="links" if chosen.recommend == "content" else chosen.recommend,
        similar="links" if chosen.similar == "content" else chosen.similar,
    )
    say("The catalog has nothing to compare items by, so they are ranked by behaviour alone.")
    return to_json_part(methods), "behaviour alone, as the catalog has nothing to compare items by"
