"""Answer `similar` for every item of a small catalog at build time, through the same code as a request."""

import numpy as np

from suchlike_engine.answer import can_prepare, prepare
from suchlike_engine.content.space import Content
from suchlike_engine.parts import Array, Floats
from suchlike_engine.strings import pack_bytes
from suchlike_engine.view import View
from suchlike_indexer.progress import bar
from suchlike_indexer.vector_indexes import EXACT_UP_TO

_TYPICAL_SAMPLE = 2_000


def prepared_answers(view: View) -> dict[str, Array]:
    """Nothing for a larger catalog, whose index is quick and whose answers would fill gigabytes."""
    if view.catalog.size > EXACT_UP_TO or not can_prepare(view):
        return {}
    answers = []
    with bar("Finding neighbours", view.catalog.size) as progress:
        for row in range(view.catalog.size):
            answers.append(prepare(view, row))
            progress.update()
    return pack_bytes(answers)


def typicality(content: Content) -> Floats:
    """Each item's cosine with the catalog's mean."""
    rows = np.random.default_rng(0).permutation(content.built.size)[:_TYPICAL_SAMPLE]
    return content.all_cosines(content.direction(rows, np.ones(len(rows), np.float32)))
