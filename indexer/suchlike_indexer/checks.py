"""Refuse to build, or to publish, where the result would be wrong."""

import msgspec

from suchlike_engine.arrays import load
from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.filtering.evaluate import evaluate
from suchlike_engine.filtering.fields import Field
from suchlike_engine.filtering.syntax import parse_filter
from suchlike_engine.pipeline.warm_up import run_each_kind_of_query
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.stored import SourceArrays
from suchlike_indexer.progress import logger
from suchlike_indexer.reading import Dataset
from suchlike_schemas.errors import BuildRefused, InvalidInput
from suchlike_schemas.settings import Settings

_FORCE = "If that is intended, build with --force."


def check_settings(settings: Settings, own_vectors: bool) -> None:
    """Refuse settings that contradict each other."""
    classic = settings.encoder not in ("auto", "sbert")
    if own_vectors and (classic or settings.model):
        other = f"--encoder {settings.encoder}" if classic else "--model"
        raise InvalidInput(
            f"--vectors takes the place of a text model, so it cannot go with {other}. Leave one out."
        )
    if settings.model and classic:
        raise InvalidInput(
            f"The {settings.encoder} encoder uses no model. Leave out --model, or use --encoder sbert."
        )


def check_standing_filter(dataset: Dataset, settings: Settings) -> None:
    """Refuse a standing filter that does not fit the columns, before the long steps."""
    if settings.filter is not None:
        columns = {column.name: column for column in dataset.catalog.columns}
        evaluate(
            parse_filter(settings.filter), columns, lambda name: Field.of(columns[name], []), 0
        )


def check_against(previous: Generation, dataset: Dataset, settings: Settings) -> None:
    """Refuse files that have shrunk by over half, as an export that was cut off has."""
    items = len(dataset.catalog.ids)
    items_before = previous.manifest.file_items
    events = 0 if dataset.log is None else len(dataset.log)
    events_before = previous.manifest.file_events
    if 2 * items < items_before and 2 * (items + _now_variants(previous, dataset)) < items_before:
        raise BuildRefused(
            f"The catalog has shrunk from {items_before:,} items to {items:,}. {_FORCE}"
        )
    if events_before and not events:
        raise BuildRefused(
            f"The index was built with a log, and this build has no events. Give --events. {_FORCE}"
        )
    if 2 * events < events_before:
        raise BuildRefused(
            f"The log has shrunk from {events_before:,} events to {events:,}. {_FORCE}"
        )
    had = msgspec.to_builtins(previous.manifest.settings)
    dropped = had.keys() - msgspec.to_builtins(settings).keys()
    if dropped:
        logger.info(
            f"This build leaves out settings that the last had: {', '.join(sorted(dropped))}. `rebuild` keeps them."
        )


def _now_variants(previous: Generation, dataset: Dataset) -> int:
    """Count how many of the last build's items the file still has, as variants of another."""
    aliases = dataset.catalog.aliases
    products = [
        aliases[item_id]
        for item_id in load(SourceArrays, previous.arrays).catalog.ids
        if item_id in aliases
    ]
    return len(products) - len(set(products))


def check_answers(generation: Generation, model: TextModel | None = None) -> None:
    """Check that a generation has all its items, and answers each kind of query.

    `model` is the generation's text model, if the caller has it loaded from the same files.
    """
    snapshot = Snapshot.load(generation.manifest, generation.arrays, generation.model_folder)
    snapshot.model = model or snapshot.model
    if len(snapshot.catalog) != generation.manifest.items:
        raise BuildRefused(
            f"The new generation has {len(snapshot.catalog):,} of its {generation.manifest.items:,} items."
        )
    run_each_kind_of_query(snapshot)
