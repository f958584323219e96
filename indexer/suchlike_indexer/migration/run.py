"""Replace an old generation with one of today's format, made from the items and histories that it stores.

Nothing of the old ranking is kept: items are encoded and the blend is trained again, as in a build. So a change to
how either is done needs a new format number, and a step here only if it also needs something new to be stored.
"""

import secrets
from collections.abc import Callable

import msgspec

from suchlike_engine.content.recipe import Recipe
from suchlike_engine.parts import from_json_part
from suchlike_engine.storage.folder import Generation, IndexFolder
from suchlike_engine.storage.generation import load_generation, write_generation
from suchlike_engine.storage.layout import STAGING, number, writing_to
from suchlike_indexer import guards
from suchlike_indexer.assembly import item_parts, ranking_parts
from suchlike_indexer.embedding import Model
from suchlike_indexer.migration import format_1
from suchlike_indexer.migration.stored import Stored, stored_catalog
from suchlike_indexer.progress import say
from suchlike_indexer.standing_edits import EDITS
from suchlike_schemas.manifest import FORMAT

# From a released format to the next, where what is stored has changed.
_STEPS: dict[int, Callable[[Stored], Stored]] = {1: format_1.upgrade}

# Besides the items, these cannot be worked out again.
_KEPT_PARTS = ("histories.", "strays.", "visitors.", EDITS)


def migrated(folder: IndexFolder, old: Generation) -> Generation:
    """The generation itself, or else its replacement, which then is the current one. The caller holds the folder.

    The old one is removed only after that, so a kill at any moment leaves one of the two whole and current.
    """
    if old.manifest.format == FORMAT:
        return old
    name = old.manifest.generation
    say(f"Generation {name} of {folder.location} has format {old.manifest.format}. Migrating it to {FORMAT}.")
    stored = _read(old)
    for older in range(old.manifest.format, FORMAT):
        if older in _STEPS:
            stored = _STEPS[older](stored)

    # It runs wherever the index is opened, from where a build's cluster may be out of reach.
    settings = stored.manifest.settings
    manifest = msgspec.structs.replace(
        stored.manifest,
        format=FORMAT,
        generation=f"{number(name):04}-{secrets.token_hex(4)}",
        settings=msgspec.structs.replace(settings, cluster=None),
    )
    model = Model(manifest.model, old.model_folder) if manifest.model and old.model_folder else None
    parts = {name: part for name, part in stored.parts.items() if name.startswith(_KEPT_PARTS)}
    parts |= item_parts(manifest, stored.catalog, parts, model, stored.vectors, old)
    del stored
    parts |= ranking_parts(manifest, parts)
    manifest.settings = settings

    staged = folder.path / STAGING / manifest.generation
    with writing_to(folder.path):
        write_generation(staged, manifest, parts, old.model_folder)
        guards.check_answers(load_generation(staged))
        folder.install(staged)
        folder.point_to(manifest.generation)
    others = [other for other in folder.names() if number(other) != number(name)]
    folder.prune(kept=[*others, manifest.generation])
    return folder.load(manifest.generation)


def _read(old: Generation) -> Stored:
    own_vectors = from_json_part(old.parts["content.recipe.json"], Recipe).own_vectors
    vectors = old.parts["content.index.vectors"] if own_vectors else None
    return Stored(msgspec.structs.replace(old.manifest), stored_catalog(old.manifest, old.parts), vectors, old.parts)
