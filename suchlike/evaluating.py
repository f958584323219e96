"""Evaluate an open index, and store the result for the explorer and the report."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from suchlike_engine.index import Engine
from suchlike_engine.storage.generations.derived import EVALUATION, derived_path, write_derived
from suchlike_indexer.evaluate import DEFAULT_USERS, evaluate
from suchlike_schemas.evaluation import Evaluation


def evaluate_index(
    index: Engine, users: int | None = None, notes: Sequence[str] = ()
) -> Evaluation:
    """Evaluate the current generation on a sample of `users`, with `notes` added to the result.

    It is stored, unless a run on more cases already is.
    """
    if users is None:
        users = DEFAULT_USERS
    evaluation = evaluate(index.snapshot(), users)
    evaluation.notes += notes
    stored = stored_evaluation(index, evaluation.generation)
    if stored and _cases(stored) > _cases(evaluation):
        evaluation.notes.append("The explorer and the report keep an earlier run, which is larger.")
        return evaluation
    encoded = msgspec.json.encode(evaluation)
    # A read-only folder still gets its figures.
    with suppress(OSError):
        write_derived(index.folder.path, evaluation.generation, EVALUATION, encoded)
    return evaluation


def stored_evaluation(index: Engine, generation: str) -> Evaluation | None:
    """Return a generation's stored evaluation, if it has one that can be read."""
    path = derived_path(index.folder.path, generation, EVALUATION)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Evaluation)
    except (OSError, msgspec.DecodeError):
        return None


def _cases(evaluation: Evaluation) -> int:
    return sum(page.cases for split in evaluation.splits for page in split.pages)
