"""Evaluate an open index, and store the result for the explorer and the report."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from suchlike_engine.index import Engine
from suchlike_engine.storage.generations.derived import EVALUATION, write_derived
from suchlike_indexer.evaluate import DEFAULT_USERS, evaluate
from suchlike_schemas.evaluation import Evaluation


def evaluate_index(
    index: Engine, users: int | None = None, notes: Sequence[str] = ()
) -> Evaluation:
    """Evaluate the current generation on a sample of `users`, with `notes` added to the result."""
    if users is None:
        users = DEFAULT_USERS
    evaluation = evaluate(index.snapshot(), users)
    evaluation.notes += notes
    encoded = msgspec.json.encode(evaluation)
    # A read-only folder still gets its figures.
    with suppress(OSError):
        write_derived(index.folder.path, evaluation.generation, EVALUATION, encoded)
    return evaluation
