"""Evaluate an open index, and keep the result for the explorer and the report."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from suchlike_engine.index import Engine
from suchlike_engine.storage.generations.derived import EVALUATION, write_derived
from suchlike_indexer.evaluation.run import USERS, evaluate
from suchlike_schemas.evaluation import Evaluation


def evaluate_index(
    index: Engine, users: int | None = None, notes: Sequence[str] = ()
) -> Evaluation:
    evaluation = evaluate(index.snapshot(), USERS if users is None else users)
    evaluation.notes += notes
    with suppress(OSError):  # a read-only folder still gets its figures
        write_derived(
            index.folder.path, evaluation.generation, EVALUATION, msgspec.json.encode(evaluation)
        )
    return evaluation
