"""A build, from files to a published generation."""

import os
import time
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from suchlike_engine.content.recipe import cell_text
from suchlike_engine.history import Histories
from suchlike_engine.parts import Array, Floats, prefixed, under
from suchlike_engine.storage.folder import Generation, IndexFolder
from suchlike_engine.storage.store import check_built_from
from suchlike_engine.view import View
from suchlike_indexer import guards
from suchlike_indexer.catalog_parts import catalog_parts
from suchlike_indexer.embedding import TEXT_KEYS, Model, choose_model, embed
from suchlike_indexer.event_merging import merged_events
from suchlike_indexer.history_parts import history_parts
from suchlike_indexer.language import detect_language
from suchlike_indexer.own_vectors import read_vectors
from suchlike_indexer.prepared_answers import prepared_answers
from suchlike_indexer.progress import say
from suchlike_indexer.publishing import building, publish
from suchlike_indexer.reading import Catalog, describe, read
from suchlike_indexer.recipes import choose_recipe, set_chosen_weights, text_columns
from suchlike_indexer.standing_edits import apply_edits
from suchlike_indexer.training import content_parts, learned_parts
from suchlike_schemas.errors import BuildRefused, DamagedIndex, NotAnIndex
from suchlike_schemas.manifest import Manifest, Sources
from suchlike_schemas.settings import Settings

_LANGUAGE_SAMPLE = 2_000


class Inputs(NamedTuple):
    """Paths, or else DataFrames and an array."""

    catalog: Any
    events: Any = None
    vectors: Any = None

    def sources(self) -> Sources:
        given = {name: value for name, value in self._asdict().items() if value is not None}
        paths = {n: str(Path(v).expanduser().absolute()) for n, v in given.items() if isinstance(v, str | os.PathLike)}
        return Sources(**paths, in_memory=[name for name in given if name not in paths])


def build(
    inputs: Inputs, settings: Settings, out: Path | str, store_url: str | None = None, force: bool = False
) -> Manifest:
    started = time.monotonic()
    guards.check_settings(settings, inputs.vectors is not None)
    dataset = read(inputs.catalog, inputs.events, settings)
    say(describe(dataset).to_text())
    guards.check_standing_filter(dataset, settings)
    vectors = None if inputs.vectors is None else read_vectors(inputs.vectors, dataset.catalog)
    with building(out) as folder:
        previous = _previous(folder)
        if previous and not force:
            guards.check_against(previous, dataset, settings)
        with closing(folder.open_store(store_url)) as store:
            store.catch_up()
            if previous and not force:
                check_built_from(store, previous.manifest.marks)
            marks = store.marks()
            catalog, vectors, parts = apply_edits(dataset.catalog, vectors, previous, store, marks)
            scale = dataset.rating_scale
            parts |= history_parts(merged_events(dataset.log, store, marks.events), catalog.ids, settings, scale)
        histories = Histories.load(under("histories", parts))
        manifest = Manifest(
            settings=settings,
            sources=inputs.sources(),
            columns=catalog.columns,
            items=len(catalog.ids),
            users=len(histories.users),
            events=len(histories.events.rows),
            file_events=0 if dataset.log is None else len(dataset.log),
            language=_language(catalog),
            rating_scale=scale,
            published=catalog.published,
            marks=marks,
        )
        del dataset
        model = _model(catalog, manifest, previous) if vectors is None else None
        parts |= catalog_parts(catalog)
        parts |= _content(catalog, manifest, model, vectors, previous, histories)
        del catalog, previous
        parts |= learned_parts(manifest, parts)
        parts |= prefixed("prepared", prepared_answers(View(manifest, parts)))
        manifest = publish(folder, manifest, parts, model.folder if model else None, guards.check_answers)
    say(f"Published generation {manifest.generation}, {manifest.items:,} items, in {time.monotonic() - started:.1f} s.")
    return manifest


def rebuild(path: Path | str, store_url: str | None = None, force: bool = False) -> Manifest:
    """From the files and settings of the generation that is being served."""
    manifest = IndexFolder(path).load_servable().manifest
    sources = manifest.sources
    if sources.in_memory:
        raise BuildRefused(
            f"The last build's {' and '.join(sources.in_memory)} came from memory, not from a file. "
            "Call suchlike.build again, with the same `out`."
        )
    return build(Inputs(sources.catalog, sources.events, sources.vectors), manifest.settings, path, store_url, force)


def _previous(folder: IndexFolder) -> Generation | None:
    try:
        return folder.load_servable()
    except NotAnIndex:
        return None
    except DamagedIndex:
        say("No earlier generation is intact, so everything is encoded again.")
        return None


def _language(catalog: Catalog) -> str:
    """Of the prose, or else of the titles: a film's title is often not in the language of its synopsis."""
    step = max(1, len(catalog.ids) // _LANGUAGE_SAMPLE)
    for role in ("text", "title", "tags"):
        columns = [column for column in catalog.columns if column.role == role and column.encoded]
        if texts := [
            text for c in columns for value in catalog.values[c.name][::step] if (text := cell_text(c, value))
        ]:
            return detect_language(texts)
    return "english"


def _model(catalog: Catalog, manifest: Manifest, previous: Generation | None) -> Model | None:
    if manifest.settings.encoder not in ("auto", "sbert") or not text_columns(catalog, manifest.settings):
        return None
    model = choose_model(manifest.settings, manifest.language, previous)
    manifest.model = model.name if model else None
    return model


def _content(
    catalog: Catalog,
    manifest: Manifest,
    model: Model | None,
    vectors: Floats | None,
    previous: Generation | None,
    histories: Histories,
) -> dict[str, Array]:
    settings, keys = manifest.settings, {}
    recipe = choose_recipe(catalog, settings, manifest.language, model is not None, vectors is not None)
    set_chosen_weights(recipe, settings.weights)  # a wrong name is refused before the encoding
    if model:
        vectors, keys[TEXT_KEYS] = embed(catalog, recipe, model.folder, previous, settings.cluster)
    return keys | content_parts(manifest, catalog, recipe, vectors, histories)
