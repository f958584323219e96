"""What the refinements add to a cosine, and the score that they sum to."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr, first_entry

# The terms, in the order of the sum and by the names in `why.signals`. The last two are 0 or less,
# and an audience gap of minus infinity keeps the item out.
TERMS = ("behaviour", "shared_people", "named_work", "audience_gap", "overexposure")
BEHAVIOUR = TERMS.index("behaviour")
SHARED_PEOPLE = TERMS.index("shared_people")
NAMED_WORK = TERMS.index("named_work")
AUDIENCE_GAP = TERMS.index("audience_gap")
OVEREXPOSURE = TERMS.index("overexposure")


@kernel
def term_values(
    behaviour: Csr,
    people: Csr,
    works: Csr,
    overexposure: Floats,
    origin: Array,
    seed: int,
    has_content: bool,
    rows: Rows,
    cosines: Floats,
    losses: Floats,
) -> Floats:
    """Return the terms of these rows as alternatives to the seed: (TERMS, rows).

    `origin` has each row's built row, or -1. `losses` is (rows,), the audience gaps. Both it and
    `overexposure` are empty if there is no such term.
    """
    terms = np.zeros((len(TERMS), len(rows)), np.float32)
    source = origin[seed]
    for at, row in enumerate(rows):
        target = origin[row]
        terms[BEHAVIOUR, at] = _link_value(behaviour, source, target)
        # Behaviour multiplies the cosine, so it cannot make an unlike item an alternative. For a
        # seed with no content, it is all that there is.
        if has_content:
            terms[BEHAVIOUR, at] *= max(cosines[at], np.float32(0))
        terms[SHARED_PEOPLE, at] = _link_value(people, source, target)
        terms[NAMED_WORK, at] = _link_value(works, source, target)
        if len(losses):
            terms[AUDIENCE_GAP, at] -= losses[at]
        if len(overexposure):
            terms[OVEREXPOSURE, at] -= overexposure[target]
    return terms


@kernel
def summed(
    rows: Rows, cosines: Floats, terms: Floats, has_content: bool
) -> tuple[Rows, Floats, Floats]:
    """Return the rows that may be results, with their scores and their cosines."""
    # Overexposure is added last, so the build gets the same sum by taking it off later. Each term
    # has a loop of its own, which keeps the compiler from reordering them.
    scores = np.zeros(len(rows), np.float32)
    for term in range(OVEREXPOSURE):
        _add(scores, terms[term])
    _add(scores, cosines)
    _add(scores, terms[OVEREXPOSURE])

    places = np.empty(len(rows), np.int64)
    size = 0
    for at, score in enumerate(scores):
        if score > -np.inf and (has_content or terms[BEHAVIOUR, at] > 0):
            places[size] = at
            size += 1
    places = places[:size]
    return rows[places], scores[places], cosines[places]


@kernel
def link_targets(behaviour: Csr, people: Csr, works: Csr, source: int) -> Rows:
    """Return the built rows that one has a link of any kind to. Some may come twice."""
    parts = (_targets(behaviour, source), _targets(people, source), _targets(works, source))
    return np.concatenate(parts)


@kernel
def add_live_gains(
    behaviour: Csr,
    people: Csr,
    works: Csr,
    source: int,
    has_content: bool,
    current: Array,
    cosines: Floats,
) -> None:
    """Add what a built row's links are worth to the cosines of the live rows, (live rows,).

    `current` has each built row's row now.
    """
    _add_to_live(behaviour, source, has_content, current, cosines)
    _add_to_live(people, source, False, current, cosines)
    _add_to_live(works, source, False, current, cosines)


@kernel
def _add_to_live(links: Csr, source: int, multiplies: bool, current: Array, out: Floats) -> None:
    start, end = _span(links, source)
    for entry in range(start, end):
        local = current[links.columns[entry]] - len(current)
        if local >= 0:
            factor = max(out[local], 0.0) if multiplies else 1.0
            out[local] += factor * links.values[entry]


@kernel
def _targets(links: Csr, source: int) -> Rows:
    start, end = _span(links, source)
    return links.columns[start:end].astype(np.int64)


@kernel
def _link_value(links: Csr, source: int, target: int) -> float:
    """Return the value of the link between two built rows, or 0. Either may be -1."""
    start, end = _span(links, source)
    entry = first_entry(links.columns, start, end, target)
    if entry < end and links.columns[entry] == target:
        return float(links.values[entry])
    return 0.0


@kernel
def _span(links: Csr, source: int) -> tuple[int, int]:
    """Return where a built row's links start and end. A matrix with no links may have no rows."""
    if source < 0 or not len(links.values):
        return 0, 0
    return links.starts[source], links.starts[source + 1]


@kernel
def _add(totals: Floats, amounts: Floats) -> None:
    for at in range(len(totals)):
        totals[at] += amounts[at]
