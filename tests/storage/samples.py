"""Generations and events small enough to check by eye."""

import numpy as np

from suchlike_engine.arrays import to_json_array
from suchlike_indexer.publish import building, publish
from suchlike_schemas.manifest import Manifest, Offsets, Sources
from suchlike_schemas.settings import Settings
from suchlike_schemas.writes import StoredEvent


def event(user="u", item="a", type=None, rating=None, time=1.0, event_id=None, **more):
    return StoredEvent(user, item, type, rating, time, event_id, **more)


def all_events(store):
    return [event for chunk in store.events(store.offsets().events) for event in chunk]


def on_disk(store):
    """The bytes of every file of a store, or of its mirror."""
    return b"".join(
        file.read_bytes()
        for file in store.file.path.parent.glob("*.sqlite*")
        if "shm" not in file.name
    )


def arrays(value):
    return {
        "large": np.full(100_000, value, np.float32),
        "notes.json": to_json_array({"value": value}),
    }


def manifest(items, keep=3, offsets=None):
    return Manifest(
        settings=Settings(keep=keep),
        sources=Sources(),
        columns=[],
        items=items,
        offsets=offsets or Offsets(),
    )


def build(path, value, keep=3, model=None, offsets=None, check=lambda generation: None):
    with building(path) as folder:
        return publish(
            folder, manifest(value, keep, offsets), arrays(value), model, check
        ).generation
